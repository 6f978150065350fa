"""The schema: each column's kind, levels and range, for encoders, distances and widgets.

The schema is a function of a frame's dtypes, so the two cannot disagree: numbers are numeric,
ordered categoricals are ordinal, and everything else, booleans included, is nominal.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import Array, listed
from fairexplain.errors import FairexplainError, listing

Kind = Literal["numeric", "ordinal", "nominal"]
Level = bool | int | float | str
#: One value of an outcome or a decision, or several that count alike.
Labels = Level | tuple[Level, ...]

_MOST_DECIMALS = 6
STEPS_IF_CONTINUOUS = 1000


@dataclass(frozen=True)
class Column:
    """One column's kind, with its levels or its range and step."""

    name: str
    kind: Kind
    #: Ordinal: every declared level, from low to high. Nominal: the levels that occur.
    levels: tuple[Level, ...] = ()
    low: float = 0.0
    high: float = 0.0
    #: The finest difference that the column records, or a thousandth of a continuous range.
    step: float = 1.0
    missing: int = 0
    is_continuous: bool = False

    @classmethod
    def of(cls, values: pd.Series) -> Column:
        kind, missing = kind_of(values), int(np.count_nonzero(values.array.isna()))
        if kind == "ordinal":
            return cls(values.name, kind, tuple(values.cat.categories.tolist()), missing=missing)
        if kind == "nominal":
            return cls(values.name, kind, levels_in(values), missing=missing)
        numbers = finite_in(values)
        if not len(numbers):
            return cls(values.name, kind, missing=missing)
        low, high = float(numbers.min()), float(numbers.max())
        decimals = _decimals(numbers)
        step = (high - low) / STEPS_IF_CONTINUOUS or 1.0 if decimals is None else 10.0**-decimals
        return cls(values.name, kind, (), low, high, step, missing, is_continuous=decimals is None)


def kind_of(values: pd.Series | Array) -> Kind:
    dtype = values.dtype
    if dtype.kind in "fiu":
        return "numeric"
    if isinstance(dtype, pd.CategoricalDtype):
        return "ordinal" if dtype.ordered else "nominal"
    is_number = pd.api.types.is_numeric_dtype(dtype) and not pd.api.types.is_bool_dtype(dtype)
    return "numeric" if is_number else "nominal"


def numpy_dtype(dtype: Any) -> np.dtype:
    """The NumPy dtype that holds the values of a nullable or an Arrow one."""
    return getattr(dtype, "numpy_dtype", dtype)


def dtype_holding(dtype: Any, numbers: Sequence[Any]) -> Any:
    """``dtype`` if it holds these numbers exactly, or else the nearest wider one."""
    if dtype.kind not in "iu":
        return dtype
    is_masked = not isinstance(dtype, np.dtype)
    if any(number != int(number) for number in numbers):
        return pd.Float64Dtype() if is_masked else np.dtype(float)
    least, most = _whole_range(dtype)
    if least <= min(map(int, numbers)) and max(map(int, numbers)) <= most:
        return dtype
    if max(map(abs, numbers)) > np.iinfo(np.int64).max:
        return np.dtype(float)
    return pd.Int64Dtype() if is_masked else np.dtype(np.int64)


@cache
def _whole_range(dtype: Any) -> tuple[int, int]:
    limits = np.iinfo(numpy_dtype(dtype))
    return int(limits.min), int(limits.max)


def levels_in(values: pd.Series) -> tuple[Level, ...]:
    """The distinct values that occur, as plain Python values in their natural order."""
    if isinstance(values.dtype, pd.StringDtype):
        return tuple(sorted(level for level in values.unique() if isinstance(level, str)))
    coded = values.array
    if not isinstance(coded, pd.Categorical):
        return tuple(map(plain, listed(pd.Categorical(values.unique()).categories)))
    levels = listed(coded.categories)
    return tuple(plain(levels[code]) for code in np.sort(pd.unique(coded.codes)) if code >= 0)


def finite_in(values: pd.Series) -> np.ndarray:
    """A copy of a numeric column's values, without the missing and the infinite ones."""
    is_plain = isinstance(values.dtype, np.dtype)
    numbers = (values if is_plain else values.dropna()).to_numpy(numpy_dtype(values.dtype))
    return numbers[np.isfinite(numbers)] if numbers.dtype.kind == "f" else numbers.copy()


