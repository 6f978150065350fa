"""A scorecard as a table of points: each column is cut into bins, and their points are added up."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from fairexplain.datasets.arrays import array_in, floats_of
from fairexplain.errors import FairexplainError, listing
from fairexplain.models.dtypes import NO_LEVEL, Fitted, Levels, Numbers, find_fillers
from fairexplain.models.ranges import Range, ranges_around

#: How a table starts once it is stored.
STORED_START = b"fairexplain points 1\n"
_MOST_DECIMALS = 6


@dataclass(frozen=True)
class Bins:
    """How one column's values are sorted into cells, within which a model cannot tell them apart.

    Numbers have a cell below the first edge, and one from each edge up. Levels have a cell each,
    and then one for all other levels. In both, the last cell is that of a missing value.
    """

    column: str
    #: In rising order. A special code is a cell of its own, from itself to the next float.
    edges: tuple[float, ...] = ()
    special_codes: tuple[float, ...] = ()
    #: Empty for a column of numbers.
    levels: tuple[bool | int | float | str, ...] = ()

    @classmethod
    def of_numbers(cls, column: str, splits: Sequence[float], codes: Sequence[float]) -> Bins:
        """Intervals that start at the ``splits``, with a cell cut out for each special code."""
        after_codes = [math.nextafter(code, math.inf) for code in codes]
        edges = sorted({float(edge) for edge in (*splits, *codes, *after_codes)})
        return cls(column, tuple(edges), tuple(map(float, codes)))

    @property
    def size(self) -> int:
        """The number of cells."""
        return len(self.levels or self.edges) + 2

    @property
    def starts(self) -> np.ndarray:
        """The least position in each cell, but for the first cell and the last."""
        return np.arange(1.0, len(self.levels) + 1) if self.levels else np.array(self.edges)

    @property
    def samples(self) -> np.ndarray:
        """One value from each cell."""
        if self.levels:
            return np.array([*self.levels, NO_LEVEL, np.nan], dtype=object)
        lowest = math.nextafter(self.edges[0], -math.inf) if self.edges else 0.0
        return np.array([lowest, *self.edges, np.nan])

    @property
    def range(self) -> Range | None:
        """Where its edges suggest that the numbers lay in fitting."""
        codes = self.special_codes
        of_codes = {*codes, *(math.nextafter(code, math.inf) for code in codes)}
        seen = ranges_around({0: [edge for edge in self.edges if edge not in of_codes]}).get(0)
        if seen is None or not codes:
            return seen
        low, high = min(seen.low, *codes), max(seen.high, *codes)
        # Rough: a code that is set for all columns is no sign that it filled this one's gaps.
        return Range(low, high, (low, high), is_rough=True)

    def fitted_type(self, *, takes_missing: bool = True, like_gaps: Sequence[str] = ()) -> Fitted:
        """What the column must be given as. The levels ``like_gaps`` count as a gap does."""
        if not self.levels:
            return Numbers()
        is_numeric = not any(isinstance(level, str) for level in self.levels)
        levels = Levels(np.array(self.levels, dtype=None if is_numeric else object))
        # A level such as "Unknown" may be what filled the gaps, which its owner must say.
        if takes_missing and not find_fillers(levels, like_gaps):
            return Levels(levels.levels, (np.nan,))
        return levels

    def locate(self, column: pd.Series) -> np.ndarray:
        """Each value's position: a number itself, or a level's place. NaN if it is missing."""
        if not self.levels:
            return floats_of(array_in(column))
        codes, values = pd.factorize(array_in(column))
        places = {level: place for place, level in enumerate(self.levels)}
        found = [places.get(value, len(self.levels)) for value in values.tolist()]
        return np.array([*found, np.nan])[codes]

    def find_cells(self, positions: np.ndarray) -> np.ndarray:
        """The cell at each position."""
        cells = np.searchsorted(self.starts, positions, side="right")
        return np.where(np.isnan(positions), self.size - 1, cells)


def find_ranges(bins: Mapping[int, Bins]) -> dict[int, Range]:
    """The range of each column whose edges suggest one, by the same keys."""
    ranges = {place: each.range for place, each in bins.items()}
    return {place: each for place, each in ranges.items() if each is not None}


@dataclass(frozen=True)
class Characteristic:
    """One variable of a scorecard."""

    bins: Bins
    #: For each cell, its points, or ``None`` where the table has no bin for it.
    points: tuple[float | None, ...]
    #: The bins of special values whose codes the table does not give, such as "Special".
    unlisted: tuple[str, ...] = ()
    #: Whether the table shows that those bins were in use.
    uses_unlisted: bool = False
    #: The decimals to which its edges were rounded when the table was written, if they were.
    edge_decimals: int | None = None

    @property
    def fitted_type(self) -> Fitted:
        """What the column must be given as."""
        of_gap = self.points[-1]
        pairs = zip(self.bins.levels, self.points, strict=False)
        alike = [str(level) for level, points in pairs if points == of_gap]
        return self.bins.fitted_type(takes_missing=of_gap is not None, like_gaps=alike)

    def points_for(self, column: pd.Series) -> np.ndarray:
        """Each value's points. A value with no bin is refused."""
        cells = self.bins.find_cells(self.bins.locate(column))
        points = np.array(self.points, dtype=float)[cells]
        if not np.isnan(points).any():
            return points
        unbinned, name = column[np.isnan(points)], self.bins.column
        if unbinned.isna().all():
            raise FairexplainError(
                f"The table of points has no bin for a missing value in {name!r}, and the rows "
                'have gaps there. Add a row to the table with the bin "missing" and the points '
                "that a gap gets, or fill the gaps."
            )
        raise FairexplainError(
            f"The table of points has no bin for {listing(unbinned.dropna().unique().tolist(), 5)} "
            f"in {name!r}. Add each to the bin whose points it gets, or give it a row of its own."
        )


@dataclass(frozen=True)
class PointsTable:
    """A model that gives ``base`` plus the points of one bin of each characteristic."""

    characteristics: tuple[Characteristic, ...]
    base: float = 0.0

    @property
    def bins(self) -> list[Bins]:
        return [each.bins for each in self.characteristics]

    @property
    def decimals(self) -> int | None:
        """The fewest decimals that hold all of its points, unless that takes many."""
        points = np.array([self.base, *(p for each in self.characteristics for p in each.points)])
        points = points[pd.notna(points)].astype(float)
        exact = (d for d in range(_MOST_DECIMALS + 1) if (points.round(d) == points).all())
        return next(exact, None)

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        """Each row's total. Decimals add up as they do on paper, so 0.1 and 0.7 reach 0.8."""
        totals = np.zeros(len(rows))
        for each in self.characteristics:
            totals += each.points_for(rows[each.bins.column])
        totals += self.base
        decimals = self.decimals
        return totals if decimals is None else totals.round(decimals)

    def to_bytes(self) -> bytes:
        return STORED_START + TypeAdapter(PointsTable).dump_json(self)

    @staticmethod
    def from_bytes(content: bytes) -> PointsTable:
        return TypeAdapter(PointsTable).validate_json(content.removeprefix(STORED_START))
