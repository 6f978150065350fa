"""One person's grid: which points are allowed, what they cost, and the rows they stand for."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.arrays import Array, arrays_of, frame_from, repeated
from fairexplain.datasets.derived import Derived, filled_in
from fairexplain.pareto import non_dominated
from fairexplain.recourse.axes import Axis, LevelAxis, StepAxis
from fairexplain.recourse.constraints import Constraints
from fairexplain.recourse.exact import as_written
from fairexplain.recourse.fronts import dominated
from fairexplain.recourse.objectives import Gower, effort
from fairexplain.recourse.request import Request

#: A total in floats, times this, is surely not above the true one.
SURELY_BELOW = 1 - 1e-9


@dataclass(frozen=True, eq=False)
class Grid:
    """One person's search space. A point is a row of indices, one for each of ``axes``."""

    person: pd.DataFrame
    axes: tuple[Axis, ...]
    request: Request
    #: The distance in each actionable variable that counts as an effort of 1.
    exact_spans: Mapping[str, Fraction]
    #: The person's own position in each variable that a rule names.
    before: Mapping[str, Fraction | None]
    gower: Gower | None = None
    #: The derived columns that move with some axis. They have no distance of their own.
    derived: tuple[Derived, ...] = ()

    @cached_property
    def spans(self) -> dict[str, float]:
        return {name: float(span) for name, span in self.exact_spans.items()}

    @cached_property
    def cells(self) -> dict[str, Array]:
        """The person's columns, of one value each."""
        return arrays_of(self.person)

    @cached_property
    def own(self) -> np.ndarray:
        return np.array([axis.own for axis in self.axes])

    @cached_property
    def shape(self) -> np.ndarray:
        return np.array([axis.size for axis in self.axes])

    @property
    def size(self) -> int:
        return math.prod(axis.size for axis in self.axes)

    @cached_property
    def holes(self) -> list[tuple[int, int]]:
        """The place of the axis and the index, for each special code inside a range."""
        return [(k, h) for k, a in enumerate(self.axes) if isinstance(a, StepAxis) for h in a.holes]

    @cached_property
    def has_free_changes(self) -> bool:
        """Whether a matrix puts another level at no distance from the person's own."""
        return any(isinstance(a, LevelAxis) and (a.distance == 0).sum() > 1 for a in self.axes)

    @property
    def is_monotone(self) -> bool:
        """Whether smaller distances are always better on the active objectives too.

        If so, the Pareto set of the distances holds the Pareto set of the objectives.
        """
        counts_free_changes = "changes" in self.request.objectives and self.has_free_changes
        return self.gower is None and not counts_free_changes

    def rows(self, points: np.ndarray) -> pd.DataFrame:
        """The rows that points stand for. An undefined derived value stays the person's own."""
        moved, count = self._values(points), len(points)
        for each in (each for each in self.derived if each.name not in moved):
            numbers = np.where(self.moves(each, points.T), each.values(self.cells | moved), np.nan)
            moved[each.name] = filled_in(numbers, self.cells[each.name])
        columns = (
            moved[n] if n in moved else repeated(cell, count) for n, cell in self.cells.items()
        )
        return frame_from(columns, self.person.columns, count)

    def moves(self, derived: Derived, indices: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        """Whether each point changes any input of a derived column."""
        pairs = zip(self.axes, indices, strict=True)
        return np.any([index != a.own for a, index in pairs if a.name in derived.inputs], axis=0)

    def computed(self, derived: Derived, indices: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        """A derived column by its formula, with NaN where that is undefined."""
        pairs = zip(self.axes, indices, strict=True)
        inputs = {a.name: a.values(index) for a, index in pairs if a.name in derived.inputs}
        return derived.values(self.cells | inputs)

    def distances(self, points: np.ndarray) -> np.ndarray:
        pairs = zip(self.axes, points.T, strict=True)
        return np.column_stack([axis.distances(indices) for axis, indices in pairs])

    def efforts(self, points: np.ndarray) -> np.ndarray:
        return effort(self.distances(points), self.spans, self.request.costs, self.request.total)

    def order(self, points: np.ndarray) -> np.ndarray:
        """The positions of the points from the least effort to the most, with no tie left."""
        return np.lexsort((*points.T, (points != self.own).sum(axis=1), self.efforts(points)))

    def measured(self, distances: np.ndarray) -> np.ndarray:
        """The distances as the request measures them: each on its own, or one total."""
        if self.request.distance == "each":
            return distances
        return effort(distances, self.spans, self.request.costs, self.request.distance)[:, None]

    def objectives(self, points: np.ndarray) -> np.ndarray:
        """One column for each active objective: the distances or their total, then the extras."""
        columns = [self.measured(self.distances(points))]
        if "changes" in self.request.objectives:
            columns.append((points != self.own).sum(axis=1))
        if self.gower is not None:
            columns.append(self.gower.distances(self.person, self._values(points)))
        return np.column_stack(columns)

    def surely_dominated(self, objectives: np.ndarray, front: np.ndarray) -> np.ndarray:
        """Which rows of ``objectives`` the ``front`` dominates, however their totals round."""
        if self.request.distance != "each":
            objectives = np.column_stack([objectives[:, 0] * SURELY_BELOW, objectives[:, 1:]])
        return dominated(objectives, front)

    def efficient(self, points: np.ndarray, objectives: np.ndarray) -> np.ndarray:
        """Which points no other one dominates. Totals too near for floats are compared exactly."""
        kept = non_dominated(objectives)
        if self.request.distance == "each":
            return kept
        kept = ~self.surely_dominated(objectives, objectives[kept])
        if kept.sum() > 1:
            ranks = np.unique(self._exact_totals(points[kept]), return_inverse=True)[1]
            kept[kept] = non_dominated(np.column_stack([ranks, objectives[kept, 1:]]))
        return kept

    def allows(self, indices: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        """Whether the rules and the cap are met, by a row that can exist. One array an axis."""
        pairs = list(zip(self.axes, indices, strict=True))
        allowed = np.ones(len(indices[0]), dtype=bool)
        if self.request.max_changes is not None:
            allowed &= sum(index != axis.own for axis, index in pairs) <= self.request.max_changes
        if self.request.rules:
            allowed &= self.constraints.hold(indices)
        for place, hole in self.holes:
            allowed &= indices[place] != hole
        for each in self.derived:
            allowed &= ~(np.isnan(self.computed(each, indices)) & self.moves(each, indices))
        return allowed

    @cached_property
    def constraints(self) -> Constraints:
        return Constraints(self.request.rules, self.before, self.axes)

    def _exact_totals(self, points: np.ndarray) -> np.ndarray:
        """Each point's total effort as a fraction. A Euclidean total is left squared."""
        power, costs = 2 if self.request.distance == "euclidean" else 1, self.request.costs
        totals = np.zeros(len(points), dtype=object)
        for axis, indices in zip(self.axes, points.T, strict=True):
            weight = as_written(costs.get(axis.name, 1)) / self.exact_spans[axis.name]
            totals += (axis.exact_distances(indices) * weight) ** power
        return totals

    def _values(self, points: np.ndarray) -> dict[str, Array]:
        return {a.name: a.values(indices) for a, indices in zip(self.axes, points.T, strict=True)}
