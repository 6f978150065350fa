"""Whom a model, or a record of past decisions, treats differently."""

from functools import partial

import streamlit as st

import fairexplain as fx
from fairexplain.dashboard import state
from fairexplain.dashboard.audit.form import audit_form
from fairexplain.dashboard.audit.people_view import people_view
from fairexplain.dashboard.once import once
from fairexplain.dashboard.own.dropped import keep_rows_button
from fairexplain.dashboard.render import render, section_tabs
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import heading, next_steps

heading("Audit", "See whom the decisions treat differently, as groups and one by one.")
record = state.record()
st.markdown(f"**{escape(record.title)}**")
audit_form(record)
inputs = record.key("sensitive", "proxy", "values", "decision")
audit = once(lambda: fx.audit(record), inputs, doing="Auditing")
headline, *sections = audit.sections()
render(once(lambda: list(headline.blocks()), inputs, doing="Measuring"))
if record.model is None:
    keep_rows_button(record.id, record.data)

section_tabs(sections, {"Individuals": partial(people_view, audit)})

st.divider()
if record.model is None:
    steps = {"pages/panel.py": "Find options with a model panel"}
else:
    steps = {
        "pages/alternatives.py": "Look for a better model",
        "pages/options.py": "See a person's options",
    }
next_steps(steps | {"pages/report.py": "Make the report"})
