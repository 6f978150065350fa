"""One axis of a person's grid as a scale, on which a chart or a slider places its values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairexplain.concurrency import cached_property
from fairexplain.datasets.arrays import scalars_in
from fairexplain.datasets.codebook import Codebook
from fairexplain.recourse.axes import Axis, StepAxis
from fairexplain.recourse.sentences import value_in_words

#: A missing number stands this share of the scale's length to the left of the least one.
_BESIDE_THE_NUMBERS = 0.08
_STOPS = 101
_TICKS_BESIDE_A_MISSING_NUMBER = 5


class Scale:
    """A number's *place* is the number, and a level's is its rank among the levels on the axis."""

    def __init__(self, axis: Axis, is_number: bool, codebook: Codebook) -> None:
        self.axis, self.is_number, self._codebook = axis, is_number, codebook
        self.name, self.label = axis.name, codebook.label(axis.name)
        unit = codebook.units.get(axis.name) if is_number else None
        self.title = f"{self.label} ({unit})" if unit else self.label

    def places(self, indices: Any, axis: Axis | None = None) -> np.ndarray:
        """The places of some indices of this axis, or of a narrower ``axis`` of its variable."""
        positions = positions_on(axis or self.axis, np.asarray(indices))
        if isinstance(self.axis, StepAxis):
            return positions
        if not self.is_number:  # a missing level comes last
            return np.searchsorted(self._listed, positions).astype(float)
        known = self._listed[~np.isnan(self._listed)]
        beside = known[0] - (_BESIDE_THE_NUMBERS * np.ptp(known) or 1) if len(known) else 0
        return np.where(np.isnan(positions), beside, positions)

    def place(self, index: int) -> float:
        return self.places([index]).item()

    def nearest(self, place: float) -> int:
        """The index whose place is nearest to this one."""
        axis = self.axis
        if isinstance(axis, StepAxis):
            above = axis.place_of(place)
            around = range(max(above - 2, 0), min(above + 2, axis.size))
            near = np.array([axis.own, *(index for index in around if index not in axis.holes)])
        else:
            near = np.arange(axis.size)
        return int(near[np.abs(self.places(near) - place).argmin()])

    def spread(self, count: int) -> np.ndarray:
        """Up to ``count`` evenly spread indices of numbers, or those of all levels, in order."""
        size = self.axis.size
        count = min(count, size) if self.is_number else size
        ranks = np.linspace(0, size - 1, count).round().astype(np.int64)
        if isinstance(self.axis, StepAxis):
            return np.setdiff1d(ranks, np.array(self.axis.holes, dtype=np.int64))
        return np.argsort(self.places(np.arange(size)))[ranks]

    def words(self, indices: Any) -> list[str]:
        """Values with their labels or units."""
        values = scalars_in(self.axis.values(np.asarray(indices)))
        return [value_in_words(self.name, value, self._codebook) for value in values]

    def stops(self, also: Sequence[int]) -> dict[int, str]:
        """A slider's values in words, by their indices: even ones, the person's own, and these."""
        chosen = [self.axis.own, *also]
        by_words = self._even_stops | dict(zip(self.words(chosen), chosen, strict=True))
        words, indices = list(by_words), list(by_words.values())
        return {indices[k]: words[k] for k in np.argsort(self.places(indices))}

    @cached_property
    def _even_stops(self) -> dict[str, int]:
        indices = self.spread(_STOPS)
        return dict(zip(self.words(indices), indices.tolist(), strict=True))

    @cached_property
    def ticks(self) -> dict[float, str]:
        """Words by their places: every level, or a few numbers beside a missing one, or none."""
        if self.is_number and self.axis.origin is not None:
            return {}
        indices = self.spread(_TICKS_BESIDE_A_MISSING_NUMBER)
        return dict(zip(self.places(indices).tolist(), self.words(indices), strict=True))

    @cached_property
    def breaks(self) -> np.ndarray:
        """The slots that must start a cell: every level's, or those around the person's own."""
        if not self.is_number:
            return np.arange(self.axis.size)
        axis = self.axis
        own = axis.own if isinstance(axis, StepAxis) else axis.slot_of[axis.own]
        return np.arange(own, min(own + 2, axis.size))

    def slot_places(self, slots: np.ndarray) -> np.ndarray:
        return self.places(slots if isinstance(self.axis, StepAxis) else self.axis.by_slot[slots])

    @cached_property
    def ends(self) -> tuple[float, float]:
        """Where the scale begins and ends: half a step beyond its outermost values."""
        places = np.unique(self.places(outer_indices(self.axis)))
        # Past 2**53, several values may have one place.
        gaps = np.diff(places) if len(places) > 1 else [max(1, 4 * np.spacing(abs(places[0])))]
        return float(places[0] - gaps[0] / 2), float(places[-1] + gaps[-1] / 2)

    @cached_property
    def _listed(self) -> np.ndarray:
        return np.sort(positions_on(self.axis, np.arange(self.axis.size)))


def positions_on(axis: Axis, indices: np.ndarray) -> np.ndarray:
    """The number or the rank at each index, and NaN for a missing value."""
    if isinstance(axis, StepAxis):
        return float(axis.origin) + axis.offsets(indices) * float(axis.step)
    return np.array([np.nan if each is None else float(each) for each in axis.positions])[indices]


def outer_indices(axis: Axis) -> np.ndarray:
    """Some indices, among which are the two lowest values and the two highest."""
    if isinstance(axis, StepAxis):
        return np.clip([0, 1, axis.size - 2, axis.size - 1], 0, axis.size - 1)
    return np.arange(axis.size)
