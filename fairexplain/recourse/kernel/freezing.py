"""From a model's trees to one person's: frozen splits are followed, and the rest cut slots."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fairexplain.recourse.kernel.compiling import (
    Flags,
    FlagTable,
    Floats,
    FloatTable,
    Ints,
    IntTable,
    allocating,
    compiled,
    entry,
)
from fairexplain.recourse.kernel.trees import AXIS, CUT, LEFT, RIGHT


class Splits(NamedTuple):
    """The fields of a ``TreeSum`` that route a row, in the types of the kernel."""

    roots: Ints
    feature: Ints
    threshold: Floats
    missing_goes_left: Flags
    left: Ints
    right: Ints
    code_set: Ints
    left_codes: FlagTable


class Table(NamedTuple):
    """A table of people, encoded. A *track* is a column that moves along one of their axes."""

    #: One row for each version of each person, and the weights of a person's versions.
    versions: FloatTable
    weights: Floats
    #: For each feature: whether a person's versions may differ in it; its track, or -1 if it is
    #: frozen; and where its values start in ``codes``.
    varies: Flags
    tracks: Ints
    codes_at: Ints
    codes: Floats
    #: For each track, its axis.
    axes: Ints
    #: One row a person: for each track, where their cells start and where they end.
    paths: IntTable
    #: For each cell, its first slot, and the place of its value among those of each feature.
    first_slots: Ints
    rows: Ints


class Features(NamedTuple):
    """One person's encoded features."""

    #: One row for each version of the person, and the versions' weights.
    versions: FloatTable
    weights: Floats
    #: For each feature, whether the versions may differ in it.
    varies: Flags
    #: For each feature: its axis, or -1 if it is frozen; where its cells start; and whether it is
    #: monotone in them, so that a split by threshold cuts them once at most.
    axis: Ints
    cells_at: Ints
    is_monotone: Flags
    #: For each cell of each feature, its value and its first slot.
    values: Floats
    first_slots: Ints


@compiled
def _goes_left(splits: Splits, node: int, x: float) -> bool:
    if np.isnan(x):
        return splits.missing_goes_left[node]
    if splits.code_set[node] < 0:
        return x <= splits.threshold[node]
    return -1 < x < splits.left_codes.shape[1] and splits.left_codes[splits.code_set[node], int(x)]


@compiled
def _cuts(splits: Splits, features: Features, node: int, cuts: np.ndarray) -> tuple[bool, int]:
    """Whether the first slot goes left, and how often the side changes. Puts where in ``cuts``."""
    feature, values = splits.feature[node], features.values
    low, high = features.cells_at[feature], features.cells_at[feature + 1] - 1
    first = side = _goes_left(splits, node, values[low])
    if features.is_monotone[feature] and splits.code_set[node] < 0:
        threshold = splits.threshold[node]
        if (values[high] <= threshold) == first:
            return first, 0
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if (values[middle] <= threshold) == first else (low, middle)
        cuts[0] = features.first_slots[high] - 1
        return first, 1
    count = 0
    for cell in range(low + 1, high + 1):
        if _goes_left(splits, node, values[cell]) != side:
            side, cuts[count] = not side, features.first_slots[cell] - 1
            count += 1
    return first, count


@allocating
def _features_of(table: Table, person: int) -> Features:
    count, paths = len(table.tracks), table.paths[person]
    axis, cells_at = np.full(count, -1), np.zeros(count + 1, np.int64)
    for feature, track in enumerate(table.tracks):
        cells = 0 if track < 0 else paths[2 * track + 1] - paths[2 * track]
        cells_at[feature + 1] = cells_at[feature] + cells
    values, first_slots = np.empty(cells_at[-1]), np.empty(cells_at[-1], np.int64)
    is_monotone = np.zeros(count, np.bool_)
    for feature, track in enumerate(table.tracks):
        if track < 0:
            continue
        axis[feature], first = table.axes[track], cells_at[feature]
        rises = falls = True
        for cell in range(first, cells_at[feature + 1]):
            stop = paths[2 * track] + cell - first
            values[cell] = table.codes[table.codes_at[feature] + table.rows[stop]]
            first_slots[cell], before = table.first_slots[stop], values[max(cell - 1, first)]
            rises, falls = rises and values[cell] >= before, falls and values[cell] <= before
        is_monotone[feature] = rises or falls
    each = len(table.weights)
    versions = table.versions[person * each : (person + 1) * each]
    return Features(
        versions, table.weights, table.varies, axis, cells_at, is_monotone, values, first_slots
    )


class _Walk(NamedTuple):
    """Scratch space for walking one tree."""

    #: One row for each split that waits: its node, and its two children once they are known.
    stack: IntTable
    cuts: Ints
    #: For each of the model's nodes, the new node that stands for it.
    made: Ints
    #: For each version of the person, whether it has gone the same way so far.
    is_alike: Flags


