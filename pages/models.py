"""Bring a model made elsewhere, and see it beside a study's front."""

import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.own.model_form import model_form
from fairexplain.dashboard.own.model_view import beside_front, model_picker, model_summary
from fairexplain.dashboard.widgets import heading, next_steps

heading("Your models", "Bring a model made elsewhere, with its real cut-off, to examine it.")

with st.expander("Add a model", expanded=state.selected("model") is None):
    model_form()

if dataset := model_picker():
    record = state.record()
    model_summary(record)
    next_steps(
        {
            "pages/audit.py": "Audit it",
            "pages/alternatives.py": "Look for a better model",
            "pages/options.py": "See a person's options",
        }
    )
    beside_front(record, dataset)
