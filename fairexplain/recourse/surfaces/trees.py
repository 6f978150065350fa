"""The surface of a sum of trees: what is left of them once the frozen features are fixed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from fairexplain.models.forms import TreeSum
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.conditions import Condition
from fairexplain.models.structure.whole import Structure
from fairexplain.recourse.axes import MOST_STEPS
from fairexplain.recourse.kernel.freezing import Splits, Table, freeze, margin_of
from fairexplain.recourse.kernel.trees import sums_at
from fairexplain.recourse.slots import Slots
from fairexplain.recourse.surfaces.cells import Thresholds, find_cells
from fairexplain.recourse.surfaces.encoded import ALWAYS_LISTED, LARGEST, LEAST_NOISE, Encoded
from fairexplain.recourse.surfaces.tracks import Stops, Track

_ROUNDINGS_IN_A_LINK = 16
_MOST_NODES = 2**24


@dataclass(frozen=True, eq=False)
class _Prepared:
    """What a sum of trees needs only once."""

    splits: Splits
    thresholds: Thresholds
    leaves: np.ndarray
    #: By column, the values beside each split as they were last found. They only save a call.
    beside_splits: dict[Any, np.ndarray] = field(default_factory=dict)


_PREPARED: WeakKeyDictionary[TreeSum, _Prepared] = WeakKeyDictionary()


@dataclass(eq=False)
class Trees:
    """``constant`` plus one leaf's value from each tree. The kernel's ``Forest`` has the layout."""

    slots: Slots
    nodes: np.ndarray
    values: np.ndarray
    roots: np.ndarray
    constant: float
    tolerance: float

    def margins(self, points: np.ndarray) -> np.ndarray:
        return self.constant + sums_at(self.nodes, self.values, self.roots, self.slots.of(points))

    def __neg__(self) -> Trees:
        return replace(self, values=-self.values, constant=-self.constant)


class TreeSurfaces:
    """The surfaces of a table of people. ``bent`` are the places of the axes to list whole."""

    def __init__(
        self,
        structure: Structure,
        conditions: Sequence[Condition],
        tracks: Sequence[Track],
        bent: Collection[int],
    ) -> None:
        form = structure.form
        assert isinstance(form, TreeSum)
        self._prepared = prepared = _prepare(form)
        most_listed = [
            2 * MOST_STEPS if each.place in bent else _worth_listing(each, structure, prepared)
            for each in tracks
        ]
        encoded = Encoded(structure, tracks, most_listed, prepared.beside_splits)
        cells, beside_splits = find_cells(encoded, prepared.thresholds, form.dtype)
        for column, found in beside_splits.items():
            known = prepared.beside_splits.get(column, found)
            is_beyond = (known < found.min()) | (known > found.max())
            prepared.beside_splits[column] = np.concatenate([found, known[is_beyond]])
        self._table = _table(form, encoded, cells)
        self._precision = float(np.finfo(form.sum_dtype).eps)
        #: For each condition: itself, its direction, and the margin and size of the base.
        self._conditions = [
            (
                each,
                np.array(each.direction, dtype=float),
                float(form.base @ each.direction - each.level),
                float(np.abs(form.base) @ np.abs(each.direction)),
            )
            for each in conditions
        ]

    def of(self, person: int, slots: Slots) -> list[Trees]:
        nodes, roots, shares = freeze(self._prepared.splits, self._table, person, _MOST_NODES)
        if not len(roots):
            raise Opaque("too much of its trees depends on the actionable variables")
        link = max(_ROUNDINGS_IN_A_LINK * self._precision, LEAST_NOISE)
        surfaces = []
        for condition, direction, constant, base_size in self._conditions:
            values, used, size = margin_of(nodes, roots, shares, self._prepared.leaves, direction)
            if not size < LARGEST:
                raise Opaque("its leaves hold numbers near the end of what floats can hold")
            # A sum of n terms errs by at most n roundings of the terms' total size.
            size += base_size
            tolerance = (len(used) + 2) * self._precision * size + condition.doubt
            tolerance += link * (size + condition.leverage)
            surfaces.append(Trees(slots, nodes, values, used, constant, tolerance))
        return surfaces


def thresholds_of(form: TreeSum) -> Thresholds:
    return _prepare(form).thresholds


def _prepare(form: TreeSum) -> _Prepared:
    if form not in _PREPARED:
        leaves = np.require(form.value, float, ["C", "W"])
        _PREPARED[form] = _Prepared(form.laid_out(Splits), _thresholds(form), leaves)
    return _PREPARED[form]


def _worth_listing(track: Track, structure: Structure, prepared: _Prepared) -> int:
    """Up to how many values an axis is listed, though its splits could be located instead."""
    levels = [prepared.thresholds[k] for k in structure.outputs_from(track.column)]
    if len(track.people) == 1 or any(each is None for each in levels):
        return ALWAYS_LISTED
    return min(sum(len(each) for each in levels if each is not None), ALWAYS_LISTED)


def _thresholds(form: TreeSum) -> Thresholds:
    forks = np.flatnonzero(form.feature >= 0)
    forks = forks[np.argsort(form.feature[forks], kind="stable")]
    parts = np.split(forks, np.searchsorted(form.feature[forks], np.arange(1, form.inputs)))
    for place in form.stepped:  # another input marks where it changes
        parts[place] = forks[:0]
    return [None if (form.code_set[k] >= 0).any() else np.unique(form.threshold[k]) for k in parts]


def _table(form: TreeSum, encoded: Encoded, cells: Sequence[Stops]) -> Table:
    tracks, codes_at = np.full(form.inputs, -1), np.zeros(form.inputs, np.int64)
    paths, stops_before, codes_before = [], 0, 0
    for number, (track, stops) in enumerate(zip(encoded.tracks, cells, strict=True)):
        outputs = encoded.outputs[number]
        tracks[outputs] = number
        codes_at[outputs] = codes_before + len(stops.features) * np.arange(len(outputs))
        paths += [stops_before + stops.starts[track.paths + end] for end in (0, 1)]
        stops_before, codes_before = (
            stops_before + len(stops.rows),
            codes_before + stops.features.size,
        )
    versions = np.array(encoded.base.astype(form.dtype), dtype=float, order="C")
    return Table(
        versions=versions.reshape(-1, form.inputs),
        weights=encoded.weights.astype(float),
        varies=(versions != versions[:, :1]).any(axis=(0, 1)),
        tracks=tracks,
        codes_at=codes_at,
        codes=np.concatenate([stops.features.T.ravel() for stops in cells]),
        axes=np.array([track.place for track in encoded.tracks]),
        paths=np.column_stack(paths),
        first_slots=np.concatenate([stops.indices for stops in cells]),
        rows=np.concatenate([stops.rows for stops in cells]),
    )
