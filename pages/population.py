"""Recourse for everyone whom a model refuses, by sensitive group."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.jobs import live_status
from fairexplain.dashboard.letters import everyone_view
from fairexplain.dashboard.once import once
from fairexplain.dashboard.population.comparison_view import comparison_view
from fairexplain.dashboard.population.people_view import people_view
from fairexplain.dashboard.population.runs_view import cohort_form, picked, report_button, runs_view
from fairexplain.dashboard.render import render, section_tabs
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import empty_page, heading, record_line

heading("Population", "See who has a way to turn their refusal, and who has none.")
top, shown = st.container(), set[str]()
if not state.has_model():
    runs_view(shown)
    with top:
        empty_page(
            "There is no model to ask yet.",
            {"pages/search.py": "Search for models", "pages/models.py": "Bring your own model"},
        )

record = state.record()
record_line(record)
cohorts = api.cohorts_of(record)
with st.expander("New run", icon=":material/add:") if cohorts else st.container():
    cohort_form(record)
letters = st.container()

if cohorts:
    cohort = picked(record, cohorts)
    shown.add(cohort.id)
    progress = cohort.progress
    live_status(cohort)
    st.caption(escape(cohort.in_words))
    if progress.is_active:
        st.caption("The results appear when it ends. It goes on without this tab.")
    elif progress.people_done:
        inputs = cohort.id, progress.people_done
        read = once(lambda: cohort, inputs, doing="Opening the run")  # it keeps its tables
        headline, *sections = read.sections()
        render(once(lambda: list(headline.blocks()), inputs, doing="Reading the results"))
        if sections:
            views: dict[str, Callable[[], None]] = {"People": partial(people_view, read)}
            if record.study is not None:
                views["Compare candidates"] = partial(comparison_view, record.study, cohort, shown)
            section_tabs(sections, views)
        if progress.status == "finished":
            with errors_as_messages():
                report_button(record, cohort)
with letters:
    everyone_view(record, shown)
runs_view(shown)
