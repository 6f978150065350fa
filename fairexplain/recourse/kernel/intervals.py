"""Interval arithmetic for derived axes: their slots in a box, and where to split to narrow them.

Rounding keeps the order of floats. So the operations at an interval's ends, in plain floats, bound
what the same operations give for any row, and at a single point they give exactly that.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from fairexplain.recourse.kernel.boxes import HIGH, LOW, Space, distance, nearest
from fairexplain.recourse.kernel.compiling import (
    Floats,
    FloatTable,
    Ints,
    IntTable,
    compiled,
    entry,
)

#: The kinds of steps in a formula, in the order of their codes.
KINDS = ("column", "number", "float32", "+", "-", "*", "/", "min", "max", "round")
_COLUMN, _NUMBER, _FLOAT32, _PLUS, _MINUS, _TIMES, _DIVIDE, _MIN, _MAX, _ROUND = range(len(KINDS))
#: The columns of ``Formulas.inputs`` and of ``Formulas.scales``.
_START, _UNIT, _DIVISOR, _OWN, _IS_SINGLE = range(5)
_ORIGIN, _STEP = range(2)
_NEAR_ZERO = 5e-324
#: For a plain integer, numba would compile a function once more.
_FIRST: Any = np.int64(0)
_WHOLE_BOX: Any = np.int64(-1)


class Formulas(NamedTuple):
    """One for each derived axis, in reverse Polish order."""

    #: Where each one's steps start, and for each step its kind and its number or its axis.
    starts: Ints
    kinds: Ints
    operands: Floats
    #: A value this large is undefined.
    largest: float
    #: One row a stepped axis, whose value is ``(start + unit * steps) / divisor``.
    inputs: FloatTable
    #: The values of the listed axes, beside the space's distances. NaN is no number.
    listed: Floats
    #: For each derived axis: its own value and its step, or a step of 0 if it has edges.
    scales: FloatTable
    edges_at: Ints
    edges: Floats
    #: Its slot where no input changes.
    unchanged: Ints
    #: Scratch space, one interval a row.
    stack: FloatTable


_NO_INTS, _NO_FLOATS, _NO_ROWS = np.empty(0, np.int64), np.empty(0), np.empty((0, 2))
NO_FORMULAS = Formulas(
    starts=_NO_INTS,
    kinds=_NO_INTS,
    operands=_NO_FLOATS,
    largest=np.inf,
    inputs=_NO_ROWS,
    listed=_NO_FLOATS,
    scales=_NO_ROWS,
    edges_at=_NO_INTS,
    edges=_NO_FLOATS,
    unchanged=_NO_INTS,
    stack=_NO_ROWS,
)


@compiled
def _value(space: Space, formulas: Formulas, axis: int, slot: int) -> float:
    inputs = formulas.inputs
    if slot == space.own[axis]:
        return inputs[axis, _OWN]
    steps = distance(space, axis, slot) * (1 if slot > space.own[axis] else -1)
    value = (inputs[axis, _START] + inputs[axis, _UNIT] * steps) / inputs[axis, _DIVISOR]
    return np.float64(np.float32(value)) if inputs[axis, _IS_SINGLE] else value


@compiled
def _input(
    space: Space, formulas: Formulas, axis: int, first: int, last: int
) -> tuple[float, float, bool]:
    if space.listed_at[axis] < 0:
        return _value(space, formulas, axis, first), _value(space, formulas, axis, last), False
    low, high, has_nan = np.inf, -np.inf, False
    for slot in range(first, last + 1):
        value = formulas.listed[space.listed_at[axis] + slot]
        if np.isnan(value):
            has_nan = True
        else:
            low, high = min(low, value), max(high, value)
    return low, high, has_nan


@compiled
def _combined(kind: int, a: float, b: float, c: float, d: float) -> tuple[float, float]:
    """The interval from ``a`` to ``b`` with that from ``c`` to ``d``, where that is defined."""
    if kind == _PLUS:
        return a + c, b + d
    if kind == _MINUS:
        return a - d, b - c
    if kind == _TIMES:
        return min(a * c, a * d, b * c, b * d), max(a * c, a * d, b * c, b * d)
    if kind == _MIN:
        return min(a, c), min(b, d)
    if kind == _MAX:
        return max(a, c), max(b, d)
    if kind == _ROUND:
        return np.rint(a * c) / c, np.rint(b * c) / c
    if c == d == 0:
        return np.inf, -np.inf
    if c < 0 < d:
        return (0.0, 0.0) if a == b == 0 else (-np.inf, np.inf)
    c, d = _NEAR_ZERO if c == 0 else c, -_NEAR_ZERO if d == 0 else d
    return min(a / c, a / d, b / c, b / d), max(a / c, a / d, b / c, b / d)


@compiled
def bounds(
    space: Space, formulas: Formulas, formula: int, box: np.ndarray, only: int
) -> tuple[float, float, bool]:
    """Its least and its greatest value, and whether it may also be undefined.

    The least is the larger if it is undefined throughout. Unless ``only`` is negative, all other
    axes are at the corner.
    """
    stack, depth, may_fail = formulas.stack, 0, False
    for step in range(formulas.starts[formula], formulas.starts[formula + 1]):
        kind, operand = formulas.kinds[step], formulas.operands[step]
        if kind == _COLUMN:
            axis = int(operand)
            first, last = box[LOW, axis], box[HIGH, axis]
            if only >= 0 and axis != only:
                first = last = nearest(space, axis, first, last)
            low, high, has_nan = _input(space, formulas, axis, first, last)
            may_fail |= has_nan
        elif kind == _NUMBER:
            low = high = operand
        elif kind == _FLOAT32:
            depth -= 1
            low = np.float64(np.float32(stack[depth, LOW]))
            high = np.float64(np.float32(stack[depth, HIGH]))
        else:
            depth -= 2
            c, d = stack[depth + 1, LOW], stack[depth + 1, HIGH]
            low, high = _combined(kind, stack[depth, LOW], stack[depth, HIGH], c, d)
            may_fail |= kind == _DIVIDE and c <= 0 <= d
        if not (low <= high and low < formulas.largest and high > -formulas.largest):
            return np.inf, -np.inf, True
        may_fail |= max(-low, high) >= formulas.largest
        stack[depth, LOW] = max(low, -formulas.largest)
        stack[depth, HIGH] = min(high, formulas.largest)
        depth += 1
    return stack[0, LOW], stack[0, HIGH], may_fail


@compiled
def _slot(space: Space, formulas: Formulas, formula: int, value: float) -> int:
    axis, step = space.free + formula, formulas.scales[formula, _STEP]
    if step > 0:
        slot = space.own[axis] + np.rint((value - formulas.scales[formula, _ORIGIN]) / step)
        return int(min(max(slot, 0.0), float(space.size[axis] - 1)))
    low, high = formulas.edges_at[formula], formulas.edges_at[formula + 1]
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if formulas.edges[middle] <= value else (low, middle)
    return 1 + low - formulas.edges_at[formula]


@compiled
def derive(
    space: Space, formulas: Formulas, box: np.ndarray, corner: np.ndarray, spare_box: np.ndarray
) -> None:
    """Set the derived axes of a box and of its corner, from the free ones."""
    for axis in range(space.free):
        spare_box[LOW, axis] = spare_box[HIGH, axis] = corner[axis]
    for formula in range(len(formulas.unchanged)):
        axis, unchanged = space.free + formula, formulas.unchanged[formula]
        holds_own, is_point = True, True
        for step in range(formulas.starts[formula], formulas.starts[formula + 1]):
            if formulas.kinds[step] == _COLUMN:
                read = int(formulas.operands[step])
                holds_own &= corner[read] == space.own[read]
                is_point &= box[LOW, read] == box[HIGH, read]
        value, same, _ = bounds(space, formulas, formula, spare_box, _WHOLE_BOX)
        slot = _slot(space, formulas, formula, value) if value == same else space.own[axis]
        first = last = corner[axis] = unchanged if holds_own else slot
        if not is_point:
            low, high, may_fail = bounds(space, formulas, formula, box, _WHOLE_BOX)
            if low <= high:
                first = min(first, _slot(space, formulas, formula, low))
                last = max(last, _slot(space, formulas, formula, high))
            if may_fail:
                first, last = min(first, space.own[axis]), max(last, space.own[axis])
        box[LOW, axis], box[HIGH, axis] = first, last


@compiled
def input_to_halve(space: Space, formulas: Formulas, box: np.ndarray, derived: int) -> int:
    """The input that alone spreads a derived axis the most, or else the one with most slots."""
    formula, chosen, widest, most = derived - space.free, 0, -1.0, 0
    for step in range(formulas.starts[formula], formulas.starts[formula + 1]):
        axis = int(formulas.operands[step]) if formulas.kinds[step] == _COLUMN else -1
        if axis >= 0 and box[LOW, axis] < box[HIGH, axis]:
            low, high, may_fail = bounds(space, formulas, formula, box, axis)
            width = np.inf if may_fail and low <= high else max(high - low, 0.0)
            if (width, box[HIGH, axis] - box[LOW, axis]) > (widest, most):
                chosen, widest, most = axis, width, box[HIGH, axis] - box[LOW, axis]
    return chosen if most else -1


@entry
def first_bounds(space: Space, formulas: Formulas, box: IntTable) -> tuple[float, float, bool]:
    return bounds(space, formulas, _FIRST, box, _WHOLE_BOX)
