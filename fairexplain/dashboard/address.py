"""The page's address. It names what is open and what forms hold, so a reload loses neither."""

from __future__ import annotations

from pathlib import Path

import streamlit as st

#: Each part of the selection, and the parts that lose their meaning when it changes.
DEPENDENTS = {
    "dataset": ("study", "candidate", "model", "person"),
    "study": ("candidate", "model", "person"),
    "model": ("study", "candidate", "person"),
    "candidate": (),
    "person": (),
}
_HISTORY_SCRIPT = Path(__file__).with_name("history.js").read_text("utf-8")


def selection() -> dict[str, str]:
    """What is open. Change it in place, and then publish it."""
    return st.session_state.setdefault("selection", {})


def entries() -> dict[str, str]:
    """What the fields of forms hold, each as JSON. Change it in place, and then publish it."""
    return st.session_state.setdefault("entries", {})


def restore() -> None:
    """Read the address or, as a page switch clears that, put it back."""
    given = st.query_params.to_dict()
    named = {key: text for key, text in given.items() if key in DEPENDENTS}
    if named:
        st.session_state["selection"] = named
    # Only once: while the user is quick, the browser's address is a step behind the fields.
    st.session_state.setdefault("entries", {k: text for k, text in given.items() if k not in named})
    publish()


def keep_history_by_page() -> None:
    """Make the browser's Back button go back one page, and not one change of the address."""
    st.sidebar.html(f"<script>{_HISTORY_SCRIPT}</script>", unsafe_allow_javascript=True)


def forget_tab() -> None:
    """Have each page with tabs open on its first again."""
    entries().pop("view.tab", None)
    st.session_state.pop("tab", None)


def publish() -> None:
    """Write the selection and the entries into the browser's address."""
    wanted = selection() | entries()
    if st.query_params.to_dict() != wanted:
        st.query_params.from_dict(wanted)
