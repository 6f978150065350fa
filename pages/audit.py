"""Whom a model, or a record of past decisions, treats differently."""

import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.audit_form import audit_options
from fairexplain.dashboard.audit_groups import calibration_view, groups_view, proxies_view
from fairexplain.dashboard.audit_people import consistency_view
from fairexplain.dashboard.audit_view import audited, headline_view
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import csv_button, heading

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
