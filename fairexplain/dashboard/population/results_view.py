"""What a cohort found: its headline, and then its tables."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairexplain import api
from fairexplain.dashboard.jobs import live_status
from fairexplain.dashboard.once import once
from fairexplain.dashboard.population.comparison_view import comparison_view
from fairexplain.dashboard.population.people_view import people_view
from fairexplain.dashboard.render import render, section_tabs
from fairexplain.dashboard.text import errors_as_messages, escape


def results_view(
    case: api.Case, cohort: api.KeptCohort, shown: set[str], details: DeltaGenerator
) -> None:
    """``shown`` are the cohorts whose status is on the page. This adds to them."""
    shown.add(cohort.id)
    progress = cohort.progress
    live_status(cohort)
    if progress.is_active or not progress.people_done:
        waiting = " The results appear when it ends. It goes on without this tab."
        st.caption(escape(cohort.in_words + waiting * progress.is_active))
        return
    inputs = cohort.id, progress.people_done
    read = once(lambda: cohort, inputs, doing="Opening the run")  # it keeps its tables
    headline, *sections = read.sections()
    render(once(lambda: list(headline.blocks()), inputs, doing="Reading the results"))
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if progress.status == "finished":
            _report_button(case, cohort)
        st.caption(escape(cohort.in_words))
    views: dict[str, Callable[[], None]] = {"People": partial(people_view, read)}
    if case.search is not None:
        views["Compare candidates"] = partial(comparison_view, case.search, cohort, shown)
    if sections:
        with details:
            section_tabs(sections, views)


@errors_as_messages()
def _report_button(case: api.Case, cohort: api.KeptCohort) -> None:
    if st.button(
        "Make the report", type="primary", icon=":material/description:", help="On this run."
    ):
        api.update_case(case, cohort=cohort.id)
        st.switch_page("pages/report.py")
