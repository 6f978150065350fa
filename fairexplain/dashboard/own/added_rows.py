"""Following a model over time: its date and period, and the rows that are added to its people."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, get_args

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.own import upload
from fairexplain.dashboard.own.file_view import table_uploader
from fairexplain.dashboard.own.new_rows import examine_on, read_later_rows
from fairexplain.dashboard.text import ask, errors_as_messages, escape

DATE_HELP = (
    "When each row was decided on. An audit then follows its figures over time. No search reads "
    "it, nor does a model that does not name it."
)


def date_inputs(case: api.Case) -> None:
    choices = case.remembered(
        ("dates", case.key(api.Affects.AUDIT)), lambda: api.date_choices(case)
    )
    if not choices:
        return
    with st.container(horizontal=True):
        st.selectbox(
            "Date",
            index=None,
            placeholder="None",
            help=DATE_HELP,
            width=260,
            **state.column_setting(case, "date", choices, if_empty=False),
        )
        if case.settings.date in case.people:
            st.selectbox(
                "Period",
                get_args(api.Period),
                None,
                str.capitalize,
                placeholder="Automatic",
                help="By default, months for up to a year of dates, and then quarters.",
                width=260,
                **state.setting(case, "period"),
            )


def add_rows_form(case: api.Case) -> None:
    key = f"{case.id}/added"
    about = "It keeps its earlier people and all its settings. The outcomes may be left out."
    draft = table_uploader("Later rows, such as this quarter's", key, about)
    if draft is None:
        st.caption(escape(f"It is examined on {case.whom}. {about}"))
        if case.added_rows and st.button("Delete the added rows", type="tertiary"):
            examine_on(case, None)
        return
    rows = read_later_rows(key, draft, case.described, case.settings.identifier)
    if rows is None:
        return
    memory = upload.derived(key)

    def answer(settings: Mapping[str, Any]) -> None:
        memory["answer"] = dict(settings)

    is_pressed = st.button(f"Add these {len(rows.frame):,} rows", type="primary")
    if not (is_pressed or "answer" in memory):
        return
    with errors_as_messages():
        try:
            with st.spinner("Trying those rows", show_time=True):
                api.add_rows(case, rows, **memory.pop("answer", {}))
        except api.RepeatedRows as question:
            ask(question, answer)
            return
        upload.discard(key)
        st.rerun()
