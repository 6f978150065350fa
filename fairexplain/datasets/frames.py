"""A table that comes with types: a DataFrame or a Parquet file. Its values are left as they are."""

from __future__ import annotations

import pandas as pd

from fairexplain.datasets import limits
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import kind_of
from fairexplain.datasets.table import unique_names
from fairexplain.errors import FairexplainError

#: What pandas calls the contents of a column whose values can be levels as they are.
_PLAIN = {"string", "boolean", "integer", "floating", "mixed-integer-float", "empty"}


def frame_of(data: Dataset | pd.DataFrame) -> pd.DataFrame:
    """The table of something passed as ``data``, with its dtypes untouched."""
    if isinstance(data, Dataset):
        return data.frame
    if not isinstance(data, pd.DataFrame):
        raise FairexplainError(
            f"The data must be a Dataset or a pandas DataFrame, not {type(data).__name__}. "
            "Read a file or an example with fairexplain.load first."
        )
    return data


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
    if is_categorical and (names := values.cat.categories.astype(str)).is_unique:
        return values.cat.rename_categories(names)
    is_time = values.dtype.kind in "mM"
    text = values.astype(str) if is_time else values.astype(object).map(str, na_action="ignore")
    return text.astype("category")
