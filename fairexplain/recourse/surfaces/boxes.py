"""The surface of a sum of trees.

With the frozen features fixed, each leaf that the person can reach is a box: a set of cells on
every axis. A *cell* is a run of values that no split tells apart, so only its value nearest to
the person can be in the Pareto set.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.forms import TreeSum
from fairexplain.models.structure.whole import Condition
from fairexplain.recourse.surfaces.encoded import LARGEST, LEAST_NOISE, Encoded
from fairexplain.recourse.surfaces.leaves import Leaves, leaves_of

_EPSILON = float(np.finfo(np.float32).eps)
_BOXES_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class Boxes:
    """``constant`` plus the value of every box that holds the point."""

    leaves: Leaves
    constant: float
    #: Each leaf's margin in its tree, before weighting by the versions of the person that reach it.
    values: np.ndarray
    tolerance: float

    def margins(self, points: np.ndarray) -> np.ndarray:
        masks = (self.leaves.holding(place, indices) for place, indices in enumerate(points.T))
        return self.constant + reduce(np.logical_and, masks) @ (self.values * self.leaves.shares)

    def cells(self, place: int) -> np.ndarray:
        """The indices of an axis that differ for this surface."""
        return self.leaves.nearest[place]

    def over(self, cells: Sequence[np.ndarray]) -> BoxesView:
        return BoxesView(self, cells)


class BoxesView:
    """A sum of boxes on blocks of chosen cells. A block is one slice an axis."""

    def __init__(self, boxes: Boxes, cells: Sequence[np.ndarray]) -> None:
        self._leaves, self._constant = boxes.leaves, boxes.constant
        self._cells = [boxes.leaves.cell_of(place, chosen) for place, chosen in enumerate(cells)]
        self._weighted = boxes.values * boxes.leaves.shares
        self._by_version = np.where(boxes.leaves.reached_by, boxes.values[:, None], -np.inf)
        self._overlaps: dict[tuple[int, int, int], np.ndarray] = {}

    def ceiling(self, block: Sequence[slice]) -> float:
        """An upper bound on the margin in the block: each tree gives at most its best leaf."""
        values = np.where(self._overlap(block)[0, :, None], self._by_version, -np.inf)
        best = np.maximum.reduceat(values, self._leaves.tree_starts).sum(axis=0)
        return self._constant + float(best @ self._leaves.weights)

    def margins(self, block: Sequence[slice]) -> np.ndarray:
        """A box is a product of sets, so the sum over boxes is one product of two matrices."""
        touches, covers = self._overlap(block)
        cut = np.flatnonzero(touches & ~covers)
        masks = [self._mask(place, part) for place, part in enumerate(block)]
        shape = [len(mask) for mask in masks]
        half = min(range(len(shape) + 1), key=lambda k: math.prod(shape[:k]) + math.prod(shape[k:]))
        margins = np.full(shape, self._constant + self._weighted[covers].sum())
        for boxes in np.array_split(cut, len(cut) // _BOXES_AT_ONCE + 1):
            left = _product(masks[:half], boxes) * self._weighted[boxes].astype(np.float32)
            margins += (left @ _product(masks[half:], boxes).astype(np.float32).T).reshape(shape)
        return margins

    def _mask(self, place: int, part: slice) -> np.ndarray:
        return self._leaves.masks[place][self._cells[place][part]]

    def _overlap(self, block: Sequence[slice]) -> np.ndarray:
        """Which boxes touch the block, and which cover it."""
        keys = [(place, part.start, part.stop) for place, part in enumerate(block)]
        for key, part in zip(keys, block, strict=True):
            if key not in self._overlaps:
                mask = self._leaves.masks[key[0]][np.unique(self._cells[key[0]][part])]
                self._overlaps[key] = np.array([mask.any(axis=0), mask.all(axis=0)])
        return reduce(np.logical_and, (self._overlaps[key] for key in keys))


def boxes_of(form: TreeSum, encoded: Encoded, conditions: Sequence[Condition]) -> list[Boxes]:
    leaves = leaves_of(form, encoded)
    if not np.abs(form.value[leaves.nodes]).max() < LARGEST:  # blocks are summed in float32
        raise Opaque
    surfaces = []
    for condition in conditions:
        values = form.value[leaves.nodes] @ condition.direction
        # Measured from each tree's middle, values are small, and so is their rounding in float32.
        low, high = (ends.reduceat(values, leaves.tree_starts) for ends in (np.minimum, np.maximum))
        middle = np.repeat((low + high) / 2, np.diff(leaves.tree_starts, append=len(values)))
        constant = form.base @ condition.direction + (low + high).sum() / 2 - condition.level
        # A sum of n terms errs by at most n roundings of the terms' total size.
        terms = min(len(values), len(low) * len(leaves.weights)) + 2
        tolerance = terms * _EPSILON / 2 * (high - low).sum() / 2
        size = np.abs(form.base).sum() + np.abs(low).sum() + np.abs(high).sum()
        tolerance += LEAST_NOISE * (size + condition.leverage)
        surfaces.append(Boxes(leaves, float(constant), values - middle, float(tolerance)))
    return surfaces


def _product(masks: Sequence[np.ndarray], boxes: np.ndarray) -> np.ndarray:
    """One row for each combination of cells, saying which of ``boxes`` hold it."""
    product = np.ones((1, len(boxes)), dtype=bool)
    for mask in masks:
        product = (product[:, None] & mask[:, boxes]).reshape(len(product) * len(mask), len(boxes))
    return product
