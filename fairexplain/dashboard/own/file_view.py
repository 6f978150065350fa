"""Reading an uploaded table: how it is laid out, and the questions that it raises."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from fairexplain import api
from fairexplain.dashboard.fields import bound, number_field
from fairexplain.dashboard.own import upload
from fairexplain.dashboard.text import escape, show_error
from fairexplain.errors import FairexplainError

T = TypeVar("T")

_ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1254": "Turkish",
    "cp932": "Japanese",
    "gb18030": "Chinese",
    "cp949": "Korean",
}


def kept_file(label: str, key: str, read: Callable[[Any], Any], about: str | None = None) -> Any:
    """What ``read`` made of the last upload. It outlives the widget, and so a change of page."""

    def receive() -> None:
        file = st.session_state[widget]
        st.session_state[key] = read(file) if file else None
        upload.derived(key).clear()

    # A new key is the only way to empty an uploader.
    widget = f"{key}/file/{st.session_state.get(f'{key}/turn', 0)}"
    # Any file name: the content tells the format, and the reader says what to do about others.
    is_shown = st.file_uploader(label, key=widget, on_change=receive, help=about) is not None
    kept = st.session_state.get(key)
    if kept is not None and not is_shown:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(escape(f"Using {kept.name}."), width="content")
            st.button(
                "Remove", key=f"{key}/remove", on_click=upload.discard, args=[key], type="tertiary"
            )
    return kept


def table_uploader(label: str, key: str, about: str | None = None) -> api.Draft | None:
    """A file that takes another's place keeps those of its roles that still fit."""

    def read(file: Any) -> api.Draft:
        earlier = st.session_state.get(f"{key}/earlier", ())
        return api.Draft(file.getvalue(), file.name, earlier)

    draft = kept_file(label, key, read, about)
    if draft is not None:
        st.session_state[f"{key}/earlier"] = draft.choices
    return draft


def read_or_ask(draft: api.Draft, read: Callable[[], T], key: str = upload.KEY) -> T | None:
    """The table or else the question or the error in the way. ``key`` names the upload."""
    try:
        with st.spinner("Reading the table", show_time=True):
            return read()
    except api.Unclear as unclear:
        st.warning(escape(unclear.question), icon=":material/help:")
        with st.container(horizontal=True):
            for label, settings in unclear.choices.items():
                st.button(
                    escape(label),
                    key=f"{key}/answer/{label}",
                    on_click=draft.change,
                    kwargs=dict(settings),
                )
    except FairexplainError as error:
        show_error(error)
    return None


def reviewing(
    draft: api.Draft,
    setting: str,
    shown: Any,
    read: Callable[[Any], Any] = lambda value: value,
    *,
    key: str = upload.KEY,
) -> dict[str, Any]:
    """Arguments that tie a widget to one setting of the review."""
    return bound(
        f"{key}/review/{setting}", shown, lambda value: draft.change(**{setting: read(value)})
    )


def reading_settings(draft: api.Draft, key: str = upload.KEY, *, expanded: bool) -> None:
    with st.expander("How the file is read, and saved reviews", expanded=expanded):
        if draft.is_file:
            _layout(draft, key)
        _cells(draft, key)
        st.file_uploader(
            "Apply a saved review",
            key=f"{key}/saved review",
            on_change=_apply_saved,
            args=[draft, key],
        )
        st.button(
            "Start the review over",
            key=f"{key}/start over",
            on_click=lambda: draft.start_over(api.Review(), suggest=True),
        )


def _layout(draft: api.Draft, key: str) -> None:
    choices = {
        "sheet": ("Sheet", {name: name for name in draft.sheets}),
        "separator": (
            "Separator",
            {mark: name.capitalize() for mark, name in api.SEPARATORS.items()},
        ),
        "encoding": ("Encoding", _ENCODINGS),
        "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for setting, (label, options) in choices.items():
            value = getattr(draft.review, setting)
            if options:
                st.selectbox(
                    label,
                    list(options),
                    None,
                    options.__getitem__,
                    placeholder="Automatic",
                    **reviewing(draft, setting, value if value in options else None, key=key),
                )
        number_field(
            "Header line",
            f"{key}/review/header_line",
            draft.review.header_line,
            lambda line: draft.change(header_line=line),
            least=0,
            whole=True,
            placeholder="Automatic",
            width=170,
            help="The line with the column names. 0 says that the file has none.",
        )


def _cells(draft: api.Draft, key: str) -> None:
    review = draft.review
    st.multiselect(
        "Cells that mean a missing value",
        list(dict.fromkeys([*api.Review().gap_marks, *review.gap_marks])),
        accept_new_options=True,
        help="An empty cell always does. Type your own, such as -999.",
        **reviewing(draft, "gap_marks", list(review.gap_marks), key=key),
    )
    if draft.is_file:
        st.checkbox(
            "Read Yes, yes and YES as one category",
            **reviewing(draft, "merge_spellings", review.merge_spellings, key=key),
        )


def _apply_saved(draft: api.Draft, key: str) -> None:
    file = st.session_state[f"{key}/saved review"]
    if file is not None:
        draft.start_over(api.review_from_bytes(file.getvalue()))
