"""A solver's input and output: the optimization problem, and the Pareto archive."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.budget import Budget
from fairexplain.recourse.fronts import distinct, thin_front
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.predictors import Predictor
from fairexplain.recourse.tasks import Query, Task

_FURTHER_TRIES = (9, 190)  # most rows that can fail do so in the first few
#: How often a model that decides by chance must accept an option.
TRIES = 1 + sum(_FURTHER_TRIES)
#: The work of scoring a point from a model's structure, where asking the model is 1.
_WORK_BY_STRUCTURE = 1 / 8
_MOST_ROWS_AT_ONCE = 32_768
_LEAST_ROOM = 20_000
_OBJECTIVES_AT_ONCE = 2048
_MOST_MEASURED = 2000  # for closeness to the data, which leaves no claim to be complete anyway


@dataclass(eq=False)
class Problem:
    """Find the Pareto set of the points that are allowed and that every predictor accepts.

    Whatever may need a model is a task, which a solver runs with ``yield from``.
    """

    grid: Grid
    predictors: tuple[Predictor, ...]
    budget: Budget
    #: The person's own point and some others, on which each model must agree with its structure.
    spots: np.ndarray
    #: Whether some predictors are the extra checks of advice that must hold.
    is_checked: bool = False
    #: Which models decide, to follow the goal in a sentence, where "every model" would mislead.
    deciders: str = ""
    #: A variable's name in words.
    label: Callable[[str], str] = str
    #: Whether only dependable points count. ``accepts`` still judges each point by itself.
    or_better: bool = False

    @cached_property
    def random(self) -> np.random.Generator:
        """The person's own draws, which do not depend on who else is in the table."""
        return np.random.default_rng(self.grid.request.seed)

    @property
    def aim(self) -> str:
        """The goal in words."""
        goal = self.predictors[0].decider.goal
        if self.deciders:
            return f"{goal} from {self.deciders}"
        if len(self.predictors) > 1 and not self.is_checked:
            return f"{goal} from every model"
        return str(goal)

    @property
    def is_random(self) -> bool:
        return any(predictor.is_random for predictor in self.predictors)

    @property
    def barred_by(self) -> list[str]:
        """The reasons of the knock-outs that no allowed change clears."""
        return list(dict.fromkeys(k.reason for each in self.predictors for k in each.barred_by))

    def as_black_boxes(self, reason: Opaque) -> Problem:
        predictors = tuple(replace(each, distrust=reason) for each in self.predictors)
        return replace(self, predictors=predictors)

    def ask(
        self,
        measure: Callable[[pd.DataFrame], np.ndarray],
        grid: Grid,
        points: np.ndarray,
        *,
        whole_rows: bool = False,
    ) -> Task[np.ndarray]:
        """``measure`` of the points' rows, from a call that other people may share.

        By default the rows have only the columns that the problem's models take.
        """
        if not len(points):
            return np.zeros(0, dtype=bool)
        heading = grid.table.people.heading if whole_rows else grid.table.read
        query = Query(measure, grid, points, heading)
        if self.budget.seconds is None:
            return (yield query).values
        with self.budget.paused():
            reply = yield query
        self.budget.spend_time(reply.seconds)
        return reply.values

    def model_accepts(self, predictor: Predictor, points: np.ndarray) -> Task[np.ndarray]:
        """The model's own decision. One that decides by chance must give it ``TRIES`` times."""
        ask = partial(self.ask, predictor.decider.met, predictor.grid)
        met = yield from ask(points)
        for tries in _FURTHER_TRIES if predictor.is_random else ():
            self.budget.spend(tries * met.sum())
            again = yield from ask(np.repeat(points[met], tries, axis=0))
            met[met] = again.reshape(-1, tries).all(axis=1)
        return met

    def models_accept(self, points: np.ndarray) -> Task[bool]:
        """Whether every model's own ``predict`` accepts all of these points."""
        for predictor in self.predictors:
            if not (yield from self.model_accepts(predictor, points)).all():
                return False
        return True

    def predictor_accepts(self, predictor: Predictor, points: np.ndarray) -> Task[np.ndarray]:
        """One predictor's decisions: by its structure where that is sure, and else the model's."""
        if not predictor.surfaces:
            return (yield from self.model_accepts(predictor, points))
        valid, maybe = predictor.structure_accepts(points)
        unsure = maybe & ~valid
        valid[unsure] = yield from self.model_accepts(predictor, points[unsure])
        return valid

    def accepts(self, points: np.ndarray) -> Task[np.ndarray]:
        """Whether each point is allowed and valid."""
        accepted = self.grid.allows(points)
        for predictor in sorted(self.predictors, key=lambda each: not each.surfaces):
            accepted[accepted] = yield from self._paced(
                self.predictor_accepts, predictor, points[accepted]
            )
        return accepted

    def refuses(self, points: np.ndarray) -> Task[np.ndarray]:
        """Whether each point is allowed, but not valid."""
        return self.grid.allows(points) & ~(yield from self.accepts(points))

    def accepted_within(self, points: np.ndarray, share: float) -> Task[np.ndarray]:
        """The accepted points, among as many as this share of the budget left pays for."""
        budget, parts = self.budget, [points[:0]]
        points = points[: budget.rows_by_work(len(points), share)]
        stop = budget.seconds_left * (1 - share)
        while len(points) and (budget.seconds is None or budget.seconds_left > stop):
            batch, points = np.split(points, [self._rows_by_time(len(points), share / 2)])
            parts.append(batch[(yield from self.accepts(batch))])
        budget.cut_short |= len(points) > 0
        return np.vstack(parts)

    def shortfall(self, points: np.ndarray) -> Task[np.ndarray]:
        """A guide toward the outcome: lower is nearer, and only the order means anything."""
        total = np.zeros(len(points))
        for predictor in self.predictors:
            total += yield from self._paced(self._shortfall, predictor, points)
        return total

    def objectives(self, points: np.ndarray) -> np.ndarray:
        """The points' objectives, within the budget: closeness to the data is dear to compute."""
        if self.grid.gower is None:
            return self.grid.objectives(points)
        self.budget.check()
        parts = []
        for start in range(0, len(points) + 1, _OBJECTIVES_AT_ONCE):
            self.budget.check_time()
            parts.append(self.grid.objectives(points[start : start + _OBJECTIVES_AT_ONCE]))
        self.budget.spend(len(points))
        return np.vstack(parts)

    def affordable(self, wanted: int, share: float) -> int:
        """How many of these rows a share of the budget left pays for."""
        by_work = self.budget.rows_by_work(wanted, share)
        by_time = self._rows_by_time(by_work, share)
        self.budget.cut_short |= by_time < by_work
        return by_time

    def _rows_by_time(self, wanted: int, share: float) -> int:
        black_boxes = (each.decider for each in self.predictors if not each.surfaces)
        return min(
            (self.budget.rows_by_time(wanted, share, b) for b in black_boxes), default=wanted
        )

    def _paced(
        self,
        score: Callable[[Predictor, np.ndarray], Task[np.ndarray]],
        predictor: Predictor,
        points: np.ndarray,
    ) -> Task[np.ndarray]:
        """Score the points, in batches small enough that none runs far past a deadline."""
        budget, results, done = self.budget, [], 0
        if not len(points):
            return np.zeros(0, dtype=bool)
        budget.check()
        budget.spend(len(points) * (_WORK_BY_STRUCTURE if predictor.surfaces else 1))
        while done < len(points):
            budget.check_time()
            size, before = _MOST_ROWS_AT_ONCE, budget.seconds_left
            if not predictor.surfaces:
                size = budget.rows_by_time(size, 0.5, predictor.decider)
            batch = points[done : done + size]
            results.append((yield from score(predictor, batch)))
            budget.note_pace(predictor.decider, len(batch), before)
            done += len(batch)
        return np.concatenate(results)

    def _shortfall(self, predictor: Predictor, points: np.ndarray) -> Task[np.ndarray]:
        if not predictor.surfaces:
            return (yield from self.ask(predictor.decider.shortfall, predictor.grid, points))
        return np.sum([np.maximum(-s.margins(points), 0) for s in predictor.surfaces], axis=0)


