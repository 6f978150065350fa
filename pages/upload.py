"""Bring a table, from a file or from OpenML, and review what was understood of it."""

import streamlit as st

from fairexplain import api
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.own import upload
from fairexplain.dashboard.own.file_view import table_uploader
from fairexplain.dashboard.own.review_view import review_form
from fairexplain.dashboard.own.stored_data import stored_data
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import side_by_side

heading("Your data", "Bring a table with one row a person, to search for models or to audit it.")

draft = upload.draft()
left, right = side_by_side(least=400)
with left:
    table_uploader("CSV, text, Stata, ARFF, Excel or Parquet file", upload.KEY)
with right, st.form("openml", border=False):
    row = st.container(horizontal=True, vertical_alignment="bottom")
    identifier = row.text_input("Or an OpenML id", placeholder="Such as 31", width=200)
    if row.form_submit_button("Fetch"):
        with errors_as_messages(), st.spinner("Asking OpenML", show_time=True):
            fetched = api.fetch(identifier)
            upload.discard()
            st.session_state[upload.KEY] = api.Draft(fetched, fetched.name)
            st.rerun()
if draft is not None:
    review_form(draft)
stored_data()
