"""Local search that shrinks valid points until no change can be dropped or cut, in batches."""

from __future__ import annotations

import numpy as np

from fairexplain.pareto import non_dominated
from fairexplain.recourse.fronts import distinct, thin_front
from fairexplain.recourse.problem import Archive, Problem
from fairexplain.recourse.proposals import moved
from fairexplain.recourse.tasks import Task

_ROWS_A_CALL = 1000  # about where a call's rows begin to cost more than the call
_MOST_PROBES = 48
_ROWS_AN_AXIS = 10  # about what it takes to tighten one point


def tighten_best(problem: Problem, valid: np.ndarray, found: Archive, most: int) -> Task[None]:
    """Tighten an even sample of the best valid points: ``most``, or what the budget allows."""
    if len(valid):
        valid = valid[non_dominated(problem.objectives(valid))]
        rows_each = _ROWS_AN_AXIS * len(problem.grid.axes)
        count = problem.affordable(min(most, len(valid)) * rows_each, 0.6) // rows_each
        chosen = thin_front(problem.grid.distances(valid), max(count, 1))
        yield from _tighten(problem, valid[chosen], found)


def _tighten(problem: Problem, points: np.ndarray, found: Archive) -> Task[None]:
    """Cut valid points back until no drop or one-step cut is left, and add them to ``found``.

    Changes are dropped and levels cut first, since that takes one call. What can then only be
    cut by a step has its number shortened by a line search.
    """
    grid = problem.grid
    is_steps = grid.is_stepped
    tight = [points[:0]]
    waiting, along = points[:0], np.zeros(0, dtype=int)
    try:
        while len(points):
            source, axis, cuts = _cuts(problem, points)
            works = np.flatnonzero((yield from _improves(problem, cuts, points[source])))
            is_step = is_steps[axis[works]] & (cuts[works, axis[works]] != grid.own[axis[works]])
            # The draw spreads the results over the front.
            order = np.lexsort((problem.random.random(len(works)), is_step, source[works]))
            best = order[np.unique(source[works[order]], return_index=True)[1]]
            tight.append(np.delete(points, source[works], axis=0))
            stepped = works[best[is_step[best]]]
            waiting, along = np.vstack([waiting, cuts[stepped]]), np.append(along, axis[stepped])
            points = distinct(cuts[works[best[~is_step[best]]]])
            if not len(points):
                points = distinct((yield from _shorten(problem, waiting, along)))
                waiting, along = waiting[:0], along[:0]
    finally:  # when the budget runs out, the points that are already tight still count
        found.add(np.vstack(tight))


def _cuts(problem: Problem, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every drop and cut of every point: the point it comes from, the axis, and the result."""
    sources, axes, values = [], [], []
    for place, axis in enumerate(problem.grid.axes):
        changed = np.flatnonzero(points[:, place] != axis.own)
        nearer = axis.cuts(points[changed, place])
        row, column = np.nonzero((nearer != axis.own) | (np.arange(nearer.shape[1]) == 0))
        sources.append(changed[row])
        axes.append(np.full(len(row), place))
        values.append(nearer[row, column])
    source, along = np.concatenate(sources), np.concatenate(axes)
    return source, along, moved(points[source], along, np.concatenate(values))


def _shorten(problem: Problem, points: np.ndarray, axis: np.ndarray) -> Task[np.ndarray]:
    """Move each point along its axis toward the person, to where the next step would fail."""
    own = problem.grid.own[axis]
    away = points[np.arange(len(points)), axis] - own
    side, works, fails = np.sign(away), np.abs(away), np.zeros_like(away)
    while True:
        open_ = np.flatnonzero(works - fails > 1)
        if not len(open_):
            break
        width = (works - fails)[open_]
        count = int(np.clip(_ROWS_A_CALL // len(open_), 1, _MOST_PROBES))
        count = min(count, int(width.max()) - 1)
        if count > 1:
            count = max(problem.affordable(count * len(open_), 0.1) // len(open_), 1)
        shares = np.arange(1, count + 1) / (count + 1)
        tried = fails[open_, None] + np.maximum((width[:, None] * shares).astype(int), 1)
        row = np.repeat(open_, count)
        probes = moved(points[row], axis[row], own[row] + side[row] * tried.ravel())
        current = moved(points[row], axis[row], own[row] + side[row] * works[row])
        good = (yield from _improves(problem, probes, current)).reshape(-1, count)
        first = np.where(good.any(axis=1), good.argmax(axis=1), count)
        bracket = np.column_stack([fails[open_], tried, works[open_]])
        each = np.arange(len(open_))
        fails[open_], works[open_] = bracket[each, first], bracket[each, first + 1]
    return moved(points, axis, own + side * works)


def _improves(problem: Problem, cuts: np.ndarray, sources: np.ndarray) -> Task[np.ndarray]:
    """Whether each cut is valid and no worse than its source on any active objective."""
    good = yield from problem.accepts(cuts)
    if not problem.grid.is_monotone and good.any():
        after, before = (problem.objectives(points[good]) for points in (cuts, sources))
        good[good] = (after <= before).all(axis=1)
    return good
