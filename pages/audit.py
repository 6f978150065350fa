"""Whom a model, or a file of scores or past decisions, treats differently."""

import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.audit.file_form import file_form
from fairexplain.dashboard.audit.form import groups_form
from fairexplain.dashboard.audit.views import views
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.headline import Headline
from fairexplain.dashboard.render import section_tabs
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

top = Headline()
with top.body, errors_as_messages():  # the form below must stay, to mend an error
    with st.spinner("Measuring", show_time=True):
        found = state.audit(case)
        headline, *sections = state.audit_sections(case)
        top.show(headline.blocks())
    with top.main_action:
        main_step("Make the report", "pages/report.py", "description")
        next_steps(steps)
    audit = found
groups_form(case)
if audit is not None:
    section_tabs(sections, views(case, audit))
