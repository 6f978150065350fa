"""The values of one axis that are worth their distance to a linear model, nearest first.

Rung 0 is the person's own value. A value that gains no more than a nearer one is no rung.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fairexplain.recourse.axes import Axis, Steps
from fairexplain.recourse.surfaces.smooth import Table

#: For each rung: its index, its gain, the best gain within its distance, and the best nearer in.
Rungs = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Listed:
    indices: np.ndarray
    gain: np.ndarray
    best: np.ndarray
    below: np.ndarray

    @property
    def size(self) -> int:
        return len(self.indices)

    @property
    def free(self) -> float:
        """The best gain at no distance."""
        return float(self.best[0])

    @property
    def top(self) -> float:
        return float(self.best[-1])

    def first_reaching(self, gains: np.ndarray) -> np.ndarray:
        """The first rung within whose distance this much can be gained, or ``size``."""
        return np.searchsorted(self.best, gains)

    def first_beyond(self, gains: np.ndarray) -> np.ndarray:
        """The first rung that is farther than it takes to gain this much, or ``size``."""
        return np.searchsorted(self.below, gains)

    def rungs(self, chosen: np.ndarray) -> Rungs:
        return self.indices[chosen], self.gain[chosen], self.best[chosen], self.below[chosen]


@dataclass(frozen=True, eq=False)
class Straight:
    """The same for an axis too long to list, on which each step adds ``slope``."""

    axis: Steps
    slope: float
    free: float = 0.0

    @property
    def size(self) -> int:
        if self.slope == 0:
            return 1
        return self.axis.size - self.axis.own if self.slope > 0 else self.axis.own + 1

    @property
    def top(self) -> float:
        return float(self.rungs(np.array([self.size - 1]))[1][0])

    def first_reaching(self, gains: np.ndarray) -> np.ndarray:
        steps = np.ceil(gains / (abs(self.slope) or 1.0)) - self.axis.skipped
        return np.where(gains <= 0, 0, steps.clip(1, self.size)).astype(np.int64)

    def first_beyond(self, gains: np.ndarray) -> np.ndarray:
        return np.minimum(self.first_reaching(gains) + 1, self.size)

    def rungs(self, chosen: np.ndarray) -> Rungs:
        side = int(np.sign(self.slope))
        indices = self.axis.own + side * chosen
        gain, below = (self.axis.offsets(i) * self.slope for i in (indices, indices - side))
        return indices, gain, gain, np.where(chosen > 0, below, -np.inf)


Ladder = Listed | Straight


def ladder_of(axis: Axis, gains: Table) -> Ladder:
    if gains.axis is not None:
        return Straight(gains.axis, float(gains.rows[0]))
    indices, gain, best, below = _nearest_first(axis, gains)
    worth = gain > below
    return Listed(indices[worth], gain[worth], best[worth], below[worth])


def drops_near_equals(axis: Axis, gains: Table, noise: float) -> bool:
    """Whether the ladder leaves out a value that gains as much as a nearer one, give or take."""
    if gains.axis is not None:
        return bool(abs(gains.rows[0]) <= noise)
    _, gain, _, below = _nearest_first(axis, gains)
    return bool(((gain <= below) & (gain >= below - noise)).any())


def _nearest_first(axis: Axis, gains: Table) -> Rungs:
    indices = np.arange(axis.size)
    order = np.lexsort((indices != axis.own, axis.distances(indices)))
    distance, gain = axis.distances(order), gains.rows[order]
    so_far = np.append(-np.inf, np.maximum.accumulate(gain))
    best, below = (so_far[np.searchsorted(distance, distance, side)] for side in ("right", "left"))
    return order, gain, best, below
