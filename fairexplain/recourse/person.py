"""A person as one row with the dtypes of the data, which is what the model was built for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import find_level, kind_of, numpy_dtype, plain
from fairexplain.errors import FairexplainError, listing

Person: TypeAlias = pd.Series | pd.DataFrame | Mapping[str, Any]


def typed_row(person: Person, data: pd.DataFrame, needed: Sequence[str]) -> pd.DataFrame:
    """The person's values for the columns of ``data``. Those not ``needed`` may be absent."""
    values = values_of(person)
    if absent := [name for name in needed if name not in values]:
        raise FairexplainError(
            f"The person has no value for {listing(absent)}. Give one for every column that the "
            "model reads; None stands for a missing value."
        )
    columns = {name: _typed(data[name], values[name]) for name in data if name in values}
    return pd.DataFrame(columns)


def values_of(person: Person) -> dict[Any, Any]:
    if isinstance(person, pd.DataFrame):
        if len(person) != 1:
            raise FairexplainError(
                f"A person is one row, and this table has {len(person):,}. Pick one of them."
            )
        return {name: column.iloc[0] for name, column in person.items()}
    if not isinstance(person, pd.Series | Mapping):
        raise FairexplainError(
            f"A person is a Series, a dict or a one-row DataFrame, not {type(person).__name__}."
        )
    return dict(person.items())


def dtype_holding(dtype: Any, numbers: Sequence[Any]) -> Any:
    """``dtype`` if it holds these numbers exactly, or else the nearest wider one."""
    if dtype.kind not in "iu":
        return dtype
    is_masked = not isinstance(dtype, np.dtype)
    if any(number % 1 for number in numbers):
        return pd.Float64Dtype() if is_masked else np.dtype(float)
    limits = np.iinfo(numpy_dtype(dtype))
    if limits.min <= min(numbers) and max(numbers) <= limits.max:
        return dtype
    if max(map(abs, numbers)) > np.iinfo(np.int64).max:
        return np.dtype(float)
    return pd.Int64Dtype() if is_masked else np.dtype(np.int64)


def _typed(column: pd.Series, value: Any) -> pd.Series:
    dtype = column.dtype
    if not pd.api.types.is_scalar(value):
        raise FairexplainError(f"The person's {column.name!r} must be one value, not {value!r}.")
    if pd.isna(value):
        if isinstance(dtype, np.dtype) and dtype.kind in "iub":
            dtype = object if dtype.kind == "b" else float
        return pd.Series([value if dtype == np.dtype(object) else None], dtype=dtype)
    if kind_of(column) == "numeric":
        number = _number(column, value)
        return pd.Series([number], dtype=dtype_holding(dtype, [number]))
    if isinstance(dtype, pd.CategoricalDtype):
        levels = dtype.categories.tolist()
        try:
            code = levels.index(find_level(value, levels, repr(column.name)))
        except FairexplainError:
            if dtype.ordered:  # a new level would have no rank
                raise
            code, dtype = len(levels), pd.CategoricalDtype([*levels, plain(value)])
        return pd.Series(pd.Categorical.from_codes([code], dtype=dtype, validate=False))
    if pd.api.types.is_bool_dtype(dtype):
        value = find_level(value, (False, True), repr(column.name))
    return pd.Series([value], dtype=dtype)


def _number(column: pd.Series, value: Any) -> float:
    if isinstance(plain(value), int):
        return int(value)
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = np.inf
    if not np.isfinite(number):
        raise FairexplainError(f"The person's {column.name!r} must be a number, not {value!r}.")
    return number
