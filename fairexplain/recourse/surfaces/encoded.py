"""A table of people and their axes, encoded as the model's final estimator receives them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property, ignore_warnings
from fairexplain.datasets.arrays import Array, concatenated, floats_of, held_in
from fairexplain.datasets.schema import numpy_dtype
from fairexplain.models.forms import TreeSum
from fairexplain.models.structure.columns import Opaque, Shape
from fairexplain.models.structure.whole import Structure
from fairexplain.recourse.exact import WHOLE_FLOATS
from fairexplain.recourse.surfaces.tracks import Stops, Track, starts_of

ALWAYS_LISTED = 1024  # fewer values than this cost less than a second call
MOST_LISTED = 50_000
#: Past this, numbers are near the end of float32, where they are clipped or overflow.
LARGEST = 1e30
LEAST_NOISE = 1e-12
#: People whose listed values would take more cells than this are encoded in smaller groups.
_MOST_CELLS = 20_000_000


def sampled_shape(structure: Structure) -> Shape:
    """The least regular that an axis's features may be, if only some of its values are encoded."""
    return Shape.MONOTONE if isinstance(structure.form, TreeSum) else Shape.AFFINE


class Encoded:
    """The people, and the values on their tracks, pushed through the model's own preprocessor.

    The preprocessor acts column by column, so all tracks go through side by side, in one call with
    the people. A stepped axis is listed only up to ``most_listed`` values. Of a longer one only the
    ends and the person's own value are encoded, which must tell what lies between; and
    whichever of the column's ``hints`` lie between those ends.
    """

    def __init__(
        self,
        structure: Structure,
        tracks: Sequence[Track],
        most_listed: Sequence[int],
        hints: Mapping[Any, np.ndarray] = MappingProxyType({}),
    ) -> None:
        self.structure, self.tracks, self.grids = structure, tracks, tracks[0].grids
        blended = structure.variants.columns if structure.variants else ()
        if any(track.column in blended for track in tracks):
            raise Opaque("it averages over a variable that may change")
        #: For each track, the encoded features that it moves.
        self.outputs = [structure.outputs_from(track.column) for track in tracks]
        samples = [
            self._sample(track, most, hints.get(track.column))
            for track, most in zip(tracks, most_listed, strict=True)
        ]
        everyone = np.arange(len(self.grids))
        #: For each track, the values that were encoded: one for each row of its stops' features.
        self.values = [values for *_, values in samples]
        pairs = zip(tracks, self.values, strict=True)
        self._own = {track.column: track.own_values(each.dtype) for track, each in pairs}
        features, own = self._push(self.values, everyone)
        self.stops = [Stops(*each[:3], x) for each, x in zip(samples, features, strict=True)]
        for track, stops in zip(tracks, self.stops, strict=True):
            if not (np.abs(stops.features) < LARGEST).all():
                is_stepped = track.axes.is_stepped[track.people][stops.paths]
                _require_numbers(track, stops.features, stops.rows[is_stepped])
        versions = [(1.0, own)]
        if structure.variants is not None:
            versions = structure.versions(self.grids.people.frame, own)
        #: For each person, one row for each version of them whose scores are averaged.
        self.base = np.stack([rows for _, rows in versions], axis=1)
        self.weights = np.array([weight for weight, _ in versions])

    @cached_property
    def noise(self) -> float:
        """The relative rounding error of an encoded value."""
        columns = (*self.grids.people.cells.values(), *self.values, self.base)
        floats = {each.dtype for each in columns if each.dtype.kind == "f"}
        return max(float(np.finfo(numpy_dtype(dtype)).eps) for dtype in floats)

    def encode(self, values: Sequence[Array]) -> list[np.ndarray]:
        """The features of some more numbers of each track."""
        features, _ = self._push(values, np.zeros(1, dtype=int))
        for track, table in zip(self.tracks, features, strict=True):
            _require_numbers(track, table, slice(None))
        return features

    def _sample(
        self, track: Track, most_listed: int, hints: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, Array]:
        """The starts, indices and rows of a track's stops, and the value for each row."""
        axes, people = track.axes, track.people
        size, own = axes.size[people], axes.own[people]
        is_listed = (size <= max(most_listed, 3)) | ~axes.is_stepped[people]
        counts = np.where(is_listed, size, 3)
        if counts.max() > MOST_LISTED:
            raise Opaque(f"it bends {axes.name}, which has over {MOST_LISTED:,} steps to try")
        self._require_room(counts.sum())
        starts, paths = starts_of(counts), np.repeat(np.arange(len(people)), counts)
        indices = np.arange(starts[-1]) - starts[paths]
        indices[starts[:-1][~is_listed] + 1] = own[~is_listed]
        indices[starts[:-1][~is_listed] + 2] = size[~is_listed] - 1
        values = track.values(people[paths], indices)
        if _round_twice(values, axes.is_stepped[people][paths]):
            raise Opaque("a variable holds whole numbers too large for floats")
        rows = np.arange(len(values))
        if len(people) > 1 and values.dtype.kind in "iuf":
            rows, values = pd.factorize(values, use_na_sentinel=False)
        if hints is not None and not is_listed.all():
            ends = floats_of(values.take(rows[~is_listed[paths]]))
            between = hints[(hints > ends.min()) & (hints < ends.max())]
            values = concatenated([values, held_in(between, values.dtype)])
        return starts, indices, rows, values

    def _require_room(self, cells: int) -> None:
        if cells > _MOST_CELLS and len(self.grids) > 1:
            raise Opaque("too many values are listed for these people together")

    def _push(
        self, values: Sequence[Array], people: np.ndarray
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Each track's features at its values, and these people's own features."""
        first, count = len(people), max(map(len, values))
        self._require_room(count * len(self.structure.outputs))
        owners, moved = np.concatenate([people, np.zeros(count, dtype=int)]), {}
        for track, tried in zip(self.tracks, values, strict=True):
            own, places = self._own[track.column], owners.copy()
            places[first : first + len(tried)] = len(own) + np.arange(len(tried))
            moved[track.column] = concatenated([own, tried]).take(places)
        rows = self.grids.rows_with(owners, moved, self.grids.read)
        x = encode_rows(self.structure, rows)
        # What the trace promised, checked: no other feature has moved from the first person's.
        is_same = (x[first:] == x[0]).all(axis=0) | np.isnan(x[0])
        is_same[np.concatenate(self.outputs)] = True
        if not is_same.all():
            raise Opaque("its preprocessing mixes columns")
        pairs = zip(values, self.outputs, strict=True)
        features = [x[first : first + len(tried), outputs] for tried, outputs in pairs]
        return features, x[:first]


def encode_rows(structure: Structure, rows: pd.DataFrame) -> np.ndarray:
    # Whatever is wrong with these rows, the model itself will report when it is asked.
    try:
        with ignore_warnings():
            x = structure.encode(rows)
    except Opaque:
        raise
    except Exception as error:
        raise Opaque("its preprocessing refuses some allowed values") from error
    if x.shape != (len(rows), len(structure.outputs)):
        raise Opaque("its preprocessing gives other columns than were traced")
    return x


def _require_numbers(track: Track, features: np.ndarray, stepped: np.ndarray | slice) -> None:
    """Only a listed axis may have a missing feature. ``stepped`` are the rows of the others."""
    if np.isnan(features[stepped]).any() or (np.abs(features) >= LARGEST).any():
        raise Opaque(f"it turns some values of {track.axes.name} into no number, or a huge one")


def _round_twice(values: Array, is_stepped: np.ndarray) -> bool:
    """Whether float64 would round a stepped axis's integers, which a model may take whole."""
    if values.dtype.kind not in "iu" or not is_stepped.any():
        return False
    stepped = values[is_stepped]
    return int(stepped.max()) > WHOLE_FLOATS or int(stepped.min()) < -WHOLE_FLOATS
