"""Converting columns back to the dtypes that a model was fitted on.

Reading a file or reviewing it changes dtypes and keeps values: 1067 may come as "01067", as
1067.0 or as a category. Each conversion here maps a value by itself, whatever its batch.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import array_in
from fairexplain.datasets.dates import looks_like_date, year_first
from fairexplain.datasets.schema import numpy_dtype
from fairexplain.errors import FairexplainError, listing

#: Text that no model was fitted on, which shows what one does with a level that it does not know.
NO_LEVEL = "~no such level~"

#: What is often put in the gaps of a column of text before a fit.
_FILLERS = ["missing", "unknown", "none", "null", "na", "n/a", "not available", "missing_value"]
_FILLERS += ["_missing_", "__missing__", "unk", "?", "-", "-1", "-999"]


@dataclass(frozen=True, eq=False)
class Numbers:
    """A numeric column. ``missing`` is the model's own mark for a missing value."""

    missing: Any = np.nan
    floats: bool = False
    #: Whether its library refuses to be fitted on infinity, though it predicts with it.
    are_finite: bool = False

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
    #: Whether a text is given as it stands, even if it spells a level in another way.
    as_written: bool = False

    def known_among(self, cells: Sequence[Any]) -> set[Any]:
        return {*self.levels.tolist(), *self.missing}.intersection(cells)

    def suits(self, dtype: Any) -> bool:
        if self.levels.dtype.kind in "fiu":
            return self._numbers.suits(dtype)
        if self.levels.dtype == bool:
            return dtype == np.dtype(bool)
        is_text = all(isinstance(level, str) and level == _as_read(level) for level in self.levels)
        values = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
        holds_text = isinstance(values, pd.StringDtype) and is_nan(values.na_value)
        return is_text and holds_text and is_nan(self._mark) and not _dates_as_read(self.levels)

    def converted(self, column: pd.Series) -> pd.Series:
        if self.levels.dtype.kind in "fiu":
            return self._numbers.converted(column)
        codes, values = _coded(column)
        found = matched(values, self.levels.tolist(), as_written=self.as_written)
        given = np.array([*found, self._mark], dtype=object)[codes]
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
    #: Whether the booster was fitted on plain codes, whose levels its owner has named.
    as_codes: bool = False
    #: With ``as_codes``: the code of a missing value, which pandas makes -1.
    missing_code: float = np.nan
    #: Whether a text is given as it stands, even if it spells a level in another way.
    as_written: bool = False

    def known_among(self, cells: Sequence[Any]) -> set[Any]:
        return set(self.levels.tolist()).intersection(cells)

    def suits(self, dtype: Any) -> bool:
        return False  # dtypes that differ only in the order of their categories are equal

    def converted(self, column: pd.Series) -> pd.Series:
        own = getattr(column.dtype, "categories", None)
        is_alike = own is not None and own.dtype == self.levels.dtype and own.equals(self.levels)
        if is_alike and not self.as_codes:
            return column
        codes, values = _coded(column)
        levels = self.levels.tolist()
        places = {level: place for place, level in enumerate(levels)}
        # An unseen level stays, for the booster to refuse or to treat as missing in its own way.
        found = matched(values, levels, as_written=self.as_written)
        table = [places.setdefault(value, len(places)) for value in found]
        if self.as_codes:
            if new := list(places)[len(levels) :]:
                raise FairexplainError(
                    f"The levels that were given for {column.name!r} lack {listing(new, 5)}. Add "
                    "each in its place, or at the end if the model never saw it."
                )
            return pd.Series(
                np.array([*table, self.missing_code], dtype=float)[codes], column.index
            )
        categories = self.levels if len(places) == len(levels) else list(places)
        recoded = pd.Categorical.from_codes(np.array([*table, -1])[codes], categories)
        return pd.Series(recoded, column.index)


@dataclass(frozen=True, eq=False)
class Hashed:
    """A categorical column of CatBoost, which cannot list its levels but can be asked of any."""

    known_among: Callable[[Sequence[Any]], set[Any]]
    #: Whether any of its trees reads the column.
    is_read: Callable[[], bool]

    def suits(self, dtype: Any) -> bool:
        values = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
        return values.kind in "iub" or isinstance(values, pd.StringDtype)

    def converted(self, column: pd.Series) -> pd.Series:
        codes, values = _coded(column)
        table = np.array([*map(hashable, values), np.nan], dtype=object)
        return pd.Series(table[codes], column.index, dtype=object)


Fitted: TypeAlias = Numbers | Levels | Categories | Hashed


def find_fillers(fitted: Levels | Categories | Hashed, present: Collection[Any]) -> list[str]:
    """The model's levels that may stand for a gap, such as "Missing", and are not ``present``."""
    if isinstance(fitted, Levels) and fitted.missing:
        return []
    cases = (str.capitalize, str.lower, str.upper, str.title)
    words = dict.fromkeys(case(word) for word in _FILLERS for case in cases)
    known = fitted.known_among(list(words))
    return [word for word in words if word in known and word not in present]


def hashable(value: Any) -> Any:
    """A level as CatBoost takes it. It refuses floats, so a whole one was fitted as an integer."""
    if not isinstance(value, float):
        return value
    return int(value) if value.is_integer() else str(value)


def matched(values: Sequence[Any], levels: Sequence[Any], *, as_written: bool = False) -> list[Any]:
    """Each value as the level that it stands for, or else in the type of the levels.

    A level stands for what reading makes of it: " 36 months" for "36 months", "31.01.2024" for
    its date, and "1.0" for the number. Text never matches other text that spells the same number.
    """
    exact = {level: level for level in levels}
    if all(value in exact for value in values):
        return [exact[value] for value in values]
    texts = [level for level in levels if isinstance(level, str)]
    by_text: dict[str, list[str]] = {}
    for level, read in zip(texts, _dates_as_read(texts) or map(_as_read, texts), strict=True):
        by_text.setdefault(read, []).append(level)
    alike: dict[Any, list[Any]] = {}
    for level in levels:
        alike.setdefault(meant(level), []).append(level)
    is_text = len(texts) == len(levels)

    def match(value: Any) -> Any:
        if value in exact:
            return exact[value]
        if isinstance(value, str) and (is_text or value in by_text):
            found = [] if as_written else by_text.get(value, [])
            return found[0] if len(found) == 1 else value
        found = alike.get(meant(value), [])
        return found[0] if len(found) == 1 else str(value) if is_text else meant(value)

    return [match(value) for value in values]


def _as_read(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def _dates_as_read(texts: Any) -> list[str]:
    """The texts with the year first, if reading would rewrite them so."""
    if not len(texts) or not looks_like_date(texts[0].strip()):
        return []
    return list(_year_first(tuple(texts)))


@lru_cache(maxsize=16)
def _year_first(texts: tuple[str, ...]) -> tuple[str, ...]:
    dates = year_first(pd.Series(texts).str.strip())
    return () if dates is None else tuple(dates)


def unseen(values: Sequence[Any], levels: Sequence[Any]) -> list[Any]:
    """The values that stand for none of the levels."""
    known = set(levels)
    pairs = zip(values, matched(values, levels), strict=True)
    return [value for value, level in pairs if level not in known]


def is_nan(value: Any) -> bool:
    return isinstance(value, float | np.floating) and bool(np.isnan(value))


def _coded(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """The values that occur, and each row's place among them: -1 where it is missing."""
    codes, values = pd.factorize(array_in(column))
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
    return {"true": True, "false": False}.get(text.strip().lower(), text)
