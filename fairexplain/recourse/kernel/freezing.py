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
    compiled,
    entry,
)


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


@compiled
def _grown(nodes: np.ndarray, size: int) -> np.ndarray:
    grown = np.empty((size, nodes.shape[1]), np.int64)
    for row in range(len(nodes)):
        for column in range(nodes.shape[1]):
            grown[row, column] = nodes[row, column]
    return grown


@entry
def frozen(splits: Splits, features: Features) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A table of nodes, in which a leaf's cut is its node in the model; the roots; their weights.

    A tree comes once for each way that the versions of the person take through it.
    """
    versions = features.versions
    nodes, size = np.empty((1024, 4), np.int64), 0
    roots = np.empty(len(splits.roots) * len(versions), np.int64)
    shares, trees = np.zeros(len(roots)), 0
    made = np.full(len(splits.feature), -1, np.int64)
    stack = np.empty(2 * len(splits.feature) + 1, np.int64)
    cuts = np.empty(len(features.values) + 1, np.int64)
    is_left, is_alike = np.empty(len(versions), np.bool_), np.empty(len(versions), np.bool_)
    for root in splits.roots:
        for version in range(len(versions)):
            is_left[version] = True
        for version in range(len(versions)):
            if not is_left[version]:
                continue
            for other in range(len(versions)):
                is_alike[other] = is_left[other]
            first, depth, stack[0] = size, 1, root
            while depth:
                node = stack[depth - 1]
                feature, flips, side = splits.feature[node], 0, True
                if made[node] >= first:
                    depth -= 1
                    continue
                if feature >= 0 and features.axis[feature] >= 0:
                    side, flips = _cuts(splits, features, node, cuts)
                elif feature >= 0:
                    side = _goes_left(splits, node, versions[version, feature])
                    for other in range(version + 1, len(versions)):
                        is_alike[other] &= (
                            _goes_left(splits, node, versions[other, feature]) == side
                        )
                low, high = splits.left[node], splits.right[node]
                low, high = (low, high) if side else (high, low)
                if feature >= 0 and (made[low] < first or (flips and made[high] < first)):
                    stack[depth], stack[depth + 1] = low, high
                    depth += 2 if flips else 1
                    continue
                if size + flips >= len(nodes):
                    nodes = _grown(nodes, 2 * (size + flips))
                if feature < 0:
                    nodes[size, 0], nodes[size, 1], nodes[size, 2], nodes[size, 3] = -1, node, 0, 0
                    made[node] = size
                    size += 1
                    continue
                # Slots that change sides several times make a chain of forks, with shared children.
                made[node] = made[high if flips % 2 else low]
                for flip in range(flips - 1, -1, -1):
                    nodes[size, 0], nodes[size, 1] = features.axis[feature], cuts[flip]
                    nodes[size, 2], nodes[size, 3] = made[high if flip % 2 else low], made[node]
                    made[node] = size
                    size += 1
            roots[trees] = made[root]
            for other in range(version, len(versions)):
                shares[trees] += features.weights[other] * is_alike[other]
                is_left[other] &= not is_alike[other]
            trees += 1
    return nodes[:size], roots[:trees], shares[:trees]
