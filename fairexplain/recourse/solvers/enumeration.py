"""Exhaustive enumeration, exact for any model: score every point that no option dominates."""

from __future__ import annotations

import numpy as np

from fairexplain.recourse.grid import SURELY_BELOW, Grid
from fairexplain.recourse.problem import Archive, Problem
from fairexplain.recourse.tasks import Task

#: Up to here, enumerating costs less than a search would.
SMALL_GRID = 20_000
#: Up to here, it is worth checking whatever a search has left open.
LARGEST_GRID = 250_000
_FIRST_BATCH = 256


def solve_small(problem: Problem, found: Archive) -> Task[bool | None]:
    """Enumerate a small grid, unless the budget is short: the search then finds far options."""
    if problem.grid.size > SMALL_GRID:
        return None
    return (yield from _enumerate(problem, found, gives_way=True))


def solve(problem: Problem, found: Archive) -> Task[bool | None]:
    grid = problem.grid
    most = LARGEST_GRID if grid.is_monotone or not len(found) else SMALL_GRID
    if grid.size > most:
        return None
    return (yield from _enumerate(problem, found, gives_way=False))


def solve_dependable(problem: Problem, found: Archive) -> Task[bool | None]:
    """Score the whole grid if the budget allows, since any point may be in an option's cone."""
    grid = problem.grid
    if grid.size > (LARGEST_GRID if grid.is_monotone else SMALL_GRID) or problem.is_random:
        return None
    points, marks = list_allowed_points(grid), []
    start, size = 0, _FIRST_BATCH
    while start < len(points):
        left = len(points) - start
        if start and problem.affordable(left, 1.0) < left:
            return None
        marks.append((yield from problem.accepts(points[start : start + size])))
        start, size = start + size, 4 * size
    holds = np.ones(tuple(grid.shape), dtype=bool)
    holds[tuple(points.T)] = np.concatenate([np.zeros(0, dtype=bool), *marks])
    for place in range(len(grid.axes)):
        holds = grid.cones.least_further(holds.swapaxes(0, place), place).swapaxes(0, place)
    points = points[holds[tuple(points.T)]]
    found.add(points[grid.efficient(points, problem.objectives(points))])
    return True


def list_allowed_points(grid: Grid) -> np.ndarray:
    points = np.indices(tuple(grid.shape)).reshape(len(grid.axes), -1).T
    return points[grid.allows(points)]


def _enumerate(problem: Problem, found: Archive, *, gives_way: bool) -> Task[bool]:
    grid = problem.grid
    points = list_allowed_points(grid)
    # In order of effort, whatever dominates a point comes before it. So the options of each
    # batch are final, even if the budget runs out before the next.
    points = points[grid.order(points)]
    objectives = grid.objectives(points) if grid.is_monotone else None
    start, size = 0, _FIRST_BATCH
    while start < len(points):
        problem.budget.check()
        left = len(points) - start
        if gives_way and start and problem.affordable(left, 1.0) < left:
            return False
        size = problem.budget.rows_by_work(size, 1.0)
        batch = points[start : start + size]
        if objectives is not None:
            batch = batch[
                ~grid.surely_dominated(objectives[start : start + size], found.objectives)
            ]
        valid = batch[(yield from problem.accepts(batch))]
        found.add(valid[grid.efficient(valid, problem.objectives(valid))])
        start, size = start + size, 4 * size
        if start < len(points):
            reached = grid.efforts(points[start][None])[0]
            found.least_bound = max(found.least_bound, reached * SURELY_BELOW)
            found.has_least |= bool((grid.efforts(found.points) <= reached).any())
    return True
