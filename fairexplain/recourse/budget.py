"""One person's budget: a count of work and, only if one was asked for, a deadline.

Work is the same on any machine, and so is an answer. Only a deadline makes it depend on the clock.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

_SHARE_FOR_SOLVERS = 0.9  # the rest of the time is for confirming the options and building tables
_LEAST_ROWS = 16


class Exhausted(Exception):
    """Ends a solver. What it has put in the archive stands."""


class Budget:
    """Work is counted in rows that a model scores. Time stands still while the person waits."""

    def __init__(self, work: float, seconds: float | None = None) -> None:
        self.work, self.seconds = work, seconds
        self.spent = 0.0
        #: Whether the deadline ended some work, so that a rerun may differ.
        self.cut_short = False
        self._deadline = math.inf if seconds is None else monotonic() + _SHARE_FOR_SOLVERS * seconds
        #: For each scorer, the rows of its largest batch, and its seconds a row.
        self._paces: dict[object, tuple[int, float]] = {}

    @property
    def seconds_left(self) -> float:
        return self._deadline - monotonic()

    def spend(self, work: float) -> None:
        self.spent += work

    def spend_time(self, seconds: float) -> None:
        """Charge the person for their share of what was done for several people at once."""
        self._deadline -= seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        start = monotonic()
        try:
            yield
        finally:
            self._deadline += monotonic() - start

    @contextmanager
    def limited(self, share: float) -> Iterator[None]:
        """Keep back all but this share of the work that is left."""
        whole = self.work
        self.work = self.spent + share * (whole - self.spent)
        try:
            yield
        finally:
            self.work = whole

    def has_time(self, reserve: float = 0.0) -> bool:
        """Whether more than this share of the time is left. If not, the answer is cut short."""
        is_late = self.seconds is not None and self.seconds_left <= reserve * self.seconds
        self.cut_short |= is_late
        return not is_late

    def has_work(self, reserve: float = 0.0) -> bool:
        """Whether more than this share of the work is left."""
        return self.spent < (1 - reserve) * self.work

    def check(self) -> None:
        if not self.has_work():
            raise Exhausted
        self.check_time()

    def check_time(self) -> None:
        if not self.has_time():
            raise Exhausted

    def rows_by_work(self, wanted: int, share: float) -> int:
        """How many of these rows a share of the work left pays for."""
        return min(wanted, max(_LEAST_ROWS, int(share * (self.work - self.spent))))

    def rows_by_time(self, wanted: int, share: float, scorer: object) -> int:
        """About how many of these rows the scorer gets through in a share of the time left."""
        if self.seconds is None:
            return wanted
        _, pace = self._paces.get(scorer, (0, math.inf))
        return min(wanted, max(_LEAST_ROWS, int(share * self.seconds_left / pace)))

    def note_pace(self, scorer: object, rows: int, seconds_left_before: float) -> None:
        """Record a scorer's pace. Large batches count most: a small one is mostly overhead."""
        if self.seconds is None:
            return
        most, pace = self._paces.get(scorer, (0, math.inf))
        new = (seconds_left_before - self.seconds_left + 1e-9) / max(rows, 1)
        self._paces[scorer] = max(rows, most), new if rows > 2 * most else min(pace, new)
