"""Bring a table, from a file or from OpenML, and review what was understood of it."""

from functools import partial

import streamlit as st

from fairexplain import api
from fairexplain.dashboard.codebook_form import TITLE, codebook_form
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.own import upload
from fairexplain.dashboard.own.file_view import read_or_ask, reading_settings, table_uploader
from fairexplain.dashboard.own.review_view import (
    columns_table,
    findings,
    kind_form,
    next_buttons,
    roles_form,
)
from fairexplain.dashboard.own.second_table import second_table_form
from fairexplain.dashboard.own.stored_data import stored_data
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import side_by_side

heading("Your data", "Bring a table with one row a person, and check how it was understood.")

draft = upload.draft()
left, right = side_by_side(least=480)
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
stored_data()
if draft is None:
    st.stop()

st.subheader(f"Review {escape(draft.name)}", anchor=False)
whole = read_or_ask(draft, partial(upload.whole, draft))
roles, second_table = st.container(), st.container()
reading_settings(draft, expanded=whole is None)
if whole is None:
    st.stop()
with second_table:
    whole = second_table_form(draft, upload.KEY)
with roles:
    roles_form(draft, whole)

with errors_as_messages():  # the form below must stay, since it may be what mends the error
    reviewed = read_or_ask(draft, draft.reviewed)
    if reviewed is not None:
        with roles:
            next_buttons(draft, reviewed.data)
        findings(reviewed)
        columns_table(reviewed)
kind_form(draft, whole)
st.subheader(TITLE, anchor=False)
with errors_as_messages():
    codebook_form(f"draft/{draft.name}", draft.described(), draft.describe, in_review=True)
