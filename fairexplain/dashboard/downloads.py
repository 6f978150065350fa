"""Downloads that hold what was typed just before the click.

A text field sends its text on the very click that starts a download, and Streamlit's own button
fetches its file without waiting for that. This button runs the page first, and then sends the file.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import streamlit as st

from fairexplain.dashboard import sent_files
from fairexplain.dashboard.fields import may_act
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.present.csv import to_csv
from fairexplain.present.names import file_name

if TYPE_CHECKING:
    import pandas as pd

#: It runs again whenever the browser draws it anew, so it remembers that it has run.
_SAVE = """<script>
window.downloaded ??= new Set();
if (!window.downloaded.has({address})) {{
    window.downloaded.add({address});
    Object.assign(document.createElement("a"), {{href: {address}, download: ""}}).click();
}}
</script>"""


def download_button(
    label: str, write: Callable[[], str | bytes], file: str, *, key: str, **button: Any
) -> None:
    """``write`` gives the content of the file, and is called only after a click.

    Any run may be cut short, or be replaced before the browser has drawn it. So the click is kept
    until the file is written, and the file is sent in every run until the browser has fetched it.
    """
    key = f"download/{key}"
    # By a button's key: the address of its file, or None while that is still to be written.
    requested: dict[str, str | None] = st.session_state.setdefault("requested downloads", {})
    if key not in st.session_state:  # the button has been off the page
        requested.pop(key, None)

    def request() -> None:
        requested[key] = None
        _store_typed_text()

    with st.container(width="content", gap=None):
        st.button(label, key=key, on_click=request, **button)
        if key not in requested:
            return
        address = requested[key]
        if address is None and may_act():
            with errors_as_messages(), st.spinner("Writing the file", show_time=True):
                address = requested[key] = sent_files.offer(file, write())
        if address is not None and sent_files.is_waiting(address):
            st.html(_SAVE.format(address=json.dumps(address)), unsafe_allow_javascript=True)
        else:
            requested.pop(key, None)


def csv_download(table: pd.DataFrame, name: str, label: str = "Download CSV") -> None:
    """``name`` is the file's stem, and must be unique on the page."""
    file = file_name(name, "csv")
    look = {"icon": ":material/download:", "type": "tertiary"}
    download_button(label, lambda: to_csv(table), file, key=name, **look)


def stored_before_download(tie: dict[str, Any]) -> dict[str, Any]:
    """The arguments from ``bound``, for a text field whose text goes into a download.

    The run that a click starts can cut short the one that was storing the text, so the button
    stores it too.
    """
    key = tie["key"]
    _text_fields()[key] = st.session_state[key], tie["on_change"]
    return tie


def _store_typed_text() -> None:
    for key, (drawn_with, store) in list(_text_fields().items()):
        if st.session_state.get(key, drawn_with) != drawn_with:
            store()


def _text_fields() -> dict[str, tuple[str, Callable[[], None]]]:
    """By its key, the text that a field was last drawn with, and what stores a new one."""
    return st.session_state.setdefault("text fields", {})
