"""Every study in the workspace: its progress, and what can be done to it."""

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.studies.study_card import study_card
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import empty_page, heading

heading("Studies", "Searches go on without this tab or the server, and queue for the cores.")

with st.expander("Import a study"), st.form("import", clear_on_submit=True, border=False):
    upload = st.file_uploader("A study exported from fairexplain", type="fxstudy")
    if st.form_submit_button("Import") and upload:
        with errors_as_messages():
            api.study_from_bytes(upload.getvalue())

studies = fx.list_studies()
if not studies:
    empty_page("There are no studies yet.", {"pages/search.py": "Search for models"})
for study in studies:
    study_card(study)
