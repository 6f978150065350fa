"""The closed form for a linear model: the staircase of grid points along its hyperplane.

The margin is a sum of one gain an axis. So a valid point is Pareto-efficient exactly if no axis
can come nearer to the person, with every axis at the best value within its distance, and leave the
sum sufficient. That test needs no comparison between points, and it can already be made on part of
a point, so the set is built axis by axis with little waste.
"""

from __future__ import annotations

import numpy as np

from fairexplain.recourse.fronts import dominated, thin_front
from fairexplain.recourse.problem import Archive, Problem
from fairexplain.recourse.solvers.efficient_values import drops_near_equals, efficient_values
from fairexplain.recourse.surfaces.smooth import Additive
from fairexplain.recourse.tasks import Task

#: With more partial points than this on one axis, the set is only sampled.
_MOST_POINTS = 400_000
_SAMPLED_POINTS = 30_000


def solve(problem: Problem, found: Archive) -> Task[bool | None]:
    """Solve for one linear condition at a time, leaving out the rules and the other conditions.

    A point that is efficient there and valid here is efficient here. If every such point is, they
    are the whole set, since any other valid point is dominated by one of them. The same goes for
    being dependable.
    """
    grid, outcome = problem.grid, None
    if problem.or_better and not _is_all_additive(problem):
        return None
    for surface in (surface for predictor in problem.predictors for surface in predictor.surfaces):
        if not isinstance(surface, Additive) or surface.own > surface.tolerance:
            continue
        points, is_clear, whole = _staircase(problem, surface)
        if len(points) > _SAMPLED_POINTS and not all(each.surfaces for each in problem.predictors):
            kept, whole = thin_front(grid.distances(points), _SAMPLED_POINTS), False
            points, is_clear = points[kept], is_clear[kept]
        valid = yield from problem.accepts(points)
        proved = whole and _rejections_are_final(problem, surface, points[~valid])
        points, is_clear = points[valid], is_clear[valid]
        if whole and not is_clear.all():
            distances = grid.distances(points)
            ties = distances[surface.margins(points) <= surface.tolerance]
            is_clear[~is_clear] = ~dominated(distances[~is_clear], ties)
        if problem.or_better:
            is_dependable = _never_loses_further(problem, points)
            proved, is_clear = proved and bool(is_dependable.all()), is_clear & is_dependable
        found.add(points[is_clear], efficient=True)
        if proved and (grid.is_monotone or not len(points)):
            return True
        outcome = False
    return outcome


def _is_all_additive(problem: Problem) -> bool:
    return all(
        predictor.surfaces and all(isinstance(each, Additive) for each in predictor.surfaces)
        for predictor in problem.predictors
    )


def _never_loses_further(problem: Problem, points: np.ndarray) -> np.ndarray:
    """Mark the points beyond which no margin falls on any axis. Every surface must be additive."""
    grid, marks = problem.grid, np.ones(len(points), dtype=bool)
    for surface in (surface for predictor in problem.predictors for surface in predictor.surfaces):
        assert isinstance(surface, Additive)
        for place, (gains, indices) in enumerate(zip(surface.gains, points.T, strict=True)):
            if gains.axis is None:
                marks &= (grid.cones.least_further(gains.rows, place) >= gains.rows)[indices]
            else:
                marks &= gains.at(indices) >= 0
    return marks


def _rejections_are_final(problem: Problem, surface: Additive, rejected: np.ndarray) -> bool:
    """Whether the farther points that the rejected ones displaced are surely invalid too.

    They gain no more, so that holds for ties that failed this very condition, and only for those.
    A farther point may well pass a rule or another model that a nearer one did not.
    """
    if not len(rejected):
        return True
    grid = problem.grid
    if (surface.margins(rejected) > surface.tolerance).any() or not grid.allows(rejected).all():
        return False
    others = [each for p in problem.predictors for each in p.surfaces if each is not surface]
    return (
        all(predictor.surfaces for predictor in problem.predictors)
        and all((each.margins(rejected) > each.tolerance).all() for each in others)
        # Rounding keeps the order of one product, but may swap two sums that are nearly equal.
        and not any(
            terms > 1 and drops_near_equals(axis, gains, 2 * surface.tolerance)
            for axis, gains, terms in zip(grid.axes, surface.gains, surface.terms, strict=True)
        )
    )


def _staircase(problem: Problem, surface: Additive) -> tuple[np.ndarray, np.ndarray, bool]:
    """The points that may meet the condition, and that none dominates which surely does.

    Also gives which of them no tie could dominate either, and whether they are all there.
    """
    grid, tolerance = problem.grid, surface.tolerance
    efficient = [efficient_values(*pair) for pair in zip(grid.axes, surface.gains, strict=True)]
    # With a change that costs nothing, a nearer point could be over the cap.
    cap = None if grid.has_free_changes else grid.request.max_changes
    order = sorted(range(len(efficient)), key=lambda place: efficient[place].size)
    points, whole = grid.own[None], True
    # For each partial point: its margin, its margin with the best value within each distance,
    # and the least that this would lose if one axis came nearer.
    margin, ideal, loss = np.array([surface.own]), np.array([surface.own]), np.array([np.inf])
    for done, place in enumerate(order, start=1):
        problem.budget.check()
        values, later = efficient[place], [efficient[k] for k in order[done:]]
        enough = tolerance - ideal - sum(each.free for each in later)
        first = values.first_reaching(-tolerance - margin - sum(each.top for each in later))
        stop = np.minimum(values.first_beyond(enough), values.first_reaching(enough + loss))
        if cap is not None:
            stop = np.where((points != grid.own).sum(axis=1) < cap, stop, np.minimum(stop, 1))
        counts = np.maximum(stop - first, 0)
        whole = whole and counts.sum(dtype=float) <= _MOST_POINTS
        parent, offset = _spread(counts, _MOST_POINTS if whole else _SAMPLED_POINTS)
        indices, gain, best, below = values.take(first[parent] + offset)
        points = points[parent]
        points[:, place] = indices
        margin, ideal = margin[parent] + gain, ideal[parent] + best
        loss = np.minimum(loss[parent], best - below)
    reaches = margin >= -tolerance
    return points[reaches], (ideal - loss < -tolerance)[reaches], bool(whole)


def _spread(counts: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Each parent paired with each offset below its count, or an even sample of ``most`` pairs."""
    ends = np.cumsum(counts, dtype=float)
    total = ends[-1] if len(ends) else 0
    flat = np.arange(total) if total <= most else np.floor(np.linspace(0, total - 1, most))
    parent = np.searchsorted(ends, flat, side="right").clip(max=len(ends) - 1)
    offset = (flat - (ends - counts)[parent]).astype(np.int64)
    return parent, offset.clip(0, counts[parent] - 1)
