"""Candidate points for black-box search: axis scans, random samples, crossover and mutation."""

from __future__ import annotations

import numpy as np

from fairexplain.recourse.axes import StepAxis
from fairexplain.recourse.grid import Grid, Grids

_VALUES_A_SCAN = 48
_MOST_CORNERS = 128


def outline(grid: Grid) -> np.ndarray:
    """Each variable changed alone across its range, and the corners of the grid.

    The ends of the ranges come first, in case a slow model gets no further.
    """
    ends, scans = [], []
    for place, axis in enumerate(grid.axes):
        count = min(axis.size, _VALUES_A_SCAN) if isinstance(axis, StepAxis) else axis.size
        indices = np.linspace(0, axis.size - 1, count).round().astype(np.int64)
        scans.append(moved(np.tile(grid.own, (count, 1)), np.full(count, place), indices))
        ends.append(scans[-1][[0, -1]])
    if 2 ** len(grid.axes) <= _MOST_CORNERS:
        sides = np.indices((2,) * len(grid.axes)).reshape(len(grid.axes), -1).T
        ends.append(sides * (grid.shape - 1))
    return np.vstack([*ends, *scans])


def sample_points(grid: Grid, count: int, random: np.random.Generator) -> np.ndarray:
    return sample_for(grid.table, np.full(count, grid.person), random)


def sample_for(grids: Grids, people: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A random point for each of these people: sparse or dense, near them or at the edges."""
    own = grids.own[people]
    changed = random.random(own.shape) < random.uniform(0.15, 1.1, (len(own), 1))
    anywhere = _anywhere(grids.shape[people], grids.is_stepped[people], own.shape, random)
    return _capped(np.where(changed, anywhere, own), own, grids.request.max_changes, random)


def breed(grid: Grid, parents: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Points near ``parents``: mixes of two, with a few variables nudged, redrawn or put back."""
    shape = (count, len(grid.axes))
    is_steps = grid.is_stepped
    first, second = parents[random.integers(len(parents), size=(2, count))]
    between = np.rint(first + (second - first) * random.random((count, 1))).astype(np.int64)
    style = random.random((count, 1))
    mixed = np.where(random.random(shape) < 0.5, first, second)
    points = np.where(style < 0.2, mixed, np.where((style < 0.35) & is_steps, between, first))

    # Nudges of every size, from one step to a third of the range.
    reach = grid.shape * np.exp(random.uniform(np.log(0.004), np.log(0.3), (count, 1)))
    nudge = np.rint(random.normal(size=shape) * np.maximum(reach, 1)).astype(np.int64)
    nudged = is_steps & (random.random(shape) < np.where(points == grid.own, 0.3, 0.7))
    points = np.where(nudged, (points + nudge).clip(0, grid.shape - 1), points)

    draw = random.random(shape) * len(grid.axes)
    points = np.where(draw < 0.7, _anywhere(grid.shape, is_steps, shape, random), points)
    points = np.where(draw > len(grid.axes) - 0.5, grid.own, points)
    return _capped(points, grid.own, grid.request.max_changes, random)


def _anywhere(
    sizes: np.ndarray, is_steps: np.ndarray, shape: tuple[int, ...], random: np.random.Generator
) -> np.ndarray:
    """Any value on each axis. Numbers favor their ends, where most models are most extreme."""
    share = random.random(shape)
    stretched = (1.3 * share - 0.15).clip(0, 1)
    indices = (np.where(is_steps, stretched, share) * sizes).astype(np.int64)
    return np.minimum(indices, sizes - 1)


def _capped(
    points: np.ndarray, own: np.ndarray, cap: int | None, random: np.random.Generator
) -> np.ndarray:
    """Put changes back at random until each point meets the cap on their number."""
    if cap is None:
        return points
    priority = np.where(points != own, random.random(points.shape), 2.0)
    return np.where(priority.argsort(axis=1).argsort(axis=1) < cap, points, own)


def moved(points: np.ndarray, axis: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Copies of ``points``, each with a new index on its own one of the axes."""
    result = points.copy()
    result[np.arange(len(points)), axis] = indices
    return result
