"""Which way a formula can move while one column does, by interval arithmetic."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from fairexplain.datasets.formulas import BINARY, LARGEST, UNARY, Formula

_TINY = 5e-324


@dataclass(frozen=True)
class Trend:
    """A quantity's range, and the ways in which it can move.

    One that can turn undefined as it moves counts as moving both ways.
    """

    low: float = -LARGEST
    high: float = LARGEST
    may_rise: bool = False
    may_fall: bool = False
    #: No value but 0 is nearer to 0 than this.
    least_size: float = 0.0

    @property
    def moves(self) -> bool:
        return self.may_rise or self.may_fall

    @property
    def signs(self) -> list[int]:
        return [sign for sign, may in ((1, self.may_rise), (-1, self.may_fall)) if may]

    def __neg__(self) -> Trend:
        return Trend(-self.high, -self.low, self.may_fall, self.may_rise, self.least_size)


def follow_formula(formula: Formula, columns: Mapping[str, Trend]) -> Trend:
    """The trend of a formula, from those of its columns."""
    stack: list[Trend] = []
    for kind, given in formula.steps:
        with np.errstate(all="ignore"):
            if kind in BINARY:
                second, first = stack.pop(), stack.pop()
                trend = _combine(kind, first, second)
            elif kind in UNARY:
                trend = _apply(kind, stack.pop())
            else:
                trend = columns[given] if kind == "column" else Trend(given, given)
        if not -LARGEST < trend.low <= trend.high < LARGEST:
            low, high = np.clip([trend.low, trend.high], -LARGEST, LARGEST).tolist()
            trend = _unsteady(replace(trend, low=low, high=high))
        stack.append(trend)
    return stack[-1]


def _unsteady(trend: Trend) -> Trend:
    return replace(trend, may_rise=trend.moves, may_fall=trend.moves)


def _apply(kind: str, operand: Trend) -> Trend:
    least = {"sqrt": 0.0, "log": max(_TINY, operand.least_size)}.get(kind, -np.inf)
    low, high = UNARY[kind](np.maximum([operand.low, operand.high], least)).tolist()
    trend = Trend(low, high, operand.may_rise, operand.may_fall)
    return trend if operand.low >= least else _unsteady(trend)


def _combine(kind: str, first: Trend, second: Trend) -> Trend:
    if kind == "-":
        return _combine("+", first, -second)
    divisors = [second.low, second.high]
    has_pole = kind == "/" and second.low <= 0 <= second.high
    if has_pole:
        near = max(second.least_size, _TINY)
        beside = [each for each in (-near, near) if second.low <= each <= second.high]
        divisors = [each for each in (*divisors, *beside) if each] or [1.0]
    corners = BINARY[kind](np.array([[first.low], [first.high]]), np.array(divisors))
    signs = {*first.signs, *second.signs}
    if kind in ("*", "/"):
        turn = 1 if kind == "*" else -1
        signs = _scale(first.signs, second) | _scale([turn * s for s in second.signs], first)
    if has_pole and second.moves:
        signs = {1, -1}
    return Trend(float(corners.min()), float(corners.max()), 1 in signs, -1 in signs)


def _scale(signs: list[int], factor: Trend) -> set[int]:
    """The ways in which a moving quantity can move once it is multiplied by the factor."""
    sides = [side for side, has in ((1, factor.high > 0), (-1, factor.low < 0)) if has]
    return {sign * side for sign in signs for side in sides}
