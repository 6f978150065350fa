"""Whom a model, or a record of past decisions, treats differently."""

import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.audit_form import audit_options
from fairexplain.dashboard.audit_groups import calibration_view, groups_view, proxies_view
from fairexplain.dashboard.audit_people import consistency_view
from fairexplain.dashboard.audit_view import audited, headline_view
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import csv_button, heading, next_steps

VIEWS = {
    "Groups": groups_view,
    "Individuals": consistency_view,
    "Calibration": calibration_view,
    "Proxies": proxies_view,
}

heading("Audit", "See whom the decisions treat differently, as groups and one by one.")
subject = state.subject()
st.markdown(f"**{escape(subject.label)}**")
audit = audited(subject, *audit_options(subject))
headline_view(audit)

tabs = st.tabs(list(VIEWS), key="audit-view", on_change="rerun")
for tab, view in zip(tabs, VIEWS.values(), strict=True):
    if tab.open:  # only the open tab is computed
        with tab:
            view(audit)

st.divider()
csv_button(audit.summary, "summary", "Download the headline figures")
if subject.model is None:
    next_steps({"pages/panel.py": "Find options with a model panel"})
else:
    next_steps({"pages/options.py": "See a person's options", "pages/report.py": "Make the report"})
