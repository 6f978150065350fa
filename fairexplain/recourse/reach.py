"""The best score within each person's reach, which settles every cut-off on that score at once.

A person has a way out under a cut-off exactly if their best score reaches it. That score is
enclosed from both sides: by points that attain it, which the model itself must confirm, and by a
proved ceiling. The two are brought together only until no cut-off lies between them.

Under ``or_better`` only *corners* count: points that leave each variable as it is, or take it to a
limit, or to any level that has no order. Nothing lies beyond a corner, so an accepted one holds.
And an option that holds has an accepted corner beyond it, if that corner is allowed.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.derived import moved_by
from fairexplain.models.base import Model
from fairexplain.models.scorers import Network
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.whole import Structure
from fairexplain.recourse.axes import StepAxis
from fairexplain.recourse.budget import Budget
from fairexplain.recourse.compiler import load_kernel
from fairexplain.recourse.features import Features
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.grid import Grid, Grids
from fairexplain.recourse.posing import build_grids
from fairexplain.recourse.predictors import Decider, Predictor
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.request import Request
from fairexplain.recourse.solvers.enumeration import list_allowed_points
from fairexplain.recourse.surfaces import OverDerived, Surface
from fairexplain.recourse.surfaces.smooth import Additive, Layered

#: The work that one person's proof under one model may take, as for ``Request.work``.
WORK_A_PERSON = 5000
_MOST_CORNERS = 4096
#: Where the kernel cannot bound a model, a grid of up to this many points is scored whole.
_MOST_ENUMERATED = 1000
#: For a proof, any cut-off but the model's own is lowered by this, to cover its rounding.
_SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class Reached:
    """What was found for some people of a table."""

    #: The best points that were found, as rows, and the person whose each one is.
    rows: pd.DataFrame
    owners: np.ndarray
    #: For each person of the table, a margin that is proved to be out of reach, or else infinity.
    ceilings: np.ndarray

    @classmethod
    def of(cls, parts: Sequence[tuple[Grids, list[np.ndarray]]], ceilings: np.ndarray) -> Reached:
        """Each part is some grids, with the points of each of their people."""
        rows, owners = [], []
        for grids, found in parts:
            people = np.repeat(np.arange(len(grids)), [len(points) for points in found])
            rows.append(grids.rows(people, np.concatenate(found), grids.people.heading))
            owners.append(grids.people.places[people])
        return cls(pd.concat(rows, ignore_index=True), np.concatenate(owners), ceilings)


class _SingleChanges(NamedTuple):
    """Rows that each move one person along one axis: the person, that axis, and its new index."""

    people: np.ndarray
    places: np.ndarray
    indices: np.ndarray
    rows: pd.DataFrame


class Reach:
    """A table of people, with the changes that are open to them. One serves any number of models.

    ``people`` are rows of the table's frame.
    """

    def __init__(self, table: Features, request: Request, people: pd.DataFrame) -> None:
        self.table, self.people = table, people
        variables, derived = table.read_variables(request), moved_by(table.derived, request.names)
        self._tables = [
            grids
            for typed in table.typed(table.given(people), list(variables))
            for grids in build_grids(typed, typed.heading, request, variables, derived, None)
        ]

    @cached_property
    def at_limits(self) -> Reached:
        """A first guess for any model: each variable that has a direction, at its limit."""
        parts = []
        for grids in self._tables:
            found = [_go_to_limits(grids[person]) for person in range(len(grids))]
            parts.append((grids, found))
        return Reached.of(parts, np.full(len(self.people), np.inf))

    def maximize_sum(self, score: Callable[[pd.DataFrame], np.ndarray]) -> Reached | None:
        """Each person's best point, or ``None`` if a rule or a formula ties the variables together.

        ``score`` must be a sum of one term a variable, each monotone in a number. The caller knows
        how it rounds, so the result has no ceilings.
        """
        if self._single_changes is None:
            return None
        parts = []
        for grids, changes in zip(self._tables, self._single_changes, strict=True):
            best, rising = grids.own.copy(), np.argsort(score(changes.rows))
            terms = changes.people * len(grids.axes) + changes.places
            highest = rising[::-1][np.unique(terms[rising[::-1]], return_index=True)[1]]
            best[changes.people[highest], changes.places[highest]] = changes.indices[highest]
            parts.append((grids, list(best[:, None])))
        return Reached.of(parts, np.full(len(self.people), np.inf))

    @cached_property
    def _single_changes(self) -> list[_SingleChanges] | None:
        tables = []
        for grids in self._tables:
            each = [grids[person] for person in range(len(grids))]
            if not all(map(_is_unconstrained, each)):
                return None
            pairs = [_list_single_changes(grid) for grid in each]
            people = np.repeat(np.arange(len(grids)), [*map(len, pairs)])
            (places, indices), points = np.concatenate(pairs).T, grids.own[people]
            points[np.arange(len(points)), places] = indices
            rows = grids.rows(people, points, grids.people.heading)
            tables.append(_SingleChanges(people, places, indices, rows))
        return tables

    def maximize(
        self,
        model: Model,
        goal: Goal,
        structure: Structure | Opaque,
        cuts: np.ndarray,
        is_open: np.ndarray,
        *,
        is_warm: bool = False,
    ) -> Reached:
        """Find how far each person's score can rise toward the goal.

        Args:
            cuts: The cut-offs in rising order, as margins: how far each lies above the model's
                own, on the scale on which its structure adds up.
            is_open: One row a person, which marks the cut-offs that are to be settled for them.
                It must mark some.
            is_warm: Whether good points fall short of those, so that most proofs will succeed.
        """
        cuts = np.where(cuts == 0, 0, cuts - _SLACK)
        ceilings, parts = np.full(len(self.people), np.inf), []
        for whole in self._tables:
            asked = np.flatnonzero(is_open[whole.people.places].any(axis=1))
            if not len(asked):
                continue
            grids = whole.take(asked)
            decider, found = Decider(model, goal, structure, grids), []
            for person, place in enumerate(grids.people.places):
                predictor = Predictor(decider, grids[person])
                points, ceilings[place] = _maximize(predictor, cuts[is_open[place]], is_warm)
                found.append(points)
            parts.append((grids, found))
        return Reached.of(parts, ceilings)


class _Best(NamedTuple):
    """One person's best points, and a margin that no point which counts can reach."""

    points: np.ndarray
    ceiling: float


