"""Cutting a cohort into batches by position and counted work, and never by the clock."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from fairexplain.recourse.cohorts.batch import Explanations
from fairexplain.recourse.request import WORK_A_SECOND

#: Each batch costs a few calls to each model, and a stop loses the batches in hand.
BATCH_WORK = WORK_A_SECOND
MOST_IN_A_BATCH = 10_000
_FIRST_ROUND = 2
#: A pace is trusted until this many times as many people are done as it was measured on.
_GROWTH = 8


class Schedule:
    """Hands out people in a seeded order, so that those who are done are always a random sample.

    They go in rounds that grow. The batches of a round can run at the same time, and their size
    follows from the work that all earlier rounds took. So the cuts are the same for any number of
    workers, and recording a run's stored batches again brings back the place where it stopped.
    """

    def __init__(self, positions: np.ndarray, seed: int) -> None:
        self._order = np.random.default_rng(seed).permutation(positions)
        self._done = self._taken = self._work = 0
        self._has_refused = False
        #: Where each batch of this round ends that is not done.
        self._ends = deque([min(_FIRST_ROUND, len(positions))])

    @property
    def people_left(self) -> int:
        return len(self._order) - self._done

    def take(self) -> np.ndarray | None:
        """The next batch's positions, or ``None`` until all of this round has been recorded."""
        end = next((end for end in self._ends if end > self._taken), None)
        if end is None:
            return None
        start, self._taken = self._taken, end
        return np.sort(self._order[start:end])

    def record(self, found: Explanations) -> None:
        """Count a batch as done. Batches must be recorded in the order in which they were taken."""
        self._done += len(found.people)
        self._taken = max(self._taken, self._done)  # a stored batch was never taken
        self._work += found.work
        self._has_refused |= found.has_refused
        self._ends.popleft()
        if not self._ends:
            self._begin_round()

    def _begin_round(self) -> None:
        # People who are accepted say nothing of what a search costs.
        growth = _GROWTH if self._has_refused else 2
        end = min(growth * self._done, len(self._order))
        size = min(max(BATCH_WORK * self._done // max(self._work, 1), 1), MOST_IN_A_BATCH)
        people = end - self._done
        batches = math.ceil(people / size)  # of even size, so that workers finish together
        self._ends.extend(self._done + people * k // batches for k in range(1, batches + 1))
