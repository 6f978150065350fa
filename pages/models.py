"""Bring a model made elsewhere, with its table."""

import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.own.model_form import is_begun, model_form
from fairexplain.dashboard.own.model_view import model_card, model_list
from fairexplain.dashboard.text import errors_as_messages

heading("Your models", "Bring a model's file and its table, to audit it and write its letters.")
if state.selected("model"):
    with errors_as_messages():
        model_card(state.case())
    with st.expander("Add another model", expanded=is_begun(), icon=":material/add:"):
        model_form()
else:
    model_form()
model_list()
