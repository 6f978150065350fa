"""The published method: pymoo's NSGA-III, with the desired outcome as its constraint."""

from __future__ import annotations

import math
import warnings
from typing import Any

import numpy as np

from fairexplain.errors import FairexplainError
from fairexplain.pareto import non_dominated
from fairexplain.recourse.fronts import distinct, thin_front
from fairexplain.recourse.problem import Archive, Problem
from fairexplain.recourse.tasks import Task
from fairexplain.recourse.tighten import tighten_best

_PUBLISHED_PARTITIONS = 12
_SHARE_FOR_TIGHTENING = 0.3
_MOST_KEPT = 2000


def solve(problem: Problem, found: Archive) -> Task[bool]:
    best = yield from _evolve(problem)
    yield from tighten_best(problem, best, found, _MOST_KEPT)
    return False


def _evolve(problem: Problem) -> Task[np.ndarray]:
    """The valid, non-dominated points of all generations: pymoo's own result keeps only a few."""
    from pymoo.algorithms.moo.nsga3 import NSGA3
    from pymoo.core.problem import Problem as Task
    from pymoo.operators.repair.rounding import RoundingRepair
    from pymoo.operators.selection.tournament import TournamentSelection

    grid, request = problem.grid, problem.grid.request
    count = grid.objectives(grid.own[None]).shape[1]
    # Half a step of room at each end gives the outermost values an equal chance.
    task = Task(len(grid.axes), count, n_ieq_constr=1, xl=-0.49, xu=grid.shape - 0.51)
    algorithm = NSGA3(
        _directions(count, request.population, request.partitions),
        pop_size=request.population,
        selection=TournamentSelection(func_comp=_less_violation),
        repair=RoundingRepair(),
        # Its default would breed without end once a small grid has no new point left.
        eliminate_duplicates=grid.size > 10 * request.population,
    )
    algorithm.setup(task, termination=("n_gen", request.generations), seed=request.seed)
    best = np.empty((0, len(grid.axes)), dtype=np.int64)
    costs = grid.objectives(best)
    budget = problem.budget
    while algorithm.has_next() and (offspring := algorithm.ask()) is not None:
        before = budget.seconds_left
        points = offspring.get("X").astype(np.int64)
        valid = yield from problem.accepts(points)
        objectives = grid.objectives(points)
        violation = np.zeros(len(points))
        violation[~valid] = 1e-9 + (yield from problem.shortfall(points[~valid]))
        violation += _excess(problem, points)
        offspring.set(F=objectives, G=violation[:, None], H=np.empty((len(points), 0)))
        with warnings.catch_warnings():  # noqa: TID251 (pymoo switches them off for good)
            algorithm.tell(infills=offspring)
        best, costs = np.vstack([best, points[valid]]), np.vstack([costs, objectives[valid]])
        kept = np.flatnonzero(non_dominated(costs))
        kept = kept[thin_front(costs[kept], _MOST_KEPT)]
        best, costs = best[kept], costs[kept]
        # Another such generation must fit too.
        last = 0 if budget.seconds is None else (before - budget.seconds_left) / budget.seconds
        if not budget.has_work(_SHARE_FOR_TIGHTENING):
            break
        if not budget.has_time(_SHARE_FOR_TIGHTENING + last):
            break
    return distinct(best)


def _excess(problem: Problem, points: np.ndarray) -> np.ndarray:
    """Broken rules, and changes beyond the cap, by degree so that breeding can reduce them."""
    grid = problem.grid
    cap = grid.request.max_changes or len(grid.axes)
    return ~grid.allows(points) + np.maximum((points != grid.own).sum(axis=1) - cap, 0)


def _directions(objectives: int, population: int, partitions: int | None) -> np.ndarray:
    """Das-Dennis directions: by default the most, up to the thesis's, that the population holds."""
    from pymoo.util.ref_dirs import get_reference_directions

    def count(parts: int) -> int:
        return math.comb(objectives + parts - 1, parts)

    fitting = (parts for parts in range(1, _PUBLISHED_PARTITIONS + 1) if count(parts) <= population)
    partitions = partitions or max(fitting, default=1)
    if max(count(partitions), 2) > population:
        raise FairexplainError(
            f"{partitions} partitions of {objectives} objectives need a population of at least "
            f"{max(count(partitions), 2):,}, not {population}. Raise it, or lower the partitions."
        )
    return get_reference_directions("das-dennis", objectives, n_partitions=partitions)


def _less_violation(
    population: Any, pairs: np.ndarray, random_state: np.random.Generator, **_: Any
) -> np.ndarray:
    """NSGA-III's tournament, but with ties drawn from the seeded generator."""
    first, second = population.get("CV")[:, 0][pairs].T
    second_wins = np.where(first == second, random_state.random(len(pairs)) < 0.5, second < first)
    return pairs[np.arange(len(pairs)), second_wins.astype(int)][:, None]