@compiled
def _follow(splits: Splits, features: Features, walk: _Walk, node: int, version: int) -> int:
    """Go down from a node for as long as all slots go the same way."""
    versions = features.versions
    while splits.feature[node] >= 0:
        feature = splits.feature[node]
        if features.axis[feature] >= 0:
            first, last = features.cells_at[feature], features.cells_at[feature + 1] - 1
            side = _goes_left(splits, node, features.values[first])
            if not features.is_monotone[feature] or splits.code_set[node] >= 0:
                if _cuts(splits, features, node, walk.cuts)[1]:
                    break
            elif side != (features.values[last] <= splits.threshold[node]):
                break
        else:
            side = _goes_left(splits, node, versions[version, feature])
            for other in range(version + 1, len(versions) if features.varies[feature] else 0):
                walk.is_alike[other] &= _goes_left(splits, node, versions[other, feature]) == side
        node = splits.left[node] if side else splits.right[node]
    return node


@compiled
def _add_tree(
    splits: Splits,
    features: Features,
    walk: _Walk,
    root: int,
    version: int,
    nodes: np.ndarray,
    first: int,
) -> int:
    """Put one version's tree in ``nodes`` from ``first`` on. Gives its end, or -1 if full."""
    stack, made, size, depth = walk.stack, walk.made, first, 1
    stack[0, 0], stack[0, 1] = _follow(splits, features, walk, root, version), -1
    while depth:
        node, left, right = stack[depth - 1, 0], stack[depth - 1, 1], stack[depth - 1, 2]
        feature = splits.feature[node]
        if made[node] >= first:
            depth -= 1
        elif feature < 0:
            if size == len(nodes):
                return -1
            nodes[size, AXIS], nodes[size, CUT], nodes[size, LEFT], nodes[size, RIGHT] = (
                -1,
                node,
                0,
                0,
            )
            made[node], size, depth = size, size + 1, depth - 1
        elif left < 0:
            left = stack[depth - 1, 1] = _follow(splits, features, walk, splits.left[node], version)
            right = stack[depth - 1, 2] = _follow(
                splits, features, walk, splits.right[node], version
            )
            stack[depth, 0], stack[depth + 1, 0] = left, right
            stack[depth, 1] = stack[depth + 1, 1] = -1
            depth += 2
        else:
            side, flips = _cuts(splits, features, node, walk.cuts)
            if size + flips > len(nodes):
                return -1
            low, high = (left, right) if side else (right, left)
            made[node] = made[high if flips % 2 else low]
            # Slots that change sides several times make a chain of forks, with shared children.
            for flip in range(flips - 1, -1, -1):
                nodes[size, AXIS], nodes[size, CUT] = features.axis[feature], walk.cuts[flip]
                nodes[size, LEFT], nodes[size, RIGHT] = made[high if flip % 2 else low], made[node]
                made[node] = size
                size += 1
            depth -= 1
    return size


@allocating
def _add_trees(
    splits: Splits, features: Features, nodes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fill ``nodes``, and give the roots and their weights. There are none if it is too short."""
    versions, count = len(features.versions), len(splits.feature)
    walk = _Walk(
        np.empty((2 * count + 1, 3), np.int64),
        np.empty(len(features.values) + 1, np.int64),
        np.full(count, -1),
        np.empty(versions, np.bool_),
    )
    roots = np.empty(len(splits.roots) * versions, np.int64)
    shares, is_done, trees = np.zeros(len(roots)), np.empty(versions, np.bool_), 0
    for root in splits.roots:
        is_done.fill(False)
        for version in range(versions):
            if is_done[version]:
                continue
            walk.is_alike.fill(True)
            first = roots[trees - 1] + 1 if trees else 0
            roots[trees] = _add_tree(splits, features, walk, root, version, nodes, first) - 1
            if roots[trees] < 0:
                return roots[:0], shares[:0]
            for other in range(version, versions):
                if walk.is_alike[other] and not is_done[other]:
                    shares[trees], is_done[other] = shares[trees] + features.weights[other], True
            trees += 1
    return roots[:trees], shares[:trees]


@entry
def freeze(
    splits: Splits, table: Table, person: int, most_nodes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One person's nodes, in which a leaf's cut is its node in the model; the roots; their weights.

    A tree comes once for each way that the versions of the person take through it, and ends with
    its root. There are no roots if that takes too many nodes.
    """
    features, room = _features_of(table, person), len(splits.feature)
    while True:
        nodes = np.empty((room, 4), np.int64)
        roots, shares = _add_trees(splits, features, nodes)
        if len(roots) or room >= most_nodes:
            return nodes[: roots[-1] + 1 if len(roots) else 0].copy(), roots, shares
        room *= 4


@entry
def margin_of(
    nodes: IntTable, roots: Ints, shares: Floats, leaves: FloatTable, direction: Floats
) -> tuple[np.ndarray, np.ndarray, float]:
    """Each node's value toward a condition; the trees that have any; and their largest sum."""
    values, used = np.zeros(len(nodes)), np.empty(len(roots), np.int64)
    start, count, total = 0, 0, 0.0
    for tree, root in enumerate(roots):
        largest = 0.0
        for node in range(start, root + 1):
            size = 0.0
            for score in range(len(direction) if nodes[node, AXIS] < 0 else 0):
                term = shares[tree] * leaves[nodes[node, CUT], score] * direction[score]
                values[node] += term
                size += abs(term)
            largest = max(largest, size) if size < np.inf else np.inf
        used[count], start = root, root + 1
        count += largest > 0
        total += largest
    return values, used[:count], total
