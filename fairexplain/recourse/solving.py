"""Running the solvers on one problem, verifying their result, and giving it a status."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.answer import Status
from fairexplain.recourse.budget import Exhausted
from fairexplain.recourse.chance import is_random_on_grid
from fairexplain.recourse.fronts import distinct
from fairexplain.recourse.predictors import Predictor
from fairexplain.recourse.problem import TRIES, Archive, Problem
from fairexplain.recourse.sentences import joined, name_knockouts
from fairexplain.recourse.solvers import DEPENDABLE_ROUTES, ROUTES
from fairexplain.recourse.tasks import Task

#: For each predictor with a structure: which spots that says are surely valid, and which may be.
_Expected = dict[Predictor, tuple[np.ndarray, np.ndarray]]

_FURTHER = "even if the person goes further"
_ONLY_SAMPLED = (
    " That an option still works further on is not proved: many such values were tried, but not "
    "all."
)


@dataclass(eq=False)
class Solution:
    status: Status
    reason: str
    route: str
    points: np.ndarray
    #: One row a point, if the request has objectives beside the distances.
    objectives: np.ndarray | None = None
    least_proved: bool = False
    #: By proof, no option takes less effort. If the least is proved, its effort is the bound.
    bound: float = 0.0
    #: Whether the deadline left it with less than the count of work would have.
    cut_short: bool = False
    #: Whether each point is proved to work however much further the person goes.
    dependable: bool = False


def solve(problem: Problem, known: np.ndarray | None = None) -> Task[Solution]:
    """Solve the problem. ``known`` are tight options, to which a search should only add.

    They are passed over where options must be dependable, which is not known of them.
    """
    if problem.barred_by and not (yield from problem.models_accept(problem.spots[:1])):
        reason = _why_barred(problem)
        return Solution("impossible", reason, "knock-out", problem.spots[:0], bound=math.inf)
    expected = {p: p.structure_accepts(problem.spots) for p in problem.predictors if p.surfaces}
    if (yield from _is_met(problem, expected)):
        reason = f"The person has {problem.aim} already."
        return Solution("already_met", reason, "none", problem.spots[:0])
    found, route, proved = yield from _run(problem, known)
    if not (yield from _confirms(problem, found.points, expected)):
        unread = problem.as_black_boxes(Opaque("its decisions differ from what was read of it"))
        return (yield from solve(unread, known))
    is_random, has_black_box = problem.is_random, len(expected) < len(problem.predictors)
    claims = proved or found.least_bound > 0
    needs_test = claims and has_black_box and not is_random
    if needs_test and (yield from is_random_on_grid(problem, found.points)):
        by_chance = tuple(replace(each, is_random=not each.surfaces) for each in problem.predictors)
        return (yield from solve(replace(problem, predictors=by_chance)))
    least_proved = (proved or found.has_least) and len(found) > 0 and not is_random
    bound = 0.0 if is_random else math.inf if proved else found.least_bound
    status, reason = _verdict(problem, found, proved, least_proved)
    cut_short = problem.budget.cut_short and status not in ("complete", "impossible")
    if found.is_sampled and len(found):
        reason += _ONLY_SAMPLED
    if cut_short:
        reason += (
            f" The time limit of {problem.budget.seconds:g} s cut the search short, so another run "
            "may find more."
        )
    if has_black_box and not is_random:
        reason += _why_black_box(problem)
    objectives = found.objectives if problem.grid.request.extras else None
    dependable = problem.or_better and len(found) > 0 and not found.is_sampled
    return Solution(
        status, reason, route, found.points, objectives, least_proved, bound, cut_short, dependable
    )


def _is_met(problem: Problem, expected: _Expected) -> Task[bool]:
    if not all(maybe[0] for _, maybe in expected.values()):
        return False  # saves a call: the person is among the spots, which are confirmed later
    for predictor in problem.predictors:
        before = problem.budget.seconds_left
        met = yield from problem.model_accepts(predictor, problem.spots[:1])
        problem.budget.note_pace(predictor.decider, 1, before)
        if not met[0]:
            return False
    return True


def _run(problem: Problem, known: np.ndarray | None) -> Task[tuple[Archive, str, bool]]:
    found, route, proved = Archive(problem.grid), "none", False
    routes = DEPENDABLE_ROUTES if problem.or_better else ROUTES
    for name, solver in routes[problem.grid.request.method]:
        try:
            outcome = yield from solver(problem, found)
        except Exhausted:
            route = name
            break
        route, proved = route if outcome is None else name, bool(outcome)
        if proved:
            break
    if known is not None and not (proved or problem.or_better):
        found.add(known)
    found.thin(problem.grid.request.max_options)
    return found, route, proved


def _confirms(problem: Problem, options: np.ndarray, expected: _Expected) -> Task[bool]:
    """Whether each model agrees with its structure, on every option and on the spots."""
    if problem.or_better and len(options):
        far = problem.grid.cones.far_corners(options)
        options = np.concatenate([options, distinct(far[problem.grid.allows(far)])])
    points = np.concatenate([options, problem.spots])
    for predictor, (sure, maybe) in expected.items():
        met = yield from problem.model_accepts(predictor, points)
        if not met[: len(options)].all():
            return False
        differing = problem.spots[np.where(met[len(options) :], ~maybe, sure)]
        if len(differing) and problem.grid.can_exist(differing).any():
            return False
    return True


def _why_barred(problem: Problem) -> str:
    names = joined([*map(problem.label, problem.grid.request.names)])
    where = " in one of the extra checks" if problem.is_checked else ""
    return (
        f"Proved: no allowed change to {names} gives {problem.aim}, because none clears "
        f"{name_knockouts(problem.barred_by)}{where}."
    )


def _why_black_box(problem: Problem) -> str:
    causes = dict.fromkeys(each.why_opaque for each in problem.predictors if each.why_opaque)
    subject = "The model" if len(problem.predictors) == 1 else "A model"
    return f" {subject} was asked as a black box, because {'; '.join(causes)}." if causes else ""


def _no_dependable_way(aim: str, names: str, proved: bool) -> tuple[Status, str]:
    outcome = f"gives {aim} and still does if the person goes further"
    if proved:
        return "impossible", (
            f"Proved: there is no dependable way. No allowed change to {names} {outcome}."
        )
    return "not_found", (
        f"The search ended before any change to {names} was found that {outcome}. That is no "
        "proof that there is none: more work or coarser steps may settle it."
    )


def _verdict(
    problem: Problem, found: Archive, proved: bool, least_proved: bool
) -> tuple[Status, str]:
    request, aim = problem.grid.request, problem.aim
    if problem.or_better and not found.is_sampled:
        aim += f" {_FURTHER}"
    if proved and len(found) and not (found.thinned_from or problem.is_random):
        if request.distance != "each" and not request.objectives:
            if problem.or_better:
                return "complete", f"Proved: this is the least effort that gives {aim}."
            return "complete", f"Proved: no allowed change gives {aim} with less effort."
        return "complete", f"Proved: these are all the smallest allowed changes that give {aim}."
    names = joined([*map(problem.label, request.names)])
    if problem.is_checked:
        names += " that also passes the extra checks"
    if problem.is_random:
        result = "Each option gave" if len(found) else f"No change to {names} was found that gave"
        return "partial" if len(found) else "not_found", (
            "The model is random: it answers differently when asked twice about the same person, "
            f"so nothing can be proved. {result} {aim} in {TRIES} tries out of {TRIES}. For a "
            "proof, hand in the model's score with a cut-off."
        )
    if not len(found) and problem.or_better:
        return _no_dependable_way(problem.aim, names, proved)
    if not len(found) and proved:
        return "impossible", f"Proved: no allowed change to {names} gives {aim}."
    if not len(found):
        return "not_found", (
            f"The search ended before any change to {names} was found that gives "
            f"{aim}. That is no proof that there is none: more work or coarser steps may "
            "settle it."
        )
    least = ""
    if least_proved:
        least = f"Proved: the first option is the least effort that gives {aim}. "
    if found.thinned_from:
        return "partial", (
            f"{least}These {len(found):,} options are an even sample of {found.thinned_from:,} or "
            f"more that give {aim}. Take coarser steps, or allow more options, to see them all."
        )
    if least_proved:
        return "partial", (
            f"{least}The search ended without a proof of the whole set: each option "
            "works, and no change in it can be dropped or cut by a step, but there may be more."
        )
    return "partial", (
        f"Each option gives {aim}, and no change in it can be dropped or cut by a step. "
        f"The search ended without a proof, so more or smaller ones may exist."
    )
