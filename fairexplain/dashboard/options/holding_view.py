"""Whether one person's advice holds, the switch that asks only for such advice, and their page."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import streamlit as st

from fairexplain.api.options.advice import Holding, adviser_for
from fairexplain.api.subject import Subject
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.once import once
from fairexplain.dashboard.tables import percent_column, show_table
from fairexplain.dashboard.widgets import csv_button
from fairexplain.recourse.answer import Answer

_ABOUT = (
    "Advice holds if it still works with the person's sensitive values changed and, in a study, "
    "under a few other candidates from the front."
)


def hold_switch(memory: Memory) -> bool:
    return st.toggle("Only advice that holds", help=_ABOUT, **memory.widget("must-hold"))


def holding_view(
    subject: Subject, answer: Answer, options: Mapping[str, Any], question: object
) -> None:
    """``options`` are the arguments of ``explain``, and ``question`` determines the answer."""
    if answer.rows.empty:
        return
    found = once(
        lambda: Holding.of(adviser_for(subject, options), answer),
        question,
        doing="Checking whether the advice holds",
    )
    if found.cases.empty:
        return
    st.subheader("Does the advice hold?", anchor=False, help=_ABOUT)
    config = {"case": "Case", "options": "Options that work", "share": percent_column("Share")}
    show_table(found.cases, config)
    numbered = found.options.set_axis(found.options.index + 1).rename_axis("option")
    with st.container(horizontal=True):
        csv_button(found.cases, "advice-holds", "Download the shares")
        csv_button(numbered, "advice-holds-by-option", "Download it by option")


def handout_button(subject: Subject, answer: Answer, options: Mapping[str, Any]) -> None:
    from fairexplain.exports.handout import handout

    st.download_button(
        "Download this person's page",
        lambda: handout(subject, answer, options.get("desired")),
        "your-decision.html",
        "text/html",
        help="The decision, its main reasons and up to three ways to change it, to hand over.",
        on_click="ignore",
        icon=":material/description:",
    )
