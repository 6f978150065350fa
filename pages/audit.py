"""Whom a model, or a file of scores or past decisions, treats differently."""

import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.audit.file_form import file_form
from fairexplain.dashboard.audit.form import groups_form
from fairexplain.dashboard.audit.views import views
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.render import render, section_tabs
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import main_step, next_steps

heading("Audit", "See whom the decisions treat differently, as groups and one by one.")
case, audit = state.case(), None
if case.model is None:
    file_form(case)
    steps = {"pages/panel.py": "Find options with a model panel"}
else:
    steps = {
        "pages/alternatives.py": "Look for a better model",
        "pages/options.py": "See a person's options",
    }

with st.container(), errors_as_messages():  # the form below must stay, to mend an error
    figures = st.container()
    with st.spinner("Measuring", show_time=True), figures:
        found = state.audit(case)
        headline, *sections = found.sections()
        render(headline.blocks())
    with st.container(horizontal=True, vertical_alignment="center"):
        main_step("Make the report", "pages/report.py", "description")
        next_steps(steps)
    audit = found
groups_form(case)
if audit is not None:
    section_tabs(sections, views(case, audit))
