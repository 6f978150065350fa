"""How far an option holds: a box, grown away from the person, in which every point is accepted.

Trees are not monotone, so more of a good change can be refused. The box grows one slab at a time,
and each slab is searched for a counterexample.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fairexplain.datasets.schema import plain
from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.budget import Budget, Exhausted
from fairexplain.recourse.compiler import load_kernel
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.quantities import Quantity
from fairexplain.recourse.sentences import Change, sentence
from fairexplain.recourse.surfaces.smooth import Additive
from fairexplain.recourse.tasks import Task, run_alone
from fairexplain.recourse.variables import Variable

if TYPE_CHECKING:
    from fairexplain.recourse.solvers.bounding import Bounding

_GROWTH = 4
#: For a black box, a slab up to this size is tried whole, and a larger one is sampled.
_MOST_TRIED = 5000
_SPOT_CHECKS = 32

#: From a box of slots to a point in it that fails, or ``None``. Raises ``Exhausted`` if unsure.
_Search = Callable[[np.ndarray], Task[np.ndarray | None]]
UNPROVED = "This range is not proved: we tried many of its values, but not all."
_CUT_SHORT = "The time limit cut the search short, so these ranges may be wider."


@dataclass(frozen=True)
class ValidRange:
    """The values of one variable that work, whatever the others are within their own ranges."""

    low: Any
    high: Any
    proved: bool
    #: Whether it goes on to the end of the axis: "up", "down", or else empty.
    to_limit: str
    #: Whether the axis ends at the user's limit, while the data goes on.
    is_capped: bool
    #: How the values lie, if the column could hold others between them.
    spacing: str
    #: Whether a deadline ended its growth.
    cut_short: bool


class ValidRanges:
    """The ranges of one person's options. Each is worked out when it is first asked for."""

    def __init__(
        self,
        problem: Problem,
        points: np.ndarray,
        variables: Mapping[str, Variable],
        dependable: bool = False,
    ) -> None:
        #: Whether each option is proved to hold up to the limits, which leaves nothing to search.
        self._dependable = dependable
        self._problem, self._points, self._variables = problem, points, variables
        self._known: dict[int, dict[str, ValidRange]] = {}

    def of(self, position: int) -> dict[str, ValidRange]:
        return run_alone(self.find(position))

    def find(self, position: int) -> Task[dict[str, ValidRange]]:
        if position not in self._known:
            self._known[position] = yield from self._find(self._points[position])
        return self._known[position]

    def _find(self, point: np.ndarray) -> Task[dict[str, ValidRange]]:
        grid, slots = self._problem.grid, self._problem.grid.slots
        problem = replace(self._problem, budget=Budget(grid.request.work, grid.request.seconds))
        start, own = slots.of(np.array([point, grid.own]))
        is_number = [isinstance(self._variables[axis.name], Quantity) for axis in grid.axes]
        sides = np.sign(start - own) * is_number
        end = np.where(sides > 0, grid.shape - 1, np.where(sides < 0, 0, start))
        far, proved = end, True
        if not self._dependable and (start != end).any():
            far, proved = yield from _far_corner(problem, start, end)
        self._problem.budget.spend(problem.budget.spent)
        ends, found = slots.points(np.sort([start, far], axis=0)), {}
        for place in np.flatnonzero(sides):
            axis, side = grid.axes[place], "up" if sides[place] > 0 else "down"
            variable: Any = self._variables[axis.name]
            low, high = sorted(axis.values(ends[:, place]))
            found[axis.name] = ValidRange(
                plain(low),
                plain(high),
                proved and not self._problem.is_random,
                side if far[place] == end[place] else "",
                variable.is_capped(side),
                variable.spacing(*grid.cell(axis.name)),
                problem.budget.cut_short,
            )
        return found


def _far_corner(
    problem: Problem, start: np.ndarray, end: np.ndarray
) -> Task[tuple[np.ndarray, bool]]:
    """The corner of the grown box, and whether all of that is proved."""
    with suppress(Opaque):
        far = yield from _grown(start, end, _by_structure(problem))
        spots = _sample(np.sort([start, far], axis=0), _SPOT_CHECKS, problem)
        if (yield from problem.models_accept(problem.grid.slots.points(spots))):
            return far, True
    sampled: list[np.ndarray] = []
    search = partial(_by_trying, problem.as_black_boxes(Opaque()), sampled)
    far = yield from _grown(start, end, search)
    return far, not sampled


def _grown(start: np.ndarray, end: np.ndarray, counterexample: _Search) -> Task[np.ndarray]:
    """Grow a box from ``start``, and give its far corner. The axes take turns to grow."""
    sides, reach, most = np.sign(end - start), 0 * start, np.abs(end - start)
    with suppress(Exhausted):
        if (yield from counterexample(np.sort([start, end], axis=0))) is None:
            return end
    with suppress(Exhausted):
        while (reach < most).any():
            for axis in np.flatnonzero(reach < most):
                first, last = 0 * start, reach.copy()
                first[axis] = reach[axis] + 1
                last[axis] = min(most[axis], _GROWTH * first[axis])
                slab = np.sort(start + sides * np.array([first, last]), axis=0)
                failing = yield from counterexample(slab)
                if failing is None:
                    reach = last
                else:  # the other axes only grow, so this point bars the way for good
                    most[axis] = abs(failing[axis] - start[axis]) - 1
    return start + sides * reach


