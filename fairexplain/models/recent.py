"""Remembering dear work on a model, which a loop over people would repeat for every person."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from operator import is_
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")


class _Entry(NamedTuple):
    subjects: list[weakref.ref[Any]]
    key: object
    state: object
    result: Any

    def is_about(self, subjects: Sequence[Any], key: object) -> bool:
        if len(subjects) != len(self.subjects):
            return False
        return all(map(is_, subjects, [each() for each in self.subjects])) and key == self.key


class RecentResults(Generic[T]):
    """The latest few results. Each is dropped as soon as one of its subjects is.

    The list of entries is replaced and never edited, so threads and forks need no lock. At worst,
    a result is computed twice.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._entries: list[_Entry] = []

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or one in another process, starts empty."""
        return RecentResults, (self._size,)

    def get(
        self, subjects: Sequence[Any], key: object, compute: Callable[[], T], state: object = None
    ) -> T:
        """The result for these very objects and an equal ``key``. An error is not remembered.

        ``state`` shows whether the objects were changed in place. A new one replaces the result.
        """
        for entry in self._entries:
            if entry.is_about(subjects, key) and entry.state == state:
                return entry.result
        state, result = copy(state), compute()
        with suppress(TypeError):  # not everything can be held weakly
            held = [weakref.ref(each, self._drop) for each in subjects]
            others = [each for each in self._entries if not each.is_about(subjects, key)]
            self._entries = [_Entry(held, key, state, result), *others][: self._size]
        return result

    def _drop(self, _: object) -> None:
        """Forget the results about objects that are gone."""
        self._entries = [
            entry for entry in self._entries if all(each() is not None for each in entry.subjects)
        ]
