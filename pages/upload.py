"""Bring a table, from a file or from OpenML, and review what was understood of it."""

import streamlit as st

from fairexplain.api.catalog import store_dataset
from fairexplain.dashboard import state
from fairexplain.dashboard.file_view import read_or_ask, reading_settings, table_uploader
from fairexplain.dashboard.review_view import columns_table, findings, kind_form, roles_form
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import heading
from fairexplain.datasets import openml
from fairexplain.datasets.draft import Draft
from fairexplain.exports.names import file_name

heading("Your data", "Bring a table with one row a person, and check how it was understood.")

left, right = st.columns([2, 1], gap="large")
with left:
    draft = table_uploader("CSV, TSV, Excel or Parquet file", "draft")
with right, st.form("openml", border=False):
    identifier = st.text_input("Or an OpenML id", placeholder="31")
    if st.form_submit_button("Fetch"):
        with errors_as_messages(), st.spinner("Asking OpenML", show_time=True):
            fetched = openml.fetch(identifier)
            draft = st.session_state["draft"] = Draft(fetched, fetched.name)
if draft is None:
    st.stop()

st.subheader(f"Review {escape(draft.name)}", anchor=False)
whole = read_or_ask(draft)
reading_settings(draft, expanded=whole is None)
if whole is None:
    st.stop()
roles_form(draft, whole)
with errors_as_messages():
    kind_form(draft, whole)

reviewed = draft.reviewed()
data = reviewed.data
findings(reviewed)

undecided = data.favorable is None and not data.is_regression
if undecided and data.target is not None:
    st.info("Choose the favorable outcome to go on.", icon=":material/info:")
steps = {
    "pages/models.py": ("Add a model for it", undecided and data.target is not None),
    "pages/search.py": ("Search for models", data.favorable is None),
    "pages/audit.py": ("Audit its past decisions", data.favorable is None),
}
with st.container(horizontal=True):
    for position, (page, (label, disabled)) in enumerate(steps.items()):
        if st.button(label, type="secondary" if position else "primary", disabled=disabled):
            state.select(dataset=store_dataset(data), study=None, model=None)
            st.switch_page(page)
    st.download_button(
        "Save the review",
        draft.review.to_json(),
        file_name(f"{data.name} review", "json"),
        "application/json",
        help="For the next export of this table: here, with `--review`, or in `fairexplain.load`.",
        on_click="ignore",
        icon=":material/download:",
    )
st.caption(f"{len(data.frame):,} rows and {len(data.frame.columns):,} columns are kept.")
columns_table(reviewed)
