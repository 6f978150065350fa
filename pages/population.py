"""Recourse for everyone whom a model refuses, by sensitive group."""

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.headline import Headline
from fairexplain.dashboard.letters import everyone_view
from fairexplain.dashboard.population.results_view import count_refused, results_view, survey_view
from fairexplain.dashboard.population.runs_view import cohort_form, picked, runs_to_show, runs_view
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import cautions_about, empty_page

heading("Population", "See who has a way to turn their refusal, and who has none.")
shown = set[str]()
if not state.has_model():
    missing = st.container()
    runs_view(shown)
    with missing:
        empty_page(
            "There is no model to ask yet.",
            {"pages/models.py": "Bring your own model", "pages/search.py": "Search for models"},
        )

case = state.case()
cohorts, menu, top = runs_to_show(case), st.container(), Headline()
top.warn(cautions_about(case))
is_forward = False
with top.body, errors_as_messages():  # a model that is refused keeps its stored runs
    api.require_forward(case)
    is_forward = True
    if not cohorts:
        count_refused(case, top)
letters = st.container()
if is_forward:
    cohort_form(case, is_first=not cohorts)
details = st.container()
if cohorts:
    with menu:
        cohort = picked(case, cohorts)
    with top.body:
        results_view(case, cohort, shown, top, details)
if is_forward:
    with letters:
        everyone_view(case, shown, top.actions)
runs_view(shown)
if is_forward and case.settings.actionable and not cohorts:
    with top.body:  # last, so that the rest of the page works meanwhile
        survey_view(case, top, details)
