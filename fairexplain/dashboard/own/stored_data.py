"""The tables that the workspace holds, and deleting one."""

from __future__ import annotations

import streamlit as st

from fairexplain.api.catalog import dataset_choices, delete_dataset
from fairexplain.dashboard import state
from fairexplain.datasets.examples import EXAMPLES


def stored_data() -> None:
    stored = {key: label for key, label in dataset_choices().items() if key not in EXAMPLES}
    if not stored:
        return
    with st.expander("Delete data from the workspace"):
        key = st.selectbox("Stored data", list(stored), None, stored.__getitem__)
        if st.button("Delete for good", disabled=key is None) and key:
            if delete_dataset(key):
                state.forget()
                st.rerun()
            st.info("A study or a model needs these rows. They go with the last of those.")
