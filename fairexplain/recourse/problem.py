"""What a solver is given: a grid, the models that judge its points, and a place for results."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from fairexplain.models.base import Model
from fairexplain.pareto import non_dominated
from fairexplain.recourse.clock import Clock
from fairexplain.recourse.fronts import distinct, thinned
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.grid import Grid

_LEAST_ROOM = 20_000
_OBJECTIVES_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class Judge:
    """One model, and what is wanted of it."""

    model: Model
    goal: Goal

    def decides(self, grid: Grid, points: np.ndarray) -> np.ndarray:
        return self.goal.met(self.model, grid.rows(points))

    def shortfall(self, grid: Grid, points: np.ndarray) -> np.ndarray:
        return self.goal.shortfall(self.model, grid.rows(points))


@dataclass(frozen=True, eq=False)
class Problem:
    """Find the Pareto set of the points that are allowed and that every judge accepts."""

    grid: Grid
    judges: tuple[Judge, ...]
    clock: Clock
    random: np.random.Generator

    def accepts(self, points: np.ndarray) -> np.ndarray:
        """Whether each point is allowed and valid."""
        accepted = self.grid.allows(points.T)
        for judge in self.judges:
            accepted[accepted] = self.clock.paced(
                partial(judge.decides, self.grid), points[accepted]
            )
        return accepted

    def objectives(self, points: np.ndarray) -> np.ndarray:
        """As the grid's, but minding the clock: closeness to the data is dear to compute."""
        parts = []
        for start in range(0, len(points) + 1, _OBJECTIVES_AT_ONCE):
            self.clock.check()
            parts.append(self.grid.objectives(points[start : start + _OBJECTIVES_AT_ONCE]))
        return np.vstack(parts)

    def shortfall(self, points: np.ndarray) -> np.ndarray:
        """A guide toward the outcome: lower is nearer, and only the order means anything."""
        calls = (partial(judge.shortfall, self.grid) for judge in self.judges)
        return np.sum([self.clock.paced(call, points) for call in calls], axis=0)


class Archive:
    """The options found so far: valid, allowed, tight, and not dominated by each other."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self.points = np.empty((0, len(grid.axes)), dtype=np.int64)
        self.objectives = grid.objectives(self.points)
        #: Valid points that may have slack, left by a solver for a later one to tighten.
        self.leads = self.points
        #: The size of the set before it was thinned, or 0.
        self.thinned_from = 0

    def __len__(self) -> int:
        return len(self.points)

    def add(self, points: np.ndarray, *, efficient: bool = False) -> None:
        """Add tight points. ``efficient`` says that none dominates another in its distances."""
        filtered = efficient and not len(self) and self._grid.request.distance == "each"
        if not len(points):
            return
        fresh = points if filtered else distinct(np.vstack([self.points, points]))[len(self) :]
        self.points = np.vstack([self.points, fresh])
        self.objectives = np.vstack([self.objectives, self._grid.objectives(fresh)])
        if not filtered or not self._grid.is_monotone:
            self._keep(non_dominated(self.objectives))
        self.thin(max(self._grid.request.max_options, _LEAST_ROOM))

    def thin(self, most: int) -> None:
        if len(self) > most:
            self.thinned_from = max(self.thinned_from, len(self))
            self._keep(thinned(self._grid.distances(self.points), most))

    def _keep(self, chosen: np.ndarray) -> None:
        self.points, self.objectives = self.points[chosen], self.objectives[chosen]
