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


class _Walk(NamedTuple):
    """Scratch space for walking one tree."""

    stack: Ints
    cuts: Ints
    #: For each of the model's nodes, the new node that stands for it.
    made: Ints
    #: For each version of the person, whether it has gone the same way so far.
    is_alike: Flags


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
    stack, made, versions = walk.stack, walk.made, features.versions
    size, depth, stack[0] = first, 1, root
    while depth:
        node = stack[depth - 1]
        feature, flips, side = splits.feature[node], 0, True
        if made[node] >= first:
            depth -= 1
            continue
        if feature >= 0 and features.axis[feature] >= 0:
            side, flips = _cuts(splits, features, node, walk.cuts)
        elif feature >= 0:
            side = _goes_left(splits, node, versions[version, feature])
            for other in range(version + 1, len(versions) if features.varies[feature] else 0):
                walk.is_alike[other] &= _goes_left(splits, node, versions[other, feature]) == side
        low, high = splits.left[node], splits.right[node]
        low, high = (low, high) if side else (high, low)
        if feature >= 0 and (made[low] < first or (flips and made[high] < first)):
            stack[depth], stack[depth + 1] = low, high
            depth += 2 if flips else 1
            continue
        if size + flips >= len(nodes):
            return -1
        if feature < 0:
            nodes[size, AXIS], nodes[size, CUT], made[node] = -1, node, size
            size += 1
        else:
            made[node] = made[high if flips % 2 else low]
        # Slots that change sides several times make a chain of forks, with shared children.
        for flip in range(flips - 1, -1, -1):
            nodes[size, AXIS], nodes[size, CUT] = features.axis[feature], walk.cuts[flip]
            nodes[size, LEFT], nodes[size, RIGHT] = made[high if flip % 2 else low], made[node]
            made[node] = size
            size += 1
        depth -= 1
    return size


@entry
def freeze(splits: Splits, features: Features, nodes: IntTable) -> tuple[np.ndarray, np.ndarray]:
    """Fill ``nodes``, in which a leaf's cut is its node in the model. Gives the roots and weights.

    A tree comes once for each way that the versions of the person take through it, and ends with
    its root. There are no roots if ``nodes`` is too short.
    """
    versions, count = len(features.versions), len(splits.feature)
    walk = _Walk(
        np.empty(2 * count + 1, np.int64),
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
