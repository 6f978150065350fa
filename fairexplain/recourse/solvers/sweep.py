"""The best-first traversal of branch and bound: halving a grid of cells into blocks.

A block is passed over if even its ceiling misses the goal, or if a known option dominates its
nearest corner. A small block is scored whole, by array arithmetic.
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
from fairexplain.recourse.grid import SURELY_BELOW, Grid
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.surfaces import Additive, Boxes

Block = tuple[slice, ...]

_CELLS_A_BLOCK = 80_000
_LONGEST_SIDE = 1024
#: The budget, in blocks looked at for each of the request's seconds. Scoring one counts as several.
_VISITS_A_SECOND = 1500
_VISITS_A_SCORING = 12
#: With more cells than this, a proof is only likely for a person who is very near or very far.
_HOPELESS = 1e11
_SHARE_LEFT_FOR_SEARCH = 0.3


class Sweep:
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
        # Beside other objectives, a total could hide an option.
        self._by_total = grid.request.distance != "each" and not grid.request.objectives
        self._front = self._costs(grid.distances(self.sure[0])).T

    def best(self, points: np.ndarray) -> np.ndarray:
        """Which points may be in the Pareto set of these."""
        return self._best(self._costs(self._grid.distances(points)))

    def beaten(self, points: np.ndarray, front: np.ndarray) -> np.ndarray:
        """Which points are surely dominated by one in ``front``."""
        ours, theirs = (self._costs(self._grid.distances(each)) for each in (points, front))
        return dominated(self._at_least(ours), theirs)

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
        return queue[0][0] * SURELY_BELOW if queue else math.inf

    def _costs(self, distances: np.ndarray) -> np.ndarray:
        return self._grid.measured(distances) if self._by_total else distances

    def _at_least(self, costs: np.ndarray) -> np.ndarray:
        return costs * SURELY_BELOW if self._by_total else costs

    def _best(self, costs: np.ndarray) -> np.ndarray:
        if self._by_total:
            return self._at_least(costs[:, 0]) <= costs.min(initial=np.inf)
        return non_dominated(costs)

    def _is_ruled_out(self, block: Block, corner: np.ndarray) -> bool:
        changes = sum(not p.start <= own < p.stop for own, p in zip(self._own, block, strict=True))
        if changes > (self._grid.request.max_changes or changes):
            return True
        cost = self._at_least(self._costs(corner[None])).T
        if (self._front[:, (self._front <= cost).all(axis=0)] < cost).any():
            return True
        return any(view.ceiling(block) < -tolerance for view, tolerance in self._views)

    def _halves(self, block: Block) -> tuple[int, list[slice]]:
        # Parting "unchanged" from "changed" first lets the sparse options rule out most of the
        # rest. On seven mixed variables, this is ten times faster than halving the longest side.
        for place, (axis, part) in enumerate(zip(self._grid.axes, block, strict=True)):
            if not isinstance(axis, Steps) and part.start == axis.own and _length(part) > 1:
                return place, [slice(part.start, part.start + 1), slice(part.start + 1, part.stop)]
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
        costs = self._costs(np.column_stack(apart)[is_sure])
        best = self._best(costs)
        self.sure.append(points[is_sure][best])
        self.ties.append(points[~is_sure])
        self._front = np.hstack([self._front, costs[best].T])


def _length(part: slice) -> int:
    return part.stop - part.start


def _size(block: Block) -> int:
    return math.prod(map(_length, block))
