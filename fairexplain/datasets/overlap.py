"""Finding the rows of a holdout that a model's data has too."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import kind_of

#: Where fewer of the data's rows than this have a twin, a repeated row is the same person.
_FEW_TWINS = 0.01


@dataclass(frozen=True, eq=False)
class Overlap:
    """In coarse data strangers are alike too, as often as the data's own rows have a twin."""

    #: For each row of the holdout, whether the data has one like it.
    is_repeated: np.ndarray
    #: The share of the data's rows that have a twin in the data.
    by_chance: float

    @property
    def excess(self) -> float:
        """The share of the holdout that is repeated beyond what chance could give."""
        noise = math.sqrt(self.by_chance * (1 - self.by_chance) / len(self.is_repeated))
        return self.is_repeated.mean() - self.by_chance - 4 * noise

    @property
    def tells_people_apart(self) -> bool:
        return self.by_chance < _FEW_TWINS


def find_overlap(data: pd.DataFrame, holdout: pd.DataFrame, inputs: Iterable[Any]) -> Overlap:
    """Compare rows by a model's ``inputs``, since a date may differ, or else as a whole."""
    rows = stack_rows(data, holdout)
    if read := [name for name in inputs if name in rows]:
        overlap = _compare(rows[read], len(data))
        if overlap.tells_people_apart:
            return overlap
    return _compare(rows, len(data))


def stack_rows(data: pd.DataFrame, holdout: pd.DataFrame) -> pd.DataFrame:
    """The data's rows and then the holdout's, in the columns that both have."""
    shared = [name for name in data if name in holdout]
    first, second = data[shared].copy(deep=False), holdout[shared].copy(deep=False)
    for name in second.select_dtypes("category").columns.union(
        first.select_dtypes("category").columns, sort=False
    ):
        first[name], second[name] = with_one_dtype([first[name], second[name]])
    return pd.concat([first, second])


def with_one_dtype(pair: list[pd.Series]) -> list[pd.Series]:
    """Two parts of one column, with the levels of both."""
    if pair[0].dtype == pair[1].dtype or all(kind_of(each) == "numeric" for each in pair):
        return pair
    pair = [each.astype("category") for each in pair]
    levels = list(dict.fromkeys(level for each in pair for level in each.cat.categories.tolist()))
    if len({isinstance(level, str) for level in levels}) > 1:  # such as 20240131 and 2024-02-01
        return with_one_dtype([each.cat.rename_categories(str) for each in pair])
    dtype = pd.CategoricalDtype(levels, pair[0].cat.ordered)
    return [each.astype(object).astype(dtype) for each in pair]


def _compare(rows: pd.DataFrame, first_held: int) -> Overlap:
    hashes = pd.util.hash_pandas_object(rows, index=False)
    known, held = hashes.iloc[:first_held], hashes.iloc[first_held:]
    return Overlap(held.isin(known).to_numpy(), known.duplicated(keep=False).mean())
