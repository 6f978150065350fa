"""Running the solvers on one problem, verifying their result, and giving it a status."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.answer import Status
from fairexplain.recourse.chance import is_random_on_grid
from fairexplain.recourse.clock import OutOfTime
from fairexplain.recourse.predictors import TRIES, Predictor
from fairexplain.recourse.problem import Archive, Problem
from fairexplain.recourse.proposals import sample_points
from fairexplain.recourse.sentences import joined
from fairexplain.recourse.solvers import ROUTES

_SPOT_CHECKS = 32


@dataclass(frozen=True, eq=False)
class Solution:
    status: Status
    reason: str
    route: str
    points: np.ndarray
    objectives: np.ndarray
    least_proved: bool = False
    least_bound: float = 0.0


def solve(problem: Problem, known: np.ndarray | None = None) -> Solution:
    """Solve the problem. ``known`` are tight options, to which a search should only add."""
    own = problem.grid.own[None]
    if all(_is_met(problem, predictor) for predictor in problem.predictors):
        reason = f"The person has {problem.aim} already."
        return Solution("already_met", reason, "none", own[:0], problem.grid.objectives(own[:0]))
    for predictor in problem.predictors:
        if not isinstance(predictor.structure, Opaque):  # too quick to need small batches
            problem.clock.note(predictor, rows=200, seconds=0.02)
    found, route, proved = _run(problem, known)
    if not all(_confirms(problem, predictor, found.points) for predictor in problem.predictors):
        unread = Opaque("its decisions differ from what was read of it")
        black_boxes = tuple(replace(each, structure=unread) for each in problem.predictors)
        return solve(replace(problem, predictors=black_boxes), known)
    claims = proved or found.least_bound > 0
    if claims and not problem.is_random and is_random_on_grid(problem, found.points):
        by_chance = tuple(replace(each, is_random=not each.surfaces) for each in problem.predictors)
        return solve(replace(problem, predictors=by_chance))
    least = float(problem.grid.efforts(found.points).min(initial=np.inf))
    least_proved = (proved or found.has_least) and len(found) > 0 and not problem.is_random
    if problem.is_random:
        bound = 0.0
    elif proved or least_proved:
        bound = least
    else:
        bound = found.least_bound
    status, reason = _verdict(problem, found, proved, least_proved)
    causes = dict.fromkeys(each.why_opaque for each in problem.predictors if each.why_opaque)
    if causes and not problem.is_random:
        subject = "The model" if len(problem.predictors) == 1 else "A model"
        reason += f" {subject} was asked as a black box, because {'; '.join(causes)}."
    return Solution(status, reason, route, found.points, found.objectives, least_proved, bound)


def _is_met(problem: Problem, predictor: Predictor) -> bool:
    own = problem.grid.own[None]
    if predictor.surfaces and not predictor.structure_accepts(own)[1][0]:
        return False  # saves a call: the person is among the points that are confirmed later
    return bool(problem.clock.timed(predictor.model_accepts, own, predictor)[0])


def _run(problem: Problem, known: np.ndarray | None) -> tuple[Archive, str, bool]:
    found, route, proved = Archive(problem.grid), "none", False
    with suppress(OutOfTime):
        for name, solver in ROUTES[problem.grid.request.method]:
            previous, route = route, name
            outcome = solver(problem, found)
            route = previous if outcome is None else name
            if proved := bool(outcome):
                break
    if known is not None and not proved:
        found.add(known)
    found.thin(problem.grid.request.max_options)
    return found, route, proved


def _confirms(problem: Problem, predictor: Predictor, points: np.ndarray) -> bool:
    """Whether the model agrees with its structure, on every option and on some other points."""
    if not predictor.surfaces:
        return True
    others = np.vstack(
        [problem.grid.own, sample_points(problem.grid, _SPOT_CHECKS, problem.random)]
    )
    met = predictor.model_accepts(np.vstack([points, others]))
    sure, maybe = predictor.structure_accepts(others)
    spots = met[len(points) :]
    return bool(met[: len(points)].all() and spots[sure].all() and not spots[~maybe].any())


def _verdict(
    problem: Problem, found: Archive, proved: bool, least_proved: bool
) -> tuple[Status, str]:
    request, aim = problem.grid.request, problem.aim
    names = joined([*map(problem.label, request.names)])
    if problem.is_checked:
        names += " that also passes the extra checks"
    ran_out = (
        f"The time limit of {request.seconds:g} s ran out" if problem.clock.cut_short else None
    )
    if problem.is_random:
        result = "Each option gave" if len(found) else f"No change to {names} was found that gave"
        return "partial" if len(found) else "not_found", (
            "The model is random: it answers differently when asked twice about the same person, "
            f"so nothing can be proved. {result} {aim} in {TRIES} tries out of {TRIES}. For a "
            "proof, hand in the model's score with a cut-off."
        )
    if not len(found) and proved:
        return "impossible", f"Proved: no allowed change to {names} gives {aim}."
    if not len(found):
        return "not_found", (
            f"{ran_out or 'The search ended'} before any change to {names} was found that gives "
            f"{aim}. That is no proof that there is none: more seconds or coarser steps may "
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
    if proved and request.distance != "each" and not request.objectives:
        return "complete", f"Proved: no allowed change gives {aim} with less effort."
    if proved:
        return "complete", f"Proved: these are all the smallest allowed changes that give {aim}."
    if least_proved:
        return "partial", (
            f"{least}{ran_out or 'The search ended'} without a proof of the whole set: each option "
            "works, and no change in it can be dropped or cut by a step, but there may be more."
        )
    return "partial", (
        f"Each option gives {aim}, and no change in it can be dropped or cut by a step. "
        f"{ran_out or 'The search ended'} without a proof, so more or smaller ones may exist."
    )
