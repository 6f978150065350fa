"""Everyone who could apply: each column at any of its levels, or anywhere in its range."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.arrays import floats_of, held_in
from fairexplain.datasets.codebook import Codebook, is_code
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.derived import Derived, derived_in, moved_by, recompute_derived
from fairexplain.datasets.schema import Column, Level, dtype_holding, kind_of, numpy_dtype
from fairexplain.datasets.variants import positions
from fairexplain.errors import FairexplainError, require_known, require_type
from fairexplain.verification.trends import Trend, follow_formula

Direction = Literal["up", "down"]
SIGNS = {"up": 1, "down": -1}
#: For columns whose order their dtype does not give, some levels from low to high.
Orders = Mapping[Any, Sequence[Level]]

#: A column with no more values than this has them all listed.
ALWAYS_LISTED = 1024
_WHOLE_FLOATS = 2**53
_PARTS_OF_A_GAP = 16


@dataclass(frozen=True, eq=False)
class Variable:
    """The values that one column can take."""

    name: Any
    #: From low to high: every level, or some numbers that include both ends of the range.
    ordered: pd.Series
    #: What has no place in that order: special codes, and a missing value.
    others: pd.Series
    #: Whether ``ordered`` leaves nothing out.
    is_listed: bool
    #: The finest difference that a number records. It is 0 where any float can occur.
    step: float = 0.0
    #: Whether its values are numbers in their natural order.
    is_quantity: bool = False

    @cached_property
    def values(self) -> pd.Series:
        return pd.concat([self.ordered, self.others], ignore_index=True)

    @cached_property
    def numbers(self) -> np.ndarray:
        return floats_of(self.ordered.array)

    @property
    def is_divisible(self) -> bool:
        """Whether floats can tell all the values in its range apart."""
        return self.ordered.dtype.kind == "f" or np.abs(self.numbers).max() < _WHOLE_FLOATS

    def places(self, values: pd.Series) -> np.ndarray:
        """Numbers that rise with the order of these values, with NaN for one outside it."""
        if self.is_quantity and self.is_divisible:
            return np.where(values.isin(self.others), np.nan, floats_of(values.array))
        found = pd.Index(self.ordered.astype(object)).get_indexer(values.astype(object))
        return np.where(found < 0, np.nan, found)

    def between(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Some values strictly inside each of these gaps, wherever it holds any."""
        tried = np.linspace(low, high, _PARTS_OF_A_GAP + 1)
        if 0 < (step := self.step) <= 1:
            tried = np.vstack([tried, low + step, low + 2 * step]).round(round(-math.log10(step)))
        tried = tried.astype(numpy_dtype(self.ordered.dtype)).astype(float)
        is_code = np.isin(tried, floats_of(self.others.array))
        return np.unique(tried[(tried > low) & (tried < high) & ~is_code])

    def adding(self, numbers: np.ndarray) -> Variable:
        """The same variable, with these numbers among its ``ordered`` values."""
        numbers = np.setdiff1d(numbers, floats_of(self.others.array))
        every = held_in(np.union1d(self.numbers, numbers), self.ordered.dtype)
        return replace(self, ordered=pd.Series(every, name=self.name))

    def listing(self, most: int) -> Variable:
        """With every value listed, if its range holds no more than ``most``."""
        if self.is_listed or not self.step or not self.is_divisible:
            return self
        first, last = (round(float(end) / self.step) for end in self.numbers[[0, -1]])
        if last - first >= most or max(-first, last) >= _WHOLE_FLOATS // 8:
            return self
        steps = (np.arange(first, last + 1) * self.step).round(round(-math.log10(self.step)))
        numbers = steps.astype(numpy_dtype(self.ordered.dtype)).astype(float)
        is_within = (numbers > self.numbers[0]) & (numbers < self.numbers[-1])
        return replace(self.adding(numbers[is_within]), is_listed=True)

    def keeping(self, places: np.ndarray) -> Variable:
        """With only some of its ``ordered`` values."""
        if len(places) == len(self.ordered):
            return self
        return replace(self, ordered=self.ordered.iloc[places], is_listed=False)

    def thinned(self, most: int) -> Variable:
        """With no more than so many ``ordered`` values, evenly spaced among its own."""
        if len(self.ordered) <= most:
            return self
        return self.keeping(np.linspace(0, len(self.ordered) - 1, most).round().astype(int))


