"""An action checked against its column. Given a person, it yields an axis of their grid."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import Column, Kind, Level, find_level, levels_in, plain
from fairexplain.errors import FairexplainError, listing
from fairexplain.recourse.actions import Action, is_number
from fairexplain.recourse.axes import Axis, Levels, Steps
from fairexplain.recourse.person import dtype_holding

_MOST_VALUES_FOR_A_GAP = 1000


@dataclass(frozen=True, eq=False)
class Quantity:
    """A number that moves in steps, or among the ``allowed`` numbers of its action."""

    action: Action
    low: float
    high: float
    step: float
    median: float
    kind: Kind = "numeric"

    @property
    def span(self) -> float:
        """The distance that counts as an effort of 1: the data's range."""
        return self.high - self.low or self.step

    def position(self, own: pd.Series) -> float:
        return np.nan if own.isna().iloc[0] else _as_written(own.iloc[0])

    def axis(self, own: pd.Series) -> Axis:
        action, origin = self.action, self.position(own)
        low = float(np.fmin(self.low, origin) if action.low is None else action.low)
        high = float(np.fmax(self.high, origin) if action.high is None else action.high)
        if action.allowed is not None:
            low = -np.inf if action.low is None else low
            high = np.inf if action.high is None else high
        low = float(np.fmax(low, origin)) if action.direction == "up" else low
        high = float(np.fmin(high, origin)) if action.direction == "down" else high
        if action.allowed is not None:
            numbers = np.array(sorted(action.allowed), dtype=float)
            return self._listed(own, numbers[(numbers >= low) & (numbers <= high)])
        if np.isnan(origin):
            stride = max(1.0, np.ceil((high - low) / self.step / _MOST_VALUES_FOR_A_GAP))
            steps = Steps.between(action.name, low, self.step * float(stride), low, high, float)
            return self._listed(own, steps.positions(np.arange(steps.size if low <= high else 0)))
        dtype = dtype_holding(own.dtype, [origin, self.step, low // 1, high // 1])
        return Steps.between(action.name, origin, self.step, low, high, dtype)

    def _listed(self, own: pd.Series, numbers: np.ndarray) -> Levels:
        origin = self.position(own)
        others = numbers[numbers != origin]
        # A gap is at no distance from anything. Filling it costs a step, plus the way from the
        # median, so that ordinary values come first.
        away = np.abs(others - self.median) + self.step if np.isnan(origin) else others - origin
        position = np.append(origin, others)
        listed = pd.Series(position).astype(dtype_holding(own.dtype, [0, *others]))
        return Levels(self.action.name, listed, np.append(0, np.abs(away).round(10)), position, 0)


@dataclass(frozen=True, eq=False)
class Category:
    """A variable that moves among levels."""

    action: Action
    kind: Kind
    #: Every level that has a rank or a distance, in order.
    levels: tuple[Level, ...]
    #: The places in ``levels`` of those that a person may change to.
    targets: np.ndarray
    #: The user's distances between ``levels``, if any.
    matrix: np.ndarray | None

    @property
    def span(self) -> float:
        """The distance that counts as an effort of 1: the largest there is."""
        if self.matrix is not None:
            return float(np.nanmax(self.matrix)) or 1.0
        return max(len(self.levels) - 1.0, 1.0) if self.kind == "ordinal" else 1.0

    def position(self, own: pd.Series) -> float:
        if own.isna().iloc[0]:
            return np.nan
        value = plain(own.iloc[0])
        place = self.levels.index(value) if value in self.levels else -1
        unmeasured = self.matrix is not None and np.isnan(self.matrix[place, place])
        if unmeasured or (place < 0 and (self.kind == "ordinal" or self.matrix is not None)):
            raise FairexplainError(
                f"The person's {self.action.name!r} is {value!r}, which its `order` or "
                "`distances` leaves out. Add that level."
            )
        return float(place)

    def axis(self, own: pd.Series) -> Levels:
        origin = self.position(own)
        barred = {"up": self.targets < origin, "down": self.targets > origin, "both": False}
        others = self.targets[(self.targets != origin) & ~np.array(barred[self.action.direction])]
        if np.isnan(origin) or (self.kind == "nominal" and self.matrix is None):
            distance = np.ones(len(others))
        elif self.matrix is not None:
            distance = self.matrix[int(origin), others]
        else:
            distance = np.abs(others - origin)
        values = [own.iloc[0], *(self.levels[place] for place in others)]
        listed = pd.Series(values, dtype=own.dtype)
        position = np.append(origin, others)
        return Levels(self.action.name, listed, np.append(0.0, distance), position, 0)


Variable = Quantity | Category


def variable_of(action: Action, values: pd.Series) -> Variable:
    column = Column.of(values)
    if column.kind == "numeric" and action.order is None and action.distances is None:
        return _quantity(action, column, values)
    return _category(action, column, values)


def _quantity(action: Action, column: Column, values: pd.Series) -> Quantity:
    bounds = [bound for bound in (action.low, action.high) if bound is not None]
    if strays := [value for value in (*bounds, *(action.allowed or ())) if not is_number(value)]:
        raise FairexplainError(f"{action.name!r} takes finite numbers, not {listing(strays)}.")
    _require_rising(action, bounds)
    low, high = column.low, column.high
    if values.dtype.kind == "f" and values.dtype.itemsize == 4:
        low, high = _as_written(np.float32(low)), _as_written(np.float32(high))
    median = float(values.median()) if column.gaps < len(values) else 0.0
    return Quantity(action, low, high, float(action.step or column.step), median)


def _category(action: Action, column: Column, values: pd.Series) -> Category:
    name = action.name
    usual = column.levels or levels_in(values)
    declared = tuple(values.cat.categories.tolist()) if values.dtype == "category" else usual
    kind: Kind = "nominal" if action.order is None and column.kind == "nominal" else "ordinal"
    if action.step is not None:
        raise FairexplainError(f"{name!r} has levels, so it takes no `step`. Use `allowed`.")
    if kind == "nominal" and (action.direction, action.low, action.high) != ("both", None, None):
        raise FairexplainError(
            f"{name!r} has no order, so it takes no direction or bounds. Give its `order`, or "
            "list the `allowed` levels."
        )
    levels = declared if action.order is None else tuple(action.order)
    wanted = usual
    if action.allowed is not None:
        wanted = tuple(find_level(level, declared, repr(name)) for level in action.allowed)
    _require_all(wanted, levels, f"The order of {name!r}")
    ends = [
        default if bound is None else levels.index(find_level(bound, levels, repr(name)))
        for bound, default in ((action.low, 0), (action.high, max(len(levels) - 1, 0)))
    ]
    _require_rising(action, ends)
    targets = [k for k, level in enumerate(levels) if level in wanted and ends[0] <= k <= ends[1]]
    matrix = None
    if action.distances is not None:
        labels = tuple(action.labels or action.order or usual)
        if len(labels) != len(action.distances):
            raise FairexplainError(
                f"The distances of {name!r} need a row and a column for each of "
                f"{listing(labels)}, in that order."
            )
        _require_all(wanted, labels, f"The matrix of distances of {name!r}")
        table = pd.DataFrame(action.distances, index=list(labels), columns=list(labels))
        matrix = table.reindex(index=list(levels), columns=list(levels)).to_numpy()
    return Category(action, kind, levels, np.array(targets, dtype=int), matrix)


def _require_rising(action: Action, ends: list[Any]) -> None:
    if ends != sorted(ends):
        raise FairexplainError(
            f"The low end of {action.name!r} ({action.low!r}) is above its high end "
            f"({action.high!r}). Swap them."
        )


def _require_all(wanted: tuple[Level, ...], given: tuple[Level, ...], what: str) -> None:
    if absent := [level for level in wanted if level not in given]:
        raise FairexplainError(
            f"{what} leaves out {listing(absent)}. Add every level, or list the `allowed` ones."
        )


def _as_written(number: Any) -> float:
    """A float32 such as 0.1 as the 0.1 that was meant, not as 0.10000000149."""
    return float(str(number))
