"""Loading typed tables: pandas and polars DataFrames. Their values are left as they are."""

from __future__ import annotations

import sys
from typing import Any

import pandas as pd

from fairexplain.datasets import limits
from fairexplain.datasets.arrays import listed
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import kind_of
from fairexplain.datasets.table import unique_names
from fairexplain.errors import FairexplainError

#: What pandas calls the contents of a column whose values can be levels as they are.
_PLAIN = {"string", "boolean", "integer", "floating", "mixed-integer-float", "empty"}


def is_frame(data: object) -> bool:
    """Whether this is a pandas DataFrame, or a polars one, eager or lazy."""
    polars = sys.modules.get("polars")  # whoever holds such a frame has imported it
    kinds = (polars.DataFrame, polars.LazyFrame) if polars else ()
    return isinstance(data, (pd.DataFrame, *kinds))


def frame_of(data: Any) -> pd.DataFrame:
    """A Dataset's or a frame's rows as dense pandas columns, with their names and types."""
    frame = data.frame if isinstance(data, Dataset) else data
    if not is_frame(frame):
        raise FairexplainError(
            "The data must be a Dataset, or a pandas or polars DataFrame, not "
            f"{type(frame).__name__}. Read a file or an example with fairexplain.load first."
        )
    if not isinstance(frame, pd.DataFrame):
        return with_sorted_levels(frame.lazy().collect().to_pandas())
    if sparse := [k for k, dtype in enumerate(frame.dtypes) if isinstance(dtype, pd.SparseDtype)]:
        frame = frame.copy(deep=False)
        for place in sparse:
            frame.isetitem(place, frame.iloc[:, place].sparse.to_dense())
    return frame


def column_named(name: Any, frame: pd.DataFrame) -> Any:
    """The frame's own name for a column: 3 finds "3", as ``load`` spells it, and "3" finds 3."""
    if name is None or name in listed(frame.columns):
        return name
    return next((column for column in frame.columns if str(column) == str(name)), name)


def with_sorted_levels(frame: pd.DataFrame) -> pd.DataFrame:
    """Sort unordered categories as pandas does. Arrow lists them as they first occur."""
    frame = frame.copy(deep=False)
    for place, (_, values) in enumerate(frame.items()):
        if isinstance(values.dtype, pd.CategoricalDtype) and not values.cat.ordered:
            levels = values.cat.categories.sort_values()
            frame.isetitem(place, values.cat.reorder_categories(levels))
    return frame


def from_frame(source: pd.DataFrame) -> Dataset:
    """The frame with distinct names, and with text as categories."""
    limits.require_within(rows=len(source), columns=len(source.columns))
    if source.empty:
        raise FairexplainError("The table is empty. It needs one row a person.")
    notes: list[str] = []
    if not all(isinstance(name, str) for name in source.columns):
        notes.append("Turned the column names into text.")
    frame = source.set_axis(unique_names(list(source.columns), notes), axis=1)
    for name in frame:
        if kind_of(frame[name]) != "numeric" and frame[name].dtype != bool:
            frame[name] = _typed(frame[name], notes)
    return Dataset(frame, notes=tuple(notes))


def _typed(values: pd.Series, notes: list[str]) -> pd.Series:
    is_categorical = isinstance(values.dtype, pd.CategoricalDtype)
    content = pd.api.types.infer_dtype(values.cat.categories if is_categorical else values)
    if not is_categorical and content in ("integer", "floating", "mixed-integer-float", "decimal"):
        return pd.to_numeric(values)
    if content in _PLAIN:
        return values.astype("category")
    # Levels are stored and shown as text or numbers, which dates, intervals and lists are not.
    notes.append(f"Turned the values of {values.name!r} into text.")
    if is_categorical:
        names = values.cat.categories.astype(str)
        if names.is_unique:
            return values.cat.rename_categories(names)
    is_time = values.dtype.kind in "mM"
    text = values.astype(str) if is_time else values.astype(object).map(str)
    return text.mask(values.isna()).astype("category")
