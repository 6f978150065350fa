"""Interventional Shapley values of a sum of trees, exactly and for many people at once.

A leaf is reached by a mix of a person and a background row if each column on its path passes for
one of the two. If the background row fails in ``a`` columns and the person in ``b`` others, the
first each gain (a - 1)! b! / (a + b)! of the leaf's value, and the others each lose
a! (b - 1)! / (a + b)!. People who have failed in the same columns are alike, so the walk down a
tree carries classes of people, each with the set of background rows that it can still mix with.
"""

from __future__ import annotations

from functools import cache
from math import comb
from typing import NamedTuple

import numpy as np

from fairexplain.jit import announced, cached_jit
from fairexplain.models.forms import MOST_ON_A_PATH, TreeSum

#: The background rows in one integer.
_BITS = MOST_ON_A_PATH
_AT_ONCE = 4096
_GAIN = np.array(
    [[1 / (a * comb(a + b, a)) if a else 0.0 for b in range(_BITS + 1)] for a in range(_BITS + 1)]
)


class _Trees(NamedTuple):
    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    missing_goes_left: np.ndarray
    left: np.ndarray
    right: np.ndarray
    code_set: np.ndarray
    left_codes: np.ndarray


def tree_shap(
    form: TreeSum, direction: np.ndarray, columns: np.ndarray, x: np.ndarray, background: np.ndarray
) -> np.ndarray:
    """For the score ``scores @ direction``: one row for each of ``x``, and one value a column.

    ``columns`` has the place of the column that each input comes from.
    """
    load_tree_shap()
    trees = form.laid_out(_Trees)
    depth, count = form.depth, columns.max() + 1

    def by_input(rows: np.ndarray) -> np.ndarray:
        return np.array(rows.astype(form.dtype).T, dtype=float, order="C")

    values, others = np.zeros((len(x), count)), by_input(background)
    leaves = form.value.astype(float) @ direction / len(background)
    for start in range(0, len(x), _AT_ONCE):
        some = slice(start, start + _AT_ONCE)
        part = np.zeros((count, len(x[some])))
        _walk(trees, leaves, columns.astype(np.int64), by_input(x[some]), others, depth, part)
        values[some] = part.T
    return values


@cache
def load_tree_shap() -> None:
    """By explaining a single leaf."""
    ints, floats, flags = np.zeros(1, np.int64), np.zeros(1), np.zeros(1, bool)
    leaf = _Trees(ints, ints - 1, floats, flags, ints, ints, ints, flags[None])
    with announced("Compiling TreeSHAP. This takes some seconds, and happens only once."):
        _walk(leaf, floats, ints, floats[None], floats[None], 0, floats[None])


