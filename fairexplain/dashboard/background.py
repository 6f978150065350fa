"""Work that is not stored, done beside the page so that a click does not end it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Generic, TypeVar

import streamlit as st

from fairexplain import api

T = TypeVar("T")
#: Work is a function of what it reports its progress to.
Work = Callable[[Callable[["api.Progress"], object]], T]

_POLL_SECONDS = 0.2


class _Stopped(BaseException):
    """Ends the work from within a report of its progress."""


class Background(threading.Thread, Generic[T]):
    """Starts ``work``, and stops it once nobody has asked about it for ``patience`` seconds."""

    def __init__(self, work: Work[T], doing: str, *, patience: float) -> None:
        super().__init__(daemon=True)
        #: How far it has come, for a progress bar.
        self.fraction, self.words = 0.0, doing
        self._work, self._doing, self._patience = work, doing, patience
        self._asked_at = time.monotonic()
        self._outcome: Future[T] = Future()
        self.start()

    def run(self) -> None:
        try:
            self._outcome.set_result(self._work(self._report))
        except BaseException as error:
            self._outcome.set_exception(error)

    def has_ended(self, seconds: float = 0) -> bool:
        """Whether it is over, after waiting so long for that."""
        self._asked_at = time.monotonic()
        return bool(wait([self._outcome], seconds).done)

    @property
    def was_stopped(self) -> bool:
        return self._outcome.done() and isinstance(self._outcome.exception(), _Stopped)

    def result(self) -> T:
        """What work that was not stopped has returned. If it failed, this raises its error."""
        return self._outcome.result()

    def follow(self, show: Callable[[float, str], object] | None) -> None:
        """Wait until it is over, and ``show`` its fraction and its words meanwhile."""
        while not self.has_ended(_POLL_SECONDS):
            if show is not None:
                show(self.fraction, self.words)

    def stop(self) -> None:
        """It ends at its next report of progress."""
        self._patience = -1

    def _report(self, progress: api.Progress) -> None:
        if time.monotonic() - self._asked_at > self._patience:
            raise _Stopped
        self.fraction, self.words = progress.fraction, f"{self._doing}: {progress.words}"


@contextmanager
def announced(message: str) -> Iterator[None]:
    """Explain a wait: in the words of the work that is waiting, or else with a spinner."""
    thread = threading.current_thread()
    if isinstance(thread, Background):
        thread.words = message
        yield
    else:
        with st.spinner(message, show_time=True):
            yield
