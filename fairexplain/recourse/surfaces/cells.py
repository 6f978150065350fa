"""The cells of each track under a sum of trees: the runs of slots that no split tells apart.

Where a split falls among a column's values is the same for everyone. So it is pinned down once for
the table, between two values so close that nobody's axis has a value between them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fairexplain.datasets.arrays import Array, floats_of, held_in
from fairexplain.datasets.schema import numpy_dtype
from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.axes import LevelAxis
from fairexplain.recourse.surfaces.encoded import Encoded
from fairexplain.recourse.surfaces.tracks import Stops, Track, starts_of

_MOST_REFINEMENTS = 32
#: How far to each side of a guess to look, as a share of the gap that the split is known to be in.
_BESIDE_A_GUESS = 2.0**-20
_PARTS_OF_A_GAP = 8

#: For each feature, its thresholds in order, or ``None`` if a split reads it as a category.
Thresholds = Sequence[np.ndarray | None]


def find_cells(
    encoded: Encoded, thresholds: Thresholds, dtype: type
) -> tuple[list[Stops], dict[Any, np.ndarray]]:
    """For each track, one stop a cell: its first slot, and features in the model's precision.

    Also gives, by column, the values beside each split. Encoding those first saves later calls.
    """
    levels = [[thresholds[k] for k in outputs.tolist()] for outputs in encoded.outputs]
    parts = zip(encoded.tracks, encoded.stops, encoded.values, levels, strict=True)
    finders = [_Cells(*part, dtype) for part in parts]
    for attempt in range(_MOST_REFINEMENTS):
        more = [finder.values_to_try(is_wide=attempt > 0) for finder in finders]
        if not any(map(len, more)):
            beside = {f.track.column: f.beside_splits for f in finders if f.has_gaps}
            return [finder.stops() for finder in finders], beside
        for finder, values, features in zip(finders, more, encoded.encode(more), strict=True):
            finder.add(values, features)
    raise Opaque("the values at which its trees split could not be located")


class _Gaps(NamedTuple):
    """Pairs of neighboring encoded values that a split tells apart, as rows of their features."""

    below: np.ndarray
    above: np.ndarray


class _Cells:
    """Finds the cells of one track. A *long* path is one of which only the ends were encoded."""

    def __init__(
        self, track: Track, stops: Stops, values: Array, levels: Thresholds, dtype: type
    ) -> None:
        self.track, self._stops, self._levels, self._dtype = track, stops, levels, dtype
        self._features, self._no_values = self._rounded(stops.features), values[:0]
        self._size = track.axes.size[track.people]
        self.long_paths = np.flatnonzero(np.diff(stops.starts) < self._size)
        #: For each long path and each gap, how many of the path's values lie below the gap.
        self._cuts: np.ndarray | None = None
        if len(self.long_paths):
            self._numbers = floats_of(values)
            first, last = (stops.rows[stops.starts[self.long_paths] + k] for k in (0, 2))
            self._ends = np.sort([self._numbers[first], self._numbers[last]], axis=0)
            self._falls = self._numbers[last] < self._numbers[first]

    @property
    def has_gaps(self) -> bool:
        return self._cuts is not None and self._cuts.size > 0

    @property
    def beside_splits(self) -> np.ndarray:
        return self._numbers[np.concatenate(self._gaps)]

    def add(self, values: Array, features: np.ndarray) -> None:
        if len(values):
            self._numbers = np.concatenate([self._numbers, floats_of(values)])
            self._features = np.concatenate([self._features, self._rounded(features)])

    def values_to_try(self, *, is_wide: bool) -> Array:
        """Values that narrow each gap in which someone has a value. With none, all is known."""
        if self._cuts is not None or not len(self.long_paths):
            return self._no_values
        self._lowest, self._gaps = self._find_gaps()
        cuts, inside = self._bisect(*(self._numbers[rows] for rows in self._gaps))
        is_open = ~np.isnan(inside)
        if not is_open.any():
            self._cuts = cuts
            return self._no_values
        gaps = _Gaps(*(rows[is_open] for rows in self._gaps))
        tried = [inside[is_open], *self._guesses(gaps)]
        if is_wide:  # a straight line has missed, so each gap is also cut evenly
            low, high = (self._numbers[rows] for rows in gaps)
            tried.append(np.linspace(low, high, _PARTS_OF_A_GAP + 1)[1:-1].ravel())
        numbers = np.concatenate(tried).clip(self._ends.min(), self._ends.max())
        return held_in(np.unique(numbers), self._no_values.dtype)

    def stops(self) -> Stops:
        paths, slots, rows = self._listed_cells()
        if len(self.long_paths):
            parts = zip((paths, slots, rows), self._long_cells(), strict=True)
            paths, slots, rows = (np.concatenate(pair) for pair in parts)
            if len(self.long_paths) < len(self._size):
                order = np.argsort(paths, kind="stable")
                slots, rows = slots[order], rows[order]
        starts = starts_of(np.bincount(paths, minlength=len(self._size)))
        return Stops(starts, slots, rows, self._features)

    def _rounded(self, features: np.ndarray) -> np.ndarray:
        return features.astype(self._dtype).astype(float)

    def _ranks(self, rows: np.ndarray) -> np.ndarray:
        """For these rows of the features, numbers that differ wherever a split tells them apart."""
        ranks = self._features[rows]
        for x, levels in zip(ranks.T, self._levels, strict=True):
            if levels is not None:
                x[:] = np.searchsorted(levels, x)
        return ranks

    def _listed_cells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The path, the first slot and the row of each cell on the paths that are listed whole."""
        stops, axes, people = self._stops, self.track.axes, self.track.people
        if len(self.long_paths) == len(people):
            return stops.rows[:0], stops.rows[:0], stops.rows[:0]
        is_stepped, rows = axes.is_stepped[people], stops.rows.copy()
        for path in np.flatnonzero(~is_stepped).tolist():
            axis = axes[people[path]]
            assert isinstance(axis, LevelAxis)
            part = rows[stops.starts[path] : stops.starts[path + 1]]
            part[:] = part[axis.by_slot]
        is_first = (stops.indices == 0) | ~is_stepped[stops.paths]
        if is_stepped.any():
            is_first[1:] |= np.diff(self._ranks(rows), axis=0).any(axis=1)
        is_first &= ~np.isin(stops.paths, self.long_paths) if len(self.long_paths) else True
        return stops.paths[is_first], stops.indices[is_first], rows[is_first]

    def _long_cells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The same for the long paths."""
        size, falls = self._size[self.long_paths, None], self._falls
        assert self._cuts is not None
        edges = np.hstack([0 * size, self._cuts, size])
        rows = np.tile(np.append(self._lowest, self._gaps.above), (len(size), 1))
        edges[falls], rows[falls] = (size - edges)[falls, ::-1], rows[falls, ::-1]
        has_slots = edges[:, 1:] > edges[:, :-1]
        paths = np.repeat(self.long_paths, has_slots.sum(axis=1))
        return paths, edges[:, :-1][has_slots], rows[has_slots]

    def _find_gaps(self) -> tuple[int, _Gaps]:
        """The row of the lowest value on any long path, and the gaps from there up."""
        numbers = self._numbers
        rows = np.flatnonzero((numbers >= self._ends.min()) & (numbers <= self._ends.max()))
        rows = rows[np.argsort(numbers[rows], kind="stable")]
        rises = np.diff(self._ranks(rows), axis=0)
        is_in_order = (rises >= 0).all(axis=0) | (rises <= 0).all(axis=0)
        if not is_in_order.all() or any(levels is None for levels in self._levels):
            raise Opaque("it does not read a long range of numbers in their order")
        parted = np.flatnonzero(rises.any(axis=1))
        return rows[0], _Gaps(rows[parted], rows[parted + 1])

    def _bisect(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each long path, how many of its values are up to each of ``low``.

        Also gives, for each gap, a value of some path that lies inside it, or else NaN.
        """
        people, size = self.track.people[self.long_paths], self._size[self.long_paths]
        first, last = self._bracket(people, size[:, None], low, high)
        inside = np.full(len(low), np.nan)
        paths, gaps = np.nonzero(first < last)
        start, stop = first[paths, gaps], last[paths, gaps]
        while len(paths):
            middle = (start + stop) // 2
            indices = np.where(self._falls[paths], size[paths] - 1 - middle, middle)
            values = floats_of(self.track.values(people[paths], indices))
            is_below, is_above = values <= low[gaps], values >= high[gaps]
            start, stop = np.where(is_below, middle + 1, start), np.where(is_below, stop, middle)
            first[paths, gaps] = start
            is_inside = ~(is_below | is_above)
            inside[gaps[is_inside]] = values[is_inside]
            is_open = (start < stop) & np.isnan(inside[gaps])
            paths, gaps, start, stop = (each[is_open] for each in (paths, gaps, start, stop))
        return first, inside

    def _bracket(
        self, people: np.ndarray, size: np.ndarray, low: np.ndarray, high: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each path and gap: how many values are surely not above it, and how many may be."""
        if self.track.follower is not None:
            least, most = self._ends[:, :, None]
            return size * (most <= low), size * (least < high)
        dtype = numpy_dtype(self.track.axes.dtype)
        if dtype.kind != "f":  # no value lies between whole numbers
            low, high, dtype = low + 0.5, high - 0.5, np.dtype(float)
        # Neither the rounding of a value nor that of this estimate comes to more.
        error = 8 * np.finfo(dtype).eps * np.abs(self._ends).max(axis=0)[:, None]
        lattice = self.track.axes.lattice(people[:, None])
        first, last = (
            lattice.count_up_to(lattice.steps_to(end)) for end in (low - error, high + error)
        )
        return first.clip(0, size).astype(np.int64), last.clip(0, size).astype(np.int64)

    def _guesses(self, gaps: _Gaps) -> list[np.ndarray]:
        """Values on both sides of where a straight line puts each threshold in these gaps."""
        guesses, widths = [], []
        for x, levels in zip(self._features.T, self._levels, strict=True):
            assert levels is not None
            start, end = x[gaps.below], x[gaps.above]
            first, stop = np.searchsorted(levels, np.sort([start, end], axis=0))
            gap = np.repeat(np.arange(len(first)), stop - first)
            crossed = levels[first[gap] + np.arange(len(gap)) - starts_of(stop - first)[gap]]
            low, high = self._numbers[gaps.below[gap]], self._numbers[gaps.above[gap]]
            guesses.append(low + (high - low) * (crossed - start[gap]) / (end - start)[gap])
            widths.append((high - low) * _BESIDE_A_GUESS)
        guess, width = np.concatenate(guesses), np.concatenate(widths)
        tried = [guess - width, guess + width]
        if self._no_values.dtype.kind != "f":
            tried = [np.floor(tried[0]), np.ceil(tried[1])]
        if self.track.follower is None:  # most people's values are those of the longest path
            path = self.long_paths[self._size[self.long_paths].argmax()]
            person = int(self.track.people[path])
            lattice = self.track.axes.lattice(person)
            above = lattice.count_up_to(lattice.steps_to(guess)).clip(1, self._size[path] - 1)
            indices = np.concatenate([above - 1, above]).astype(np.int64)
            tried.append(floats_of(self.track.axes.values(person, indices)))
        return tried
