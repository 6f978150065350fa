"""The page's address. It names what is open and what forms hold, so a reload loses neither."""

from __future__ import annotations

import streamlit as st

#: Each part of the selection, and the parts that lose their meaning when it changes.
DEPENDENTS = {
    "dataset": ("study", "candidate", "model", "person", "change"),
    "study": ("candidate", "model", "person", "change"),
    "model": ("study", "candidate", "person", "change"),
    "candidate": (),
    "person": (),
    "change": (),  # only in addresses from version 0.1: the variables, by position
}


def selection() -> dict[str, str]:
    """What is open. Change it in place, and then publish it."""
    return st.session_state.setdefault("selection", {})


def entries() -> dict[str, str]:
    """The same for the fields of forms, each as JSON."""
    return st.session_state.setdefault("entries", {})


def restore() -> None:
    """Read the address or, as a page switch clears that, put it back."""
    given = st.query_params.to_dict()
    if named := {key: text for key, text in given.items() if key in DEPENDENTS}:
        st.session_state["selection"] = named
    # Only once: while the user is quick, the browser's address is a step behind the fields.
    st.session_state.setdefault("entries", {k: text for k, text in given.items() if k not in named})
    publish()


def publish() -> None:
    if st.query_params.to_dict() != (wanted := selection() | entries()):
        st.query_params.from_dict(wanted)
