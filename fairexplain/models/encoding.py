"""Feature encoding for searched models: one-hot levels, and imputed, standardized numbers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import Array, arrays_of, floats_of
from fairexplain.datasets.schema import Column, Kind, Level
from fairexplain.datasets.variants import positions
from fairexplain.errors import FairexplainError, listing
from fairexplain.models.dtypes import matched

#: A nominal column's rarer levels are encoded like unseen ones, which bounds the matrix's width.
MOST_LEVELS = 100
_LARGEST = 1e30  # keeps an absurd value finite in float32


@dataclass(frozen=True)
class ColumnCode:
    """How one column is encoded, from its own values alone.

    Nominal levels are one-hot, and an unseen level is all zeros. Numbers and ordinal ranks are
    standardized, and a missing value or an unseen level takes the median. If the training rows had
    missing values, one more output marks them.
    """

    name: str
    kind: Kind
    levels: tuple[Level, ...]
    marks_gaps: bool  # the missing indicator, under the name that model files store
    median: float = 0.0
    mean: float = 0.0
    scale: float = 1.0

    @classmethod
    def fit(cls, values: pd.Series) -> ColumnCode:
        column = Column.of(values)
        if column.kind == "nominal":
            common = set(values.value_counts().index[:MOST_LEVELS])
            levels = tuple(level for level in column.levels if level in common)
            return cls(column.name, column.kind, levels, column.missing > 0)
        numbers = _numbers(column.name, values.array, column.levels)
        known = numbers[~np.isnan(numbers)]
        spread = (np.median(known), known.mean(), known.std() or 1) if len(known) else (0, 0, 1)
        has_missing = len(known) < len(numbers)
        return cls(column.name, column.kind, column.levels, has_missing, *map(float, spread))

    @property
    def width(self) -> int:
        return (len(self.levels) if self.kind == "nominal" else 1) + self.marks_gaps

    def encode(self, values: Array) -> np.ndarray:
        if self.kind == "nominal":
            places = positions(values, self.levels, matched)  # "01067" finds the number 1067
            encoded = places[:, None] == np.arange(len(self.levels))
            return np.column_stack([encoded, pd.isna(values)]) if self.marks_gaps else encoded
        numbers = _numbers(self.name, values, self.levels)
        missing = np.isnan(numbers)
        scaled = (np.where(missing, self.median, numbers) - self.mean) / self.scale
        encoded = np.minimum(np.maximum(scaled, -_LARGEST), _LARGEST)[:, None]
        return np.column_stack([encoded, missing]) if self.marks_gaps else encoded


@dataclass(frozen=True)
class Encoder:
    """The encoder of a table: each column's outputs, concatenated."""

    codes: tuple[ColumnCode, ...]

    @classmethod
    def fit(cls, frame: pd.DataFrame) -> Encoder:
        return cls(tuple(ColumnCode.fit(frame[name]) for name in frame))

    @property
    def features(self) -> list[str]:
        return [code.name for code in self.codes]

    def outputs(self, names: Sequence[str]) -> np.ndarray:
        """The positions of the outputs that come from the columns ``names``."""
        chosen = [code.name in names for code in self.codes]
        return np.flatnonzero(np.repeat(chosen, [code.width for code in self.codes]))

    def only(self, names: Sequence[str]) -> Encoder:
        """The encoder that gives just ``outputs(names)``."""
        return Encoder(tuple(code for code in self.codes if code.name in names))

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        columns = arrays_of(frame)
        if len(columns) < frame.shape[1]:
            repeated = frame.columns[frame.columns.duplicated()]
            if twice := [name for name in self.features if name in repeated]:
                raise FairexplainError(f"Several columns are named {listing(twice)}. Rename them.")
        blocks = [code.encode(columns[code.name]) for code in self.codes]
        return np.concatenate(blocks, axis=1, dtype=np.float32)


def _numbers(name: str, values: Array, order: Sequence[Level]) -> np.ndarray:
    """Values or, given an order, ranks. NaN where one is missing, infinite or an unseen level."""
    if order:
        ranks = positions(values, order, matched)
        return np.where(ranks >= 0, ranks, np.nan)
    try:
        numbers = floats_of(values)
    except (TypeError, ValueError) as error:
        raise FairexplainError(f"The model needs numbers in {name!r}: {error}.") from error
    return np.where(np.isfinite(numbers), numbers, np.nan)
