"""The far corners of a grid, at which each change goes to its limit. Every cone holds one."""

from __future__ import annotations

import math

import numpy as np

from fairexplain.recourse.problem import Archive, Problem
from fairexplain.recourse.solvers import search
from fairexplain.recourse.tasks import Task
from fairexplain.recourse.tighten import tighten_best

_MOST_CORNERS = 20_000
_SHARE_OF_THE_WORK = 0.25
_TIGHTENED = 8


def rule_out(problem: Problem, found: Archive) -> Task[bool | None]:
    """Prove of any model that no option is dependable, because it refuses every far corner."""
    corners = _affordable_corners(problem)
    if corners is None or len(found):
        return None
    return True if (yield from problem.refuses(corners)).all() else None


def search_inward(problem: Problem, found: Archive) -> Task[bool]:
    """Search, starting from the accepted far corners: each is dependable."""
    corners = _affordable_corners(problem)
    if corners is not None:
        valid = corners[(yield from problem.accepts(corners))]
        yield from tighten_best(problem, valid, found, _TIGHTENED)
    return (yield from search.solve(problem, found))


def _affordable_corners(problem: Problem) -> np.ndarray | None:
    """All those that keep to the cap on changes, or ``None`` if they are too many."""
    grid = problem.grid
    ends = grid.cones.far_values()
    count = math.prod(map(len, ends))
    if count > problem.budget.rows_by_work(_MOST_CORNERS, _SHARE_OF_THE_WORK):
        return None
    places = np.indices([*map(len, ends)]).reshape(len(ends), -1)
    corners = np.column_stack([values[at] for values, at in zip(ends, places, strict=True)])
    return corners[(corners != grid.own).sum(axis=1) <= (grid.request.max_changes or len(ends))]
