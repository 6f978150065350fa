"""Exhaustive enumeration, exact for any model: score every point that no option dominates."""

from __future__ import annotations

import numpy as np

from fairexplain.recourse.grid import SURELY_BELOW
from fairexplain.recourse.problem import Archive, Problem

#: Up to here, enumerating costs less than a search would.
SMALL_GRID = 20_000
#: Up to here, it is worth checking whatever a search has left open.
LARGEST_GRID = 250_000
_FIRST_BATCH = 256


def solve_small(problem: Problem, found: Archive) -> bool | None:
    """Enumerate a small grid, but leave a slow model to the search, which finds far options."""
    return _enumerate(problem, found, gives_way=True) if problem.grid.size <= SMALL_GRID else None


def solve(problem: Problem, found: Archive) -> bool | None:
    grid = problem.grid
    most = LARGEST_GRID if grid.is_monotone or not len(found) else SMALL_GRID
    return _enumerate(problem, found, gives_way=False) if grid.size <= most else None


def _enumerate(problem: Problem, found: Archive, *, gives_way: bool) -> bool:
    grid = problem.grid
    points = np.indices(tuple(grid.shape)).reshape(len(grid.axes), -1).T
    points = points[grid.allows(points.T)]
    # In order of effort, whatever dominates a point comes before it. So the options of each
    # batch are final, even if time runs out before the next.
    points = points[grid.order(points)]
    objectives = grid.objectives(points) if grid.is_monotone else None
    start, size = 0, _FIRST_BATCH
    while start < len(points):
        problem.clock.check()
        if gives_way and start and len(points) - start > problem.affords(1.0):
            return False
        batch = points[start : start + size]
        if objectives is not None:
            batch = batch[
                ~grid.surely_dominated(objectives[start : start + size], found.objectives)
            ]
        valid = batch[problem.accepts(batch)]
        found.add(valid[grid.efficient(valid, problem.objectives(valid))])
        start, size = start + size, 4 * size
        if start < len(points):
            reached = grid.efforts(points[start][None])[0]
            found.least_bound = max(found.least_bound, reached * SURELY_BELOW)
            found.has_least |= bool((grid.efforts(found.points) <= reached).any())
    return True
