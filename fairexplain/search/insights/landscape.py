"""A flat map of the tried hyperparameters, with each objective's landscape over it."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from fairexplain.search.insights.settings import Tried
from fairexplain.search.spec import LOSSES

#: Fewer trials than this span no area.
LEAST_TO_MAP = 3
_MOST_TO_REFINE = 500  # each round of refinement compares every pair of trials
_CELLS = 60


def trial_map(tried: Tried, seed: int = 0) -> pd.DataFrame:
    """Multidimensional scaling: ``x`` and ``y`` keep the distances between trials as best they can.

    The scores come along as losses, 1 minus each objective, in the columns of ``LOSSES``.
    """
    points = np.hstack([*tried.coordinates().values()])
    flat = _classical(points)
    distances = cdist(points, points)
    if len(points) <= _MOST_TO_REFINE and not np.allclose(cdist(flat, flat), distances):
        from sklearn.manifold import smacof

        flat, _ = smacof(distances, init=flat, n_init=1, max_iter=100, random_state=seed)
    losses = dict(zip(LOSSES, (1 - tried.scores).to_numpy().T, strict=False))
    table = pd.DataFrame(flat, columns=["x", "y"], index=tried.scores.index)
    return table.assign(**losses, on_front=tried.on_front).reset_index()


def landscape(mapped: pd.DataFrame, loss: str) -> pd.DataFrame:
    """``loss`` on a grid, with ``y`` down the index and ``x`` across, by inverse distance.

    Unlike a triangulation, that works for trials in a line, and never leaves the measured range.
    """
    points = mapped[["x", "y"]].to_numpy()
    reach = np.ptp(points, axis=0).max() or 1.0
    xs, ys = np.linspace(points.min(0) - reach / 12, points.max(0) + reach / 12, _CELLS).T
    grid = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    weights = (cdist(grid, points, "sqeuclidean") + (reach / 30) ** 2) ** -2
    values = weights @ mapped[loss].to_numpy() / weights.sum(axis=1)
    return pd.DataFrame(values.reshape(_CELLS, _CELLS), index=ys, columns=xs)


def _classical(points: np.ndarray) -> np.ndarray:
    """For Euclidean distances, classical scaling is the first two principal components."""
    left, spread, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return np.pad(left * spread, ((0, 0), (0, 2)))[:, :2]
