"""Decisions and searches, kept so that moving a slider or turning a chart repeats none of them."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from fairexplain.dashboard.background import Background, Work

T = TypeVar("T")

#: Longer than a page takes to come back to its wait after a click.
_PATIENCE_SECONDS = 5


def once(work: Callable[[], T], inputs: object, *, doing: str) -> T:
    """The result of ``work``, which the ``repr`` of ``inputs`` must determine."""
    with st.spinner(doing, show_time=True):
        return kept(work, inputs, doing=doing)


def kept(work: Callable[[], T], inputs: object, *, doing: str) -> T:
    """The same with no spinner, so that a download can call it too."""
    return _kept(doing, repr(inputs), work)


def kept_once_done(
    work: Work[T], inputs: object, show: Callable[[float, str], object] | None, *, doing: str
) -> T:
    """The same for long work, whose progress goes to ``show``.

    A click ends the wait and not the work. That stops only once no page waits for it any more.
    """
    slot = kept(_Slot, inputs, doing=doing)
    while True:
        with slot.lock:
            if slot.work is None or slot.work.was_stopped:
                slot.work = Background(work, doing, patience=_PATIENCE_SECONDS)
            started = slot.work
        started.follow(show)
        if started.was_stopped:
            continue
        try:
            return started.result()
        except Exception:
            slot.work = None  # the next visit tries again
            raise


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)  # noqa: TID251 (it never forks)
    work: Background[Any] | None = None


def discard(inputs: object, *, doing: str) -> None:
    """Drop a result that its inputs turned out not to determine."""
    _kept.clear(doing, repr(inputs))


@st.cache_resource(max_entries=48, show_spinner=False)
def _kept(doing: str, inputs: str, _work: Callable[[], Any]) -> Any:
    return _work()
