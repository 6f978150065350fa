"""Compiled loops over a sum of trees: difference trees, their maximum, and people's profiles.

A *test* parts the cells of one variable in two. Its *literals* are its two sides: ``2 * test`` is
the left one, and ``2 * test + 1`` the right. Sets of cells and of leaves are rows of bits.
"""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import intrinsic

from fairexplain.jit import announced, cached_jit

_inlined = numba.njit(inline="always", _nrt=False)
#: Lets a branch that lowers only one side's bound be ranked by that side.
_LEAST_GAIN = 1e-3
_MOST_WORDS = 2**24


class Splits(NamedTuple):
    """Trees whose nodes test cells, for two people who differ in one column."""

    left: np.ndarray
    right: np.ndarray
    #: For each node, its test of the first person, or -1 at a leaf.
    test: np.ndarray
    #: For each node, whether it or a node below it tests the column.
    reads: np.ndarray
    #: For each test, the same test of the second person. That is itself, except on the column.
    twin: np.ndarray
    variable: np.ndarray
    #: For each literal, the cells that meet it.
    cells: np.ndarray


class Leaves(NamedTuple):
    """Some trees as lists of leaves, each with its value and the literals that lead to it."""

    tree_starts: np.ndarray
    values: np.ndarray
    literal_starts: np.ndarray
    literals: np.ndarray


class Trees(NamedTuple):
    feature: np.ndarray
    threshold: np.ndarray
    missing_goes_left: np.ndarray
    left: np.ndarray
    right: np.ndarray
    code_set: np.ndarray
    left_codes: np.ndarray


@cache
def load_verifier() -> None:
    """Compile the loops, or load them, by running each on a single leaf."""
    ints, floats, flags = np.zeros(1, np.int64), np.zeros(1), np.zeros(1, bool)
    splits = Splits(ints, ints, ints - 1, flags, ints, ints, np.ones((2, 1), np.int64))
    trees = Trees(ints - 1, floats, flags, ints, ints, ints, flags[None])
    with announced("Compiling the verifier. This takes some seconds, and happens only once."):
        leaves = Leaves(*subtract_trees(splits, floats, ints, 0, -1, -1, 1)[:4])
        maximize(leaves, splits.variable, splits.cells, 0.0, 0.0, 1)
        find_sides(trees, ints[:0], floats)
        add_profiles(
            trees, floats, ints, ints - 1, flags[None], ints[None], floats[None], floats[None]
        )


@intrinsic
def _lowest_bit(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, True))

    return numba.int64(numba.int64), generate


@_inlined
def _goes_left(trees: Trees, node: int, value: float) -> bool:
    if np.isnan(value):
        return trees.missing_goes_left[node]
    row = trees.code_set[node]
    if row >= 0:
        return -1 < value < trees.left_codes.shape[1] and trees.left_codes[row, int(value)]
    return value <= trees.threshold[node]


