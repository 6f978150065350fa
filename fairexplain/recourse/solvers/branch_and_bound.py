"""Branch and bound: the exact solver for sums of trees, and for linear models under rules.

The grid is reduced to the cells that the models tell apart, and swept in blocks. Ties, such as a
forest's 50:50 vote, are then put to the models themselves.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from fairexplain.recourse.axes import Steps
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.problem import Archive, Problem
from fairexplain.recourse.solvers.sweep import Sweep
from fairexplain.recourse.surfaces import Additive, Boxes

_MOST_CELLS_AN_AXIS = 200_000
_MOST_AXES = 32  # a block is an array with one dimension an axis
_TIES_IN_ONE_CALL = 1000


def solve(problem: Problem, found: Archive) -> bool | None:
    grid = problem.grid
    surfaces = [each for predictor in problem.predictors for each in predictor.surfaces]
    exact = [each for each in surfaces if isinstance(each, Additive | Boxes)]
    if len(exact) < len(surfaces) or not all(each.surfaces for each in problem.predictors):
        return None
    # A set that is too large already would only be thinned again.
    if len(found) > grid.request.max_options or len(grid.axes) > _MOST_AXES:
        return None
    if (len(found) and not grid.is_monotone) or (cells := _cells(grid, exact)) is None:
        return None
    sweep = Sweep(grid, exact, cells)
    frontier = sweep.run(problem)
    sure, ties = (np.vstack(parts) for parts in (sweep.sure, sweep.ties))
    sure = sure[sweep.best(sure)]
    valid = _with_ties(problem, sweep, sure, ties[grid.efforts(ties) < frontier])
    # Blocks were taken nearest first, so nothing unseen is a cut of a point short of the frontier.
    is_final = grid.efforts(valid) < frontier
    found.add(valid[is_final], efficient=True)
    found.leads = valid[~is_final]
    return math.isinf(frontier) and (grid.is_monotone or not len(valid))


def _cells(grid: Grid, surfaces: Sequence[Additive | Boxes]) -> list[np.ndarray] | None:
    """For each axis, the indices that can be in the Pareto set, in order."""
    cells = []
    for place, axis in enumerate(grid.axes):
        # A rule can forbid the nearest value of a cell and allow the next.
        merges = isinstance(axis, Steps) and axis.name not in grid.before
        parts = [each.cells(place) if merges else None for each in surfaces]
        listed = [part for part in parts if part is not None]
        if len(listed) == len(parts):
            cells.append(np.unique(np.concatenate([[axis.own], *listed])))
        elif axis.size <= _MOST_CELLS_AN_AXIS:
            cells.append(np.arange(axis.size))
        else:
            return None
    return cells


def _with_ties(problem: Problem, sweep: Sweep, valid: np.ndarray, ties: np.ndarray) -> np.ndarray:
    """Ask the models about the ties that could matter: the nearest first, then all the rest."""
    for is_last in (False, True):
        ties = ties[~sweep.beaten(ties, valid)]
        is_all = is_last or len(ties) < _TIES_IN_ONE_CALL
        asked = np.ones(len(ties), bool) if is_all else sweep.best(ties)
        if len(met := ties[asked][problem.accepts(ties[asked])]):
            valid = np.vstack([valid, met])
            valid = valid[sweep.best(valid)]
        ties = ties[~asked]
    return valid
