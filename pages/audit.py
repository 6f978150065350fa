"""Whom a model, or a file of scores or past decisions, treats differently."""

import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.audit.form import audit_form
from fairexplain.dashboard.audit.views import views
from fairexplain.dashboard.own.dropped import keep_rows_button
from fairexplain.dashboard.render import render, section_tabs
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import heading, next_steps

heading("Audit", "See whom the decisions treat differently, as groups and one by one.")
record = state.record()
st.markdown(f"**{escape(record.title)}**")
audit_form(record)
audit = state.audit(record)
headline, *sections = audit.sections()
with st.spinner("Measuring", show_time=True):
    figures = list(headline.blocks())
render(figures)
if record.model is None:
    keep_rows_button(record.id, record.data)

section_tabs(sections, views(record, audit))

st.divider()
if record.model is None:
    steps = {"pages/panel.py": "Find options with a model panel"}
else:
    steps = {
        "pages/alternatives.py": "Look for a better model",
        "pages/options.py": "See a person's options",
    }
next_steps(steps | {"pages/report.py": "Make the report"})
