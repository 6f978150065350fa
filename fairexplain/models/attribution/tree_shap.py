"""Interventional Shapley values of a sum of trees, exactly and for many people at once.

A leaf is reached by a mix of a person and a background row if each column on its path passes for
one of the two. If the background row fails in ``a`` columns and the person in ``b`` others, the
first each gain (a - 1)! b! / (a + b)! of the leaf's value, and the others each lose
a! (b - 1)! / (a + b)!. People who have failed in the same columns are alike, so the walk down a
tree carries classes of people, each with the set of background rows that it can still mix with.

The effects of swapping one column at a time, for permutation importance, come from the same trees.
"""

from __future__ import annotations

from functools import cache, partial
from math import comb
from typing import NamedTuple

import numba
import numpy as np

from fairexplain.jit import announced, cached_jit
from fairexplain.models.forms import MOST_ON_A_PATH, TreeSum

#: The background rows in one integer.
_BITS = MOST_ON_A_PATH
_AT_ONCE = 4096
_SWAPPED_AT_ONCE = 256  # keeps their rows in the processor's cache
_GAIN = np.array(
    [[1 / (a * comb(a + b, a)) if a else 0.0 for b in range(_BITS + 1)] for a in range(_BITS + 1)]
)
#: For code that makes no arrays. Counting references to the trees' would take most of its time.
_without_allocation = partial(cached_jit, _nrt=False)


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


