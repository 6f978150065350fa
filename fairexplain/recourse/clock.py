"""The time limit. Budgets count evaluations, so it only takes effect when a model is slow."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager
from time import monotonic
from typing import Any

import numpy as np

Call = Callable[[Any], np.ndarray]

_SHARE_FOR_SOLVERS = 0.9  # the rest is for confirming the options and building the tables
_MOST_ROWS_AT_ONCE = 32_768
_LEAST_ROWS_AT_ONCE = 16


class OutOfTime(Exception):
    """Ends a solver. What it has put in the archive stands."""


class Clock:
    """A deadline, and the pace at which each of some workers has got through rows so far."""

    def __init__(self, seconds: float | None) -> None:
        self._deadline = monotonic() + _SHARE_FOR_SOLVERS * (seconds or 1e6)
        #: For each worker, the rows of its largest batch, and its seconds a row.
        self._paces: dict[object, tuple[int, float]] = {}
        #: Whether the time, not the budget, ended some work: a rerun may then differ.
        self.cut_short = False

    @property
    def left(self) -> float:
        return self._deadline - monotonic()

    @contextmanager
    def paused(self) -> Iterator[None]:
        start = monotonic()
        yield
        self._deadline += monotonic() - start

    def check(self) -> None:
        if self.left <= 0:
            self.cut_short = True
            raise OutOfTime

    def affords(self, share: float, worker: object) -> int:
        """About how many rows the worker gets through in this share of the time left."""
        _, pace = self._paces.get(worker, (0, math.inf))
        return max(_LEAST_ROWS_AT_ONCE, int(share * self.left / pace))

    def paced(self, call: Call, points: np.ndarray, worker: object) -> np.ndarray:
        """``call(points)``, in batches small enough that none runs far past the deadline."""
        results, done = [], 0
        while done < len(points):
            self.check()
            batch = points[done : done + min(self.affords(0.5, worker), _MOST_ROWS_AT_ONCE)]
            results.append(self.timed(call, batch, worker))
            done += len(batch)
        return np.concatenate(results) if results else np.zeros(0, dtype=bool)

    def timed(self, call: Call, points: Sized, worker: object) -> np.ndarray:
        """``call(points)``, whatever the time, noting its pace."""
        start = monotonic()
        result = call(points)
        self.note(worker, len(points), monotonic() - start)
        return result

    def note(self, worker: object, rows: int, seconds: float) -> None:
        """Record a worker's pace. Large batches count most: a small one is mostly overhead."""
        most, pace = self._paces.get(worker, (0, math.inf))
        new = (seconds + 1e-9) / rows
        self._paces[worker] = max(rows, most), new if rows > 2 * most else min(pace, new)
