"""The order in which branch and bound sees an axis: distance grows to both sides of the person."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fairexplain.recourse.axes import Axis, LevelAxis


class Slots:
    """Converts between a grid's indices and slots. Steps are in that order as they are."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        #: For each listed axis by its place, the index in each slot.
        self.orders = {
            k: _order(axis) for k, axis in enumerate(axes) if isinstance(axis, LevelAxis)
        }

    def of(self, points: np.ndarray) -> np.ndarray:
        slots = np.array(points, dtype=np.int64, order="C")
        for place, order in self.orders.items():
            slots[:, place] = np.argsort(order)[points[:, place]]
        return slots

    def points(self, slots: np.ndarray) -> np.ndarray:
        points = slots.copy()
        for place, order in self.orders.items():
            points[:, place] = order[slots[:, place]]
        return points


def _order(axis: LevelAxis) -> np.ndarray:
    """The index in each slot of a listed axis.

    Lower values stand on the left, so that a split by threshold cuts few runs of slots.
    """
    nearest_first = np.lexsort((np.arange(axis.size) != axis.own, axis.distance))
    positions = [axis.positions[index] for index in nearest_first]
    middle = next((position for position in positions if position is not None), 0)
    is_lower = np.array([position is not None and position < middle for position in positions])
    return np.concatenate([nearest_first[is_lower][::-1], nearest_first[~is_lower]])
