"""Dominance, the knee and hypervolume, for both the model search and recourse."""

from __future__ import annotations

import moocore
import numpy as np
from numpy.typing import ArrayLike


def non_dominated(points: ArrayLike, *, maximize: bool = False) -> np.ndarray:
    """Mark the rows that no other row dominates. Equal rows are all kept."""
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
    points = np.asarray(gains, dtype=float)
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