class Domain:
    """The variables of some tables of people, and the rows that can be made from them."""

    def __init__(
        self, data: Dataset, reference: pd.DataFrame | None = None, orders: Orders | None = None
    ) -> None:
        self.orders = orders or {}
        self.data, self.frame, self._reference = data, data.frame, reference
        self.derived = derived_in(data.frame, data.codebook)
        self._variables: dict[Any, Variable] = {}

    def __getitem__(self, name: Any) -> Variable:
        if name not in self._variables:
            self._variables[name] = self._read(name)
        return self._variables[name]

    def moved_with(self, name: Any) -> list[Any]:
        """A column, and those that are derived from it."""
        return [name, *(each.name for each in moved_by(self.derived, [name]))]

    def trend(self, name: Any, column: Any, sign: int) -> Trend:
        """How one column moves while another rises or, for a ``sign`` of -1, falls."""
        if name != column:
            for each in moved_by(self.derived, [column]):
                if each.name == name:
                    return self._follow(each, column, sign)
        return _own_trend(self[name], sign * (name == column))

    def changed(self, rows: pd.DataFrame, name: Any, values: pd.Series) -> pd.DataFrame:
        """Rows with other values in one column, and its derived columns computed again."""
        rows = rows.copy(deep=False)
        rows[name] = values.array
        return recompute_derived(rows, moved_by(self.derived, [name]), keeps_unknown=True)

    def make_rows(self, values: Mapping[Any, pd.Series], count: int) -> pd.DataFrame:
        """Rows with these values, each repeated as needed, and the first person's elsewhere."""
        rows = self.frame.take(np.zeros(count, dtype=int)).reset_index(drop=True)
        for name, own in values.items():
            rows[name] = own.array.take(np.arange(count) % len(own))
        return rows

    def make_person(self, values: Mapping[Any, pd.Series]) -> pd.DataFrame:
        """One such row, whose derived columns follow from the others."""
        return recompute_derived(self.make_rows(values, 1), self.derived, keeps_unknown=True)

    def _follow(self, derived: Derived, column: Any, sign: int) -> Trend:
        inputs = {n: _own_trend(self[n], sign * (n == column)) for n in derived.inputs}
        return follow_formula(derived.formula, inputs)

    def _read(self, name: Any) -> Variable:
        values = self.frame[name]
        if self._reference is not None and name in self._reference:
            values = _joined(values, self._reference[name])
        if name in self.orders:
            return _put_in_order(values.drop_duplicates(), self.orders[name])
        variable = _read_variable(values.drop_duplicates(), self.data.codebook)
        for each in self.derived:
            if each.name == name and variable.is_quantity:
                return _widened(variable, self._follow(each, None, 0))
        return variable


def require_directions(
    data: Dataset, monotone: Mapping[Any, Any], orders: Orders | None = None
) -> None:
    """Refuse a direction that cannot be meant."""
    require_type(monotone, Mapping, "`monotone` must be a dict, such as {'income': 'up'}")
    data = data.collapsed
    require_known(monotone, data.features, "column with a direction")
    for name, direction in monotone.items():
        values = data.frame[name]
        if not isinstance(direction, str) or direction not in ("up", "down"):
            raise FairexplainError(
                f"The direction of {name!r} is 'up' if more must never hurt, or 'down' if less "
                f"must never hurt. It cannot be {direction!r}."
            )
        if name not in (orders or {}) and not has_order(values):
            raise FairexplainError(
                f"The levels of {name!r} have no order, so it can have no direction. Give them an "
                "order, or leave it out."
            )


def has_order(values: pd.Series) -> bool:
    """Whether a column's own values can be told higher or lower."""
    return kind_of(values) != "nominal" or _is_yes_or_no(values)


def _is_yes_or_no(values: pd.Series) -> bool:
    return all(isinstance(value, bool) for value in values.dropna().drop_duplicates().tolist())


def _joined(values: pd.Series, more: pd.Series) -> pd.Series:
    """Both tables' values. Categories keep the first one's dtype, and its levels alone."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        more = more[more.isin(values.cat.categories) | more.isna()].astype(values.dtype)
    return pd.concat([values, more], ignore_index=True)


def _read_variable(distinct: pd.Series, codebook: Codebook) -> Variable:
    is_other = (distinct.isna() | is_code(distinct, codebook)).to_numpy(bool)
    if kind_of(distinct) != "numeric":
        levels = distinct[~is_other]
        if kind_of(distinct) == "ordinal":
            levels = levels.sort_values()
        elif _is_yes_or_no(levels):
            levels = levels.iloc[np.argsort(levels.to_numpy(bool))]
        return Variable(distinct.name, levels, distinct[is_other], is_listed=True)
    is_other = is_other | np.isinf(floats_of(distinct.array))
    numbers = distinct[~is_other].sort_values()
    column = Column.of(numbers)
    step = 0.0 if column.is_continuous else column.step
    variable = Variable(
        distinct.name, numbers, distinct[is_other], len(numbers) < 2, step, len(numbers) > 0
    )
    return variable.listing(ALWAYS_LISTED)


def _put_in_order(distinct: pd.Series, order: Sequence[Level]) -> Variable:
    places = positions(distinct, order)
    ranked = distinct.take(np.argsort(places)[(places < 0).sum() :])
    return Variable(distinct.name, ranked, distinct[places < 0], is_listed=True)


def _own_trend(variable: Variable, sign: int) -> Trend:
    if not variable.is_quantity:
        return Trend(may_rise=sign != 0, may_fall=sign != 0)
    low, high = variable.numbers[[0, -1]].tolist()
    return Trend(low, high, sign > 0, sign < 0, least_size=variable.step / 2)


def _widened(variable: Variable, reach: Trend) -> Variable:
    """A derived column, over all that its formula can give."""
    ends = [reach.low, reach.high]
    dtype = variable.ordered.dtype
    if dtype.kind != "f":
        ends = [math.floor(reach.low), math.ceil(reach.high)]
        dtype = dtype_holding(dtype, ends)
    ordered, others = variable.ordered.astype(dtype), variable.others.astype(dtype)
    whole = Variable(variable.name, ordered, others, False, float(dtype.kind != "f"), True)
    return whole.adding(np.array(ends, dtype=float)).listing(ALWAYS_LISTED)


def side_by_side(variables: Sequence[Variable], domain: Domain) -> pd.DataFrame:
    """Rows in which each variable runs through its values. They are for a column-wise encoding."""
    values = {each.name: each.values for each in variables}
    return domain.make_rows(values, max(map(len, values.values())))
