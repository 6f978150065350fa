"""Why a person got their decision, kept apart from what they can change."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import streamlit as st

from fairexplain.api.options.reasons import reasons
from fairexplain.api.options.tables import amount, reason_table
from fairexplain.api.subject import Subject
from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.once import once
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart, csv_button
from fairexplain.plots.reasons import reasons_chart
from fairexplain.recourse.sentences import joined

_MOST_BARS = 10


def reasons_view(subject: Subject, person: Mapping[str, Any], actions: Mapping[str, Any]) -> None:
    st.subheader("Why this decision", anchor=False, help=TERMS["reasons"])
    is_share = not isinstance(actions["desired"], tuple)
    desired = actions["desired"] if is_share else None
    found = once(
        lambda: reasons(subject.model, person, data=subject.data, desired=desired),
        (subject.key, person, desired),
        doing="Weighing the reasons",
    )
    names = [action.name for action in actions["actionable"]]
    table = reason_table(found, names, subject.data.sensitive)
    shown = "{:.1%}".format if is_share else amount
    said = [
        f"On {found.measure}, this person scores {shown(found.score)}, against an average of "
        f"{shown(found.baseline)}."
    ]
    for verb, sign in (("Lowered", -1), ("Raised", 1)):
        if strongest := table["column"][sign * table["contribution"] > 0].head(3).tolist():
            said.append(f"{verb} most by {joined(strongest)}.")
    st.markdown(escape(" ".join(said)))
    figure = reasons_chart(table.head(_MOST_BARS), found.measure, is_share=is_share)
    chart(figure, alt="How much each of the person's values lowers or raises their score")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("A reason is not advice: the strongest may be something that nobody can change.")
        csv_button(table, "reasons", "Download the reasons")
