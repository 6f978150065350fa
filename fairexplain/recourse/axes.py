"""The axes of a person's grid: the values that each actionable variable may take.

Solvers never see values. They work on *points*: rows of indices, one index an axis. Because
every point is on the grid, no rounding afterward can undo an answer.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import Array
from fairexplain.datasets.schema import numpy_dtype
from fairexplain.errors import FairexplainError
from fairexplain.recourse.exact import WHOLE_FLOATS, as_written, ordered_floats, stepped

_MOST_STEPS = 2**50  # beyond this, neighboring distances would be the same float
_MOST_CUTS = 8


@dataclass(frozen=True, eq=False)
class Steps:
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
    #: The steps passed over between the person's own value and a range that does not hold it.
    skipped: int

    @classmethod
    def over(
        cls, name: str, value: Any, origin: Fraction, step: Fraction, reach: range, dtype: Any
    ) -> Steps:
        """``reach`` holds the numbers of steps that the limits allow."""
        first, last = (reach[0], reach[-1]) if reach else (0, 0)
        skipped = max(first - 1, -last - 1, 0)
        size = max(last, 0) - min(first, 0) + 1 - skipped
        own = -first - skipped if first < 0 else 0
        return cls(name, value, origin, step, dtype, size, own, skipped)

    @cached_property
    def largest(self) -> Fraction:
        """The largest absolute value."""
        ends = self.offsets(np.array([0, self.size - 1])).tolist()
        return max(abs(self.origin + end * self.step) for end in ends)

    def offsets(self, indices: np.ndarray) -> np.ndarray:
        """The signed number of steps from the person's own value."""
        away = indices - self.own
        return away + np.sign(away) * self.skipped if self.skipped else away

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
        """Floats that tie and differ exactly as the true distances do."""
        steps, (above, below) = np.abs(self.offsets(indices)), self.step.as_integer_ratio()
        if max(above, below) < WHOLE_FLOATS:  # so that three steps of 0.1 make 0.3
            return steps * float(above) / below
        return steps * float(self.step)

    def exact_distances(self, indices: np.ndarray) -> np.ndarray:
        return np.abs(self.offsets(indices)).astype(object) * self.step

    def cuts(self, indices: np.ndarray) -> np.ndarray:
        """For each index, the change dropped and the change cut by one step."""
        inward = indices - np.sign(indices - self.own)
        return np.column_stack([np.full(len(indices), self.own), inward])

    @cached_property
    def _is_whole(self) -> bool:
        """Whether it is a column of integers, none near the end of what int64 can compute with."""
        reach = abs(self.origin.numerator) + (self.size + self.skipped) * self.step.numerator
        return self.dtype.kind in "iu" and reach < WHOLE_FLOATS


@dataclass(frozen=True, eq=False)
class Levels:
    """Listed values, each with its distance from the person's own."""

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
        """For each index, the change dropped and the next nearer values, padded with the drop."""
        return self._cuts[indices]

    @cached_property
    def _cuts(self) -> np.ndarray:
        order = np.lexsort((np.arange(self.size) != self.own, self.distance))
        nearer = np.searchsorted(self.distance[order], self.distance)
        back = np.arange(min(_MOST_CUTS, max(nearer.max() - 1, 0)), 0, -1)
        places = np.column_stack([np.zeros_like(nearer), (nearer[:, None] - back).clip(0)])
        return order[places]


Axis = Steps | Levels


def steps_within(
    name: str, origin: Fraction, step: Fraction, low: Fraction, high: Fraction, dtype: Any
) -> range:
    """The numbers of steps from ``origin`` whose values lie from ``low`` to ``high``."""
    least, most = (low - origin) / step, (high - origin) / step
    if max(most - least, most, -least) > _MOST_STEPS:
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
