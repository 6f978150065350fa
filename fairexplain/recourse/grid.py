"""People's grids: which points are allowed, what they cost, and the rows they stand for.

A *point* is a row of indices, one for each axis. ``Grids`` holds a table of people and works on all
their points at once. ``Grid`` is one person's part of it, which a solver searches.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.arrays import Array, frame_from, scalars_in
from fairexplain.datasets.derived import Derived, filled_in, moved_by
from fairexplain.pareto import non_dominated
from fairexplain.recourse.axes import Axes, Axis, LevelAxis, People, StepAxis
from fairexplain.recourse.cones import Cones
from fairexplain.recourse.constraints import Constraints
from fairexplain.recourse.exact import as_written
from fairexplain.recourse.fronts import dominated
from fairexplain.recourse.objectives import Gower, effort
from fairexplain.recourse.person import Heading, Typed
from fairexplain.recourse.request import Request
from fairexplain.recourse.slots import Slots

#: A total in floats, times this, is surely not above the true one.
SURELY_BELOW = 1 - 1e-9


@dataclass(frozen=True, eq=False)
class Grids:
    """The search spaces of a table of people, whose rows have the same dtypes."""

    people: Typed
    #: The columns that the models take.
    read: Heading
    axes: tuple[Axes, ...]
    request: Request
    #: The distance in each actionable variable that counts as an effort of 1.
    exact_spans: Mapping[str, Fraction]
    #: Each person's own position in each variable that a rule names.
    before: Mapping[str, np.ndarray]
    gower: Gower | None = None
    #: The derived columns that move with some axis. They have no distance of their own.
    derived: tuple[Derived, ...] = ()

    def __len__(self) -> int:
        return len(self.people)

    def __getitem__(self, person: int) -> Grid:
        return Grid(self, person)

    def take(self, people: np.ndarray) -> Grids:
        return replace(
            self,
            people=self.people.take(people),
            axes=tuple(axes.take(people) for axes in self.axes),
            before={name: positions[people] for name, positions in self.before.items()},
        )

    @cached_property
    def spans(self) -> dict[str, float]:
        return {name: float(span) for name, span in self.exact_spans.items()}

    @cached_property
    def own(self) -> np.ndarray:
        """Each person's own point."""
        return np.column_stack([axes.own for axes in self.axes])

    @cached_property
    def shape(self) -> np.ndarray:
        return np.column_stack([axes.size for axes in self.axes])

    @cached_property
    def is_stepped(self) -> np.ndarray:
        return np.column_stack([axes.is_stepped for axes in self.axes])

    def rows(self, people: People, points: np.ndarray, heading: Heading) -> pd.DataFrame:
        """Some columns of the rows that points stand for."""
        pairs = zip(self.axes, points.T, strict=True)
        moved = {axes.name: axes.values(people, indices) for axes, indices in pairs}
        moved |= {each.name: self.derived_values(each, people, points) for each in self.derived}
        return self.rows_with(np.full(len(points), people), moved, heading)

    def rows_with(
        self, people: np.ndarray, moved: Mapping[Any, Array], heading: Heading
    ) -> pd.DataFrame:
        """Some columns of the people's rows, of which some have other values."""
        cells = self.people.cells
        columns = (moved[n] if n in moved else cells[n].take(people) for n in heading.names)
        return frame_from(columns, heading.index, len(people))

    def derived_values(self, derived: Derived, people: People, points: np.ndarray) -> Array:
        """A derived column. It stays the person's own where it is undefined, or no input moves."""
        numbers = self.computed(derived, people, points)
        numbers = np.where(self.moves(derived, people, points), numbers, np.nan)
        return filled_in(numbers, self._own_values(derived.name, people))

    def moves(self, derived: Derived, people: People, points: np.ndarray) -> np.ndarray:
        """Whether each point changes any input of a derived column."""
        places = [k for k, axes in enumerate(self.axes) if axes.name in derived.inputs]
        return (points[:, places] != self.own[:, places][people]).any(axis=1)

    def computed(self, derived: Derived, people: People, points: np.ndarray) -> np.ndarray:
        """A derived column by its formula, with NaN where that is undefined."""
        pairs = zip(self.axes, points.T, strict=True)
        moved = {a.name: a.values(people, at) for a, at in pairs if a.name in derived.inputs}
        frozen = {n: self._own_values(n, people) for n in derived.inputs if n not in moved}
        return derived.values(frozen | moved)

    def distances(self, people: People, points: np.ndarray) -> np.ndarray:
        distances = np.empty(points.shape)
        for place, axes in enumerate(self.axes):
            distances[:, place] = axes.distances(people, points[:, place])
        return distances

    def efforts(self, people: People, points: np.ndarray) -> np.ndarray:
        distances = self.distances(people, points)
        return effort(distances, self.spans, self.request.costs, self.request.total)

    def order(self, people: People, points: np.ndarray) -> np.ndarray:
        """The points' positions, person by person from the least effort up, with no tie left."""
        changes = (points != self.own[people]).sum(axis=1)
        owners = np.full(len(points), people)
        return np.lexsort((*points.T, changes, self.efforts(people, points), owners))

    def _own_values(self, name: Any, people: People) -> Array:
        return self.people.cells[name].take(np.atleast_1d(people))