def tree_swaps(
    form: TreeSum, direction: np.ndarray, columns: np.ndarray, x: np.ndarray, donors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's score less the base, and its change when one column alone is the donor's.

    The arguments and the changes are laid out as for ``tree_shap``. Each row has its own donor.
    """
    load_tree_shap()
    trees, leaves = form.laid_out(_Trees), form.value.astype(float) @ direction
    scores, changes = np.zeros(len(x)), np.zeros((len(x), columns.max() + 1))
    columns, turns = columns.astype(np.int64), np.zeros((changes.shape[1], 2), np.int64)
    for start in range(0, len(x), _SWAPPED_AT_ONCE):
        some = slice(start, start + _SWAPPED_AT_ONCE)
        own, donated = (np.array(r[some].astype(form.dtype), float, order="C") for r in (x, donors))
        _swap(trees, leaves, columns, own, donated, scores[some], changes[some], turns)
    return scores, changes


@cache
def load_tree_shap() -> None:
    """By explaining a single leaf."""
    ints, floats, flags = np.zeros(1, np.int64), np.zeros(1), np.zeros(1, bool)
    leaf = _Trees(ints, ints - 1, floats, flags, ints, ints, ints, flags[None])
    with announced("Compiling TreeSHAP. This takes some seconds, and happens only once."):
        _walk(leaf, floats, ints, floats[None], floats[None], 0, floats[None])
        _swap(leaf, floats, ints, floats[None], floats[None], floats, floats[None], ints[None])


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
    kinds, rows = np.zeros(others, np.int64), np.zeros(others, np.int64)
    table = np.zeros(1 << int(np.log2(4 * others)), np.int32)
    alive[0], count[0], classes[0] = np.arange(people), people, 1
    for row in range(others):
        mixes[0, 0, row // _BITS] |= 1 << (row % _BITS)

    for root in trees.roots:
        at, node[0], visits[0] = 0, root, 0
        while at >= 0:
            here, below = node[at], at + 1
            feature = trees.feature[here]
            if feature < 0:
                found = _count_kinds(others_failed[at], table, kinds, rows)
                _share(failed[at, : classes[at]], kinds[:found], rows, shares[: width[at]])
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
            _turn(
                others_failed[at], others_go_left[at], is_left, bit, others_failed[below], passing
            )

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


@_without_allocation
def _swap(
    trees: _Trees,
    leaves: np.ndarray,
    columns: np.ndarray,
    x: np.ndarray,
    donors: np.ndarray,
    scores: np.ndarray,
    changes: np.ndarray,
    turns: np.ndarray,
) -> None:
    """A swap matters to a tree only from the first split at which the donor turns the other way.

    ``turns`` is room for each column in which they do, with the leaf that they then reach.
    """
    for root in trees.roots:
        for row in range(len(x)):
            node, count = root, 0
            while trees.feature[node] >= 0:
                feature = trees.feature[node]
                column, following = columns[feature], _child(trees, node, x[row, feature])
                other = _child(trees, node, donors[row, feature])
                is_first_turn = other != following
                for turn in range(count):
                    is_first_turn &= turns[turn, 0] != column
                if is_first_turn:
                    while trees.feature[other] >= 0:
                        read = trees.feature[other]
                        value = donors[row, read] if columns[read] == column else x[row, read]
                        other = _child(trees, other, value)
                    turns[count, 0], turns[count, 1] = column, other
                    count += 1
                node = following
            scores[row] += leaves[node]
            for turn in range(count):
                changes[row, turns[turn, 0]] += leaves[turns[turn, 1]] - leaves[node]


@numba.njit(inline="always")
def _child(trees: _Trees, node: int, value: float) -> int:
    return trees.left[node] if _goes_left(trees, node, value) else trees.right[node]


@_without_allocation
def _route(trees: _Trees, node: int, x: np.ndarray, rows: np.ndarray, left: np.ndarray) -> None:
    for k in range(len(rows)):
        left[k] = _goes_left(trees, node, x[rows[k]])


@numba.njit(inline="always")
def _goes_left(trees: _Trees, node: int, value: float) -> bool:
    if np.isnan(value):
        return trees.missing_goes_left[node]
    codes = trees.code_set[node]
    if codes < 0:
        return value <= trees.threshold[node]
    return -1 < value < trees.left_codes.shape[1] and trees.left_codes[codes, int(value)]


@_without_allocation
def _turn(
    failed: np.ndarray,
    goes_left: np.ndarray,
    is_left: bool,
    bit: int,
    failed_below: np.ndarray,
    passing: np.ndarray,
) -> None:
    """Take the background down one branch, and mark the rows that still pass in its column."""
    for row in range(len(failed)):
        failed_below[row] = failed[row] | bit * (goes_left[row] != is_left)
    for word in range(len(passing)):
        marks = 0
        for place, fails in enumerate(failed_below[word * _BITS : (word + 1) * _BITS]):
            marks |= (fails & bit == 0) << place
        passing[word] = marks


@_without_allocation
def _count_kinds(failed: np.ndarray, table: np.ndarray, kinds: np.ndarray, rows: np.ndarray) -> int:
    """List the distinct sets of failed columns with their numbers of rows, and give their count.

    ``table`` is room for a hash table, whose size is a power of two.
    """
    table[:], last, found = -1, len(table) - 1, 0
    for kind in failed:
        slot = kind & last
        while table[slot] >= 0 and kinds[table[slot]] != kind:
            slot = (slot + 1) & last
        if table[slot] < 0:
            table[slot], kinds[found], rows[found] = found, kind, 0
            found += 1
        rows[table[slot]] += 1
    return found


@_without_allocation
def _share(failed: np.ndarray, kinds: np.ndarray, rows: np.ndarray, shares: np.ndarray) -> None:
    """For each column on the path and each class, its share of the leaf's value.

    The background rows that failed alike are one of the ``kinds``, and are counted in ``rows``.
    """
    shares[:, : len(failed)] = 0.0
    for k in range(len(kinds)):
        size = _count(kinds[k])
        for each in range(len(failed)):
            if kinds[k] & failed[each] == 0:
                own = _count(failed[each])
                gain, loss = rows[k] * _GAIN[size, own], rows[k] * _GAIN[own, size]
                for place in range(len(shares)):
                    shares[place, each] += gain * (kinds[k] >> place & 1)
                    shares[place, each] -= loss * (failed[each] >> place & 1)


@cached_jit
def _count(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count