def _go_to_limits(grid: Grid) -> np.ndarray:
    """The corner that the stated directions lead to, or the person's own if that is not allowed."""
    point, far_values = grid.own.copy(), grid.cones.far_values()
    for place, (axis, action) in enumerate(zip(grid.axes, grid.request.actions, strict=True)):
        if action.direction in ("up", "down"):
            ends = far_values[place]
            point[place] = ends[axis.distances(ends).argmax()]
    return point[None] if grid.allows(point[None])[0] else grid.own[None]


def _maximize(predictor: Predictor, cuts: np.ndarray, is_warm: bool) -> _Best:
    grid = predictor.grid
    if predictor.barred_by:
        return _Best(grid.own[None], -np.inf)
    if is_warm and predictor.surfaces and not grid.request.or_better:
        best = _climb(predictor, grid.own[None][:0], cuts)
        if best.ceiling < np.inf or len(best.points):
            return best
    points, is_complete = _list_corners(grid)
    if not predictor.surfaces:
        return _Best(points, np.inf)
    among_corners = _best_among(predictor, points)
    if is_complete:
        return among_corners
    if is_warm and not grid.request.or_better:  # the kernel has given up already
        return _Best(among_corners.points, np.inf)
    surely_reached = among_corners.ceiling - 3 * predictor.surfaces[0].tolerance
    return _climb(predictor, among_corners.points, cuts[cuts >= surely_reached])


def _best_among(predictor: Predictor, points: np.ndarray) -> _Best:
    """The best of these points that no knock-out surely refuses, with a ceiling for them alone."""
    score, *knockouts = predictor.surfaces
    margins = score.margins(points)
    for knockout in knockouts:
        margins[knockout.margins(points) < -knockout.tolerance] = -np.inf
    return _Best(points[margins.argmax()][None], margins.max() + 2 * score.tolerance)


