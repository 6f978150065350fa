"""Numeric actionable variables: their range, their step, and the axis that they give a person."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.arrays import array_of
from fairexplain.datasets.schema import (
    STEPS_IF_CONTINUOUS,
    Column,
    Kind,
    dtype_holding,
    finite_in,
    float_noise,
    numpy_dtype,
)
from fairexplain.errors import FairexplainError
from fairexplain.recourse.actions import Action
from fairexplain.recourse.axes import MOST_STEPS, Axis, LevelAxis, StepAxis, steps_within
from fairexplain.recourse.exact import as_held, as_written, in_one_scale, stepped
from fairexplain.recourse.sentences import format_number

_MOST_FILL_STEPS = 1000
_MOST_LISTED_MULTIPLES = 50_000
#: One value in this many, at each end, is left out of a span.
_OUTLYING = 100
_FEWEST_STEPS_IN_A_SPAN = 100


@dataclass(frozen=True, eq=False)
class Quantity:
    """A number that moves in steps, or among the ``allowed`` numbers of its action."""

    action: Action
    column: Column
    #: The column's finite values, without its special codes.
    numbers: np.ndarray
    codes: Sequence[float] = ()
    kind: ClassVar[Kind] = "numeric"
    #: For each dtype of a person's cell, that of their axis; and the action's limits in each dtype.
    _widened: dict[Any, Any] = field(default_factory=dict, init=False)
    _stated_limits: dict[Any, tuple[Any, ...]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, action: Action, values: pd.Series, codes: Sequence[float]) -> Quantity:
        values = values[~values.isin(codes)] if codes else values
        numbers = finite_in(values)
        return cls(action, Column.of(values), numbers if len(numbers) else np.zeros(1), codes)

    @cached_property
    def low(self) -> Fraction:
        return self._recorded(self.numbers.min())

    @cached_property
    def high(self) -> Fraction:
        return self._recorded(self.numbers.max())

    @cached_property
    def step(self) -> Fraction:
        """The stated step or, for a continuous column, a share of its range."""
        if self._stated_step is not None:
            return self._stated_step
        step = (self.high - self.low) / STEPS_IF_CONTINUOUS
        return min(step, self._usual_width / _FEWEST_STEPS_IN_A_SPAN) or step or Fraction(1)

    @cached_property
    def span(self) -> Fraction:
        """The distance that counts as an effort of 1: the data's range without its outliers."""
        return self._usual_width or self.high - self.low or self.step

    def position(self, value: Any) -> Fraction | None:
        """A person's value as a fraction, or ``None`` if it is no finite amount or is a code."""
        return self._recorded(value) if self._is_amount(value) else None

    def _is_amount(self, value: Any) -> bool:
        return not (pd.isna(value) or math.isinf(value) or value in self.codes)

    def axis(self, value: Any, dtype: Any) -> Axis:
        """The values that a person may move to, whose own is in a column of this dtype.

        A wider dtype changes how a model rounds, so an axis with no other value keeps the person's.
        """
        axis = self._axis(value, dtype)
        if axis.size == 1 and axis.dtype != dtype:
            return self._listed(value, np.empty(0), [], dtype)
        return axis

    def _axis(self, value: Any, dtype: Any) -> Axis:
        origin, action = self.position(value), self.action
        if action.allowed is not None:
            return self._allowed(value, dtype, action.allowed)
        if origin is None:
            return self._filled(value, dtype)
        if dtype not in self._widened:
            self._widened[dtype] = self._dtype_of_steps(origin, dtype)
        dtype = self._widened[dtype]
        low, high = self._limits(origin, dtype, min(self.low, origin), max(self.high, origin))
        if action.multiple is not None:
            return self._multiples(value, origin, low, high, dtype)
        reach = steps_within(action.name, origin, self.step, low, high, dtype)
        steps = StepAxis.over(action.name, value, origin, self.step, reach, dtype)
        return steps.without(self.codes)

    def _dtype_of_steps(self, origin: Fraction, dtype: Any) -> Any:
        """A dtype that holds an axis. It is the same for any origin that ``dtype`` holds."""
        dtype = dtype_holding(dtype, [origin, self.step])
        low, high = self._limits(origin, dtype, min(self.low, origin), max(self.high, origin))
        return dtype_holding(dtype, [origin, math.floor(low), math.floor(high)])

    def _allowed(self, value: Any, dtype: Any, allowed: Sequence[Any]) -> LevelAxis:
        low, high = self._limits(self.position(value), dtype, -math.inf, math.inf)
        numbers = [number for number in sorted(allowed) if low <= as_held(number, dtype) <= high]
        if self.action.multiple is not None:
            numbers = [number for number in numbers if not as_written(number) % self.step]
        dtype = dtype_holding(dtype, [0, *numbers, *_known(value)])
        held = np.unique(np.array(numbers, dtype=numpy_dtype(dtype)))
        return self._listed(value, held, [*map(self._recorded, held)], dtype)

    def is_capped(self, side: str) -> bool:
        """Whether the action ends the axis on this side before the data does."""
        action, is_up = self.action, side == "up"
        listed = action.allowed and (max if is_up else min)(action.allowed)
        ends: Any = [
            end for end in (action.high if is_up else action.low, listed) if end is not None
        ]
        return any(end < self.high if is_up else end > self.low for end in ends)

    def spacing(self, value: Any, dtype: Any) -> str:
        """How its values lie, in words, if the column could hold others between them."""
        action, is_filled = self.action, not self._is_amount(value)
        step = self._fill_step(dtype) if is_filled else self.step
        if action.allowed is not None:
            return "among the values on offer"
        if self.column.is_continuous and self._stated_step is None:
            return ""
        if step <= self._column_step and not self.column.is_continuous:
            return ""
        return f"in {'steps' if action.multiple is None else 'multiples'} of {format_number(step)}"

    def notes(self, label: str, value: Any, dtype: Any) -> Iterator[str]:
        """Note where the grid lacks values that the person would expect on it."""
        action = self.action
        if action.allowed is not None:
            return
        if not self._is_amount(value):
            step = self._fill_step(dtype)
            if step > self.step:
                size = format_number(step)
                yield f"The missing {label} was filled in only at steps of {size}."
        for limit, side in ((action.low, -1), (action.high, 1)):
            if limit is not None and side * (self._recorded(limit) - as_held(limit, dtype)) > 0:
                yield (
                    f"The limit {limit!r} of {label} just leaves out "
                    f"{format_number(self._recorded(limit))}. Round it if that was meant."
                )

    def _multiples(self, value: Any, origin: Fraction, low: Any, high: Any, dtype: Any) -> Axis:
        """An axis of round multiples.

        Distances count the largest unit that both the own value and a multiple are made of.
        """
        name, step, zero = self.action.name, self.step, Fraction(0)
        counts = steps_within(name, zero, step, low, high, dtype)
        start, stride = (origin / step).as_integer_ratio()
        if abs(start) + stride * max(abs(counts.start), abs(counts.stop)) < MOST_STEPS:
            reach = range(counts.start * stride - start, counts.stop * stride - start, stride)
            return StepAxis.over(name, value, origin, step / stride, reach, dtype).without(
                self.codes
            )
        if len(counts) > _MOST_LISTED_MULTIPLES:
            raise FairexplainError(
                f"{name!r} has too many multiples of {format_number(step)} beside a value with so "
                "many decimals. Give a larger multiple, or narrower limits."
            )
        held = stepped(*in_one_scale(zero, step), np.array(counts, dtype=int), dtype)
        return self._listed(value, held, [count * step for count in counts], dtype)

    def _fill_step(self, dtype: Any) -> Fraction:
        """The step between the values that may fill a missing one. A wide range widens it."""
        low, high = self._limits(None, dtype, self.low, self.high)
        return self.step * max(1, math.ceil((high - low) / self.step / _MOST_FILL_STEPS))

    def _filled(self, value: Any, dtype: Any) -> LevelAxis:
        low, high = self._limits(None, dtype, self.low, self.high)
        start = self.low if self.action.low is None else self._recorded(self.action.low)
        start = start if self.action.multiple is None else Fraction(0)
        step = self._fill_step(dtype)
        dtype = dtype_holding(dtype, [start, step, high // 1, *_known(value)])
        offsets = np.array(steps_within(self.action.name, start, step, low, high, dtype), dtype=int)
        held = np.unique(stepped(*in_one_scale(start, step), offsets, dtype))
        if len(held) < len(offsets):  # floats lie farther apart than the steps
            return self._listed(value, held, [*map(as_written, held)], dtype)
        return self._listed(value, held, [start + k * step for k in offsets.tolist()], dtype)

    def _listed(
        self, value: Any, held: np.ndarray, numbers: Sequence[Fraction], dtype: Any
    ) -> LevelAxis:
        origin = self.position(value)
        is_code = np.isin(held, np.array(self.codes, held.dtype if dtype.kind == "f" else float))
        others = [k for k, number in enumerate(numbers) if number != origin and not is_code[k]]
        # A missing value has no distance to anything. Filling it costs a step, plus the distance
        # from the median, so that ordinary values come first.
        center, extra = (self._median, self.step) if origin is None else (origin, 0)
        return LevelAxis(
            self.action.name,
            array_of([value, *held[others]], dtype),
            [Fraction(0), *(abs(numbers[place] - center) + extra for place in others)],
            [origin, *(numbers[place] for place in others)],
        )

    def _limits(self, origin: Fraction | None, dtype: Any, low: Any, high: Any) -> tuple[Any, Any]:
        """The action's limits and direction, with ``low`` and ``high`` where it sets none."""
        action = self.action
        if dtype not in self._stated_limits:
            ends = (
                end if end is None else as_held(end, dtype) for end in (action.low, action.high)
            )
            self._stated_limits[dtype] = tuple(ends)
        stated_low, stated_high = self._stated_limits[dtype]
        low = low if stated_low is None else stated_low
        high = high if stated_high is None else stated_high
        if origin is not None and action.direction == "up":
            low = max(low, origin)
        if origin is not None and action.direction == "down":
            high = min(high, origin)
        return low, high

    @cached_property
    def _usual_width(self) -> Fraction:
        """The range without the lowest and the highest hundredth of the values."""
        outlying = len(self.numbers) // _OUTLYING
        ends = [outlying, len(self.numbers) - 1 - outlying]
        low, high = map(self._recorded, np.sort(self.numbers)[ends])
        return high - low

    @cached_property
    def _median(self) -> Fraction:
        middle = [(len(self.numbers) - 1) // 2, len(self.numbers) // 2]
        below, above = map(self._recorded, np.partition(self.numbers, middle)[middle])
        return (below + above) / 2

    @cached_property
    def _column_step(self) -> Fraction:
        return as_written(self.column.step)

    @cached_property
    def _stated_step(self) -> Fraction | None:
        """The action's step or multiple, or else the column's step if it records decimals."""
        stated = self.action.step or self.action.multiple
        if stated is None:
            return None if self.column.is_continuous else self._column_step
        step = as_written(stated)
        return step if step.denominator < 10**9 else Fraction(f"{stated:.15g}")

    def _recorded(self, value: Any) -> Fraction:
        """A value of the data, with 0.1 + 0.2 read as the 0.3 that a column of tenths records."""
        number, step = as_written(value), self._stated_step
        if step is None or not isinstance(value, float | np.floating):
            return number
        unit = step if self.column.is_continuous else self._column_step
        if not (number.numerator * unit.denominator) % (number.denominator * unit.numerator):
            return number
        nearest = round(number / unit) * unit
        is_noise = abs(nearest - number) <= float(float_noise(value, float(min(unit, step))))
        return nearest if is_noise else number


def _known(value: Any) -> list[Any]:
    return [] if pd.isna(value) else [value]
