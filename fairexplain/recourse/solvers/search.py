"""The route for a black box: sample in batches, tighten, and breed from the options found.

A call to a model costs about as much as a thousand rows, so everything is done in batches.
Candidates that a known option dominates are dropped before the model sees them; a valid one among
the rest marks a hole in the front.
"""

from __future__ import annotations

import numpy as np

from fairexplain.recourse import proposals
from fairexplain.recourse.fronts import distinct, dominated, thinned
from fairexplain.recourse.problem import Archive, Problem
from fairexplain.recourse.tighten import tighten

_ROUNDS = 6
_CANDIDATES_A_ROUND = 4000
_TIGHTENED_FIRST = 40
_TIGHTENED_A_ROUND = 250
_PLENTY = 5000
_CLIMBS = 12
_CLIMBERS = 24


def solve(problem: Problem, found: Archive) -> bool:
    grid, random = problem.grid, problem.random
    _settle(problem, found, found.leads, _TIGHTENED_A_ROUND)
    _try(problem, found, proposals.outline(grid), _TIGHTENED_FIRST)
    _try(problem, found, proposals.scattered(grid, _batch(problem), random), _TIGHTENED_A_ROUND)
    if not len(found):
        _settle(problem, found, climb(problem)[0], _TIGHTENED_FIRST)
    for _ in range(_ROUNDS):
        if not 0 < len(found) < _PLENTY:
            break
        count = _batch(problem)
        candidates = [
            proposals.bred(grid, found.points, count, random),
            proposals.scattered(grid, count // 4, random),
        ]
        _try(problem, found, np.vstack(candidates), _TIGHTENED_A_ROUND)
    return False


def climb(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """Follow the model's score toward the outcome. Gives any valid points, and the nearest."""
    grid, random = problem.grid, problem.random
    best, shortfall = grid.own[None], problem.shortfall(grid.own[None])
    candidates = np.vstack(
        [proposals.outline(grid), proposals.scattered(grid, _batch(problem) // 2, random)]
    )
    for _ in range(_CLIMBS):
        fresh = distinct(np.vstack([best, candidates[grid.allows(candidates.T)]]))[len(best) :]
        points = np.vstack([best, fresh])
        shortfall = np.append(shortfall, problem.shortfall(fresh))
        # Among equals the smallest change leads, which keeps the nearest point free of noise.
        order = np.lexsort((grid.efforts(points), shortfall))
        leaders = points[order[: 8 * _CLIMBERS]]
        best, shortfall = leaders[:_CLIMBERS], shortfall[order[:_CLIMBERS]]
        valid = leaders[problem.accepts(leaders)]
        if len(valid):
            break
        count = _batch(problem) // 4
        candidates = np.vstack(
            [proposals.bred(grid, best, count, random), proposals.scattered(grid, count, random)]
        )
    return valid, best[0]


def _batch(problem: Problem) -> int:
    dear = 1 if problem.grid.gower is None else 4
    return min(_CANDIDATES_A_ROUND // dear, problem.affords(0.15))


def _try(problem: Problem, found: Archive, candidates: np.ndarray, most: int) -> None:
    candidates = distinct(candidates[problem.grid.allows(candidates.T)])
    if len(found):
        known = dominated(problem.objectives(candidates), found.objectives, or_equal=True)
        candidates = candidates[~known]
    _settle(problem, found, candidates[problem.accepts(candidates)], most)


def _settle(problem: Problem, found: Archive, valid: np.ndarray, most: int) -> None:
    """Tighten the most promising of some valid points."""
    objectives = problem.objectives(valid)
    valid = valid[~dominated(objectives, objectives)]
    most = min(most, max(problem.affords(0.3) // (10 * len(problem.grid.axes)), 2))
    tighten(problem, valid[thinned(problem.grid.distances(valid), most)], found)