def _is_unconstrained(grid: Grid) -> bool:
    """Whether every point of the grid is allowed."""
    request = grid.request
    return not (request.rules or request.max_changes or grid.holes or grid.derived)


def _list_single_changes(grid: Grid) -> np.ndarray:
    """Each axis with each index at which a term that is monotone in numbers may be highest."""
    ends, pairs = grid.cones.far_values(), []
    for place, axis in enumerate(grid.axes):
        has_best_end = grid.request.or_better or isinstance(axis, StepAxis)
        pairs += [(place, index) for index in (ends[place] if has_best_end else range(axis.size))]
    return np.array(pairs)


def _climb(predictor: Predictor, points: np.ndarray, cuts: np.ndarray) -> _Best:
    """Have the kernel look for a point at each cut-off in turn, until it proves there is none."""
    load_kernel()
    from fairexplain.recourse.solvers.bounding import Bounding, conditions_of

    grid, (score, *knockouts) = predictor.grid, predictor.surfaces
    problem = Problem(grid, (predictor,), Budget(WORK_A_PERSON), grid.own[None])
    whole_box = np.array([0 * grid.shape, grid.shape - 1])
    while len(cuts):
        try:
            rules = conditions_of(problem)[1:]
            bounding = Bounding(problem, [[_lowered(score, cuts[0]), *knockouts], *rules])
        except Opaque:  # such as a network with a smooth activation
            if grid.request.or_better or grid.size > _MOST_ENUMERATED:
                break
            return _best_among(predictor, np.vstack([grid.own, list_allowed_points(grid)]))
        run = bounding.first_in(whole_box)
        bounding.advance(run)
        found = np.vstack(bounding.points(run))
        if not len(found):
            return _Best(points, cuts[0] if run.is_complete else np.inf)
        if not grid.request.or_better:
            points = np.vstack([points, found])
        cuts = cuts[1:][cuts[1:] >= score.margins(found).max() - score.tolerance]
    return _Best(points, np.inf)


def _lowered(surface: Any, amount: float) -> Surface:
    """The surface of the same score under a cut-off that is higher by this amount."""
    if amount == 0:
        return surface
    if isinstance(surface, OverDerived):
        return replace(surface, inner=_lowered(surface.inner, amount))
    if isinstance(surface, Additive):
        return replace(surface, own=surface.own - amount)
    if isinstance(surface, Layered):  # the weights of its networks add up to 1
        networks = [
            Network(each.weights, (*each.biases[:-1], each.biases[-1] - amount), each.activation)
            for each in surface.networks
        ]
        return replace(surface, networks=networks)
    return replace(surface, constant=surface.constant - amount)


def _list_corners(grid: Grid) -> tuple[np.ndarray, bool]:
    """The allowed corners, and whether the best point that counts must be among them."""
    ends = grid.cones.far_values()
    counts = tuple(map(len, ends))
    choices = _combine(counts)
    points = np.column_stack([each[chosen] for each, chosen in zip(ends, choices, strict=True)])
    is_complete = len(points) == math.prod(counts) and (
        grid.request.or_better or len(points) == grid.size
    )
    if _is_unconstrained(grid):
        return points, is_complete
    if grid.request.or_better and len(points) < grid.size:
        # An option may hold though a rule forbids its corner. The cap on changes treats both alike.
        meets_rules = not grid.request.rules or grid.constraints.hold(points).all()
        is_complete = is_complete and bool(meets_rules and grid.can_exist(points).all())
    return np.vstack([grid.own, points[grid.allows(points)]]), is_complete


@lru_cache(maxsize=256)
def _combine(counts: Sequence[int]) -> np.ndarray:
    """One column for each way to make one of so many choices an axis, or for a fixed sample."""
    if math.prod(counts) <= _MOST_CORNERS:
        return np.indices(counts).reshape(len(counts), -1)
    return np.random.default_rng(0).integers(counts, size=(_MOST_CORNERS, len(counts))).T
