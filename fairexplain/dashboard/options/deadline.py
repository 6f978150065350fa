"""The deadline of a page's searches, which keeps a slow model from holding up the page."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import streamlit as st

from fairexplain import api
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.once import discard, once

SECONDS = 10


class _Result(Protocol):
    @property
    def cut_short(self) -> bool: ...


R = TypeVar("R", bound=_Result)


class Deadline:
    """The deadline for one person under one set of limits, until the user lifts it.

    If it ends a search, a warning and the button that lifts it appear where this was made.
    """

    def __init__(self, case: api.Case, person: api.Person) -> None:
        limits = case.changed(costs=None).key(api.Affects.OPTIONS)
        digest = hashlib.sha256(repr([limits, person.row, person.key]).encode()).hexdigest()
        self._subject, self._form = digest[:8], Form("deadline")
        self._box, self._has_warned = st.container(), False
        self.seconds = None if self._form.get("lifted") == self._subject else SECONDS

    def search(self, work: Callable[[], R], inputs: object, *, doing: str) -> R:
        """As ``once``, but a result that was cut short is kept only until the page is reloaded.

        Until then, turning a chart neither repeats the wait nor changes the options.
        """
        inputs = inputs, self.seconds
        asked, found = _unfinished().get(doing, ("", None))
        if asked != repr(inputs):
            found = once(work, inputs, doing=doing)
        self._latest = doing, inputs, found
        if found.cut_short:
            self.mark_cut_short()
        return found

    def mark_cut_short(self) -> None:
        """Warn that the result of the latest search is not final, and keep it from other tabs."""
        doing, inputs, found = self._latest
        discard(inputs, doing=doing)
        _unfinished()[doing] = repr(inputs), found
        self._warn()

    def _warn(self) -> None:
        if self._has_warned:
            return
        self._has_warned = True
        with self._box.container(horizontal=True, vertical_alignment="center"):
            st.warning(
                f"This page stopped a search after {SECONDS} seconds, so what it shows is not "
                "final. A letter or a population run always goes to the end.",
                icon=":material/timer:",
            )
            st.button(
                "Go on without the deadline",
                icon=":material/play_arrow:",
                on_click=self._form.set,
                args=("lifted", self._subject),
            )


def _unfinished() -> dict[str, tuple[str, Any]]:
    """For each kind of search, the inputs and the result of this tab's last one that was cut."""
    return st.session_state.setdefault("cut short", {})
