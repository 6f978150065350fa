"""Dominance, the knee and hypervolume, for both the model search and recourse."""

from __future__ import annotations

import moocore
import numpy as np
from numpy.typing import ArrayLike

#: Metrics that are nearer than this differ only by how their sums were rounded.
ROUNDING = 1e-12


def merge_ties(scores: ArrayLike) -> np.ndarray:
    """Give the scores of a column that differ only by rounding one value, that of the first row.

    Rounding them would not do, since two neighbors can fall on either side of a half.
    """
    merged = np.array(scores, dtype=float)
    for column in merged.T if len(merged) else ():
        order = np.argsort(column)
        is_new = ~(np.diff(column[order], prepend=np.nan) <= ROUNDING)
        first = np.minimum.reduceat(order, np.flatnonzero(is_new))
        column[order] = column[first[is_new.cumsum() - 1]]
    return merged


def non_dominated(points: ArrayLike, *, maximize: bool = False) -> np.ndarray:
    """Mark the rows that no other row dominates, comparing exactly. Equal rows are all kept."""
    costs = np.asarray(points, dtype=float) * (-1 if maximize else 1)
    if not len(costs):
        return np.zeros(0, dtype=bool)
    if costs.shape[1] == 1:
        return costs[:, 0] == costs.min()
    return np.asarray(moocore.is_nondominated(costs, keep_weakly=True), dtype=bool)


def knee(gains: ArrayLike) -> int:
    """The position of the knee among points with two objectives, both to be maximized.

    The front is scaled to the unit square, where its chord is ``x + y = 1``. The knee is the
    point farthest above the chord or, if there is none, the one nearest the ideal ``(1, 1)``.
    Ties go to the first objective, and then to the earlier point.
    """
    points = merge_ties(gains)
    front = np.flatnonzero(non_dominated(points, maximize=True))
    span = np.ptp(points[front], axis=0)
    scaled = (points[front] - points[front].min(axis=0)) / np.where(span > 0, span, 1)
    merit = np.round(scaled.sum(axis=1) - 1, 12)  # rounded, so that float noise breaks no tie
    if merit.max() <= 0:
        merit = -np.round(np.linalg.norm(1 - scaled, axis=1), 12)
    return int(front[np.lexsort((-scaled[:, 0], -merit))[0]])


def hypervolume(gains: ArrayLike, reference: ArrayLike) -> float:
    """The volume above ``reference`` that the points dominate, all objectives being maximized."""
    points = np.asarray(gains, dtype=float)
    if not len(points):
        return 0.0
    return float(moocore.hypervolume(-points, ref=-np.asarray(reference, dtype=float)))
