"""Decisions and searches, kept so that moving a slider or turning a chart repeats none of them."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

T = TypeVar("T")


def once(work: Callable[[], T], inputs: object, *, doing: str) -> T:
    """The result of ``work``, which the ``repr`` of ``inputs`` must determine."""
    with st.spinner(doing, show_time=True):
        return kept(work, inputs, doing=doing)


def kept(work: Callable[[], T], inputs: object, *, doing: str) -> T:
    """The same with no spinner, so that a download can call it too."""
    return _kept(doing, repr(inputs), work)


def kept_once_done(work: Callable[[], T], inputs: object, *, doing: str) -> T:
    """The same for work that draws its own progress, which Streamlit's cache would draw again.

    Drawing also lets a click or another page interrupt the work, and nothing is kept then.
    """
    slot = kept(_Slot, inputs, doing=doing)
    with slot.lock:
        if slot.result is None:
            slot.result = work()
        return slot.result


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)  # noqa: TID251 (it never forks)
    result: Any = None


def discard(inputs: object, *, doing: str) -> None:
    """Drop a result that its inputs turned out not to determine."""
    _kept.clear(doing, repr(inputs))


@st.cache_resource(max_entries=48, show_spinner=False)
def _kept(doing: str, inputs: str, _work: Callable[[], Any]) -> Any:
    return _work()
