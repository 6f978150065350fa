"""Fields whose value is kept elsewhere, and the buttons that act on them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import streamlit as st

from fairexplain import api
from fairexplain.dashboard.text import escape, show_error
from fairexplain.errors import FairexplainError

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def watching_fields() -> Iterator[None]:
    """Run a page, and note which fields it left out, so that they are new when they return.

    The browser may ask for the next run before it has taken them off the page, as when one upload
    replaces another. It then still reports them, and Streamlit would not send their values again.
    """
    pages, runs = _pages(), st.session_state.setdefault("fields of runs", {})
    drawn = runs["latest"] = set[str]()
    try:
        yield
    finally:  # after st.stop, the session's state cannot be read
        if runs["latest"] is drawn:  # a run that a later one cuts short takes nothing off the page
            for key in pages.keys() - drawn:
                pages.pop(key, None)


def bound(key: str, value: Any, write: Callable[[Any], object]) -> dict[str, Any]:
    """Arguments that tie a widget to a value that is kept elsewhere, which alone holds it.

    The widget writes only when the user changes it, so a stale tab never stores its old value.
    What ``write`` refuses stays in the widget, with the reason, until the user corrects it.

    A run that ends early, by ``st.stop`` or an exception, takes the later widgets off the page,
    while the session keeps their values. When they come back the browser must be sent those values,
    or it would draw blanks and report them, at the next click, as the user's change.
    """
    pages = _pages()
    _drawn().add(key)

    def changed() -> None:
        if _refusals().pop(key, None) is not None:
            pages.pop(key, None)  # so that the correction, too, is sent to the browser
        try:
            write(st.session_state[key])
        except FairexplainError as error:  # shown here, it would land above the page's title
            _refusals()[key] = error
            pages[key] = page

    # On another page the same key is a new widget, which begins empty whatever the key holds.
    page = st.session_state.get("page", "")
    is_new = key not in st.session_state or pages.get(key) != page
    pages[key] = page
    if is_new:
        _refusals().pop(key, None)
    if key in _refusals():
        show_error(_refusals()[key])
        # A refused entry must go when its field does, so it is not persisted, but sent every time.
        st.session_state[key] = st.session_state.pop(key)
        return {"key": key, "on_change": changed}
    if is_new or st.session_state[key] != value:
        st.session_state[key] = value
    # Streamlit sends a persisted value again whenever the browser did not report its widget.
    return {"key": key, "on_change": changed, "persist_state": "page"}


def bound_choice(
    key: str, words: Mapping[Any, object], value: Any, write: Callable[[Any], object]
) -> dict[str, Any]:
    """As ``bound``, with the options of a select box or a multiple one, each in its ``words``.

    The browser holds a choice as its words, and sends those back with every click. Once the words
    have changed, Streamlit would hand the old ones to the page as the value. So other words make
    another widget.
    """
    shown = distinct_words(words)
    digest = sha256(repr(shown).encode()).hexdigest()[:8]
    options = {"options": list(shown), "format_func": shown.__getitem__}
    return options | bound(f"{key}/{digest}", value, write)


def distinct_words(words: Mapping[Any, object]) -> dict[Any, str]:
    """Each option's words, with its value added where another option has the same."""
    counts = Counter(map(str, words.values()))
    return {
        option: str(text) if counts[str(text)] == 1 else f"{text} ({option})"
        for option, text in words.items()
    }


def labels_field(
    label: str,
    key: str,
    levels: Sequence[Any],
    value: Any,
    write: Callable[[Any], object],
    **widget: Any,
) -> None:
    """Choose one of two levels, or any of more. Several are a tuple, and none is ``None``."""
    wanted = [] if value is None else map(api.spelling, api.as_tuple(value))
    chosen = [level for text in wanted for level in levels if api.spelling(level) == text]
    widget["format_func"] = api.spelling

    def write_several(picked: list[Any]) -> None:
        if len(picked) == len(levels):
            raise FairexplainError(f'"{label}" cannot be every value. Leave one out.')
        write(tuple(picked) if len(picked) > 1 else next(iter(picked), None))

    if len(levels) > 2:
        tie = bound(f"{key}/several", chosen, write_several)
        st.multiselect(label, levels, placeholder="Choose one or more", wrap=True, **widget, **tie)
    else:
        tie = bound(key, next(iter(chosen), None), write)
        st.selectbox(label, levels, None, placeholder="Choose one", **widget, **tie)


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
            if required:
                raise FairexplainError(f'"{label}" cannot be empty.')
        elif not number >= least:
            raise FairexplainError(f'"{label}" must be at least {least:,g}.')
        elif number > most:
            raise FairexplainError(f'"{label}" must be at most {most:,.16g}.')
        elif whole and number % 1:
            raise FairexplainError(f'"{label}" must be a whole number.')
        write(int(number) if whole and number is not None else number)

    tie = bound(key, None if value is None else float(value), checked)
    st.number_input(
        label, value=None, step=widget.pop("step", 1.0), format="%.10g", **widget, **tie
    )


def action_button(label: str, **button: Any) -> bool:
    """Whether it was pressed, while no field on the page holds a refused entry."""
    return st.button(label, **button) and may_act()


def may_act() -> bool:
    """Whether no field on the page holds a refused entry. If one does, this says so."""
    refused = [error for key, error in _refusals().items() if key in st.session_state]
    if refused:
        st.error(escape(f"Nothing was done. {refused[0]}"), icon=":material/error:")
    return not refused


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

    refused = _refusals().pop(key, None)
    if refused is not None:
        show_error(refused)
    fixed = [name for name in table if name not in editable]
    st.data_editor(
        table, key=f"{key}/{turn}", on_change=changed, disabled=fixed, hide_index=True, **options
    )


def _pages() -> dict[str, str]:
    """By a field's key, the page on which the browser has it."""
    return st.session_state.setdefault("pages of fields", {})


def _drawn() -> set[str]:
    """The keys of the fields that this run has drawn so far."""
    return st.session_state.setdefault("fields of runs", {}).setdefault("latest", set())


def _refusals() -> dict[str, FairexplainError]:
    return st.session_state.setdefault("refusals", {})
