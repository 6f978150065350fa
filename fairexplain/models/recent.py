"""Remembering dear checks of a model, which a loop over people would repeat for every person."""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class RecentResults(Generic[T]):
    """The latest few results. They keep no user's estimator or table alive."""

    def __init__(self, size: int) -> None:
        self._entries: deque[tuple[list[weakref.ref[Any]], object, T]] = deque(maxlen=size)

    def get(self, subjects: Sequence[Any], key: object, compute: Callable[[], T]) -> T:
        """The result for these very objects and an equal ``key``. An error is not remembered.

        The key must hold enough to show that one of the objects was changed in place.
        """
        for known, earlier, result in list(self._entries):
            if [id(each()) for each in known] == [*map(id, subjects)] and earlier == key:
                return result
        result = compute()
        with suppress(TypeError):  # not everything can be held weakly
            self._entries.append(([*map(weakref.ref, subjects)], key, result))
        return result
