"""Evolutionary search for a black box: sample in batches, tighten, and breed from the options.

A call to a model costs about as much as a thousand rows, so everything is done in batches.
Candidates that a known option dominates are dropped before the model sees them; a valid one among
the rest marks a hole in the front.
"""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from fairexplain.recourse import proposals
from fairexplain.recourse.budget import Exhausted
from fairexplain.recourse.fronts import distinct, dominated
from fairexplain.recourse.problem import Archive, Problem
from fairexplain.recourse.tasks import Task
from fairexplain.recourse.tighten import tighten_best

#: The budget. A model whose structure scores points is cheap enough for twice the rounds.
_ROUNDS = 4
_CANDIDATES_A_ROUND = 4000
_TIGHTENED_FIRST = 40
_TIGHTENED_A_ROUND = 200
_AXES_TIGHTENED_A_ROUND = 1400  # a point's cost grows with its axes
_PLENTY = 5000
_CLIMBS = 12
_CLIMBERS = 24


def solve(problem: Problem, found: Archive) -> Task[bool]:
    grid, random = problem.grid, problem.random
    count = _CANDIDATES_A_ROUND // (1 if grid.gower is None else 4)
    most = min(_TIGHTENED_A_ROUND, _AXES_TIGHTENED_A_ROUND // len(grid.axes) + 1)
    yield from _try(problem, found, proposals.outline(grid), _TIGHTENED_FIRST)
    yield from _try(problem, found, proposals.sample_points(grid, count, random), most)
    if not len(found):
        valid, _ = yield from climb(problem)
        yield from tighten_best(problem, valid, found, _TIGHTENED_FIRST)
    for _ in range(_ROUNDS * (2 if all(each.surfaces for each in problem.predictors) else 1)):
        if not 0 < len(found) < _PLENTY:
            break
        candidates = [
            proposals.breed(grid, found.points, count, random),
            proposals.sample_points(grid, count // 4, random),
        ]
        yield from _try(problem, found, np.vstack(candidates), most)
    return False


def climb(problem: Problem) -> Task[tuple[np.ndarray, np.ndarray]]:
    """Hill climbing on the model's score. Gives any valid points, and the nearest miss."""
    grid, random = problem.grid, problem.random
    best, shortfall, valid = grid.own[None], np.array([np.inf]), grid.own[None][:0]
    candidates = proposals.outline(grid)
    with suppress(Exhausted):
        shortfall = yield from problem.shortfall(best)
        for _ in range(_CLIMBS):
            fresh = distinct(np.vstack([best, candidates[grid.allows(candidates)]]))[len(best) :]
            points = np.vstack([best, fresh])
            shortfall = np.append(shortfall, (yield from problem.shortfall(fresh)))
            # Among equals the smallest change leads, which keeps the nearest point free of noise.
            order = np.lexsort((grid.efforts(points), shortfall))[:_CLIMBERS]
            best, shortfall = points[order], shortfall[order]
            # Without a score, the shortfall is the decision itself, so a valid point leads too.
            valid = best[(yield from problem.accepts(best))]
            if len(valid):
                break
            count = problem.affordable(_CANDIDATES_A_ROUND // 4, 0.2)
            candidates = np.vstack(
                [
                    proposals.breed(grid, best, count, random),
                    proposals.sample_points(grid, count, random),
                ]
            )
    return valid, best[0]


def _try(problem: Problem, found: Archive, candidates: np.ndarray, most: int) -> Task[None]:
    candidates = distinct(candidates[problem.grid.allows(candidates)])
    if len(found):
        known = dominated(problem.objectives(candidates), found.objectives, or_equal=True)
        candidates = candidates[~known]
    valid = yield from problem.accepted_within(candidates, 0.3)
    yield from tighten_best(problem, valid, found, most)
