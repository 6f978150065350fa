"""Scorecards: a table of points from a file, and optbinning's ``Scorecard``."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import finite_in, kind_of
from fairexplain.datasets.special import count_numbers, find_special_codes
from fairexplain.errors import listing
from fairexplain.models.adapters.adapter import Adapter, Doubt
from fairexplain.models.binning import read_bins
from fairexplain.models.dtypes import Fitted
from fairexplain.models.points import Characteristic, PointsTable, find_ranges
from fairexplain.models.ranges import Range

#: optbinning rounds the edges to this many decimals, unless it is told otherwise.
_USUAL_DECIMALS = 2


class PointsModel(Adapter):
    """A table of points, which gives their total and no decision."""

    is_known = True

    def __init__(self, table: PointsTable) -> None:
        super().__init__(table)
        self._characteristics = table.characteristics
        self.names = [each.column for each in table.bins]

    def fitted_types(self, columns: Sequence[Any]) -> dict[int, Fitted]:
        return dict(enumerate(each.fitted_type for each in self._characteristics))

    def fitted_ranges(self, width: int) -> dict[int, Range]:
        return find_ranges(dict(enumerate(self.estimator.bins)))

    def cautions(self) -> Iterator[str]:
        if names := [each.bins.column for each in self._characteristics if each.unlisted]:
            yield (
                f"The table of points does not say which values of {listing(names, 5)} are "
                "special, so none gets the points of a Special bin. If some should, write them in "
                "place of that bin's name."
            )

    def find_doubt(self, columns: Sequence[pd.Series], confirmed: Collection[str]) -> Doubt | None:
        special, rounded = [], []
        for each, column in zip(self._characteristics, columns, strict=True):
            if str(column.name) in confirmed:
                continue
            if each.unlisted and (each.uses_unlisted or _has_unbinned_codes(each, column)):
                special.append(str(column.name))
            if _is_finer_than_edges(each, column):
                rounded.append(str(column.name))
        sentences = []
        if special:
            sentences.append(
                f"The table of points has a bin for special values of {listing(special)}, and "
                "does not say which values those are. If there are any, write them in place of "
                "that bin's name, as in [-9, -8], and bring the file again."
            )
        if rounded:
            sentences.append(
                "optbinning rounds the edges of bins when it writes them, and the numbers in "
                f"{listing(rounded)} have enough decimals to fall on the other side of a true "
                "edge. If the scorecard runs on its true edges, fit it with show_digits=8, and "
                "write the table again."
            )
        if not sentences:
            return None
        answer = "The table is in use exactly as it is written"
        return Doubt(" ".join(sentences), answer, list(dict.fromkeys([*special, *rounded])))


class OptbinningScorecard(Adapter):
    """It decides as the estimator inside it does, and gives its points from ``score``."""

    is_known = has_points = True

    def __init__(self, scorecard: Any) -> None:
        super().__init__(scorecard)
        inner, self._process = Adapter(scorecard.estimator_), scorecard.binning_process_
        self.classes, self.has_proba = inner.classes, inner.has_proba
        self.names = [*map(str, self._process.variable_names)]

    def points(self, rows: Any) -> Any:
        return self.estimator.score(rows)

    def points_range(self) -> tuple[float, float]:
        points = self.estimator.table().groupby("Variable")["Points"]
        base = self.estimator.intercept_
        return float(base + points.min().sum()), float(base + points.max().sum())

    def dropped(self) -> set[int]:
        return set(np.flatnonzero(~self._process.get_support()).tolist())

    def fitted_types(self, columns: Sequence[Any]) -> dict[int, Fitted]:
        bins = read_bins(self._process) or {}
        return {place: each.fitted_type() for place, each in bins.items()}

    def fitted_ranges(self, width: int) -> dict[int, Range]:
        return find_ranges(read_bins(self._process) or {})


def _has_unbinned_codes(characteristic: Characteristic, column: pd.Series) -> bool:
    """Whether the column has numbers that look like special codes, and are not named as such."""
    if characteristic.bins.levels or kind_of(column) != "numeric":
        return False
    codes = find_special_codes(*count_numbers(column))
    return not set(codes) <= set(characteristic.bins.special_codes)


def _is_finer_than_edges(characteristic: Characteristic, column: pd.Series) -> bool:
    """Whether the rounding of the edges may have moved some of these numbers to another bin.

    An edge lies halfway between two values, so it has at most one more decimal than they do.
    """
    decimals, edges = characteristic.edge_decimals, characteristic.bins.edges
    if decimals is None or not edges or kind_of(column) != "numeric":
        return False
    numbers = finite_in(column).astype(float)
    numbers = numbers[~np.isin(numbers, characteristic.bins.special_codes)]
    if np.allclose(numbers, numbers.round(decimals - 1), rtol=1e-7, atol=0):
        return False
    is_near = (np.abs(numbers - edge) <= 0.5 * 10.0**-decimals for edge in edges)
    return decimals <= _USUAL_DECIMALS or any(each.any() for each in is_near)
