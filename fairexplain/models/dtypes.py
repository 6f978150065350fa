"""Converting columns back to the dtypes that a model was fitted on.

Reading a file or reviewing it changes dtypes and keeps values: 1067 may come as "01067", as
1067.0 or as a category. Each conversion here maps a value by itself, whatever its batch.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import numpy_dtype
from fairexplain.errors import FairexplainError, listing


@dataclass(frozen=True, eq=False)
class Numbers:
    """A numeric column. ``missing`` is the model's own mark for a missing value."""

    missing: Any = np.nan
    floats: bool = False

    def suits(self, dtype: Any) -> bool:
        kinds = "f" if self.floats else "fiubmM"
        return isinstance(dtype, np.dtype) and dtype.kind in kinds and pd.isna(self.missing)

    def converted(self, column: pd.Series) -> pd.Series:
        if column.dtype.kind in "fiub":
            plain = not column.hasnans and not self.floats
            # Floats keep their precision, which must not depend on a NaN elsewhere in the batch.
            floats = numpy_dtype(column.dtype) if column.dtype.kind == "f" else float
            numbers = column.to_numpy() if plain else column.to_numpy(floats, na_value=np.nan)
        else:
            codes, values = _coded(column)
            read = [meant(value) for value in values]
            if text := [value for value in read if isinstance(value, str)]:
                raise FairexplainError(
                    f"The model was fitted on numbers in {column.name!r}, and the data has "
                    f"{listing(text, 3)}. Give it columns like those that it was fitted on."
                )
            whole = not self.floats and (codes >= 0).all()
            numbers = np.array(read if whole else [*read, np.nan])[codes]
        if not pd.isna(self.missing):
            numbers = np.where(np.isnan(numbers), self.missing, numbers)
        return pd.Series(numbers, column.index)


@dataclass(frozen=True, eq=False)
class Levels:
    """A column that an encoder looks up among its ``levels``, which hold no missing value."""

    levels: np.ndarray
    #: Each kind of missing value that the model knows. The first is given where the data's is
    #: none of them: a categorical has only NaN, where the training rows may have had None.
    missing: tuple[Any, ...] = ()

    def suits(self, dtype: Any) -> bool:
        if self.levels.dtype.kind in "fiu":
            return self._numbers.suits(dtype)
        if self.levels.dtype == bool:
            return dtype == np.dtype(bool)
        values = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
        is_text = all(isinstance(level, str) for level in self.levels)
        holds_text = isinstance(values, pd.StringDtype) and is_nan(values.na_value)
        return is_text and holds_text and is_nan(self._mark)

    def converted(self, column: pd.Series) -> pd.Series:
        if self.levels.dtype.kind in "fiu":
            return self._numbers.converted(column)
        codes, values = _coded(column)
        table = np.array([*matched(values, self.levels.tolist()), self._mark], dtype=object)
        given = table[codes]
        if column.dtype == object and self.has_two_kinds_of_missing:
            given[np.array([is_nan(value) for value in column], dtype=bool)] = np.nan
        spelled = pd.Series(given, column.index, dtype=object)
        return spelled.infer_objects() if self.levels.dtype == bool else spelled

    @property
    def has_two_kinds_of_missing(self) -> bool:
        return self._mark is None and any(map(is_nan, self.missing))

    @property
    def _mark(self) -> Any:
        return self.missing[0] if self.missing else np.nan

    @property
    def _numbers(self) -> Numbers:
        return Numbers(self._mark, floats=self.levels.dtype.kind == "f")


@dataclass(frozen=True, eq=False)
class Categories:
    """A categorical column, whose codes a booster reads."""

    levels: pd.Index

    def suits(self, dtype: Any) -> bool:
        return False  # dtypes that differ only in the order of their categories are equal

    def converted(self, column: pd.Series) -> pd.Series:
        own = getattr(column.dtype, "categories", None)
        if own is not None and own.dtype == self.levels.dtype and own.equals(self.levels):
            return column
        codes, values = _coded(column)
        levels = self.levels.tolist()
        places = {level: place for place, level in enumerate(levels)}
        # An unseen level stays, for the booster to refuse or to treat as missing in its own way.
        table = [places.setdefault(value, len(places)) for value in matched(values, levels)]
        categories = self.levels if len(places) == len(levels) else list(places)
        recoded = pd.Categorical.from_codes(np.array([*table, -1])[codes], categories)
        return pd.Series(recoded, column.index)


Fitted: TypeAlias = Numbers | Levels | Categories


def matched(values: Sequence[Any], levels: Sequence[Any]) -> list[Any]:
    """Each value as the level that it stands for, or else in the type of the levels.

    Text matches the number or the truth value that it spells, but never other text.
    """
    exact = {level: level for level in levels}
    if all(value in exact for value in values):
        return [exact[value] for value in values]
    alike: dict[Any, list[Any]] = {}
    for level in levels:
        alike.setdefault(meant(level), []).append(level)
    is_text = all(isinstance(level, str) for level in levels)

    def match(value: Any) -> Any:
        if value in exact:
            return exact[value]
        if is_text and isinstance(value, str):
            return value
        found = alike.get(meant(value), [])
        return found[0] if len(found) == 1 else str(value) if is_text else meant(value)

    return [match(value) for value in values]


def unseen(values: Sequence[Any], levels: Sequence[Any]) -> list[Any]:
    """The values that stand for none of the levels."""
    known = set(levels)
    pairs = zip(values, matched(values, levels), strict=True)
    return [value for value, level in pairs if level not in known]


def is_nan(value: Any) -> bool:
    return isinstance(value, float | np.floating) and bool(np.isnan(value))


def _coded(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """The values that occur, and each row's place among them: -1 where it is missing."""
    codes, values = pd.factorize(column.array)
    return codes, values.tolist()


def meant(value: Any) -> Any:
    """The number or truth value that something spells, or else its text."""
    if isinstance(value, int | float):
        return value
    if isinstance(value, Number):
        return float(value)  # type: ignore[arg-type]
    text = str(value)
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text.lower(), text)
