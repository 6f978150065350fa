"""The backstop. Budgets count evaluations, and the clock only steps in when a model is slow."""

from __future__ import annotations

import math
from collections.abc import Callable
from time import monotonic

import numpy as np

_MOST_ROWS_AT_ONCE = 32_768
_LEAST_ROWS_AT_ONCE = 16


class OutOfTime(Exception):
    """Ends a solver. What it has put in the archive stands."""


class Clock:
    """A deadline, and the pace of the calls made so far."""

    def __init__(self, seconds: float) -> None:
        self._deadline = monotonic() + seconds
        self._seconds_a_row = math.inf
        #: Whether the time, not the budget, ended some work: a rerun may then differ.
        self.cut_short = False

    @property
    def left(self) -> float:
        return self._deadline - monotonic()

    def check(self) -> None:
        if self.left <= 0:
            self.cut_short = True
            raise OutOfTime

    def affords(self, share: float) -> int:
        """About how many rows the model can judge in this share of the time left."""
        return max(_LEAST_ROWS_AT_ONCE, int(share * self.left / self._seconds_a_row))

    def paced(self, call: Callable[[np.ndarray], np.ndarray], points: np.ndarray) -> np.ndarray:
        """``call(points)``, in batches small enough that none runs far past the deadline."""
        results, done = [], 0
        while done < len(points):
            self.check()
            batch = points[done : done + min(self.affords(0.5), _MOST_ROWS_AT_ONCE)]
            results.append(self.timed(call, batch))
            done += len(batch)
        return np.concatenate(results) if results else np.zeros(0, dtype=bool)

    def timed(self, call: Callable[[np.ndarray], np.ndarray], points: np.ndarray) -> np.ndarray:
        """``call(points)``, whatever the time, noting its pace."""
        start = monotonic()
        result = call(points)
        # The best pace so far: a small batch is mostly the call's fixed cost.
        self._seconds_a_row = min(self._seconds_a_row, (monotonic() - start + 1e-9) / len(points))
        return result
