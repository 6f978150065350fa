"""The axes of a person's grid: the values that each actionable variable may take.

Solvers never see values. They work on *points*: rows of indices, one index an axis. Because
every point is on the grid, no rounding afterward can undo an answer.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.arrays import Array
from fairexplain.datasets.schema import numpy_dtype
from fairexplain.errors import FairexplainError
from fairexplain.recourse.exact import WHOLE_FLOATS, as_written, ordered_floats, stepped

MOST_STEPS = 2**50  # beyond this, neighboring distances would be the same float
_MOST_CUTS = 8


@dataclass(frozen=True, eq=False)
class StepAxis:
    """A numeric axis: values a whole number of steps from the person's own, in rising order.

    Nothing is listed, so an amount in cents costs no more than an age in years.
    """

    name: str
    #: The person's own value as their row holds it, and as the number that steps count from.
    value: Any
    origin: Fraction
    step: Fraction
    dtype: Any
    size: int
    own: int
    #: The steps from one value to the next.
    stride: int
    #: How many more steps than that it is from the person's own value to the next lower one, and to
    #: the next higher: more where the range begins farther off, and fewer beside a round amount.
    skipped: tuple[int, int]
    #: The indices of special codes, which are no options.
    holes: tuple[int, ...] = ()

    @classmethod
    def over(
        cls, name: str, value: Any, origin: Fraction, step: Fraction, reach: range, dtype: Any
    ) -> StepAxis:
        """Build an axis from ``reach``, the numbers of steps that the limits allow."""
        below, above = reach[: bisect_left(reach, 0)], reach[bisect_right(reach, 0) :]
        first = -below[-1] if below else reach.step, above[0] if above else reach.step
        skipped = first[0] - reach.step, first[1] - reach.step
        size = len(below) + 1 + len(above)
        return cls(name, value, origin, step, dtype, size, len(below), reach.step, skipped)

    @cached_property
    def width(self) -> int:
        """The steps from its least value to its greatest."""
        return (self.size - 1) * self.stride + sum(self.skipped)

    @cached_property
    def largest(self) -> Fraction:
        """The largest absolute value."""
        ends = self.offsets(np.array([0, self.size - 1])).tolist()
        return max(abs(self.origin + end * self.step) for end in ends)

    def offsets(self, indices: np.ndarray) -> np.ndarray:
        """The signed number of steps from the person's own value."""
        away, (below, above) = indices - self.own, self.skipped
        if self.stride == 1 and not (below or above):
            return away
        return away * self.stride + (away > 0) * above - (away < 0) * below

    def place_of(self, number: float) -> int:
        """The first index whose value is at least this, or ``size``."""
        return bisect_left(range(self.size), number, key=self._number)

    def without(self, codes: Iterable[float]) -> StepAxis:
        """Copy the axis, with a hole at each of these special codes."""
        held = [numpy_dtype(self.dtype).type(c) if self.dtype.kind == "f" else c for c in codes]
        inside = [c for c in held if self._number(0) <= c <= self._number(self.size - 1)]
        holes = set()
        for code in inside:
            place = self.place_of(code)
            if self._number(place) == code:
                holes.add(place)
        return replace(self, holes=tuple(sorted(holes))) if holes else self

    def numbers(self, indices: np.ndarray) -> np.ndarray:
        if self._is_whole:
            whole = (
                self.origin.numerator + self.offsets(indices).astype(np.int64) * self.step.numerator
            )
            return whole.astype(numpy_dtype(self.dtype), copy=False)
        numbers = stepped(self.origin, self.step, self.offsets(indices), self.dtype)
        numbers[indices == self.own] = self.value
        return numbers

    def values(self, indices: np.ndarray) -> Array:
        numbers = self.numbers(indices)
        return numbers if isinstance(self.dtype, np.dtype) else pd.array(numbers, dtype=self.dtype)

    def distances(self, indices: np.ndarray) -> np.ndarray:
        """The distances from the person, as floats that tie and differ as the true ones do."""
        steps, (above, below) = np.abs(self.offsets(indices)), self.step.as_integer_ratio()
        if max(above, below) < WHOLE_FLOATS:  # so that three steps of 0.1 make 0.3
            return steps * float(above) / below
        return steps * float(self.step)

    def exact_distances(self, indices: np.ndarray) -> np.ndarray:
        return np.abs(self.offsets(indices)).astype(object) * self.step

    def cuts(self, indices: np.ndarray) -> np.ndarray:
        """The indices nearer to the person to try: the change dropped, and cut by one step."""
        inward = indices - np.sign(indices - self.own)
        for _ in self.holes:
            inward -= np.sign(inward - self.own) * np.isin(inward, self.holes)
        return np.column_stack([np.full(len(indices), self.own), inward])

    def _number(self, index: int) -> float:
        return self.numbers(np.array([index]))[0].item()

    @cached_property
    def _is_whole(self) -> bool:
        """Whether it is a column of integers, none near the end of what int64 can compute with."""
        reach = abs(self.origin.numerator) + (self.width + 1) * self.step.numerator
        return self.dtype.kind in "iu" and reach < WHOLE_FLOATS


@dataclass(frozen=True, eq=False)
class LevelAxis:
    """An axis of listed values, each with its distance from the person's own."""

    name: str
    listed: Array
    exact: Sequence[Fraction]
    #: What rules compare: a number or a rank. A missing value has none.
    positions: Sequence[Fraction | None]
    own: int = 0

    @property
    def size(self) -> int:
        return len(self.exact)

    @cached_property
    def distance(self) -> np.ndarray:
        return ordered_floats(self.exact)

    def values(self, indices: np.ndarray) -> Array:
        return self.listed.take(indices)

    def distances(self, indices: np.ndarray) -> np.ndarray:
        return self.distance[indices]

    def exact_distances(self, indices: np.ndarray) -> np.ndarray:
        return np.array(self.exact, dtype=object)[indices]

    def cuts(self, indices: np.ndarray) -> np.ndarray:
        """The indices nearer to the person to try: the change dropped, and the next values.

        Rows with fewer nearer values are padded with the drop.
        """
        return self._cuts[indices]

    @cached_property
    def _cuts(self) -> np.ndarray:
        order = np.lexsort((np.arange(self.size) != self.own, self.distance))
        nearer = np.searchsorted(self.distance[order], self.distance)
        back = np.arange(min(_MOST_CUTS, max(nearer.max() - 1, 0)), 0, -1)
        places = np.column_stack([np.zeros_like(nearer), (nearer[:, None] - back).clip(0)])
        return order[places]


Axis = StepAxis | LevelAxis


def steps_within(
    name: str, origin: Fraction, step: Fraction, low: Fraction, high: Fraction, dtype: Any
) -> range:
    """The numbers of steps from ``origin`` whose values lie from ``low`` to ``high``."""
    least, most = (low - origin) / step, (high - origin) / step
    if max(most - least, most, -least) > MOST_STEPS:
        raise FairexplainError(
            f"{name!r} has too many steps of {float(step):g}. Give a larger step."
        )
    first, last = math.ceil(least), math.floor(most)
    falls_short = first != least, last != most
    if dtype.kind == "f" and any(falls_short):
        # It is the float in the row that keeps to a limit, and one more may round onto it.
        below, above = stepped(origin, step, np.array([first - 1, last + 1]), dtype)
        first -= falls_short[0] and as_written(below) >= low
        last += falls_short[1] and as_written(above) <= high
    return range(first, last + 1)
