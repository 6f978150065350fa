"""What a cohort found: its headline, and then its tables."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.jobs import live_status, progress_line
from fairexplain.dashboard.once import once
from fairexplain.dashboard.population.comparison_view import comparison_view
from fairexplain.dashboard.population.people_view import people_view
from fairexplain.dashboard.population.runs_view import run_button
from fairexplain.dashboard.render import render, section_tabs
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import main_step


def results_view(
    case: api.Case, cohort: api.KeptCohort, shown: set[str], details: DeltaGenerator
) -> None:
    """The headline goes where this is called, and the tables in ``details``.

    ``shown`` are the cohorts whose status is on the page. This adds to them.
    """
    out_of_date = api.why_out_of_date(case, cohort)
    if out_of_date:
        _out_of_date_view(case, cohort, out_of_date)
    shown.add(cohort.id)
    progress = cohort.progress
    live_status(cohort)
    if progress.is_active or not progress.people_done:
        said = cohort.in_words
        if progress.is_active:
            said += " The results appear when it ends. It goes on without this tab."
        st.caption(escape(said))
        return
    inputs = cohort.id, cohort.stored.created, progress.people_done
    read = once(lambda: cohort, inputs, doing="Opening the run")  # it keeps its tables
    headline, *sections = read.sections()
    render(once(lambda: list(headline.blocks()), inputs, doing="Reading the results"))
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if progress.status == "finished" and not out_of_date:
            main_step("Make the report", "pages/report.py", "description")
        st.caption(escape(cohort.in_words))
    views: dict[str, Callable[[], None]] = {"People": partial(people_view, case, read)}
    if case.search is not None:
        study = state.opened_study(case.search.id)
        views["Compare candidates"] = partial(comparison_view, study, cohort, shown)
    if sections:
        with details:
            section_tabs(sections, views)


@errors_as_messages()
def survey_view(case: api.Case, details: DeltaGenerator) -> None:
    """The same for a model with no run: what its report has too, found while the page waits."""
    with progress_line("Explaining the refused") as show:
        survey = state.survey(case, show)
    headline, *sections = survey.sections()
    render(headline.blocks())
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if survey.sampled_from:
            run_button(case, "survey", f"Explain all {survey.sampled_from:,} people")
        else:
            main_step("Make the report", "pages/report.py", "description")
        st.caption(escape(survey.in_words))
    views = {} if survey.sampled_from else {"People": partial(people_view, case, survey)}
    if sections:
        with details:
            section_tabs(sections, views)


@errors_as_messages()
def _out_of_date_view(case: api.Case, cohort: api.KeptCohort, reason: str) -> None:
    st.warning(escape(reason), icon=":material/history:")
    about = (
        "What can change, the limits, the rules and the method of this run replace the model's "
        "own, on every page."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        if case.settings.actionable and api.current_cohort(case) is None:
            run_button(case, "again", "Explain everyone again")
        if api.has_limits_of(case, cohort):
            return
        if st.button("Use this run's limits", help=about, icon=":material/rule:"):
            api.update_case(case, cohort=cohort.id)
            st.rerun()
