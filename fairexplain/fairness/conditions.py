"""The conditions on one column from which slices are made."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.schema import kind_of

_MOST_CUTS, _MOST_LEVELS = 19, 40


@dataclass(frozen=True, eq=False)
class ColumnConditions:
    """The conditions on one column. Each person is in one bin, and a condition is a set of bins."""

    column: str
    bins: np.ndarray
    #: One row a condition, and one column a bin. The last bin is of missing values.
    covers: np.ndarray
    #: Each condition in words, such as "over 40".
    words: list[str]

    @classmethod
    def of(cls, values: pd.Series, learned: np.ndarray, codebook: Codebook) -> ColumnConditions:
        """Bin a column, with cuts and levels from the people at the positions ``learned``."""
        kind = kind_of(values)
        if kind == "numeric":
            numbers = values.to_numpy(float, na_value=np.nan)
            cuts = _cuts(numbers[learned])
            bins, names = np.searchsorted(cuts, numbers), [f"{cut:,.10g}" for cut in cuts]
        else:
            common = values.iloc[learned].value_counts().index[:_MOST_LEVELS]
            levels = values.cat.categories[:-1] if kind == "ordinal" else common
            bins = pd.Index(levels.tolist(), dtype=object).get_indexer(values.astype(object))
            bins = np.where(bins < 0, len(levels), bins)
            names = [f'"{codebook.level(values.name, level)}"' for level in levels]
        count = len(names)
        chosen = (np.eye if kind == "nominal" else np.tri)(count, count + 1, dtype=bool)
        covers = np.zeros((2 * count + 1, count + 2), dtype=bool)
        covers[:-1, :-1], covers[-1, -1] = np.vstack([chosen, ~chosen]), True
        verbs = ("", "not ") if kind == "nominal" else ("at most ", "over ")
        words = [*(verb + name for verb in verbs for name in names), "missing"]
        return cls(values.name, np.where(values.isna(), count + 1, bins), covers, words)

    def met(self, condition: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.covers[condition][self.bins[rows]]


def _cuts(numbers: np.ndarray) -> np.ndarray:
    """Where to cut a numeric column: at each of a few values, or else at rounded quantiles."""
    known = numbers[np.isfinite(numbers)]
    distinct = np.unique(known)
    if len(distinct) <= _MOST_CUTS + 1:
        return distinct[:-1]
    shares = np.linspace(0, 1, _MOST_CUTS + 2)
    edges = np.unique(np.quantile(known, shares, method="lower"))
    spacing = np.minimum(np.diff(edges)[:-1], np.diff(edges)[1:])
    decimals = -np.floor(np.log10(spacing / 2)).astype(int)
    inner = [round(edge, places) for edge, places in zip(edges[1:-1], decimals, strict=True)]
    if np.mean(known == edges[0]) > shares[1]:  # the least value fills a bin by itself
        inner.append(edges[0])
    return np.unique(inner)
