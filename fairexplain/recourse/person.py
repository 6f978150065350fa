"""People's values in the dtypes of the data, which is what the model was built for."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import (
    Array,
    array_of,
    arrays_of,
    distinct_in,
    floats_of,
    frame_from,
    groups_of,
    listed,
)
from fairexplain.datasets.schema import dtype_holding, find_level, kind_of, plain
from fairexplain.errors import FairexplainError, listing

Person: TypeAlias = pd.Series | pd.DataFrame | Mapping[str, Any]
#: Some people's values as they were given: for each column, an array or a list.
Given: TypeAlias = Mapping[Any, Any]


@dataclass(frozen=True, eq=False)
class Heading:
    """The names of some columns. Making an index of them takes longer than making a few rows."""

    names: Sequence[Any]
    index: pd.Index

    @classmethod
    def of(cls, names: Sequence[Any]) -> Heading:
        return cls(names, pd.Index(names, tupleize_cols=False))

    def among(self, present: Container[Any]) -> Heading:
        names = [name for name in self.names if name in present]
        return self if len(names) == len(self.names) else Heading.of(names)


@dataclass(frozen=True, eq=False)
class Typed:
    """Some people whose values take the same dtypes."""

    #: Their places among the people who were given.
    places: np.ndarray
    cells: Mapping[Any, Array]
    heading: Heading

    def __len__(self) -> int:
        return len(self.places)

    @property
    def frame(self) -> pd.DataFrame:
        return frame_from(self.cells.values(), self.heading.index, len(self))

    def take(self, people: np.ndarray) -> Typed:
        cells = {name: column.take(people) for name, column in self.cells.items()}
        return Typed(self.places[people], cells, self.heading)

    def among(self, places: np.ndarray) -> Typed:
        """The same, where those who were given have these places among still more people."""
        return Typed(places[self.places], self.cells, self.heading)

    def with_cells(self, frame: pd.DataFrame) -> Typed:
        return Typed(self.places, arrays_of(frame), self.heading)


def typed_people(
    given: Given, columns: Mapping[Any, Array], heading: Heading, needed: Sequence[str]
) -> list[Typed]:
    """The people's values for the data's ``columns``. Those not ``needed`` may be absent.

    A value that the data's dtype cannot hold widens it for that person alone, since a dtype can
    change how a model rounds. So the people come in groups, though mostly in one.
    """
    if absent := [name for name in needed if name not in given]:
        raise FairexplainError(
            f"The person has no value for {listing(absent)}. Give one for every column that the "
            "model reads; None stands for a missing value."
        )
    heading = heading.among(given)
    present = heading.names
    count = len(given[present[0]]) if present else 1
    retyped = {
        name: _Retyped(name, columns[name], given[name])
        for name in present
        if not _is_typed(given[name], columns[name])
    }
    kinds = [each.kinds for each in retyped.values() if len(each.dtypes) > 1]
    groups = []
    for places in groups_of(kinds) if kinds else [np.arange(count)]:
        cells = {n: (retyped[n] if n in retyped else given[n]).take(places) for n in present}
        groups.append(Typed(places, cells, heading))
    return groups


def values_of(person: Person) -> dict[Any, Any]:
    if isinstance(person, pd.DataFrame):
        if len(person) != 1:
            raise FairexplainError(
                f"A person is one row, and this table has {len(person):,}. Pick one of them."
            )
        return {name: column[0] for name, column in arrays_of(person).items()}
    if not isinstance(person, pd.Series | Mapping):
        raise FairexplainError(
            f"A person is a Series, a dict or a one-row DataFrame, not {type(person).__name__}."
        )
    if isinstance(person, pd.Series) and person.dtype == object:  # `items` is slow on text names
        return dict(zip(listed(person.index), person.to_numpy(), strict=True))
    return dict(person.items())


def _is_typed(values: Any, column: Any) -> bool:
    dtype = getattr(values, "dtype", None)
    if dtype is None or dtype != column.dtype or dtype == np.dtype(object):
        return False
    if isinstance(dtype, pd.CategoricalDtype):  # equal ones may order their levels differently
        return dtype.categories.equals(column.dtype.categories)
    return dtype.kind != "f" or not np.isinf(floats_of(values)).any()


class _Retyped:
    """One column's values, each with the dtype that it needs."""

    def __init__(self, name: Any, column: Any, given: Any) -> None:
        firsts, self._which = distinct_in(given)
        self._column, self._values, self._kinds = column, [], []
        #: The dtypes that occur. ``None`` stands for the column's levels and some new ones.
        self.dtypes: list[Any] = []
        for place in firsts.tolist():
            value, dtype = _typed(name, column, given[place])
            kind = next((k for k, each in enumerate(self.dtypes) if _is_same(each, dtype)), None)
            if kind is None:
                kind = len(self.dtypes)
                self.dtypes.append(dtype)
            self._values.append(value)
            self._kinds.append(kind)

    @property
    def kinds(self) -> np.ndarray:
        """For each person, the place of their dtype."""
        return np.array(self._kinds)[self._which]

    def take(self, people: np.ndarray) -> Array:
        """The column for these people, whose dtype is the same."""
        which = self._which[people].tolist()
        values, dtype = [self._values[k] for k in which], self.dtypes[self._kinds[which[0]]]
        if dtype is None:
            dtype = pd.CategoricalDtype([*listed(self._column.categories), *dict.fromkeys(values)])
        return array_of(values, dtype)


def _is_same(first: Any, second: Any) -> bool:
    # NumPy takes None for float64.
    return first is second or (first is not None and second is not None and first == second)


def _typed(name: Any, column: Array, value: Any) -> tuple[Any, Any]:
    """A value as the column would hold it, and the dtype for that; ``None`` for a new level."""
    dtype = column.dtype
    if not pd.api.types.is_scalar(value):
        raise FairexplainError(f"The person's {name!r} must be one value, not {value!r}.")
    if pd.isna(value):
        if isinstance(dtype, np.dtype) and dtype.kind in "iub":
            dtype = np.dtype(object if dtype.kind == "b" else float)
        return value if dtype == np.dtype(object) else None, dtype
    if kind_of(column) == "numeric":
        # A ratio can be infinite, and the data then shows that the model is given such a value.
        is_infinite_as_in_data = value in (np.inf, -np.inf) and value in column
        number = value if is_infinite_as_in_data else _number(name, value)
        return number, dtype_holding(dtype, [number])
    if isinstance(dtype, pd.CategoricalDtype):
        try:
            return find_level(value, listed(dtype.categories), repr(name)), dtype
        except FairexplainError:
            if dtype.ordered:  # a new level would have no rank
                raise
            return plain(value), None
    if pd.api.types.is_bool_dtype(dtype):
        value = find_level(value, (False, True), repr(name))
    return value, dtype


def _number(name: Any, value: Any) -> float:
    if isinstance(plain(value), int):
        return int(value)
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = np.inf
    if not np.isfinite(number):
        raise FairexplainError(f"The person's {name!r} must be a number, not {value!r}.")
    return number
