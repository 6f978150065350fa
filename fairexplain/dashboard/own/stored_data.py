"""The tables that the workspace holds, and deleting one."""

from __future__ import annotations

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.text import errors_as_messages


def stored_data() -> None:
    if not (stored := fx.list_datasets()):
        return
    with st.expander("Delete data from the workspace"), errors_as_messages():
        key = st.selectbox("Stored data", list(stored), None, stored.__getitem__)
        if st.button("Delete for good", disabled=key is None) and key:
            api.delete_dataset(key)
            state.forget()
            st.rerun()