def plain(value: Any) -> Any:
    """A NumPy scalar as the Python value that it stands for."""
    return value.item() if isinstance(value, np.generic) else value


def find_level(wanted: object, levels: Iterable[Level], where: str) -> Level:
    """The level that ``wanted`` names. The text "0" finds the number, and 7 the code "007"."""
    levels = list(levels)
    found = [level for level in levels if level == wanted]
    found = found or [level for level in levels if str(level) == str(wanted)]
    if not found and isinstance(wanted, str):  # a cell as its file wrote it
        text = unicodedata.normalize("NFC", wanted.strip())
        truth = {"true": True, "false": False}.get(text.lower())
        found = [level for level in levels if level == text or level is truth]
    if not found and str(wanted).isdecimal():
        padded = [level for level in levels if str(level).zfill(20) == str(wanted).zfill(20)]
        found = padded if len(padded) == 1 else []
    if not found and isinstance(wanted, str) and re.fullmatch(r"-?\d+(\.\d+)?", wanted):
        found = [level for level in levels if level == float(wanted)]  # NaN makes floats of codes
    if not found:
        raise FairexplainError(
            f"{plain(wanted)!r} does not occur in {where}. Choose from {listing(levels)}."
        )
    return found[0]


def find_labels(wanted: Labels, levels: Iterable[Level], where: str) -> Labels:
    """``wanted`` as ``levels`` spell it. Each of its values must be among them."""
    levels = list(levels)
    return as_labels([find_level(each, levels, where) for each in as_tuple(wanted)])


def as_tuple(given: Any) -> tuple[Any, ...]:
    """A list as a tuple, and a single thing as a tuple of one."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(given)
    return (given,)


def as_labels(given: Any) -> Any:
    """One plain value, or a tuple of several distinct ones. ``None`` stays ``None``."""
    if given is None:
        return None
    values = [plain(value) for value in as_tuple(given)]
    if not values or not all(isinstance(value, Level) for value in values):
        raise FairexplainError(f"A favorable value is one label or a list of them, not {given!r}.")
    distinct = tuple(dict.fromkeys(values))
    return distinct[0] if len(distinct) == 1 else distinct


def is_among(values: Any, labels: Labels | None) -> np.ndarray:
    """Whether each of the values is one of the labels."""
    return pd.Series(values, copy=False).isin(as_tuple(labels)).to_numpy()


def describe(frame: pd.DataFrame) -> pd.DataFrame:
    """One row a column: its kind, its range or levels in words, and its count of missing values."""
    columns = [Column.of(frame[name]) for name in frame]
    return pd.DataFrame(
        [(each.name, each.kind, _values_in_words(each), each.missing) for each in columns],
        columns=["column", "kind", "values", "gaps"],  # a released name
    )


def _values_in_words(column: Column, most: int = 15) -> str:
    if column.kind == "numeric":
        return f"{column.low:,.12g} to {column.high:,.12g}, in steps of {column.step:.3g}"
    rest = f" and {len(column.levels) - most:,} more" if len(column.levels) > most else ""
    return "; ".join(map(str, column.levels[:most])) + rest


def float_noise(numbers: Any, step: float) -> Any:
    """How far arithmetic may have left floats from the multiples of ``step`` that were meant.

    It is never a real part of a step, however large the numbers.
    """
    precision = float(np.finfo(np.asarray(numbers).dtype).eps)
    return np.minimum(4 * precision * np.abs(numbers, dtype=float), step / 1000)


def _decimals(numbers: np.ndarray) -> int | None:
    """How many decimals the numbers record, or ``None`` for too many to count."""
    if numbers.dtype.kind != "f":
        return 0
    numbers = numbers[numbers != numbers.round()]
    for decimals in range(_MOST_DECIMALS + 1):
        # The first few rule out most counts, at a fraction of the cost.
        if _are_rounded(numbers[:32], decimals) and _are_rounded(numbers, decimals):
            return decimals
    return None


def _are_rounded(numbers: np.ndarray, decimals: int) -> bool:
    wide = numbers.astype(float)
    rounded = wide.round(decimals)
    is_near = np.abs(wide - rounded) <= float_noise(numbers, 10.0**-decimals)
    return bool((is_near | (rounded.astype(numbers.dtype) == numbers)).all())
