"""The tables that the workspace holds, and deleting one."""

from __future__ import annotations

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.errors import listing


def stored_data() -> None:
    stored = fx.list_datasets()
    if not stored:
        return
    with st.expander("Delete data from the workspace"), errors_as_messages():
        key = st.selectbox("Stored data", list(stored), None, stored.__getitem__)
        champions = {} if key is None else api.dependents_of(key).champions
        if champions:
            st.caption(escape(f"It is the challenger of {listing(champions.values())}."))
        if st.button("Delete for good", disabled=key is None) and key:
            api.delete_dataset(key)
            state.forget()
            st.rerun()
