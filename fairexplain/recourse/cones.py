"""What it means to go further than an option.

A point's *cone* holds the points that change the same variables, each in the same direction and at
least as far. A level with no order has no direction, so it stays as it is. An option is
*dependable* if no allowed point of its cone is refused.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fairexplain.recourse.axes import Axis, LevelAxis
from fairexplain.recourse.slots import Slots


class Cones:
    """The cones of one person's grid. Each is a box of *ranks*, the places of values in order."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        listed = {k: axis for k, axis in enumerate(axes) if isinstance(axis, LevelAxis)}
        self._orders = {place: _by_rank(axis) for place, axis in listed.items()}
        self.is_ordered = np.array([not isinstance(a, LevelAxis) or a.is_ordered for a in axes])
        self._last = np.array([axis.size - 1 for axis in axes])
        #: The ranks of the person's own values.
        self.own = self._ranks(np.array([[axis.own for axis in axes]]))[0]

    def match(self, slots: Slots) -> bool:
        """Whether ranks are these slots, as they are unless a matrix puts levels out of order."""
        return all(np.array_equal(order, slots.orders[k]) for k, order in self._orders.items())

    def far_corners(self, points: np.ndarray) -> np.ndarray:
        """The points with each of their changes taken to its limit."""
        return self._points(self._ends(self._ranks(points)))

    def far_values(self) -> list[np.ndarray]:
        """For each axis, the indices that it has in far corners. The person's own is one."""
        values = []
        for place, last in enumerate(self._last):
            ranks = np.unique([0, self.own[place], last])
            if not self.is_ordered[place]:
                ranks = np.arange(last + 1)
            values.append(self._orders[place][ranks] if place in self._orders else ranks)
        return values

    def sample(self, points: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """For each point and each row of ``shares``, the point that far toward its far corner."""
        ranks = self._ranks(points)
        steps = np.rint(shares * (self._ends(ranks) - ranks)[:, None]).astype(np.int64)
        return self._points((ranks[:, None] + steps).reshape(-1, points.shape[1]))

    def box_from(self, ranks: np.ndarray) -> np.ndarray:
        """The cone of one point, as its lowest and its highest ranks."""
        return np.sort([ranks, self._ends(ranks)], axis=0)

    def box_up_to(self, ranks: np.ndarray) -> np.ndarray:
        """The box of the points whose cones hold this one."""
        first = np.where(self.is_ordered, self.own + np.sign(ranks - self.own), ranks)
        return np.sort([first, ranks], axis=0)

    def least_further(self, values: np.ndarray, place: int) -> np.ndarray:
        """Given one row for each index of an axis, the least of each row and those beyond it."""
        if not self.is_ordered[place]:
            return values
        order, own = self._orders.get(place, np.arange(len(values))), self.own[place]
        least = values.copy()
        for from_the_end in (order[:own], order[:own:-1]):
            least[from_the_end] = np.minimum.accumulate(values[from_the_end])
        return least

    def _ends(self, ranks: np.ndarray) -> np.ndarray:
        moves = self.is_ordered & (ranks != self.own)
        return np.where(moves, (ranks > self.own) * self._last, ranks)

    def _ranks(self, points: np.ndarray) -> np.ndarray:
        ranks = points.copy()
        for place, order in self._orders.items():
            ranks[:, place] = np.argsort(order)[points[:, place]]
        return ranks

    def _points(self, ranks: np.ndarray) -> np.ndarray:
        points = ranks.copy()
        for place, order in self._orders.items():
            points[:, place] = order[ranks[:, place]]
        return points


def _by_rank(axis: LevelAxis) -> np.ndarray:
    """Its indices from the lowest value up. A missing number stands just below the usual one."""
    if not axis.is_ordered or axis.origin is None:
        return axis.by_slot
    return np.argsort(np.array(axis.positions, dtype=object), kind="stable")