def _by_structure(problem: Problem) -> _Search:
    """Build a search for counterexamples from the models' structure.

    A counterexample is an option of the problem in which one condition is negated.
    """
    if not all(each.surfaces for each in problem.predictors):
        raise Opaque
    grid, surfaces = problem.grid, [s for each in problem.predictors for s in each.surfaces]
    is_free = not (grid.request.rules or grid.holes or grid.derived)
    if is_free and all(isinstance(each, Additive) for each in surfaces):
        return partial(_at_worst_corners, problem, surfaces)
    with problem.budget.paused():
        load_kernel()
    from fairexplain.recourse.solvers.bounding import Bounding, conditions_of

    negated = [-surface for source in conditions_of(problem) for surface in source]
    return partial(_by_bounds, problem, [Bounding(problem, [[each]]) for each in negated])


def _by_bounds(
    problem: Problem, searches: list[Bounding], box: np.ndarray
) -> Task[np.ndarray | None]:
    for bounding in searches:
        run = bounding.first_in(box)
        while not run.is_complete:
            bounding.advance(run)
            if not (run.is_complete or run.is_full):
                raise Exhausted
            failing, ties = bounding.points(run)
            if len(failing) or not (yield from problem.accepts(ties)).all():
                return problem.grid.slots.of(np.vstack([failing, ties]))[0]
            run.go_on()
    return None


def _at_worst_corners(
    problem: Problem, surfaces: list[Any], box: np.ndarray
) -> Task[np.ndarray | None]:
    """Look for a counterexample to additive surfaces, which needs no compiled code.

    A sum of one gain an axis is least where each gain is.
    """
    slots = problem.grid.slots
    worst = np.empty((len(surfaces), box.shape[1]), np.int64)
    for place, (low, high) in enumerate(box.T):
        for row, surface in enumerate(surfaces):
            gains, order = surface.gains[place], slots.orders.get(place)
            tried = np.array([low, high]) if gains.axis else np.arange(low, high + 1)
            worst[row, place] = tried[gains.at(tried if order is None else order[tried]).argmin()]
    failing = worst[~(yield from problem.accepts(slots.points(worst)))]
    return failing[0] if len(failing) else None


def _by_trying(
    problem: Problem, sampled: list[np.ndarray], box: np.ndarray
) -> Task[np.ndarray | None]:
    """Look for a counterexample by asking a black box.

    The box is added to ``sampled`` if it passes on a sample alone.
    """
    slots, sizes = problem.grid.slots, (box[1] - box[0] + 1).tolist()
    is_small = math.prod(sizes) <= _MOST_TRIED
    every = box[0] + np.indices(sizes).reshape(len(sizes), -1).T if is_small else None
    tried = _sample(box, _MOST_TRIED, problem) if every is None else every
    failing = tried[~(yield from problem.accepts(slots.points(tried)))]
    if not (is_small or len(failing)):
        sampled.append(box)
    return failing[problem.grid.efforts(slots.points(failing)).argmin()] if len(failing) else None


def _sample(box: np.ndarray, count: int, problem: Problem) -> np.ndarray:
    """Random slots, of which many lie on the faces of the box."""
    shares = (1.4 * problem.random.random((count, box.shape[1])) - 0.2).clip(0, 1)
    return np.vstack([box, box[0] + np.rint(shares * (box[1] - box[0])).astype(np.int64)])


def in_ranges(changes: Sequence[Change], ranges: Mapping[str, ValidRange]) -> str:
    """Write changes with their ranges, as in: Raise payment from 500 to at least 2,000."""
    parts = [_in_range(c, ranges[c.name]) if c.name in ranges else c for c in changes]
    is_proved = all(each.proved or each.low == each.high for each in ranges.values())
    remarks = [] if is_proved else [UNPROVED]
    if any(each.cut_short for each in ranges.values()):
        remarks.append(_CUT_SHORT)
    return " ".join([sentence(parts), *remarks])


def _in_range(change: Change, held: ValidRange) -> str:
    # A float32 is written with its own few digits.
    low, high = (change.shown(type(change.after)(end)) for end in (held.low, held.high))
    if held.low == held.high:
        return str(change) if held.to_limit else change.to(f"exactly {low}")
    target, rest = {
        "up": (f"at least {low}", f"up to {high}"),
        "down": (f"at most {high}", f"down to {low}"),
        "": (f"between {low} and {high}", ""),
    }[held.to_limit]
    cap = rest if held.is_capped else ""
    asides = ", ".join(filter(None, [cap, held.spacing]))
    return f"{change.to(target)} ({asides})" if asides else change.to(target)
