"""The order in which branch and bound sees an axis: distance grows to both sides of the person."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fairexplain.recourse.axes import Axis, LevelAxis


class Slots:
    """Converts between a grid's indices and slots. Steps are in that order as they are."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self._listed = {k: axis for k, axis in enumerate(axes) if isinstance(axis, LevelAxis)}
        #: For each listed axis by its place, the index in each slot.
        self.orders = {place: axis.by_slot for place, axis in self._listed.items()}

    def of(self, points: np.ndarray) -> np.ndarray:
        slots = np.array(points, dtype=np.int64, order="C")
        for place, axis in self._listed.items():
            slots[:, place] = axis.slot_of[points[:, place]]
        return slots

    def points(self, slots: np.ndarray) -> np.ndarray:
        points = slots.copy()
        for place, order in self.orders.items():
            points[:, place] = order[slots[:, place]]
        return points
