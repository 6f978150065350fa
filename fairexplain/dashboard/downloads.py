"""Downloads that hold what was typed just before the click.

A text field sends its text on the very click that starts a download, and Streamlit's own button
fetches its file without waiting for that. This button runs the page first, and then sends the file.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from mimetypes import guess_type
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import streamlit as st
from streamlit import runtime

from fairexplain.dashboard.fields import action_button
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.present.csv import to_csv
from fairexplain.present.names import file_name

if TYPE_CHECKING:
    import pandas as pd

#: It runs again whenever the browser draws it anew, so it remembers that it has run.
_SAVE = """<script>
if (window.lastDownload !== {token}) {{
    window.lastDownload = {token};
    Object.assign(document.createElement("a"), {{href: {address}, download: ""}}).click();
}}
</script>"""


def download_button(
    label: str, write: Callable[[], str | bytes], file: str, *, key: str, **button: Any
) -> None:
    """``write`` gives the content of the file, and is called only after a click."""
    key = f"download/{key}"
    # A click outlasts a run that is cut short, but not the button's leaving the page.
    requested = st.session_state.setdefault("requested downloads", set())
    if key not in st.session_state:
        requested.discard(key)
    with st.container(width="content", gap=None):
        if action_button(label, key=key, on_click=_store_typed_text, **button):
            requested.add(key)
        if key in requested:
            with errors_as_messages(), st.spinner("Writing the file", show_time=True):
                _send(write(), file, key)
            requested.discard(key)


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


def _send(content: str | bytes, file: str, key: str) -> None:
    data = content.encode() if isinstance(content, str) else content
    kind = guess_type(file)[0] or "application/octet-stream"
    files = runtime.get_instance().media_file_mgr
    path = files.add(data, kind, key, file, is_for_static_download=True)
    # The address is relative to the page, since the server may have a base path.
    script = _SAVE.format(token=json.dumps(uuid4().hex), address=json.dumps(f".{path}"))
    st.html(script, unsafe_allow_javascript=True)
