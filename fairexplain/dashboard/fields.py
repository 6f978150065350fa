"""Fields whose value is kept elsewhere, and the buttons that act on them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import streamlit as st

from fairexplain.dashboard.text import escape, show_error
from fairexplain.errors import FairexplainError

if TYPE_CHECKING:
    import pandas as pd


def bound(key: str, value: Any, write: Callable[[Any], object]) -> dict[str, Any]:
    """Arguments that tie a widget to a value that is kept elsewhere, which alone holds it.

    The widget writes only when the user changes it, so a stale tab never stores its old value.
    What ``write`` refuses stays in the widget, with the reason, until the user corrects it.
    """

    def changed() -> None:
        _refusals().pop(key, None)
        try:
            write(st.session_state[key])
        except FairexplainError as error:  # shown here, it would land above the page's title
            _refusals()[key] = error

    # On another page the same key is a new widget, which begins empty whatever the key holds.
    page, pages = st.session_state.get("page"), st.session_state.setdefault("pages of fields", {})
    is_new, pages[key] = key not in st.session_state or pages.get(key) != page, page
    if is_new:
        _refusals().pop(key, None)
    if key in _refusals():
        show_error(_refusals()[key])
    elif is_new or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": changed}


def number_field(
    label: str,
    key: str,
    value: float | None,
    write: Callable[[Any], object],
    *,
    least: float = -math.inf,
    most: float = 1e15,
    whole: bool = False,
    required: bool = False,
    **widget: Any,
) -> None:
    """Streamlit's own bounds would drop a wrong number, and let the page go on with the old one."""

    def checked(number: float | None) -> None:
        if number is None:
            fault = "cannot be empty" * required
        elif not least <= number <= most:
            fault = (
                f"must be at least {least:,g}"
                if number < least
                else f"must be at most {most:,.16g}"
            )
        else:
            fault = "must be a whole number" if whole and number % 1 else ""
        if fault:
            raise FairexplainError(f'"{label}" {fault}.')
        write(int(number) if whole and number is not None else number)

    tie = bound(key, None if value is None else float(value), checked)
    st.number_input(
        label, value=None, step=widget.pop("step", 1.0), format="%.10g", **widget, **tie
    )


def action_button(label: str, **button: Any) -> bool:
    """Whether it was pressed, while no field on the page holds a refused entry."""
    is_pressed = st.button(label, **button)
    refused = [error for key, error in _refusals().items() if key in st.session_state]
    if is_pressed and refused:
        st.error(escape(f"Nothing was done. {refused[0]}"), icon=":material/error:")
    return is_pressed and not refused


def edited_table(
    key: str,
    table: pd.DataFrame,
    editable: Sequence[str],
    write: Callable[[list[tuple[str, ...]]], object],
    **options: Any,
) -> None:
    """Text that is kept elsewhere, as with ``bound``. ``write`` is given every row."""
    turn = st.session_state.setdefault(f"{key}/turn", 0)  # a new widget forgets the last edits

    def changed() -> None:
        edits, rows = st.session_state[f"{key}/{turn}"], table.to_dict("records")
        for place, cells in edits["edited_rows"].items():
            rows[int(place)] |= cells
        st.session_state[f"{key}/turn"] += 1
        try:
            write([tuple(str(row[name] or "").strip() for name in table) for row in rows])
        except FairexplainError as error:
            _refusals()[key] = error

    if refused := _refusals().pop(key, None):
        show_error(refused)
    fixed = [name for name in table if name not in editable]
    st.data_editor(
        table, key=f"{key}/{turn}", on_change=changed, disabled=fixed, hide_index=True, **options
    )


def _refusals() -> dict[str, FairexplainError]:
    return st.session_state.setdefault("refusals", {})
