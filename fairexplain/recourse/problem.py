"""A solver's input and output: the optimization problem, and the Pareto archive."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairexplain.recourse.clock import Clock
from fairexplain.recourse.fronts import distinct, thin_front
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.predictors import Predictor

_LEAST_ROOM = 20_000
_OBJECTIVES_AT_ONCE = 2048
_MOST_MEASURED = 2000  # for closeness to the data, which leaves no claim to be complete anyway


@dataclass(frozen=True, eq=False)
class Problem:
    """Find the Pareto set of the points that are allowed and that every predictor accepts."""

    grid: Grid
    predictors: tuple[Predictor, ...]
    clock: Clock
    random: np.random.Generator
    #: Whether some predictors are the extra checks of advice that must hold.
    is_checked: bool = False
    #: Which models decide, to follow the goal in a sentence, where "every model" would mislead.
    deciders: str = ""
    #: A variable's name in words.
    label: Callable[[str], str] = str

    @property
    def aim(self) -> str:
        """The goal in words."""
        goal = self.predictors[0].goal
        if self.deciders:
            return f"{goal} from {self.deciders}"
        if len(self.predictors) > 1 and not self.is_checked:
            return f"{goal} from every model"
        return str(goal)

    @property
    def is_random(self) -> bool:
        return any(predictor.is_random for predictor in self.predictors)

    def accepts(self, points: np.ndarray) -> np.ndarray:
        """Whether each point is allowed and valid."""
        accepted = self.grid.allows(points.T)
        for predictor in sorted(self.predictors, key=lambda each: not each.surfaces):
            accepted[accepted] = self.clock.paced(predictor.accepts, points[accepted], predictor)
        return accepted

    def accepted_within(self, points: np.ndarray, share: float) -> np.ndarray:
        """The accepted points, among as many as can be scored in this share of the time left."""
        parts, stop = [points[:0]], self.clock.left * (1 - share)
        while len(points) and self.clock.left > stop:
            batch, points = np.split(points, [self.affords(share / 2)])
            parts.append(batch[self.accepts(batch)])
        self.clock.cut_short |= len(points) > 0
        return np.vstack(parts)

    def objectives(self, points: np.ndarray) -> np.ndarray:
        """The points' objectives, minding the clock: closeness to the data is slow to compute."""
        if self.grid.gower is None:
            return self.grid.objectives(points)
        parts = []
        for start in range(0, len(points) + 1, _OBJECTIVES_AT_ONCE):
            self.clock.check()
            parts.append(self.grid.objectives(points[start : start + _OBJECTIVES_AT_ONCE]))
        return np.vstack(parts)

    def shortfall(self, points: np.ndarray) -> np.ndarray:
        """A guide toward the outcome: lower is nearer, and only the order means anything."""
        return np.sum([self.clock.paced(p.shortfall, points, p) for p in self.predictors], axis=0)

    def affords(self, share: float) -> int:
        """About how many points can be scored in this share of the time left."""
        return min(self.clock.affords(share, predictor) for predictor in self.predictors)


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
        #: By proof, no option takes less effort than this; and whether one here takes the least.
        self.least_bound, self.has_least = 0.0, False

    def __len__(self) -> int:
        return len(self.points)

    def add(self, points: np.ndarray, *, efficient: bool = False) -> None:
        """Add tight points. ``efficient`` says that none dominates another in its distances."""
        filtered = efficient and not len(self) and self._grid.request.distance == "each"
        if not len(points):
            return
        if efficient and self._grid.gower is not None:
            points = points[self._sample(points, _MOST_MEASURED)]
        fresh = points if filtered else distinct(np.vstack([self.points, points]))[len(self) :]
        self.points = np.vstack([self.points, fresh])
        self.objectives = np.vstack([self.objectives, self._grid.objectives(fresh)])
        if not filtered or not self._grid.is_monotone:
            self._keep(self._grid.efficient(self.points, self.objectives))
        self.thin(max(self._grid.request.max_options, _LEAST_ROOM))

    def thin(self, most: int) -> None:
        if len(self) > most:
            self.thinned_from = max(self.thinned_from, len(self))
            self._keep(self._sample(self.points, most))

    def _sample(self, points: np.ndarray, most: int) -> np.ndarray:
        """The positions of an even sample, which always holds the least effort."""
        kept = thin_front(self._grid.distances(points), most)
        least = self._grid.order(points)[0]
        if least not in kept:
            kept[(points[kept] != self._grid.own).sum(axis=1).argmax()] = least
        return kept

    def _keep(self, chosen: np.ndarray) -> None:
        self.points, self.objectives = self.points[chosen], self.objectives[chosen]
