"""The cells of each axis under a sum of trees: the runs of slots that no split tells apart."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.slots import Slots
from fairexplain.recourse.surfaces.encoded import Encoded

_MOST_REFINEMENTS = 24

#: For each feature, its thresholds in order, or ``None`` if a split reads it as a category.
Thresholds = Sequence[np.ndarray | None]


def cells_of(
    encoded: Encoded, slots: Slots, thresholds: Thresholds, dtype: type
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each axis: each cell's first slot, and its features in the model's precision."""
    _locate(encoded, thresholds, dtype)
    cells = []
    for place, indices in enumerate(encoded.indices):
        table = encoded.tables[place].astype(dtype).astype(float)
        if place in slots.orders:
            cells.append((indices, table[slots.orders[place]]))
            continue
        differs = np.arange(len(indices)) == 0
        for output, x in zip(encoded.outputs[place].tolist(), table.T, strict=True):
            levels = thresholds[output]
            differs[1:] |= np.diff(x if levels is None else np.searchsorted(levels, x)) != 0
        cells.append((indices[differs], table[differs]))
    return cells


def _locate(encoded: Encoded, thresholds: Thresholds, dtype: type) -> None:
    """Encode more of each sampled axis, until every threshold lies between two neighbors."""
    for attempt in range(_MOST_REFINEMENTS):
        more = []
        for place, indices in enumerate(encoded.indices):
            guesses = [indices[:0]]
            if not encoded.is_listed(place):
                columns = encoded.tables[place].astype(dtype).astype(float).T
                for output, x in zip(encoded.outputs[place].tolist(), columns, strict=True):
                    guesses.append(_crossings(indices, x, thresholds[output], attempt > 0))
            more.append(np.unique(np.concatenate(guesses)))
        if not any(map(len, more)):
            return
        encoded.extend(more)
    raise Opaque("the values at which its trees split could not be located")


def _crossings(
    indices: np.ndarray, x: np.ndarray, levels: np.ndarray | None, wide: bool
) -> np.ndarray:
    """Indices to try where the monotone ``x`` passes a level somewhere between two samples."""
    if x[0] > x[-1]:
        indices, x = indices[::-1], x[::-1]
    if levels is None or (np.diff(x) < 0).any():
        raise Opaque("it does not read a long range of numbers in their order")
    levels = levels[(levels >= x[0]) & (levels < x[-1])]
    above = np.searchsorted(x, levels, side="right")
    unsure = np.abs(indices[above] - indices[above - 1]) > 1
    above, levels = above[unsure, None], levels[unsure, None]
    start, width = indices[above - 1], indices[above] - indices[above - 1]
    share = (levels - x[above - 1]) / (x[above] - x[above - 1])
    tried = np.rint(start + width * share) + np.array([-1, 0, 1])
    if wide:  # a straight line has missed, so the interval is also cut evenly
        tried = np.hstack([tried, np.rint(start + width * np.arange(1, 8) / 8)])
    return tried.astype(np.int64).clip(indices.min(), indices.max()).ravel()