class Grid:
    """One person's search space."""

    def __init__(self, table: Grids, person: int) -> None:
        self.table, self.person = table, person
        self.request, self.gower = table.request, table.gower
        self.axes: tuple[Axis, ...] = tuple(axes[person] for axes in table.axes)
        self.own, self.shape = table.own[person], table.shape[person]
        self.slots = Slots(self.axes)
        #: The derived columns that this person's axes can move.
        self.derived = table.derived and moved_by(
            table.derived, [axis.name for axis in self.axes if axis.size > 1]
        )

    @property
    def spans(self) -> dict[str, float]:
        return self.table.spans

    @property
    def is_stepped(self) -> np.ndarray:
        return self.table.is_stepped[self.person]

    @cached_property
    def cells(self) -> dict[str, Array]:
        """The person's columns, of one value each."""
        own = slice(self.person, self.person + 1)
        return {name: column[own] for name, column in self.table.people.cells.items()}

    def cell(self, name: str) -> tuple[Any, Any]:
        """The person's own value in a column, and its dtype."""
        column = self.table.people.cells[name]
        return scalars_in(column[self.person : self.person + 1])[0], column.dtype

    @cached_property
    def row(self) -> pd.DataFrame:
        return self.table.rows_with(np.array([self.person]), {}, self.table.people.heading)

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
        return self.table.rows(self.person, points, self.table.people.heading)

    def moves(self, derived: Derived, points: np.ndarray) -> np.ndarray:
        return self.table.moves(derived, self.person, points)

    def computed(self, derived: Derived, points: np.ndarray) -> np.ndarray:
        return self.table.computed(derived, self.person, points)

    def distances(self, points: np.ndarray) -> np.ndarray:
        return self.table.distances(self.person, points)

    def efforts(self, points: np.ndarray) -> np.ndarray:
        return self.table.efforts(self.person, points)

    def order(self, points: np.ndarray) -> np.ndarray:
        return self.table.order(self.person, points)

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
            moved = {
                axis.name: axis.values(at) for axis, at in zip(self.axes, points.T, strict=True)
            }
            columns.append(self.gower.distances(self.row, moved))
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

    def allows(self, points: np.ndarray) -> np.ndarray:
        """Whether each point meets the rules and the cap, with a row that can exist."""
        allowed = self.can_exist(points)
        if self.request.max_changes is not None:
            allowed &= (points != self.own).sum(axis=1) <= self.request.max_changes
        if self.request.rules:
            allowed &= self.constraints.hold(points)
        return allowed

    def can_exist(self, points: np.ndarray) -> np.ndarray:
        """Whether each point avoids the special codes, and leaves its derived columns defined."""
        exists = np.ones(len(points), dtype=bool)
        for place, hole in self.holes:
            exists &= points[:, place] != hole
        for each in self.derived:
            exists &= ~(np.isnan(self.computed(each, points)) & self.moves(each, points))
        return exists

    @cached_property
    def cones(self) -> Cones:
        return Cones(self.axes)

    @cached_property
    def constraints(self) -> Constraints:
        before = {name: positions[self.person] for name, positions in self.table.before.items()}
        return Constraints(self.request.rules, before, self.axes)

    def _exact_totals(self, points: np.ndarray) -> np.ndarray:
        """Each point's total effort as a fraction. A Euclidean total is left squared."""
        power, costs = 2 if self.request.distance == "euclidean" else 1, self.request.costs
        totals = np.zeros(len(points), dtype=object)
        for axis, indices in zip(self.axes, points.T, strict=True):
            weight = as_written(costs.get(axis.name, 1)) / self.table.exact_spans[axis.name]
            totals += (axis.exact_distances(indices) * weight) ** power
        return totals
