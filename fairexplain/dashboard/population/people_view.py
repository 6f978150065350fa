"""A cohort's refused people, any of whom can be taken to Options."""

from __future__ import annotations

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.render import render, table_view
from fairexplain.dashboard.text import escape
from fairexplain.present.cohort import people_chart, people_table


def people_view(cohort: api.KeptCohort) -> None:
    results = api.results_of(cohort)
    render(people_chart(results))
    table = people_table(results)
    rows = table_view(table, on_select="rerun", selection_mode="single-row-required").selection.rows
    person = table.shown.index[rows[0] if rows else 0]
    if st.button(escape(f"See the options of person {person}"), icon=":material/arrow_forward:"):
        state.select(person=person)
        st.switch_page("pages/options.py")
