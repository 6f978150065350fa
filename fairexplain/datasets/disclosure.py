"""Which values of a table may be shown to people who may not see its rows.

A value may be shown if enough people share it. A number that few share may be shown rounded, unless
it is among the highest or the lowest.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.codebook import spelling
from fairexplain.datasets.groups import mark_compared
from fairexplain.datasets.identifiers import find_person_column
from fairexplain.datasets.schema import kind_of

#: No figure rests on fewer people, and no value is quoted that fewer people share.
FEWEST_PEOPLE = 10
#: Rounding leaves a number two digits, and its column's range at least this many steps.
_STEPS = 20


def index_by_person(
    frame: pd.DataFrame, sensitive: Collection[Any], besides: Collection[Any] = ()
) -> pd.DataFrame:
    """The rows, under an index that repeats where they are plainly of one person.

    The columns ``besides``, such as a model's inputs, name nobody.
    """
    name = None if _has_repeats(frame.index) else find_person_column(frame, sensitive, besides)
    return frame if name is None else frame.set_axis(pd.Index(frame[name]))


def count_people(
    codes: np.ndarray, count: int, index: pd.Index, where: np.ndarray | None = None
) -> np.ndarray:
    """How many people have each code, among the rows ``where``.

    Rows with the same identifier, which a named ``index`` holds, are one person.
    """
    rows = codes >= 0 if where is None else where & (codes >= 0)
    if not _has_repeats(index):
        return np.bincount(codes[rows], minlength=count)
    persons = pd.factorize(index, use_na_sentinel=False)[0]
    pairs = pd.unique(persons[rows].astype(np.int64) * count + codes[rows])
    return np.bincount(pairs % max(count, 1), minlength=count)


def compares_few(codes: np.ndarray, index: pd.Index, parts: Sequence[np.ndarray]) -> bool:
    """Whether a gap between the groups ``codes`` rests on a rate among a few people.

    Each of ``parts`` marks the rows of one rate, such as those with the favorable outcome.
    """
    count = codes.max() + 1
    rows = np.zeros(count) + sum(np.bincount(codes[part], minlength=count) for part in parts)
    sizes = [count_people(codes, count, index, part)[mark_compared(rows)] for part in parts]
    return any(((people > 0) & (people < FEWEST_PEOPLE)).any() for people in sizes)


def count_likely_people(
    probabilities: np.ndarray, index: pd.Index, where: np.ndarray
) -> np.ndarray:
    """As ``count_people``, for estimated groups: how many people the probabilities single out.

    Where they are certain, that is the group's size. Their sum would not do, since many slight ones
    could make up a group whose figures rest on its one likely member.
    """
    table = pd.DataFrame(probabilities[where], index[where])
    table = table.groupby(level=0).mean() if _has_repeats(index) else table
    rest = 1 - table.mean()
    singled_out = (table.var(ddof=0) * len(table) / rest).where(rest > 1e-9, len(table))
    return singled_out.round(6).to_numpy()


class ColumnValues:
    """One column's distinct values, and how many people have each.

    Tables may hold the same people, so a value counts as often as in the table that has it most.
    """

    def __init__(self, parts: Iterable[pd.Series]) -> None:
        self._parts = list(parts)
        self.is_numeric = all(kind_of(part) == "numeric" for part in self._parts)

    @cached_property
    def people(self) -> pd.Series:
        """The number of people by value. Numbers are in rising order, and levels are text."""
        counts = [self._count(part) for part in self._parts]
        people = counts[0] if len(counts) == 1 else pd.concat(counts)
        if not people.index.is_unique:
            people = people.groupby(level=0, sort=False).max()
        return people[np.isfinite(people.index)].sort_index() if self.is_numeric else people

    def is_common(self, value: Any) -> bool:
        """Whether enough people have it. A number may be given as text."""
        key = float(pd.to_numeric(value, errors="coerce")) if self.is_numeric else spelling(value)
        return bool(self.people.get(key, 0) >= FEWEST_PEOPLE)

    def has_rare_number(self, number: float, margin: float) -> bool:
        """Whether few people have ``number``, or some value within ``margin`` of it."""
        first = self.people.index.searchsorted(number - margin)
        last = self.people.index.searchsorted(number + margin, side="right")
        return last > first and bool(self.people.iloc[first:last].max() < FEWEST_PEOPLE)

    @cached_property
    def inner_range(self) -> tuple[float, float] | None:
        """The lowest and the highest number that enough people reach or pass."""
        people = self.people
        low = people.index[people.cumsum() >= FEWEST_PEOPLE]
        high = people.index[people.iloc[::-1].cumsum().iloc[::-1] >= FEWEST_PEOPLE]
        return (low[0], high[-1]) if len(low) and low[0] <= high[-1] else None

    def blur(self, number: float) -> float | None:
        """The number as it may be shown: itself, rounded, or ``None`` for an extreme one."""
        if self.is_common(number):
            return number
        if self.inner_range is None:
            return None
        low, high = self.inner_range
        if not low <= number <= high:
            return None
        # In a skewed column, a step of the whole range would turn most numbers into 0.
        step = min((high - low) / _STEPS or math.inf, abs(number) / 10) or 1.0
        return round(number, -math.floor(math.log10(step))) + 0.0

    def _count(self, values: pd.Series) -> pd.Series:
        if self.is_numeric:
            numbers = values.to_numpy(float, na_value=np.nan)
            if not _has_repeats(values.index):  # sorting is several times as fast as hashing
                distinct, counts = np.unique(numbers, return_counts=True)
                return pd.Series(counts, distinct)
            codes, distinct = pd.factorize(numbers)
            index = pd.Index(distinct)
        else:
            codes, levels = pd.factorize(values.astype(str) if _is_nested(values) else values)
            texts = [each if type(each) is str else spelling(each) for each in levels.tolist()]
            index = pd.Index(texts, dtype=object)
        return pd.Series(count_people(codes, len(index), values.index), index)


def _has_repeats(index: pd.Index) -> bool:
    return index.name is not None and not index.is_unique


def _is_nested(values: pd.Series) -> bool:
    """Whether a user's own frame holds lists or the like, which cannot be counted as they are."""
    return values.dtype == object and not all(map(pd.api.types.is_hashable, values))
