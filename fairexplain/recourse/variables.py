"""Actionable variables: an action validated against its column, which gives a person an axis."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import Array, array_of, distinct_in, scalars_in
from fairexplain.datasets.codebook import Codebook, numeric_codes
from fairexplain.datasets.schema import Column, Kind, Level, find_level, kind_of, levels_in, plain
from fairexplain.errors import FairexplainError, listing
from fairexplain.recourse.actions import Action, is_number
from fairexplain.recourse.axes import Axes, LevelAxis
from fairexplain.recourse.exact import as_written
from fairexplain.recourse.quantities import Quantity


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
    #: Special codes, which are not among ``levels``.
    codes: tuple[Level, ...] = ()

    @property
    def span(self) -> Fraction:
        """The distance that counts as an effort of 1: the largest there is."""
        if self.matrix is not None:
            return as_written(np.nanmax(self.matrix) or 1)
        return Fraction(max(len(self.levels) - 1, 1) if self.kind == "ordinal" else 1)

    def position(self, value: Any) -> Fraction | None:
        value = plain(value)
        if pd.isna(value) or value in self.codes:
            return None
        place = self.levels.index(value) if value in self.levels else -1
        unmeasured = self.matrix is not None and np.isnan(self.matrix[place, place])
        if unmeasured or (place < 0 and (self.kind == "ordinal" or self.matrix is not None)):
            raise FairexplainError(
                f"The person's {self.action.name!r} is {value!r}, which its `order` or "
                "`distances` leaves out. Add that level."
            )
        return Fraction(place)

    def axis(self, value: Any, dtype: Any) -> LevelAxis:
        origin = self.position(value)
        rank = np.nan if origin is None else int(origin)
        others = self.targets[self.targets != rank]
        if origin is not None and self.action.direction == "up":
            others = others[others > rank]
        if origin is not None and self.action.direction == "down":
            others = others[others < rank]
        if origin is None or (self.kind == "nominal" and self.matrix is None):
            distances = np.ones(len(others), dtype=int)
        elif self.matrix is not None:
            distances = self.matrix[int(origin), others]
        else:
            distances = np.abs(others - rank)
        values = [value, *(self.levels[place] for place in others)]
        return LevelAxis(
            self.action.name,
            array_of(values, dtype),
            [Fraction(0), *map(as_written, distances.tolist())],
            [origin, *map(Fraction, others.tolist())],
            is_ordered=self.kind == "ordinal" and origin is not None,
        )


Variable = Quantity | Category


def build_axes(variable: Variable, own: Array) -> Axes:
    """An axis for each person, from their own values. The dtypes of the axes may still differ."""
    firsts, which = distinct_in(own)
    values = scalars_in(own.take(firsts))
    return Axes([variable.axis(value, own.dtype) for value in values], which)


def variable_of(action: Action, values: pd.Series, codebook: Codebook) -> Variable:
    if kind_of(values) == "numeric" and action.order is None and action.distances is None:
        return _quantity(action, values, numeric_codes(codebook, action.name))
    return _category(_unlabeled(action, values, codebook), Column.of(values), values, codebook)


def _unlabeled(action: Action, values: pd.Series, codebook: Codebook) -> Action:
    """Copy an action, with the levels in place of any labels that it names them by."""
    if action.name not in codebook.one_hot and action.name not in codebook.level_labels:
        return action
    levels = levels_in(values)
    named = {codebook.level(action.name, each): each for each in levels} | {e: e for e in levels}
    fields = {field: getattr(action, field) for field in ("allowed", "order", "labels")}
    given: Any = {field: [named.get(x, x) for x in v] for field, v in fields.items() if v}
    return replace(action, **given)


def _quantity(action: Action, values: pd.Series, codes: list[float]) -> Quantity:
    bounds = [bound for bound in (action.low, action.high) if bound is not None]
    if strays := [value for value in (*bounds, *(action.allowed or ())) if not is_number(value)]:
        raise FairexplainError(f"{action.name!r} takes finite numbers, not {listing(strays)}.")
    _require_rising(action, bounds)
    return Quantity.of(action, values, codes)


def _category(action: Action, column: Column, values: pd.Series, codebook: Codebook) -> Category:
    name = action.name
    usual = column.levels or levels_in(values)
    declared = tuple(values.dtype.categories.tolist()) if values.dtype.name == "category" else usual
    kind: Kind = "nominal" if action.order is None and column.kind == "nominal" else "ordinal"
    if (action.step, action.multiple) != (None, None):
        raise FairexplainError(
            f"{name!r} has levels, so it takes no `step` or `multiple`. Use `allowed`."
        )
    is_bounded = action.direction in ("up", "down") or (action.low, action.high) != (None, None)
    if kind == "nominal" and is_bounded:
        raise FairexplainError(
            f"{name!r} has no order, so it takes no direction or bounds. Give its `order`, or "
            "list the `allowed` levels."
        )
    levels = declared if action.order is None else tuple(action.order)
    wanted = usual
    if action.allowed is not None:
        wanted = tuple(find_level(level, declared, repr(name)) for level in action.allowed)
    codes = tuple(level for level in declared if codebook.is_special(name, level))
    levels, wanted = (tuple(x for x in each if x not in codes) for each in (levels, wanted))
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
    return Category(action, kind, levels, np.array(targets, dtype=int), matrix, codes)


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