@cached_jit
def _walk(
    trees: _Trees,
    leaves: np.ndarray,
    columns: np.ndarray,
    x: np.ndarray,
    background: np.ndarray,
    depth: int,
    values: np.ndarray,
) -> None:
    """Depth first. Each array has one row for each level of the path."""
    people, others, levels = x.shape[1], background.shape[1], depth + 1
    words = (others + _BITS - 1) // _BITS
    # The people who can still reach the node, and the class of each.
    alive, member = np.zeros((levels, people), np.int32), np.zeros((levels, people), np.int32)
    # The columns in which each class and each background row has failed, and each class's mixes.
    failed, others_failed = (
        np.zeros((levels, people), np.int64),
        np.zeros((levels, others), np.int64),
    )
    mixes = np.zeros((levels, people, words), np.int64)
    node, visits = np.zeros(levels, np.int64), np.zeros(levels, np.int64)
    count, classes, width = np.zeros_like(node), np.zeros_like(node), np.zeros_like(node)
    path, passing, child = (
        np.zeros_like(node),
        np.zeros(words, np.int64),
        np.zeros(2 * people, np.int32),
    )
    goes_left, others_go_left = (
        np.zeros((levels, people), np.bool_),
        np.zeros((levels, others), np.bool_),
    )
    shares, everyone = np.zeros((levels, people)), np.arange(others).astype(np.int32)
    alive[0], count[0], classes[0] = np.arange(people), people, 1
    for row in range(others):
        mixes[0, 0, row // _BITS] |= 1 << (row % _BITS)

    for root in trees.roots:
        at, node[0], visits[0] = 0, root, 0
        while at >= 0:
            here, below = node[at], at + 1
            feature = trees.feature[here]
            if feature < 0:
                _share(failed[at, : classes[at]], others_failed[at], shares[: width[at]])
                for place in range(width[at]):
                    own, share, leaf = values[path[place]], shares[place], leaves[here]
                    for k in range(count[at]):
                        own[alive[at, k]] += leaf * share[member[at, k]]
            if feature < 0 or visits[at] == 2:
                at -= 1
                continue
            is_left = visits[at] == 0
            visits[at] += 1
            if is_left:
                _route(trees, here, x[feature], alive[at, : count[at]], goes_left[at])
                _route(trees, here, background[feature], everyone, others_go_left[at])

            place = 0
            while place < width[at] and path[place] != columns[feature]:
                place += 1
            path[place], width[below], bit = columns[feature], max(width[at], place + 1), 1 << place
            passing[:] = 0
            for row in range(others):
                fails = others_failed[at, row] | bit * (others_go_left[at, row] != is_left)
                others_failed[below, row] = fails
                passing[row // _BITS] |= (fails & bit == 0) << (row % _BITS)

            child[: 2 * classes[at]], kept, made = -2, 0, 0
            for k in range(count[at]):
                parent = member[at, k]
                has_failed = (goes_left[at, k] != is_left) | (failed[at, parent] & bit != 0)
                key = 2 * parent + has_failed
                if child[key] == -2:
                    any_mix = 0
                    for word in range(words):
                        mix = mixes[at, parent, word] & (passing[word] if has_failed else -1)
                        mixes[below, made, word] = mix
                        any_mix |= mix
                    failed[below, made] = failed[at, parent] | bit * has_failed
                    child[key] = made if any_mix else -1
                    made += any_mix != 0
                alive[below, kept], member[below, kept] = alive[at, k], child[key]
                kept += child[key] >= 0
            if kept:
                node[below] = trees.left[here] if is_left else trees.right[here]
                at, visits[below], count[below], classes[below] = below, 0, kept, made


@cached_jit
def _route(trees: _Trees, node: int, x: np.ndarray, rows: np.ndarray, left: np.ndarray) -> None:
    threshold, if_missing, codes = (
        trees.threshold[node],
        trees.missing_goes_left[node],
        trees.code_set[node],
    )
    for k in range(len(rows)):
        value = x[rows[k]]
        if np.isnan(value):
            left[k] = if_missing
        elif codes < 0:
            left[k] = value <= threshold
        else:
            is_listed = -1 < value < trees.left_codes.shape[1]
            left[k] = is_listed and trees.left_codes[codes, int(value)]


@cached_jit
def _share(failed: np.ndarray, others_failed: np.ndarray, shares: np.ndarray) -> None:
    """For each column on the path and each class, its share of the leaf's value."""
    # Background rows that failed alike are counted together.
    kinds = np.unique(others_failed)
    rows = np.bincount(np.searchsorted(kinds, others_failed))
    sizes = np.array([_count(kind) for kind in kinds])
    for each in range(len(failed)):
        shares[:, each], own, loss = 0.0, _count(failed[each]), 0.0
        for k in range(len(kinds)):
            if kinds[k] & failed[each] == 0:
                loss += rows[k] * _GAIN[own, sizes[k]]
                gain = rows[k] * _GAIN[sizes[k], own]
                for place in range(len(shares)):
                    shares[place, each] += gain * (kinds[k] >> place & 1)
        for place in range(len(shares)):
            shares[place, each] -= loss * (failed[each] >> place & 1)


@cached_jit
def _count(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count
