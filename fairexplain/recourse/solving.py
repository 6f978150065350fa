"""Running the solvers on one problem, and saying no more than they have shown."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from fairexplain.recourse.answer import Status
from fairexplain.recourse.clock import OutOfTime
from fairexplain.recourse.problem import Archive, Problem
from fairexplain.recourse.sentences import joined
from fairexplain.recourse.solvers import ROUTES


@dataclass(frozen=True, eq=False)
class Solution:
    status: Status
    reason: str
    route: str
    points: np.ndarray
    objectives: np.ndarray


def solve(problem: Problem) -> Solution:
    grid, found = problem.grid, Archive(problem.grid)
    own = grid.own[None]
    if all(problem.clock.timed(partial(j.decides, grid), own)[0] for j in problem.judges):
        reason = f"The person has {problem.judges[0].goal} already."
        return Solution("already_met", reason, "none", found.points, found.objectives)
    route, proved = "none", False
    with suppress(OutOfTime):
        for name, solver in ROUTES[grid.request.method]:
            previous, route = route, name
            outcome = solver(problem, found)
            route = previous if outcome is None else name
            if proved := bool(outcome):
                break
    found.thin(grid.request.max_options)
    status, reason = _verdict(problem, found, proved)
    return Solution(status, reason, route, found.points, found.objectives)


def _verdict(problem: Problem, found: Archive, proved: bool) -> tuple[Status, str]:
    request, goal = problem.grid.request, problem.judges[0].goal
    aim = f"{goal} from every model" if len(problem.judges) > 1 else str(goal)
    names = joined([str(name) for name in request.names])
    ran_out = f"The {request.seconds:g} seconds ran out" if problem.clock.cut_short else None
    if not len(found) and proved:
        return "impossible", f"Proved: no allowed change to {names} gives {aim}."
    if not len(found):
        return "not_found", (
            f"{ran_out or 'The search ended'} before any change to {names} was found that gives "
            f"{aim}. That is no proof that there is none: coarser steps may allow one."
        )
    if found.thinned_from:
        return "partial", (
            f"These {len(found):,} options are an even sample of {found.thinned_from:,} or more "
            f"that give {aim}. Raise `max_options` or take coarser steps to see them all."
        )
    if proved:
        return "complete", f"Proved: these are all the smallest allowed changes that give {aim}."
    return "partial", (
        f"Each option gives {aim}, and no change in it can be dropped or cut by a step. "
        f"{ran_out or 'The search ended'} without a proof, so more or smaller ones may exist."
    )