@cached_jit
def find_sides(trees: Trees, nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each of the nodes, which of the values go left."""
    sides = np.empty((len(nodes), len(values)), np.bool_)
    for row in range(len(nodes)):
        for place in range(len(values)):
            sides[row, place] = _goes_left(trees, nodes[row], values[place])
    return sides


@cached_jit
def add_profiles(
    trees: Trees,
    values: np.ndarray,
    roots: np.ndarray,
    rows: np.ndarray,
    sides: np.ndarray,
    run_ends: np.ndarray,
    x: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Add to ``steps`` how each person's sum changes from one cell of a column to the next.

    The first step is from the person's own sum.
    A node on the column has one of the ``rows`` of ``sides``, which has the cells that go left,
    and of ``run_ends``, which has for each cell the next one that goes the other way.
    """
    count = steps.shape[1] - 1
    waiting = np.empty((count + 1, 3), np.int64)
    for person in range(len(x)):
        for root in roots:
            node, first = root, -1  # the first node on the column, along the person's own path
            while trees.feature[node] >= 0:
                if first < 0 and rows[node] >= 0:
                    first = node
                is_left = _goes_left(trees, node, x[person, trees.feature[node]])
                node = trees.left[node] if is_left else trees.right[node]
            if first < 0:
                continue
            own = values[node]
            node, start, stop, size = first, 0, count, 0
            while True:
                while trees.feature[node] >= 0:
                    row = rows[node]
                    if row < 0:
                        is_left = _goes_left(trees, node, x[person, trees.feature[node]])
                    else:
                        is_left, end = sides[row, start], run_ends[row, start]
                        if end < stop:
                            waiting[size, 0], waiting[size, 1], waiting[size, 2] = node, end, stop
                            stop, size = end, size + 1
                    node = trees.left[node] if is_left else trees.right[node]
                steps[person, start] += values[node] - own
                steps[person, stop] -= values[node] - own
                if size == 0:
                    break
                size -= 1
                node, start, stop = waiting[size, 0], waiting[size, 1], waiting[size, 2]


@_inlined
def _is_possible(splits: Splits, path: np.ndarray, length: int, literal: int) -> bool:
    """Whether some cell meets the literal, and all of the path's on the same variable."""
    variable = splits.variable[literal >> 1]
    for word in range(splits.cells.shape[1]):
        shared = splits.cells[literal, word]
        if shared:
            for place in range(length):
                if splits.variable[path[place] >> 1] == variable:
                    shared &= splits.cells[path[place], word]
            if shared:
                return True
    return False


@cached_jit
def subtract_trees(
    splits: Splits,
    values: np.ndarray,
    roots: np.ndarray,
    depth: int,
    before: int,
    after: int,
    most_leaves: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, bool]:
    """The ``Leaves`` of each tree's value for the second person less that for the first.

    The two have the cells ``before`` and ``after`` of the column, or for -1 any cell. Also tells
    whether there was room for all the leaves.
    """
    tree_starts, literal_starts = (
        np.zeros(len(roots) + 1, np.int64),
        np.zeros(most_leaves + 1, np.int64),
    )
    differences, literals = np.empty(most_leaves), np.empty(16 * most_leaves, np.int64)
    path, waiting = np.empty(2 * depth + 1, np.int64), np.empty((2 * depth + 1, 4), np.int64)
    count = 0
    for tree in range(len(roots)):
        first, second, length, size = roots[tree], roots[tree], 0, 0
        while True:
            is_together = first == second
            has_ended = splits.test[first] < 0 and splits.test[second] < 0
            if has_ended or (is_together and not splits.reads[first]):
                start = literal_starts[count]
                if count == most_leaves or start + length > len(literals):
                    return tree_starts, differences, literal_starts, literals, False
                for place in range(length):
                    literals[start + place] = path[place]
                differences[count] = 0.0 if is_together else values[second] - values[first]
                count += 1
                literal_starts[count] = start + length
                if size == 0:
                    break
                size -= 1
                first, second, length = waiting[size, 0], waiting[size, 1], waiting[size, 2] + 1
                path[length - 1] = waiting[size, 3]
                continue
            # Whoever is at the earlier node goes on, so that the two can meet again.
            moves_first = splits.test[first] >= 0 and (first <= second or splits.test[second] < 0)
            node = first if moves_first else second
            test = splits.test[node]
            is_on_column = splits.twin[test] != test
            moves_second = not moves_first or (is_together and not is_on_column)
            literal = 2 * (test if moves_first else splits.twin[test])
            cell = before if moves_first else after
            if is_on_column and cell >= 0:
                may_go_left = (splits.cells[literal, cell >> 6] >> (cell & 63)) & 1 == 1
                may_go_right = not may_go_left
            else:
                may_go_left = _is_possible(splits, path, length, literal)
                may_go_right = _is_possible(splits, path, length, literal + 1)
            if may_go_left and may_go_right:
                waiting[size, 0] = splits.right[node] if moves_first else first
                waiting[size, 1] = splits.right[node] if moves_second else second
                waiting[size, 2], waiting[size, 3], path[length] = length, literal + 1, literal
                size, length = size + 1, length + 1
            child = splits.left[node] if may_go_left else splits.right[node]
            first, second = child if moves_first else first, child if moves_second else second
        tree_starts[tree + 1] = count
    used = literal_starts[count]
    return tree_starts, differences[:count], literal_starts[: count + 1], literals[:used], True


@_inlined
def _sum_best(
    alive: np.ndarray, kept: np.ndarray, word_starts: np.ndarray, ranked: np.ndarray
) -> float:
    """The sum of each tree's best leaf, among those in both sets."""
    total = 0.0
    for tree in range(len(word_starts) - 1):
        word = word_starts[tree]
        bits = alive[word] & kept[word]
        while not bits:
            word += 1
            if word == word_starts[tree + 1]:
                return -np.inf
            bits = alive[word] & kept[word]
        total += ranked[64 * word + _lowest_bit(bits)]
    return total


@_inlined
def _overlap(first: np.ndarray, second: np.ndarray) -> bool:
    for word in range(len(first)):  # noqa: SIM110, since numba compiles no generator
        if first[word] & second[word]:
            return True
    return False


@cached_jit
def maximize(
    leaves: Leaves,
    variable: np.ndarray,
    cells: np.ndarray,
    floor: float,
    tolerance: float,
    most_work: int,
) -> tuple[float, float, np.ndarray, int]:
    """Search for the highest sum above ``floor``, by branch and bound.

    Gives the best sum or else ``floor``, a bound on all sums, the literals that lead to the best,
    and the work done. Each tree's leaves are bits in falling order of value, so its best leaf is
    the lowest bit that is left. That is cheap enough to try both sides of every open test.
    """
    trees = len(leaves.tree_starts) - 1
    word_starts = np.zeros(trees + 1, np.int64)
    for tree in range(trees):
        size = leaves.tree_starts[tree + 1] - leaves.tree_starts[tree]
        word_starts[tree + 1] = word_starts[tree] + (size + 63) // 64
    words = word_starts[trees]
    ranked, leaf_at = np.zeros(64 * words), np.zeros(64 * words, np.int64)
    everything, bound = np.zeros(words, np.int64), 0.0
    for tree in range(trees):
        start, bit = leaves.tree_starts[tree], 64 * word_starts[tree]
        for leaf in _rank_leaves(leaves.values, start, leaves.tree_starts[tree + 1]):
            ranked[bit], leaf_at[bit] = leaves.values[leaf], leaf
            everything[bit >> 6] |= 1 << (bit & 63)
            bit += 1
        bound += ranked[64 * word_starts[tree]]

    # Only the tests and variables that occur here are numbered.
    test_numbers, numbers = np.full(len(variable), -1), np.full(variable.max() + 1, -1)
    tests, owner = np.empty(len(variable), np.int64), np.empty(len(variable), np.int64)
    literals, count, variables = np.empty_like(leaves.literals), 0, 0
    for place, literal in enumerate(leaves.literals):
        test = literal >> 1
        if test_numbers[test] < 0:
            if numbers[variable[test]] < 0:
                numbers[variable[test]], variables = variables, variables + 1
            test_numbers[test], tests[count], owner[count] = count, test, numbers[variable[test]]
            count += 1
        literals[place] = 2 * test_numbers[test] + (literal & 1)
    work = 16 * len(literals) + len(variable)
    if bound <= floor + tolerance or count * words > _MOST_WORDS:
        return floor, max(floor, bound), tests[:0], work
    meets = np.empty((2 * count, cells.shape[1]), np.int64)
    for literal in range(2 * count):
        for word in range(cells.shape[1]):
            meets[literal, word] = cells[2 * tests[literal >> 1] + (literal & 1), word]
    holders = np.zeros((2 * count, words), np.int64)
    for bit in range(64 * words):
        if (everything[bit >> 6] >> (bit & 63)) & 1:
            leaf = leaf_at[bit]
            for place in range(leaves.literal_starts[leaf], leaves.literal_starts[leaf + 1]):
                holders[literals[place], bit >> 6] |= 1 << (bit & 63)
    kept = np.full((2 * count, words), -1)
    for literal in range(2 * count):
        for other in range(2 * count):
            if owner[literal >> 1] == owner[other >> 1] and not _overlap(
                meets[literal], meets[other]
            ):
                for word in range(words):
                    kept[literal, word] &= ~holders[other, word]
                work += words // 8
        work += count // 2
        if work > most_work:
            return floor, bound, tests[:0], work

    # For each literal that is taken: the leaves left, its variable's cells before it, and a bound
    # on its other side, which is minus infinity once that needs no search.
    alive = np.empty((count + 2, words), np.int64)
    earlier = np.empty((count + 1, cells.shape[1]), np.int64)
    taken, untried = np.empty(count + 1, np.int64), np.empty(count + 1)
    allowed = np.full((variables, cells.shape[1]), -1)
    for word in range(words):
        alive[0, word] = everything[word]
    best, solution, depth = floor, tests[:0], 0
    seen, open_literals, visit = np.zeros(count, np.int64), np.empty(count, np.int64), 0
    while True:
        bound, visit = _sum_best(alive[depth], everything, word_starts, ranked), visit + 1
        if work > most_work:
            for level in range(depth):
                bound = max(bound, untried[level])
            return best, max(best, bound), solution, work
        opened = 0
        if bound > best + tolerance:
            for tree in range(trees):
                word = word_starts[tree]
                while not alive[depth, word]:
                    word += 1
                leaf = leaf_at[64 * word + _lowest_bit(alive[depth, word])]
                for place in range(leaves.literal_starts[leaf], leaves.literal_starts[leaf + 1]):
                    literal = literals[place]
                    test = literal >> 1
                    if seen[test] != visit and _overlap(allowed[owner[test]], meets[literal ^ 1]):
                        seen[test], open_literals[opened] = visit, literal
                        opened += 1
            work += 16 * trees
            if opened == 0:  # the best leaves of all the trees lie together
                best, solution = bound, np.empty(depth, np.int64)
                for level in range(depth):
                    solution[level] = 2 * tests[taken[level] >> 1] + (taken[level] & 1)

        chosen, other_bound, most_gain, is_forced = -1, -np.inf, -1.0, False
        for place in range(opened):
            literal = open_literals[place]
            own = allowed[owner[literal >> 1]]
            high, low = -np.inf, -np.inf
            if _overlap(own, meets[literal]):
                high = _sum_best(alive[depth], kept[literal], word_starts, ranked)
            if _overlap(own, meets[literal ^ 1]):
                low = _sum_best(alive[depth], kept[literal ^ 1], word_starts, ranked)
            work += 2 * trees
            if low > high:
                literal, high, low = literal ^ 1, low, high
            if high <= best + tolerance:
                chosen, is_forced = -1, False
                break
            if low <= best + tolerance:
                _take(literal, depth, own, meets, kept, alive, earlier)
                taken[depth], untried[depth] = literal, -np.inf
                depth, is_forced = depth + 1, True
                continue
            least = _LEAST_GAIN * (bound - low + tolerance)
            gain = (bound - high + least) * (bound - low + least)
            if gain > most_gain:
                chosen, other_bound, most_gain = literal, low, gain
        if is_forced:
            continue
        while chosen < 0:
            if depth == 0:
                return best, best, solution, work
            depth -= 1
            for word in range(cells.shape[1]):
                allowed[owner[taken[depth] >> 1], word] = earlier[depth, word]
            if untried[depth] > best + tolerance:
                chosen, other_bound = taken[depth] ^ 1, -np.inf
        _take(chosen, depth, allowed[owner[chosen >> 1]], meets, kept, alive, earlier)
        taken[depth], untried[depth] = chosen, other_bound
        depth += 1


@_inlined
def _take(
    literal: int,
    depth: int,
    allowed: np.ndarray,
    meets: np.ndarray,
    kept: np.ndarray,
    alive: np.ndarray,
    earlier: np.ndarray,
) -> None:
    """Narrow a variable's cells, and the leaves one level down, to those that meet the literal."""
    for word in range(len(allowed)):
        earlier[depth, word] = allowed[word]
        allowed[word] &= meets[literal, word]
    for word in range(alive.shape[1]):
        alive[depth + 1, word] = alive[depth, word] & kept[literal, word]


@numba.njit
def _rank_leaves(values: np.ndarray, start: int, stop: int) -> np.ndarray:
    """The places from ``start`` to ``stop``, in falling order of their values."""
    return start + np.argsort(-values[start:stop])
