"""Recourse for everyone whom a model refuses, by sensitive group."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from fairexplain.api.cohorts.of_subject import asked_in_words, cohorts_of
from fairexplain.dashboard import state
from fairexplain.dashboard.jobs import live_status
from fairexplain.dashboard.population import results_view
from fairexplain.dashboard.population.comparison_view import comparison_view
from fairexplain.dashboard.population.runs_view import cohort_form, picked, runs_view
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import empty_page, heading, lazy_tabs, next_steps, subject_line
from fairexplain.recourse.cohorts.results import Results

VIEWS: dict[str, Callable[[Results], None]] = {
    "Groups": results_view.groups_view,
    "What helps": results_view.actions_view,
    "Does the advice hold?": results_view.holds_view,
    "People": results_view.people_view,
}

heading("Population", "See who has a way to turn their refusal, and who has none.")
top, shown = st.container(), set[str]()
if not state.has_model():
    runs_view(shown)
    with top:
        empty_page(
            "There is no model to ask yet.",
            {"pages/search.py": "Search for models", "pages/models.py": "Bring your own model"},
        )

subject = state.subject()
subject_line(subject)
cohorts = cohorts_of(subject)
with st.expander("New run", icon=":material/add:") if cohorts else st.container():
    cohort_form(subject)

if cohorts:
    cohort = picked(subject, cohorts)
    shown.add(cohort.id)
    progress = cohort.progress
    live_status(cohort)
    st.caption(escape(asked_in_words(cohort)))
    results = results_view.read_results(cohort)
    if progress.is_active:
        st.caption("The results appear when it ends. It goes on without this tab.")
    elif results.summary["refused"]:
        results_view.headline_view(results)
        views = dict(VIEWS)
        if subject.study is not None:
            views["Compare candidates"] = partial(comparison_view, subject.study, cohort, shown)
        lazy_tabs(views, results)
        next_steps({"pages/report.py": "Make the report"})
    elif progress.status == "finished":
        st.info("Everyone has the desired outcome already.", icon=":material/info:")
runs_view(shown)
