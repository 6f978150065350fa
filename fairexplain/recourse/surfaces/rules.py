"""The surfaces of rules, so that branch and bound treats a rule like one more model."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from functools import partial

import numpy as np

from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.axes import Axis, StepAxis
from fairexplain.recourse.constraints import Constraints
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.rules import AtMost, IfThen
from fairexplain.recourse.slots import Slots
from fairexplain.recourse.surfaces.encoded import LEAST_NOISE, MOST_LISTED
from fairexplain.recourse.surfaces.smooth import Additive, AxisDeltas
from fairexplain.recourse.surfaces.trees import Trees


def rule_surfaces(grid: Grid, slots: Slots) -> list[Additive | Trees]:
    """Margins are whole numbers plus a half, so only very large ones can tie."""
    try:
        stated = [
            _at_most(rule, grid, grid.constraints)
            if isinstance(rule, AtMost)
            else _if_then(rule, grid, grid.constraints, slots)
            for rule in grid.request.rules
        ]
    except OverflowError:  # a limit such as 5e-324 makes those numbers too large for a float
        raise Opaque from None
    holes = [avoiding(place, hole, slots) for place, hole in grid.holes]
    return [*stated, *holes]


def avoiding(place: int, slot: int, slots: Slots) -> Trees:
    """One tree, whose margin is negative in just this slot of this axis."""
    nodes = [(-1, 0, 0, 0), (-1, 0, 0, 0), (place, slot, 1, 0), (place, slot - 1, 0, 2)]
    nodes = nodes if slot else nodes[:-1]
    values = np.array([0.0, -1.0, 0.0, 0.0][: len(nodes)])
    return Trees(slots, np.array(nodes), values, np.array([len(nodes) - 1]), 0.5, 0.0)


def _at_most(rule: AtMost, grid: Grid, exact: Constraints) -> Additive:
    times, plus = rule.constants
    factors = {rule.name: -times.denominator}
    factors[rule.other] = factors.get(rule.other, 0) + times.numerator
    own, axes = times.denominator * int(plus * exact.scale), {axis.name: axis for axis in grid.axes}
    gains = {axis.name: AxisDeltas(None, np.zeros(0)) for axis in grid.axes}
    size = 0.0
    for name, factor in factors.items():
        axis = axes.get(name)
        positions = exact.before[name]
        if isinstance(axis, StepAxis) and not exact.skips_steps(axis):
            gains[name] = AxisDeltas(axis, np.array([float(factor * axis.step * exact.scale)]))
            size += abs(gains[name].rows[0]) * (axis.width + 1)
        elif axis is not None:
            if axis.size > MOST_LISTED:
                raise Opaque
            positions = exact.positions(axis, np.arange(axis.size))
        start = next((int(each) for each in positions if each == each), None)
        if start is None:  # a missing value breaks no rule
            return Additive(1.0, [*gains.values()], [0] * len(axes), 0.0)
        own += factor * start
        if axis is not None and gains[name].axis is None:
            rows = [float(factor * (int(x) - start)) if x == x else np.nan for x in positions]
            gains[name] = AxisDeltas(None, np.array(rows))
            size += np.nanmax(np.abs(rows))
    size += abs(own) + 1
    filled = [AxisDeltas(g.axis, np.nan_to_num(g.rows, nan=2 * size)) for g in gains.values()]
    terms = [int(each.rows.any()) for each in filled]
    return Additive(own + 0.5, filled, terms, LEAST_NOISE * size)


def _if_then(rule: IfThen, grid: Grid, exact: Constraints, slots: Slots) -> Trees:
    """One tree takes 1 where the first variable moves, and one gives 1 where the other follows."""
    places = {axis.name: place for place, axis in enumerate(grid.axes)}
    nodes: list[tuple[int, int, int, int]] = []
    values, roots = [], []
    parts = ((rule.name, rule.is_triggered, -1.0), (rule.other, rule.is_followed, 1.0))
    for name, test, value in parts:
        holds = partial(test, exact.before[name], scale=exact.scale)
        place, first, cuts = places.get(name, -1), False, list[int]()  # frozen, it does not move
        if place >= 0:
            first, cuts = _runs(holds, grid.axes[place], exact, slots.orders.get(place))
        no = len(nodes)
        nodes += [(-1, 0, 0, 0)] * 2
        root = no + (first + len(cuts)) % 2
        for run, cut in reversed(list(enumerate(cuts))):
            nodes.append((place, cut, no + (first + run) % 2, root))
            root = len(nodes) - 1
        values += [0.0, value, *[0.0] * len(cuts)]
        roots.append(root)
    return Trees(slots, np.array(nodes), np.array(values), np.array(roots), 0.5, 0.0)


def _runs(
    holds: Callable[[np.ndarray], np.ndarray],
    axis: Axis,
    exact: Constraints,
    order: np.ndarray | None,
) -> tuple[bool, list[int]]:
    """Whether it holds in the first slot, and the slots after which that changes."""
    if order is not None:
        marks = holds(exact.positions(axis, order))
        return bool(marks[0]), np.flatnonzero(marks[1:] != marks[:-1]).tolist()

    def at(slot: int) -> bool:
        return bool(holds(exact.positions(axis, np.array([slot])))[0])

    # On each side of the person's own value, it holds from some distance on, or never.
    below = bisect_left(range(axis.own), True, key=lambda slot: not at(slot)) - 1
    above = bisect_left(range(axis.size), True, lo=axis.own, key=at) - 1
    return below >= 0, [cut for cut in (below, above) if 0 <= cut < axis.size - 1]
