"""Recourse for everyone whom a model refuses, by sensitive group."""

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.letters import everyone_view
from fairexplain.dashboard.population.results_view import results_view, survey_view
from fairexplain.dashboard.population.runs_view import cohort_form, picked, runs_view
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import empty_page, model_warnings

heading("Population", "See who has a way to turn their refusal, and who has none.")
top, shown = st.container(), set[str]()
if not state.has_model():
    runs_view(shown)
    with top:
        empty_page(
            "There is no model to ask yet.",
            {"pages/models.py": "Bring your own model", "pages/search.py": "Search for models"},
        )

case = state.case()
model_warnings(case)
cohorts = api.cohorts_of(case)
is_forward = False
with errors_as_messages():  # a model that is refused keeps its stored runs
    api.require_forward(case)
    is_forward = True
finding = st.container()
if is_forward:
    with st.expander("New run", icon=":material/add:") if cohorts else st.container():
        cohort_form(case, is_first=not cohorts)
letters, details = st.container(), st.container()
if cohorts:
    with finding:
        results_view(case, picked(case, cohorts), shown, details)
if is_forward:
    with letters:
        everyone_view(case, shown)
runs_view(shown)
if is_forward and case.settings.actionable and not cohorts:
    with finding:  # last, so that the rest of the page works meanwhile
        survey_view(case, details)
