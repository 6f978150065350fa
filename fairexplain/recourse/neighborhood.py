"""A person's neighborhood: their grid around them and their options, and a little past the limits.

A *map* is a slice of it along one to three variables, in which the others have the values of a
point that is being tried.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from itertools import combinations
from operator import and_
from typing import Any

import numpy as np

from fairexplain.errors import FairexplainError, require_known
from fairexplain.recourse.actions import Action
from fairexplain.recourse.answer import Answer
from fairexplain.recourse.axes import Axis, StepAxis
from fairexplain.recourse.explainer import Explainer
from fairexplain.recourse.person import values_of
from fairexplain.recourse.predictors import Predictor
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.quantities import Quantity
from fairexplain.recourse.regions import FINE_CELLS, Region, even_cells, find_region, middle_points
from fairexplain.recourse.scales import Scale, outer_indices, positions_on
from fairexplain.recourse.surfaces.enclosures import Slice, last_slots
from fairexplain.recourse.variables import Variable

MODEL_ALONE = "The model alone"
#: How far a map goes on beyond a limit, as a share of what lies within the limits.
_PAST_THE_LIMITS = 0.12
_REGIONS_KEPT = 64
#: The axes of a map are chosen among this many variables.
_LIKELY_AXES = 8


@dataclass(frozen=True, eq=False)
class Area:
    """A region in the places of a map's scales."""

    #: For each scale, where its cells begin, and then where the last one ends.
    edges: Sequence[np.ndarray]
    inside: np.ndarray
    is_exact: bool


@dataclass(frozen=True, eq=False)
class Map:
    scales: Sequence[Scale]
    #: What a legend calls the accepted region.
    name: str
    #: Where the person gets the desired outcome, and where the limits and rules let them go.
    accepted: Area
    allowed: Area
    #: Where each of several models accepts, by its name.
    outlines: Mapping[str, Area]
    #: The places of the person, of the point that is tried and, in one row each, of the options.
    person: np.ndarray
    tried: np.ndarray
    options: np.ndarray
    #: Whether each option lies in this slice. The others differ from it in a further variable.
    is_in_slice: np.ndarray

    @property
    def is_exact(self) -> bool:
        return all(area.is_exact for area in (self.accepted, *self.outlines.values()))


