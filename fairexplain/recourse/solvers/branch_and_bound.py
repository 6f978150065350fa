"""Branch and bound: the exact solver for sums of trees, ReLU networks and linear models.

Unless the whole Pareto set is small, it proves the least effort first, under a ceiling that rises
until some option lies below it. So each finished round is a lower bound. Ties, such as a forest's
50:50 vote, are put to the models themselves.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fairexplain.models.structure.columns import Opaque
from fairexplain.pareto import non_dominated
from fairexplain.recourse.compiler import load_kernel
from fairexplain.recourse.fronts import dominated
from fairexplain.recourse.grid import SURELY_BELOW
from fairexplain.recourse.problem import Archive, Problem
from fairexplain.recourse.tasks import Task

if TYPE_CHECKING:
    from fairexplain.recourse.solvers.bounding import Bounding, Traversal

_FIRST_CEILING = 2.0**-12  # an effort of 1 is one variable's span, at a cost of 1
_SHARE_FOR_A_SMALL_SET = 0.04
_TIES_IN_ONE_CALL = 1000


def solve(problem: Problem, found: Archive) -> Task[bool | None]:
    if not all(predictor.surfaces for predictor in problem.predictors):
        return None
    with problem.budget.paused():
        load_kernel()
    from fairexplain.recourse.solvers.bounding import Bounding, conditions_of
    from fairexplain.recourse.solvers.dependable import DependableBounding

    try:
        kind = DependableBounding if problem.or_better else Bounding
        bounding = kind(problem, conditions_of(problem))
    except Opaque:
        return None
    grid, request = problem.grid, problem.grid.request
    if request.distance != "each" and grid.gower is None:
        least, is_proved = yield from _least_effort(problem, bounding, found)
        # Beside the number of changes, each option is the least effort under some cap on it.
        while "changes" in request.objectives and len(least) and is_proved:
            cap = int((least != grid.own).sum(axis=1).min()) - 1
            least, is_proved = yield from _least_effort(problem, bounding, found, cap)
        return is_proved
    # A set from the closed form may be too large already, or all that can be known.
    is_enough = len(found) > (request.max_options if grid.is_monotone else 0)
    whole = bounding.whole_set()
    yield from bounding.search(whole, 0 if is_enough else _SHARE_FOR_A_SMALL_SET)
    if not whole.is_complete:
        least, is_proved = yield from _least_effort(problem, bounding, found)
        if is_proved and not len(least):
            return True
        yield from bounding.search(whole, 0 if is_enough else 1)
    valid, _ = yield from _valid(problem, bounding, whole)
    found.add(valid, efficient=True)
    found.has_least |= whole.is_complete
    return whole.is_complete and (grid.is_monotone or not len(found))


def _least_effort(
    problem: Problem, bounding: Bounding, found: Archive, max_changes: int | None = None
) -> Task[tuple[np.ndarray, bool]]:
    """Add the options of the least effort. Gives them, and whether that is proved."""
    grid = problem.grid
    costs = [float(grid.request.costs.get(axis.name, 1)) for axis in grid.axes]
    run = bounding.least_effort(_FIRST_CEILING * max(costs), sum(costs), max_changes)
    while True:
        yield from bounding.search(run)
        valid, totals = yield from _valid(problem, bounding, run)
        found.add(valid, efficient=True)
        least, ceiling = totals.min(initial=np.inf), run.progress["ceiling"]
        # Right on the ceiling, rounding may have shut out an equal effort.
        is_found = bool(least < ceiling * SURELY_BELOW)
        if max_changes is None:
            cleared = min(ceiling, least) if run.is_complete else run.progress["cleared"]
            bound = float(cleared ** (1 / run.space.power) * SURELY_BELOW)
            found.least_bound = max(found.least_bound, bound)
            found.has_least = run.is_complete and is_found
        if is_found or not run.is_complete or ceiling == np.inf:
            return valid, run.is_complete
        run.go_on()


def _valid(
    problem: Problem, bounding: Bounding, run: Traversal
) -> Task[tuple[np.ndarray, np.ndarray]]:
    """The valid points that no other one beats, and their costs.

    Of the ties, the nearest are asked about first.
    """
    slots, distances, costs, is_tie = run.found
    points = bounding.slots.points(slots)
    if run.progress["is_in_order"] and not run.by_cost:
        return points, costs
    is_valid, ties = ~is_tie, np.flatnonzero(is_tie & (costs <= run.progress["best"]))
    for is_last in (False, True):
        if len(ties):
            ties = ties[~dominated(distances[ties], distances[is_valid])]
            is_all = is_last or len(ties) < _TIES_IN_ONE_CALL
            asked = np.ones(len(ties), bool) if is_all else non_dominated(distances[ties])
            is_valid[ties[asked]] = yield from problem.accepts(points[ties[asked]])
            ties = ties[~asked]
    if run.by_cost:
        is_valid &= costs * SURELY_BELOW <= costs.min(where=is_valid, initial=np.inf)
    valid = is_valid.nonzero()[0]
    if len(valid) > 1:
        valid = valid[non_dominated(distances[valid])]
    return points[valid], costs[valid]
