"""The rules on one person's grid, checked in whole numbers so that nothing is rounded."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from fairexplain.recourse.axes import Axis, LevelAxis, StepAxis
from fairexplain.recourse.exact import WHOLE_FLOATS, as_written, skips_steps
from fairexplain.recourse.rules import Rule


class Constraints:
    """The rules, scaled to one common unit: in floats while they are exact, else in integers."""

    def __init__(
        self, rules: Sequence[Rule], before: Mapping[str, Fraction | None], axes: Sequence[Axis]
    ) -> None:
        self._rules = rules
        self._axes = {place: axis for place, axis in enumerate(axes) if axis.name in before}
        listed = {a.name: a.positions for a in self._axes.values() if isinstance(a, LevelAxis)}
        steps = [axis for axis in self._axes.values() if isinstance(axis, StepAxis)]
        constants = [constant for rule in rules for constant in rule.constants]
        numbers = [n for each in (before.values(), *listed.values()) for n in each if n is not None]
        numbers += [*constants, *(n for axis in steps for n in (axis.step, axis.largest))]
        self.scale = math.lcm(*(number.denominator for number in numbers))
        self._coarse = {a.name for a in steps if skips_steps(a.largest, a.step, a.dtype)}
        factor = max(max(abs(each.numerator), each.denominator) for each in constants)
        largest = max(abs(number) for number in (Fraction(1), *numbers))
        fits = 2 * factor * largest * self.scale < WHOLE_FLOATS
        self._dtype = float if fits and not self._coarse else object
        self.before = {name: self._scaled([own]) for name, own in before.items()}
        self._listed = {name: self._scaled(positions) for name, positions in listed.items()}

    def hold(self, points: np.ndarray) -> np.ndarray:
        """Whether each point meets every rule."""
        moved = {axis.name: self.positions(axis, points[:, k]) for k, axis in self._axes.items()}
        met = np.ones(1, dtype=bool)
        with np.errstate(invalid="ignore"):  # NaN among integers
            for rule in self._rules:
                met = met & rule.holds(self.before, self.before | moved, self.scale)
        return met

    def skips_steps(self, axis: Axis) -> bool:
        """Whether a step along the axis may leave its value as it was."""
        return axis.name in self._coarse

    def _scaled(self, numbers: Sequence[Fraction | None]) -> np.ndarray:
        whole = [math.nan if number is None else int(number * self.scale) for number in numbers]
        return np.array(whole, dtype=self._dtype)

    def positions(self, axis: Axis, indices: np.ndarray) -> np.ndarray:
        if isinstance(axis, LevelAxis):
            return self._listed[axis.name][indices]
        if self.skips_steps(axis):
            distinct, places = np.unique(indices, return_inverse=True)
            held = np.array([as_written(number) for number in axis.numbers(distinct)], dtype=object)
            held[distinct == axis.own] = axis.origin
            return held[places] * self.scale
        start, stride = int(axis.origin * self.scale), int(axis.step * self.scale)
        return start + axis.offsets(indices).astype(self._dtype) * stride
