"""The Pareto-efficient values of one axis for a linear model: least distance, most gain in margin.

They are ranked by distance, and rank 0 is the person's own value. A value that gains no more than
a nearer one is left out.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fairexplain.recourse.axes import Axis, StepAxis
from fairexplain.recourse.surfaces.smooth import AxisDeltas

#: For each value: its index, its gain, the best gain within its distance, and the best nearer in.
Entries = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class ListedValues:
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
        """The first rank within whose distance this much can be gained, or ``size``."""
        return np.searchsorted(self.best, gains)

    def first_beyond(self, gains: np.ndarray) -> np.ndarray:
        """The first rank that is farther than it takes to gain this much, or ``size``."""
        return np.searchsorted(self.below, gains)

    def take(self, ranks: np.ndarray) -> Entries:
        return self.indices[ranks], self.gain[ranks], self.best[ranks], self.below[ranks]


@dataclass(frozen=True, eq=False)
class SteppedValues:
    """The efficient values of an axis too long to list, on which each step adds ``slope``."""

    axis: StepAxis
    slope: float
    free: float = 0.0

    @property
    def size(self) -> int:
        if self.slope == 0:
            return 1
        return self.axis.size - self.axis.own if self.slope > 0 else self.axis.own + 1

    @property
    def top(self) -> float:
        return float(self.take(np.array([self.size - 1]))[1][0])

    def first_reaching(self, gains: np.ndarray) -> np.ndarray:
        lattice = self.axis.lattice
        skipped = lattice.skipped_above if self.slope > 0 else lattice.skipped_below
        steps = np.ceil((np.ceil(gains / (abs(self.slope) or 1.0)) - skipped) / lattice.stride)
        return np.where(gains <= 0, 0, steps.clip(1, self.size)).astype(np.int64)

    def first_beyond(self, gains: np.ndarray) -> np.ndarray:
        return np.minimum(self.first_reaching(gains) + 1, self.size)

    def take(self, ranks: np.ndarray) -> Entries:
        side = int(np.sign(self.slope))
        indices = self.axis.own + side * ranks
        gain, below = (self.axis.offsets(i) * self.slope for i in (indices, indices - side))
        return indices, gain, gain, np.where(ranks > 0, below, -np.inf)


EfficientValues = ListedValues | SteppedValues


def efficient_values(axis: Axis, gains: AxisDeltas) -> EfficientValues:
    if gains.axis is not None:
        return SteppedValues(gains.axis, float(gains.rows[0]))
    indices, gain, best, below = _nearest_first(axis, gains)
    efficient = gain > below
    return ListedValues(indices[efficient], gain[efficient], best[efficient], below[efficient])


def drops_near_equals(axis: Axis, gains: AxisDeltas, noise: float) -> bool:
    """Whether a value is left out that gains as much as a nearer one, to within ``noise``."""
    if gains.axis is not None:
        return bool(abs(gains.rows[0]) <= noise)
    _, gain, _, below = _nearest_first(axis, gains)
    return bool(((gain <= below) & (gain >= below - noise)).any())


def _nearest_first(axis: Axis, gains: AxisDeltas) -> Entries:
    indices = np.arange(axis.size)
    order = np.lexsort((indices != axis.own, axis.distances(indices)))
    distance, gain = axis.distances(order), gains.rows[order]
    so_far = np.append(-np.inf, np.maximum.accumulate(gain))
    best, below = (so_far[np.searchsorted(distance, distance, side)] for side in ("right", "left"))
    return order, gain, best, below
