"""The leaves of a tree ensemble that a person can reach, and the cells that lead to each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.forms import TreeSum
from fairexplain.recourse.axes import Steps
from fairexplain.recourse.surfaces.encoded import Encoded

_MOST_FLAGS = 150_000_000  # leaves times cells; each flag takes a byte
_FLAGS_AT_ONCE = 4_000_000
_MOST_REFINEMENTS = 24


@dataclass(frozen=True, eq=False)
class Leaves:
    """The reachable leaves, tree by tree."""

    nodes: np.ndarray
    tree_starts: np.ndarray
    #: Which versions of the person reach each leaf, and the versions' weights.
    reached_by: np.ndarray
    weights: np.ndarray
    #: For each axis: each cell's first index, its index nearest to the person, and which leaves
    #: lie open to it.
    starts: Sequence[np.ndarray]
    nearest: Sequence[np.ndarray]
    masks: Sequence[np.ndarray]

    @cached_property
    def shares(self) -> np.ndarray:
        return self.reached_by @ self.weights

    def cell_of(self, place: int, indices: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts[place], indices, side="right") - 1

    def holding(self, place: int, indices: np.ndarray) -> np.ndarray:
        return self.masks[place][self.cell_of(place, indices)]


@dataclass(frozen=True, eq=False)
class _Walk:
    """Every visit to a node, level by level. Its parent is the last visit that forked."""

    node: np.ndarray
    reached_by: np.ndarray
    #: 2 * the parent's number among the forks, plus 1 for its right side; -1 if there is none.
    way: np.ndarray
    depth: np.ndarray


def leaves_of(form: TreeSum, encoded: Encoded) -> Leaves:
    axis_of = np.full(form.inputs, -1)
    for place, outputs in enumerate(encoded.outputs):
        axis_of[outputs] = place
    forks, ends = _walk(form, encoded.base.astype(form.dtype), axis_of >= 0)
    thresholds = [
        [np.unique(form.threshold[forks.node[form.feature[forks.node] == k]]) for k in outputs]
        for outputs in encoded.outputs
    ]
    _locate(encoded, thresholds, form.dtype)
    cells = [_cells(form, encoded, place, each) for place, each in enumerate(thresholds)]
    starts, nearest, tables = zip(*cells, strict=True)
    if len(ends.node) * sum(map(len, starts)) > _MOST_FLAGS:
        raise Opaque
    order = np.argsort(ends.node, kind="stable")
    masks = [
        _open_cells(form, forks, outputs, table)[ends.way[order]]
        for outputs, table in zip(encoded.outputs, tables, strict=True)
    ]
    possible = np.logical_and.reduce([mask.any(axis=1) for mask in masks])
    nodes = ends.node[order][possible]
    masks = [
        np.ascontiguousarray(np.unpackbits(mask[possible].T, axis=0, count=len(first))).view(bool)
        for mask, first in zip(masks, starts, strict=True)
    ]
    tree_starts, reached_by = np.searchsorted(nodes, form.roots), ends.reached_by[order][possible]
    return Leaves(nodes, tree_starts, reached_by, encoded.weights, starts, nearest, masks)


def _walk(form: TreeSum, base: np.ndarray, varies: np.ndarray) -> tuple[_Walk, _Walk]:
    """Follow the person through frozen splits and take both sides of others: forks and leaves."""
    node, way = form.roots, np.full(len(form.roots), -1)
    reached_by = np.ones((len(node), len(base)), dtype=bool)
    forks: list[list[np.ndarray]] = []
    ends: list[list[np.ndarray]] = []
    count = 0
    while len(node):
        feature, depth = form.feature[node], np.full(len(node), len(ends))
        inner = feature >= 0
        forked = inner & varies[feature]
        ends.append([part[~inner] for part in (node, reached_by, way, depth)])
        forks.append([part[forked] for part in (node, reached_by, way, depth)])
        left_way = np.where(forked, 2 * (count + np.cumsum(forked) - 1), way)
        count += int(forked.sum())
        left = form.goes_left(node, base.T[feature])
        sides = [reached_by & (side | forked[:, None]) & inner[:, None] for side in (left, ~left)]
        reached_by = np.concatenate(sides)
        taken = reached_by.any(axis=1)
        node = np.concatenate([form.left[node], form.right[node]])[taken]
        way, reached_by = np.concatenate([left_way, left_way + forked])[taken], reached_by[taken]
    return _joined(forks), _joined(ends)


def _joined(levels: list[list[np.ndarray]]) -> _Walk:
    return _Walk(*map(np.concatenate, zip(*levels, strict=True)))


def _locate(encoded: Encoded, thresholds: list[list[np.ndarray]], dtype: type) -> None:
    """Encode more of each sampled axis, until every threshold lies between two neighbors."""
    for attempt in range(_MOST_REFINEMENTS):
        more = []
        for indices, table, levels in zip(encoded.indices, encoded.tables, thresholds, strict=True):
            guesses = [indices[:0]]
            if indices[-1] >= len(indices):
                columns = zip(table.astype(dtype).astype(float).T, levels, strict=True)
                guesses += [_crossings(indices, x, each, attempt > 0) for x, each in columns]
            more.append(np.unique(np.concatenate(guesses)))
        if not any(map(len, more)):
            return
        encoded.extend(more)
    raise Opaque


def _crossings(indices: np.ndarray, x: np.ndarray, levels: np.ndarray, wide: bool) -> np.ndarray:
    """Indices to try where the monotone ``x`` passes a level somewhere between two samples."""
    if x[0] > x[-1]:
        indices, x = indices[::-1], x[::-1]
    if (np.diff(x) < 0).any():
        raise Opaque
    levels = levels[(levels >= x[0]) & (levels < x[-1])]
    above = np.searchsorted(x, levels, side="right")
    unsure = np.abs(indices[above] - indices[above - 1]) > 1
    above, levels = above[unsure, None], levels[unsure, None]
    start, width = indices[above - 1], indices[above] - indices[above - 1]
    share = (levels - x[above - 1]) / (x[above] - x[above - 1])
    tried = np.rint(start + width * share) + np.array([-1, 0, 1])
    if wide:  # a straight line has missed, so the interval is also cut evenly
        tried = np.hstack([tried, np.rint(start + width * np.arange(1, 8) / 8)])
    return tried.astype(np.int64).clip(indices.min(), indices.max()).ravel()


def _cells(
    form: TreeSum, encoded: Encoded, place: int, thresholds: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's first index, its index nearest to the person, and its encoded features."""
    axis, indices = encoded.grid.axes[place], encoded.indices[place]
    table = encoded.tables[place].astype(form.dtype)
    if not isinstance(axis, Steps):
        return indices, indices, table
    differs = np.arange(len(indices)) == 0
    for output, x, levels in zip(encoded.outputs[place], table.T, thresholds, strict=True):
        by_code = len(form.left_codes) and (form.code_set[form.feature == output] >= 0).any()
        differs[1:] |= np.diff(x if by_code else np.searchsorted(levels, x.astype(float))) != 0
    starts = indices[differs]
    return starts, np.clip(axis.own, starts, np.append(starts[1:], axis.size) - 1), table[differs]


def _open_cells(form: TreeSum, forks: _Walk, outputs: np.ndarray, table: np.ndarray) -> np.ndarray:
    """For each way, the cells of one axis that lead there, as bits. The last row is "no fork"."""
    every = np.packbits(np.ones(len(table), dtype=bool))
    bits = np.tile(every, (2 * len(forks.node) + 1, 1))
    ours = np.flatnonzero(np.isin(form.feature[forks.node], outputs))
    for part in np.array_split(ours, len(ours) * len(table) // _FLAGS_AT_ONCE + 1):
        nodes = forks.node[part]
        x = table.T[np.searchsorted(outputs, form.feature[nodes])]
        bits[2 * part] = np.packbits(form.goes_left(nodes, x), axis=1)
        bits[2 * part + 1] = every & ~bits[2 * part]
    sides = bits[:-1].reshape(len(forks.node), 2, len(every))
    edges = np.flatnonzero(np.diff(forks.depth, prepend=-1, append=-1))
    for start, stop in pairwise(edges):
        sides[start:stop] &= bits[forks.way[start:stop], None]
    return bits
