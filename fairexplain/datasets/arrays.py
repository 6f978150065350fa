"""A frame's columns as bare arrays. For a few rows, making a Series costs more than the work."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

Array: TypeAlias = np.ndarray | ExtensionArray

_IS_PANDAS_3 = int(pd.__version__.partition(".")[0]) >= 3


def listed(index: pd.Index) -> list[Any]:
    """An index as a list. ``tolist`` is slower, as it takes text out of Arrow one by one."""
    values = index.array if index.nlevels == 1 else None
    if isinstance(values, pd.arrays.ArrowStringArray) and not index.hasnans:
        return values.__arrow_array__().to_pylist()
    return index.tolist()


def array_in(column: pd.Series) -> Array:
    """The column's own memory: a NumPy array, unless its dtype is one of pandas' or of times."""
    is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind not in "mM"
    return column.values if is_plain else column.array


def arrays_of(frame: pd.DataFrame, names: Iterable[Any] | None = None) -> dict[Any, Array]:
    """Each column, or each of these, by name. They are the frame's own memory, only for reading."""
    columns = frame.items() if names is None else ((name, frame[name]) for name in names)
    return {name: array_in(column) for name, column in columns}


def dtypes_of(frame: pd.DataFrame) -> list[Any]:
    return frame.dtypes.tolist()


def array_of(values: Sequence[Any], dtype: Any) -> Array:
    """Build a column of ``dtype`` from values that it can hold."""
    if isinstance(dtype, pd.CategoricalDtype):
        places = {level: place for place, level in enumerate(listed(dtype.categories))}
        codes = np.array([places.get(value, -1) for value in values], dtype=int)
        return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)
    if isinstance(dtype, np.dtype) and dtype.kind not in "mM":
        return np.fromiter(values, dtype, len(values))
    return pd.array(values, dtype=dtype)


def concatenated(arrays: Sequence[Array]) -> Array:
    """Join columns of one dtype end to end."""
    first = arrays[0]
    if isinstance(first, np.ndarray):
        return np.concatenate(arrays)
    return first if len(arrays) == 1 else first._concat_same_type(arrays)


def distinct_in(values: Array | Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct value first occurs, and for each value which of those it is.

    Objects of different types differ, as do ``None`` and NaN, which a model may tell apart.
    """
    if len(values) == 1:
        return np.zeros(1, dtype=int), np.zeros(1, dtype=int)
    if getattr(values, "dtype", np.dtype(object)) == np.dtype(object):
        keys = ((type(value), repr(value)) for value in values)
        values = np.fromiter(keys, object, len(values))
    which = pd.factorize(values, use_na_sentinel=False)[0]
    _, firsts, which = np.unique(which, return_index=True, return_inverse=True)
    return firsts, which


def scalars_in(values: Array) -> list[Any]:
    """A column's values one by one. A float keeps its precision, which decides how it is read."""
    if values.dtype.kind == "f" and not isinstance(values, np.ndarray):
        values = values.to_numpy(getattr(values.dtype, "numpy_dtype", float), na_value=np.nan)
    return values.tolist() if values.dtype.kind in "iu" else list(values)


def groups_of(keys: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The rows that agree in all of these columns of whole numbers, group by group."""
    varying = [key for key in keys if (key != key[0]).any()]
    if not varying:
        return [np.arange(len(keys[0]))]
    which = np.unique(np.column_stack(varying), axis=0, return_inverse=True)[1].ravel()
    return [np.flatnonzero(which == group) for group in range(which.max() + 1)]


def held_in(numbers: np.ndarray, dtype: Any) -> Array:
    """Cast numbers to a column of this dtype."""
    held = numbers.astype(getattr(dtype, "numpy_dtype", dtype), copy=False)
    return held if isinstance(dtype, np.dtype) else pd.array(held, dtype=dtype)


def floats_of(values: Array) -> np.ndarray:
    """A column of numbers as float64, with NaN where one is missing."""
    if not isinstance(values, np.ndarray):
        return values.to_numpy(float, na_value=np.nan)
    marked = np.where(pd.isna(values), np.nan, values) if values.dtype == object else values
    return marked.astype(float)


def frame_from(arrays: Iterable[Array], columns: pd.Index, rows: int) -> pd.DataFrame:
    """A frame that takes these arrays for its own, with no dtype inferred or changed."""
    index = pd.RangeIndex(rows)
    if _IS_PANDAS_3:  # from blocks, it is several times as quick to make, and quicker to read
        from pandas.api.internals import create_dataframe_from_blocks

        return create_dataframe_from_blocks(_as_blocks(arrays), index, columns.view())
    # Bare objects would be taken for times.
    typed = (pd.Series(a, index, dtype=object) if a.dtype == object else a for a in arrays)
    frame = pd.DataFrame(dict(enumerate(typed)), index, copy=False)
    frame.columns = columns.view()
    return frame


def _as_blocks(arrays: Iterable[Array]) -> list[tuple[Array, np.ndarray]]:
    """Join the NumPy arrays of each dtype. Each block comes with the places of its columns."""
    blocks: list[tuple[Array, np.ndarray]] = []
    alike: dict[np.dtype, dict[int, np.ndarray]] = {}
    for place, array in enumerate(arrays):
        if isinstance(array, np.ndarray):
            alike.setdefault(array.dtype, {})[place] = array
        else:
            blocks.append((array, np.array([place])))
    return blocks + [(np.array([*same.values()]), np.array([*same])) for same in alike.values()]
