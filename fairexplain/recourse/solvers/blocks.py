"""Branch and bound: the exact solver for sums of trees, and for linear models under rules.

The grid is reduced to the cells that the models tell apart, and halved into blocks, the nearest
block first. A block is passed over if even its ceiling misses the goal, or if a known option
dominates its nearest corner. A small block is scored whole, by array arithmetic.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Sequence

import numpy as np

from fairexplain.pareto import non_dominated
from fairexplain.recourse.axes import Steps
from fairexplain.recourse.fronts import dominated
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.problem import Archive, Problem
from fairexplain.recourse.surfaces import Additive, Boxes

Block = tuple[slice, ...]

_CELLS_A_BLOCK = 40_000
_LONGEST_SIDE = 1024
_MOST_CELLS_AN_AXIS = 200_000
#: The budget, in blocks looked at for each of the request's seconds. Scoring one counts as several.
_VISITS_A_SECOND = 1500
_VISITS_A_SCORING = 5
#: With more cells than this, a proof is only likely for a person who is very near or very far.
_HOPELESS = 1e11
_SHARE_LEFT_FOR_SEARCH = 0.3


def solve(problem: Problem, found: Archive) -> bool | None:
    grid = problem.grid
    surfaces = [each for judge in problem.judges for each in judge.surfaces]
    exact = [each for each in surfaces if isinstance(each, Additive | Boxes)]
    if len(exact) < len(surfaces) or not all(judge.surfaces for judge in problem.judges):
        return None
    if len(found) > grid.request.max_options:  # it would only be thinned again
        return None
    if (len(found) and not grid.is_monotone) or (cells := _cells(grid, exact)) is None:
        return None
    sweep = _Sweep(grid, exact, cells)
    frontier = sweep.run(problem)
    sure, ties = (np.vstack(parts) for parts in (sweep.sure, sweep.ties))
    sure = sure[non_dominated(sweep.costs(grid.distances(sure)))]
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


def _with_ties(problem: Problem, sweep: _Sweep, valid: np.ndarray, ties: np.ndarray) -> np.ndarray:
    """Ask the models about the ties that could matter: the nearest first, then all the rest."""

    def costs(points: np.ndarray) -> np.ndarray:
        return sweep.costs(problem.grid.distances(points))

    for is_last in (False, True):
        ties = ties[~dominated(costs(ties), costs(valid))]
        asked = (
            np.ones(len(ties), bool) if is_last or len(ties) < 1000 else non_dominated(costs(ties))
        )
        if len(met := ties[asked][problem.accepts(ties[asked])]):
            valid = np.vstack([valid, met])
            valid = valid[non_dominated(costs(valid))]
        ties = ties[~asked]
    return valid


class _Sweep:
    """One pass over the blocks. It gathers points that are surely valid, and ties."""

    def __init__(
        self, grid: Grid, surfaces: Sequence[Additive | Boxes], cells: list[np.ndarray]
    ) -> None:
        self._grid, self._cells = grid, cells
        self._views = [(surface.over(cells), surface.tolerance) for surface in surfaces]
        pairs = list(zip(grid.axes, cells, strict=True))
        self._distances = [axis.distances(indices) for axis, indices in pairs]
        self._own = [int(np.searchsorted(indices, axis.own)) for axis, indices in pairs]
        self._inward = [
            np.searchsorted(indices, axis.cuts(indices)[:, -1])
            if not isinstance(axis, Steps)
            else np.arange(len(indices)) - np.sign(indices - axis.own)
            for axis, indices in pairs
        ]
        self.sure, self.ties = [grid.own[None][:0]], [grid.own[None][:0]]
        self._front = self.costs(grid.distances(self.sure[0])).T

    def costs(self, distances: np.ndarray) -> np.ndarray:
        """What blocks are compared on. Beside other objectives, a total could hide an option."""
        return distances if self._grid.request.objectives else self._grid.measured(distances)

    def run(self, problem: Problem) -> float:
        """Go through the blocks, and give the least effort of any left when the budget ends."""
        request = self._grid.request
        whole = tuple(slice(0, len(indices)) for indices in self._cells)
        budget = _VISITS_A_SECOND * request.seconds / (1 if _size(whole) < _HOPELESS else 10)
        weights = np.array(
            [request.costs.get(k, 1.0) / span for k, span in self._grid.spans.items()]
        )
        turn = itertools.count()
        queue = [(0.0, next(turn), whole, np.zeros(len(whole)))]
        while queue and budget > 0:
            if problem.clock.left < _SHARE_LEFT_FOR_SEARCH * request.seconds:
                problem.clock.cut_short = True
                break
            *_, block, corner = heapq.heappop(queue)
            budget -= 1
            if self._is_ruled_out(block, corner):
                continue
            if _size(block) <= _CELLS_A_BLOCK and max(map(_length, block)) <= _LONGEST_SIDE:
                self._score(block)
                budget -= _VISITS_A_SCORING
                continue
            place, halves = self._halves(block)
            for half in halves:
                nearest = corner.copy()
                nearest[place] = self._distances[place][half].min()
                part = (*block[:place], half, *block[place + 1 :])
                heapq.heappush(queue, (float(nearest @ weights), next(turn), part, nearest))
        return queue[0][0] * (1 - 1e-9) if queue else math.inf

    def _is_ruled_out(self, block: Block, corner: np.ndarray) -> bool:
        changes = sum(not p.start <= own < p.stop for own, p in zip(self._own, block, strict=True))
        if changes > (self._grid.request.max_changes or changes):
            return True
        cost = self.costs(corner[None]).T
        if (self._front[:, (self._front <= cost).all(axis=0)] < cost).any():
            return True
        return any(view.ceiling(block) < -tolerance for view, tolerance in self._views)

    def _halves(self, block: Block) -> tuple[int, list[slice]]:
        place = int(np.argmax([_length(part) for part in block]))
        start, stop = block[place].start, block[place].stop
        middle = (start + stop) // 2
        return place, [slice(start, middle), slice(middle, stop)]

    def _score(self, block: Block) -> None:
        indices = [cells[part] for cells, part in zip(self._cells, block, strict=True)]
        sure = maybe = self._grid.allows(np.ix_(*indices))
        for view, tolerance in self._views:
            margins = view.margins(block)
            sure, maybe = sure & (margins > tolerance), maybe & (margins >= -tolerance)
        if not maybe.any():
            return
        # Most valid cells have a valid neighbor on the person's side, and need no more thought.
        for place, part in enumerate(block):
            inward, distances = self._inward[place][part], self._distances[place]
            nearer = (inward >= part.start) & (inward < part.stop)
            nearer &= distances[inward] < distances[part]
            if nearer.any():
                neighbors = sure.take((inward - part.start).clip(0, len(inward) - 1), axis=place)
                maybe &= ~(neighbors & nearer.reshape(-1, *[1] * (len(block) - place - 1)))
        where = np.unravel_index(np.flatnonzero(maybe), maybe.shape)
        points = np.column_stack([cells[at] for cells, at in zip(indices, where, strict=True)])
        is_sure = sure[where]
        apart = [d[part][at] for d, part, at in zip(self._distances, block, where, strict=True)]
        costs = self.costs(np.column_stack(apart)[is_sure])
        best = non_dominated(costs)
        self.sure.append(points[is_sure][best])
        self.ties.append(points[~is_sure])
        self._front = np.hstack([self._front, costs[best].T])


def _length(part: slice) -> int:
    return part.stop - part.start


def _size(block: Block) -> int:
    return math.prod(map(_length, block))
