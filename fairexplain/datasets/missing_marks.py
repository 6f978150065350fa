"""Missing-value marks, such as "N/A" or -999: finding them in text and among numbers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.numerals import Numerals
from fairexplain.datasets.review import USUAL_MISSING_MARKS, Review
from fairexplain.datasets.schema import kind_of, plain
from fairexplain.datasets.table import ValueLabels, counted
from fairexplain.errors import listing


class MissingMarks:
    """Finds marks in one column after another, and keeps track of those never found."""

    def __init__(self, marks: Iterable[str], *, are_inherited: bool = False) -> None:
        """Look for ``marks``. Those that ``are_inherited`` from another file may be absent."""
        self._marks = pd.Series([mark for mark in marks if mark.strip()], dtype=str)
        self._keys = _keys(self._marks)
        numerals = Numerals.of(self._marks.str.strip())
        point, comma = (numerals.values(decimal).astype(float) for decimal in ".,")
        self._numbers = {
            ".": np.where(np.isnan(point), comma, point),
            ",": np.where(np.isnan(comma), point, comma),
        }
        self._unmatched = ~self._marks.isin(USUAL_MISSING_MARKS).to_numpy() & (not are_inherited)

    def among_texts(self, texts: pd.Series) -> np.ndarray:
        has_numbers = not np.isnan(self._numbers["."]).all()
        keys = _keys(texts) if has_numbers else texts.str.strip().str.lower()
        found = keys.isin(self._keys).to_numpy()
        self._unmatched &= ~self._keys.isin(keys[found]).to_numpy()
        return found

    def among_numbers(self, numbers: np.ndarray, decimal: str = ".") -> np.ndarray:
        marks = self._numbers[decimal]
        if numbers.dtype.kind == "f":  # -99.9 is another number in float32
            marks = marks.astype(numbers.dtype)
        found = np.isin(numbers, marks[~np.isnan(marks)])
        self._unmatched &= ~np.isin(marks, numbers[found])
        return found

    def unmatched_notes(self) -> list[str]:
        return [
            f"No cell matches the missing-value mark {mark!r}. Check its spelling."
            for mark in self._marks[self._unmatched]
        ]


def missing_note(column: str, values: Iterable[object], rows: int) -> str:
    return f"Read {listing(values, 5)} in {column!r} as missing ({counted(rows, 'row')})."


def mask_missing(data: Dataset, review: Review, labels: ValueLabels | None = None) -> Dataset:
    """Typed data with the user's own marks as NaN. A code is also found by its label."""
    if not review.own_missing_marks:
        return data
    marks = MissingMarks(review.own_missing_marks, are_inherited=review.is_inherited)
    frame, notes = data.frame.copy(deep=False), []
    for name, values in data.frame.items():
        if name == review.identifier:
            continue
        distinct = values.dropna().drop_duplicates()
        if kind_of(values) == "numeric":
            found = marks.among_numbers(distinct.to_numpy())
        else:
            found = marks.among_texts(distinct.astype(str))
        if labels and name in labels:
            found = found | marks.among_texts(distinct.map(labels[name]).fillna("").astype(str))
        if found.any():
            gone = values.isin(distinct[found])
            frame[name] = _without(values, gone)
            notes.append(missing_note(name, map(plain, distinct[found]), gone.sum()))
    return replace(data, frame=frame, notes=(*data.notes, *notes, *marks.unmatched_notes()))


def _keys(texts: pd.Series) -> pd.Series:
    """Texts in lower case, and -999.0 or -999,00 as -999. Three zeros may be thousands."""
    lowered = texts.str.strip().str.lower()
    return lowered.str.replace(r"^(-?\d+)[.,](0?0?|0{4,})$", r"\1", regex=True)


def _without(values: pd.Series, gone: pd.Series) -> pd.Series:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.cat.remove_categories(values[gone].unique().tolist())
    return values.mask(gone)
