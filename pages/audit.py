"""Whom a model, or a record of past decisions, treats differently."""

import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.audit.form import audit_options
from fairexplain.dashboard.audit.groups_view import calibration_view, groups_view, proxies_view
from fairexplain.dashboard.audit.headline_view import audited, headline_view
from fairexplain.dashboard.audit.people_view import consistency_view
from fairexplain.dashboard.own.dropped_rows import keep_rows_button
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import csv_button, heading, lazy_tabs, next_steps

VIEWS = {
    "Groups": groups_view,
    "Individuals": consistency_view,
    "Calibration": calibration_view,
    "Proxies": proxies_view,
}

heading("Audit", "See whom the decisions treat differently, as groups and one by one.")
subject = state.subject()
st.markdown(f"**{escape(subject.title)}**")
audit = audited(subject, *audit_options(subject))
headline_view(audit)
if subject.model is None:
    keep_rows_button(subject.key, subject.data)

lazy_tabs(VIEWS, audit)

st.divider()
csv_button(audit.summary, "summary", "Download the headline figures")
if subject.model is None:
    next_steps({"pages/panel.py": "Find options with a model panel"})
else:
    next_steps({"pages/options.py": "See a person's options", "pages/report.py": "Make the report"})