class Archive:
    """The options found so far: valid, allowed, tight, and not dominated by each other."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self.points = np.empty((0, len(grid.axes)), dtype=np.int64)
        self._objectives: np.ndarray | None = None
        #: The size of the set before it was thinned, or 0.
        self.thinned_from = 0
        #: By proof, no option takes less effort than this; and whether one here takes the least.
        self.least_bound, self.has_least = 0.0, False
        #: Whether its points were found dependable on a sample of their cones alone.
        self.is_sampled = False

    def __len__(self) -> int:
        return len(self.points)

    @property
    def objectives(self) -> np.ndarray:
        if self._objectives is None:
            self._objectives = self._grid.objectives(self.points)
        return self._objectives

    def add(self, points: np.ndarray, *, efficient: bool = False) -> None:
        """Add tight points. ``efficient`` says that none dominates another in its distances."""
        grid = self._grid
        if not len(points):
            return
        if efficient and grid.gower is not None:
            points = points[self._sample(points, _MOST_MEASURED)]
        is_front = efficient and grid.request.distance == "each" and grid.is_monotone
        if not len(self) and (is_front or len(points) == 1):
            self.points, self._objectives = points, None
        else:
            fresh = distinct(np.vstack([self.points, points]))[len(self) :]
            self._objectives = np.vstack([self.objectives, grid.objectives(fresh)])
            self.points = np.vstack([self.points, fresh])
            self._keep(grid.efficient(self.points, self.objectives))
        self.thin(max(grid.request.max_options, _LEAST_ROOM))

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
        self.points = self.points[chosen]
        self._objectives = None if self._objectives is None else self._objectives[chosen]
