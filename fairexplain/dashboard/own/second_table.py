"""The upload of a second table, such as demographics, that is joined by the identifier."""

from __future__ import annotations

from functools import partial

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.own.file_view import read_or_ask, table_uploader
from fairexplain.dashboard.text import escape

_ABOUT = (
    "It has one row a person, and the identifier under the same name. People whom it lacks stay, "
    "as a group of their own."
)


def second_table_form(draft: api.Draft, key: str) -> fx.Dataset:
    """Offer to join a second table to the upload ``key``, and return all its columns."""
    is_open = bool(st.session_state.get(f"{key}/second"))
    with st.expander("Join a second table, such as demographics", is_open):
        return second_table_field(draft, key)


def second_table_field(draft: api.Draft, key: str) -> fx.Dataset:
    """The same, for a place that is folded already."""
    key = f"{key}/second"
    second = table_uploader("Second table, such as demographics", key, _ABOUT)
    if second is None or read_or_ask(second, partial(draft.join, second), key) is None:
        return draft.join(None)
    st.caption(escape(draft.whole().notes[-1]))
    return draft.whole()
