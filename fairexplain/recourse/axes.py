"""One variable's side of a person's grid.

Solvers never see values. They work on *points*: rows of indices, one index an axis. Because
every point is on the grid, no rounding afterward can undo an answer.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.errors import FairexplainError

_MOST_DECIMALS = 10
_MOST_STEPS = 2**50  # beyond this, neighboring values would be the same float
_MOST_CUTS = 8


@dataclass(frozen=True, eq=False)
class Steps:
    """Numbers a whole number of steps from the person's own, in rising order.

    Nothing is listed, so an amount in cents costs no more than an age in years.
    """

    name: str
    origin: float
    step: float
    low: float
    high: float
    dtype: Any
    size: int
    own: int
    #: The steps passed over between the person's own value and a range that does not hold it.
    skipped: int

    @classmethod
    def between(
        cls, name: str, origin: float, step: float, low: float, high: float, dtype: Any
    ) -> Steps:
        if (max(high, origin) - min(low, origin)) / step > _MOST_STEPS:
            raise FairexplainError(f"{name!r} has too many steps of {step:g}. Give a larger step.")
        # With some slack, so that float noise in any of the four costs no value at the ends.
        slack = min(1e-15 * max(abs(low), abs(high), abs(origin)) / step + 1e-9, 0.25)
        first = math.ceil((low - origin) / step - slack)
        last = math.floor((high - origin) / step + slack)
        if first > last:
            first = last = 0
        skipped = max(first - 1, -last - 1, 0)
        size = max(last, 0) - min(first, 0) + 1 - skipped
        own = -first - skipped if first < 0 else 0
        return cls(name, origin, step, low, high, dtype, size, own, skipped)

    def offsets(self, indices: np.ndarray) -> np.ndarray:
        """The signed number of steps from the person's own value."""
        away = indices - self.own
        return away + np.sign(away) * self.skipped if self.skipped else away

    def positions(self, indices: np.ndarray) -> np.ndarray:
        moved = _tidy(self.origin + self.offsets(indices) * self.step, self.origin, self.step)
        moved = moved.clip(self.low, self.high) + 0.0  # the sum turns -0.0 into 0.0
        return np.where(indices == self.own, self.origin, moved)

    def values(self, indices: np.ndarray) -> pd.Series:
        return pd.Series(self.positions(indices)).astype(self.dtype)

    def distances(self, indices: np.ndarray) -> np.ndarray:
        return _tidy(np.abs(self.offsets(indices)) * self.step, self.step)

    def cuts(self, indices: np.ndarray) -> np.ndarray:
        """For each index, the change dropped and the change cut by one step."""
        inward = indices - np.sign(indices - self.own)
        return np.column_stack([np.full(len(indices), self.own), inward])


@dataclass(frozen=True, eq=False)
class Levels:
    """Listed values, each with its distance from the person's own."""

    name: str
    listed: pd.Series
    distance: np.ndarray
    #: What rules compare: a number or a rank. A gap has none.
    position: np.ndarray
    own: int

    @property
    def size(self) -> int:
        return len(self.distance)

    def positions(self, indices: np.ndarray) -> np.ndarray:
        return self.position[indices]

    def values(self, indices: np.ndarray) -> pd.Series:
        return pd.Series(self.listed.array.take(indices), dtype=self.listed.dtype)

    def distances(self, indices: np.ndarray) -> np.ndarray:
        return self.distance[indices]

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


def _tidy(numbers: np.ndarray, *sources: float) -> np.ndarray:
    """Round to the decimals of ``sources``, so that three steps of 0.1 make exactly 0.3."""
    decimals = max(-int(Decimal(f"{source:.15g}").as_tuple().exponent) for source in sources)
    is_whole = all(source.is_integer() for source in sources)
    return numbers if is_whole or decimals > _MOST_DECIMALS else numbers.round(decimals)