class Neighborhood:
    """The values around one person's answer that can be tried, and their maps.

    For a panel, each of ``models`` is outlined, and those named in ``required`` must all accept.
    """

    def __init__(
        self,
        answer: Answer,
        models: Mapping[str, Explainer] | None = None,
        required: Sequence[str] = (),
    ) -> None:
        explainer: Explainer = answer._explainer
        self._limited, points = answer._grid, answer._points
        actions = tuple(
            _widen(action, explainer.variables[action.name], axis, indices)
            for action, axis, indices in zip(
                explainer.request.actions, self._limited.axes, points.T, strict=True
            )
        )

        def pose(each: Explainer) -> Problem:
            return each.asking(actions=actions).problem(answer.own_values)

        self._outlined = {name: pose(each) for name, each in (models or {}).items()}
        self._required = [self._outlined[name] for name in required] or [pose(explainer)]
        problem = self._required[0]
        decider = problem.predictors[0].decider
        self._name = "Accepted" if decider.goal.is_approval(decider.model) else "Desired outcome"
        if required:
            self._name += f" by all {len(required)}" if required[1:] else f" by {required[0]}"
        if len(problem.predictors) > explainer.deciding:
            self._name += ", with the extra checks"
            deciding = problem.predictors[: explainer.deciding]
            self._outlined[MODEL_ALONE] = replace(problem, predictors=deciding)
        self._grid = problem.grid
        self.scales = {
            axis.name: Scale(axis, answer.kinds[axis.name] == "numeric", answer.codebook)
            for axis in self._grid.axes
        }
        #: The person's own point, and the places of the options in one row each.
        self.own = self._grid.own
        self._options = np.column_stack(
            [
                scale.places(indices, axis)
                for scale, axis, indices in zip(
                    self.scales.values(), self._limited.axes, points.T, strict=True
                )
            ]
        )
        self._changed = points != self._limited.own
        self._find_region = lru_cache(_REGIONS_KEPT)(self._find_region)  # type: ignore[method-assign]

    def choose_axes(self, count: int = 2) -> list[str]:
        """Choose the variables whose map holds the least effort, numbers and the most options."""
        names = list(self.scales)
        changes, options = np.unique(self._changed, axis=0, return_counts=True)
        can_move = self._limited.shape > 1
        is_number = np.array([scale.is_number for scale in self.scales.values()]) & can_move
        ranked = np.lexsort([can_move, is_number, self._changed.sum(0), self._changed[:1].sum(0)])
        likely = np.sort(ranked[-_LIKELY_AXES:])

        def merit(places: tuple[int, ...]) -> tuple[Any, ...]:
            chosen = np.isin(np.arange(len(names)), places)
            return (
                self._changed[:1, chosen].sum(),
                is_number[chosen].sum(),
                options[~changes[:, ~chosen].any(axis=1)].sum(),
                self._changed[:, chosen].sum(),
                can_move[chosen].sum(),
            )

        best = max(combinations(likely.tolist(), min(count, len(names))), key=merit)
        return [names[place] for place in best]

    def option(self, position: int) -> dict[str, float]:
        """The places of the option at this position among the answer's rows."""
        return dict(zip(self.scales, self._options[position].tolist(), strict=True))

    def point(self, places: Mapping[str, float]) -> np.ndarray:
        """The person's own point, with each of these variables at the value nearest to a place."""
        pairs = zip(self.scales.items(), self.own, strict=True)
        return np.array([s.nearest(places[n]) if n in places else own for (n, s), own in pairs])

    def values(self, point: np.ndarray) -> dict[str, Any]:
        """The person's values at a point, with any derived columns computed anew."""
        return values_of(self._grid.rows(point[None]))

    def allows(self, point: np.ndarray) -> bool:
        """Whether a point keeps to the limits and the rules."""
        return bool(self._allows(point[None])[0])

    def map(self, names: Sequence[str], point: np.ndarray | None = None) -> Map:
        """The slice along these variables through a point, by default the person's own."""
        require_known(names, self.scales, "actionable variable")
        if len(set(names)) < len(names):
            raise FairexplainError("A map needs a different variable on each axis.")
        point = self.own if point is None else point
        places = tuple(list(self.scales).index(name) for name in names)
        is_shown = np.isin(np.arange(len(point)), places)
        through = tuple(np.where(is_shown, self.own, point).tolist())
        scales = [self.scales[name] for name in names]

        def area(problems: Iterable[Problem]) -> Area:
            regions = [
                self._find_region(problem, predictor, places, through)
                for problem in problems
                for predictor in problem.predictors
            ]
            return _lay_out(reduce(and_, regions), scales)

        person, tried = self._places(np.array([self.own, point]))
        is_same = np.isclose(self._options, tried, rtol=1e-12, atol=0)
        return Map(
            scales,
            self._name,
            area(self._required),
            _lay_out(self._find_allowed(self._slice(places, through)), scales),
            {name: area([problem]) for name, problem in self._outlined.items()},
            person[list(places)],
            tried[list(places)],
            self._options[:, places],
            np.asarray(is_same[:, ~is_shown].all(axis=1)),
        )

    def _places(self, points: np.ndarray) -> np.ndarray:
        pairs = zip(self.scales.values(), points.T, strict=True)
        return np.column_stack([scale.places(indices) for scale, indices in pairs])

    def _slice(self, places: tuple[int, ...], through: tuple[int, ...]) -> Slice:
        scales = list(self.scales.values())
        return Slice(self._grid, np.array(through), places, [scales[k].breaks for k in places])

    def _find_region(
        self,
        problem: Problem,
        predictor: Predictor,
        places: tuple[int, ...],
        through: tuple[int, ...],
    ) -> Region:
        plane = replace(self._slice(places, through), grid=predictor.grid)
        return find_region(problem, predictor, plane)

    def _find_allowed(self, plane: Slice) -> Region:
        """The limits are drawn exactly, and the edge of a rule by the middles of fine cells."""
        has_rules = bool(self._grid.request.rules)
        starts = even_cells(plane, FINE_CELLS[len(plane.places)] // 2 if has_rules else 1)
        scales = list(self.scales.values())
        for axis, place in enumerate(plane.places):
            scale = scales[place]
            ends = np.array([[*map(scale.nearest, _limits(scale, self._limited.axes[place]))]])
            if not isinstance(scale.axis, StepAxis):
                ends = scale.axis.slot_of[ends]
            breaks = np.union1d(starts[axis], [ends, ends + 1])
            starts[axis] = breaks[breaks < scale.axis.size]
        every = np.ones([len(each) for each in starts], dtype=bool)
        inside = self._allows(middle_points(plane, starts, every)).reshape(every.shape)
        return Region(starts, inside, not has_rules)

    def _allows(self, points: np.ndarray) -> np.ndarray:
        allowed = self._grid.allows(points)
        for scale, limited, indices in zip(
            self.scales.values(), self._limited.axes, points.T, strict=True
        ):
            (low, high), places = _limits(scale, limited), scale.places(indices)
            allowed &= (indices == scale.axis.own) | ((places >= low) & (places <= high))
        return allowed


def _limits(scale: Scale, limited: Axis) -> tuple[float, float]:
    """The lowest and the highest place that a variable may change to.

    If it may not change at all, both are the person's own.
    """
    indices = outer_indices(limited)
    if limited.size > 1:
        indices = indices[indices != limited.own]
    places = scale.places(indices, limited)
    return places.min(), places.max()


def _widen(action: Action, variable: Variable, axis: Axis, options: np.ndarray) -> Action:
    """An action whose limits are the ends of a map, with the same steps as before.

    A number's map reaches past the person and their options by twice the distance between those,
    and by a quarter to a whole of its span. With no option it ignores the limits, to show what
    they rule out.
    """
    unlimited = replace(action, low=None, high=None, direction=None)
    if not isinstance(variable, Quantity):
        return unlimited
    if axis.origin is None:  # the values that may fill a missing one depend on the limits
        return action
    if action.allowed is not None:
        return unlimited
    shown = positions_on(axis, np.append(options, axis.own))
    span = float(variable.span)
    reach = np.clip(2 * np.ptp(shown) or span, span / 4, span)
    low, high = shown.min() - reach, shown.max() + reach
    limits = positions_on(axis, outer_indices(axis))
    if len(options) and axis.size > 1:
        past = max(_PAST_THE_LIMITS * np.ptp(limits.clip(low, high)), float(variable.step))
        low, high = max(low, limits.min() - past), min(high, limits.max() + past)
    # Beyond the data it goes only as far as the limits do.
    low = max(low, min(float(variable.low), limits.min()))
    high = min(high, max(float(variable.high), limits.max()))
    return replace(unlimited, low=_outward(low, -1), high=_outward(high, 1))


def _outward(number: float, side: int) -> float:
    """A hair further out, so that rounding does not cost an axis its last value."""
    return float(number + side * 1e-12 * abs(number))


def _lay_out(region: Region, scales: Sequence[Scale]) -> Area:
    """Put a region's cells in the order of their places, and join neighbors that are alike."""
    inside, edges = region.inside, []
    for axis, (scale, starts) in enumerate(zip(scales, region.starts, strict=True)):
        firsts = scale.slot_places(starts)
        lasts = scale.slot_places(last_slots(starts, scale.axis.size))
        order = np.argsort(firsts)
        cells = np.moveaxis(inside, axis, 0)[order]
        is_new = np.append(True, (cells[1:] != cells[:-1]).any(axis=tuple(range(1, cells.ndim))))
        low, high = scale.ends
        between = (lasts[order][:-1] + firsts[order][1:]) / 2
        edges.append(np.concatenate([[low], between[is_new[1:]], [high]]))
        inside = np.moveaxis(cells[is_new], 0, axis)
    return Area(edges, inside, region.is_exact)
