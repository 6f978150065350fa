"""The ways that a letter offers: a few options that really differ, and that a person can rely on.

A way keeps working if the person goes further. Only someone who has no such way is offered options
that work within a range, and then only if the range is wide. Ways hold values and no words, so a
population run can store them.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from fairexplain.datasets.arrays import scalars_in
from fairexplain.datasets.schema import Level, plain
from fairexplain.recourse.budget import Budget
from fairexplain.recourse.exact import as_written
from fairexplain.recourse.explainer import Explainer
from fairexplain.recourse.fronts import select_diverse
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.objectives import effort
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.quantities import Quantity
from fairexplain.recourse.ranges import ValidRange, ValidRanges
from fairexplain.recourse.solving import Solution
from fairexplain.recourse.tasks import Task

MOST_WAYS = 3
#: A range is a sliver if it stops short of the limit, and covers less of the span than this.
_NARROWEST = 0.1


class Move(NamedTuple):
    """One variable's part in a way. Every value from ``start`` to ``end`` works."""

    name: str
    #: Levels, or numbers as the text of exact fractions. ``start`` is the nearer to the person.
    start: Any
    end: Any
    is_number: bool
    #: Where ``end`` lies from ``start``: "up" or "down". It means nothing if they are the same.
    side: str
    #: Whether ``end`` is the variable's limit; and whether the data goes on beyond that.
    is_open: bool = True
    is_capped: bool = False


Way = tuple[Move, ...]


@dataclass(frozen=True)
class Ways:
    """All that a letter may say about what would change a refusal."""

    #: ``open``: going further works too. ``bounded``: they work only within their ranges.
    #: ``impossible``: by proof, no allowed change works. ``not_found``: there is none to offer.
    status: Literal["open", "bounded", "impossible", "not_found"]
    #: The moves of each way, the least effort first.
    moves: tuple[Way, ...] = ()
    #: False if only a sample of the values in some range was tried, as for a black box.
    is_proved: bool = True
    may_have_more: bool = False

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def from_json(cls, text: str) -> Ways:
        stored = json.loads(text)
        moves = tuple(tuple(Move(*move) for move in way) for way in stored.pop("moves"))
        return cls(moves=moves, **stored)


def find_ways(solver: Explainer, problem: Problem, solution: Solution, total: str) -> Task[Ways]:
    """A refused person's ways, from their ``or_better`` solution. ``total`` ranks them."""
    if not len(solution.points):
        return (yield from _find_bounded_ways(solver, problem, total))
    points = _choose(solver, problem.grid, solution.points, total)
    moves = tuple(tuple(_open_moves(solver, problem.grid, point)) for point in points)
    may_have_more = solution.status == "partial" or len(solution.points) > len(points)
    return Ways("open", moves, solution.dependable, may_have_more)


def _find_bounded_ways(solver: Explainer, dependable: Problem, total: str) -> Task[Ways]:
    """Search again for any options at all, and keep those that work over a wide range."""
    request = dependable.grid.request
    problem = replace(dependable, or_better=False, budget=Budget(request.work, request.seconds))
    solution = yield from solver.solve(problem)
    dependable.budget.spend(problem.budget.spent)
    if not len(solution.points):
        return Ways("impossible" if solution.status == "impossible" else "not_found")
    grid, moves, is_proved = problem.grid, [], True
    points = _choose(solver, grid, solution.points, total)
    valid = ValidRanges(problem, points, solver.variables)
    for place, point in enumerate(points):
        ranges = yield from valid.find(place)
        if not any(_is_sliver(held, grid.spans[name]) for name, held in ranges.items()):
            moves.append(tuple(_bounded_moves(grid, point, ranges)))
            is_proved &= all(held.proved for held in ranges.values())
    if not moves:
        return Ways("not_found")
    return Ways("bounded", tuple(moves), is_proved, may_have_more=True)


def _is_sliver(held: ValidRange, span: float) -> bool:
    return not held.to_limit and held.high - held.low < _NARROWEST * span


def _choose(solver: Explainer, grid: Grid, points: np.ndarray, total: str) -> np.ndarray:
    """The least effort, and the options that really differ from it and from each other."""
    points = points[grid.order(points)]
    distances = grid.distances(points)
    efforts = effort(distances, grid.spans, grid.request.costs, total)
    slots = grid.slots.of(points) - grid.slots.of(grid.own[None])
    is_number = [solver.kinds[axis.name] == "numeric" for axis in grid.axes]
    moves, shares = np.where(is_number, np.sign(slots), slots), distances / [*grid.spans.values()]
    chosen, _ = select_diverse(shares, moves, efforts, MOST_WAYS)
    return points[sorted(chosen, key=lambda option: (efforts[option], option))]


def _open_moves(solver: Explainer, grid: Grid, point: np.ndarray) -> Iterator[Move]:
    """The moves of a dependable option, each of which goes on to its variable's limit."""
    (far,) = grid.cones.far_corners(point[None])
    for place in np.flatnonzero(point != grid.own):
        axis, ends = grid.axes[place], np.array([point[place], far[place]])
        name, variable = str(axis.name), solver.variables[axis.name]
        start, end = scalars_in(axis.values(ends))
        if isinstance(variable, Quantity):
            side = "up" if end > start else "down"
            # A number that fills a gap can hold on the side to which nobody should be sent.
            is_open = bool(start == end) or variable.action.direction in (side, "either")
            is_capped = is_open and variable.is_capped(side)
            yield Move(name, _exactly(start), _exactly(end), True, side, is_open, is_capped)
        else:
            side = "up" if variable.levels.index(end) > variable.levels.index(start) else "down"
            is_capped = start != end and end != variable.levels[-1 if side == "up" else 0]
            yield Move(name, _storable(start), _storable(end), False, side, True, bool(is_capped))


def _bounded_moves(grid: Grid, point: np.ndarray, ranges: dict[str, ValidRange]) -> Iterator[Move]:
    for place in np.flatnonzero(point != grid.own):
        axis = grid.axes[place]
        (value,) = scalars_in(axis.values(point[place : place + 1]))
        if axis.name not in ranges:
            yield Move(str(axis.name), _storable(value), _storable(value), False, "")
            continue
        held = ranges[axis.name]
        side, end = ("up", held.high) if value == held.low else ("down", held.low)
        ends = _exactly(value), _exactly(type(value)(end))  # a float32 keeps its few digits
        is_open = bool(held.to_limit)
        yield Move(str(axis.name), *ends, True, side, is_open, is_open and held.is_capped)


def _exactly(number: Any) -> str:
    return str(as_written(number))


def _storable(level: Any) -> Level:
    return plain(level) if isinstance(plain(level), Level) else str(level)
