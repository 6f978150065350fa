"""A person as one row with the dtypes of the data, which is what the model was built for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import Array, array_of, arrays_of, frame_from, listed
from fairexplain.datasets.schema import dtype_holding, find_level, kind_of, plain
from fairexplain.errors import FairexplainError, listing

Person: TypeAlias = pd.Series | pd.DataFrame | Mapping[str, Any]


def typed_row(person: Person, columns: Mapping[Any, Array], needed: Sequence[str]) -> pd.DataFrame:
    """The person's values for the data's ``columns``. Those not ``needed`` may be absent."""
    values = values_of(person)
    if absent := [name for name in needed if name not in values]:
        raise FairexplainError(
            f"The person has no value for {listing(absent)}. Give one for every column that the "
            "model reads; None stands for a missing value."
        )
    names = [name for name in columns if name in values]
    row = [_typed(name, columns[name], values[name]) for name in names]
    return frame_from(row, pd.Index(names, tupleize_cols=False), 1)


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
    return dict(person.items())


def _typed(name: Any, column: Array, value: Any) -> Array:
    dtype = column.dtype
    if not pd.api.types.is_scalar(value):
        raise FairexplainError(f"The person's {name!r} must be one value, not {value!r}.")
    if pd.isna(value):
        if isinstance(dtype, np.dtype) and dtype.kind in "iub":
            dtype = np.dtype(object if dtype.kind == "b" else float)
        return array_of([value if dtype == np.dtype(object) else None], dtype)
    if kind_of(column) == "numeric":
        # A ratio can be infinite, and the data then shows that the model is given such a value.
        is_infinite_as_in_data = value in (np.inf, -np.inf) and value in column
        number = value if is_infinite_as_in_data else _number(name, value)
        return array_of([number], dtype_holding(dtype, [number]))
    if isinstance(dtype, pd.CategoricalDtype):
        levels = listed(dtype.categories)
        try:
            code = levels.index(find_level(value, levels, repr(name)))
        except FairexplainError:
            if dtype.ordered:  # a new level would have no rank
                raise
            code, dtype = len(levels), pd.CategoricalDtype([*levels, plain(value)])
        return pd.Categorical.from_codes(np.array([code]), dtype=dtype, validate=False)
    if pd.api.types.is_bool_dtype(dtype):
        value = find_level(value, (False, True), repr(name))
    return array_of([value], dtype)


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
