"""Sums of trees over slots: narrowing them to a box, bounding them there, and where to split."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fairexplain.recourse.kernel.boxes import HIGH, LOW
from fairexplain.recourse.kernel.compiling import (
    Flags,
    Floats,
    FloatTable,
    Ints,
    IntTable,
    allocating,
    compiled,
    entry,
)

#: The columns of a table of nodes. Slots up to the cut go left, and a leaf has the axis -1.
AXIS, CUT, LEFT, RIGHT = 0, 1, 2, 3


class Forest(NamedTuple):
    """Trees in one table, in which children come before their parents and may be shared."""

    nodes: IntTable
    values: Floats
    #: The condition whose margin each node is part of, and where each one's nodes start.
    condition: Ints
    starts: Ints
    #: Each fork's place among ``cuts``: the distinct pairs of an axis and a cut, in order.
    rank: Ints
    cuts: IntTable


class Subforest(NamedTuple):
    """What is left of the trees in a box: the forks that part it, each with its open children."""

    #: One row a fork: its node, and its left and its right child.
    forks: IntTable
    #: For each fork, the multipliers of its two sides in the Lagrangian relaxation.
    prices: FloatTable
    roots: Ints
    #: For each condition, its constant and the trees that have one leaf left.
    constants: Floats


class Notes(NamedTuple):
    """Scratch space, one entry a node. At a leaf, the three values are the leaf's own."""

    best: Floats
    at_corner: Floats
    relaxed: Floats
    #: The node that it comes down to in the box.
    stands_for: Ints
    is_reached: Flags


@allocating
def narrowed(
    forest: Forest, wider: Subforest, box: np.ndarray, corner: np.ndarray, notes: Notes
) -> Subforest:
    """Also notes each fork's best leaf, and the leaf that the corner falls in."""
    nodes, forks, is_reached = forest.nodes, wider.forks, notes.is_reached
    best, at_corner, stands_for = notes.best, notes.at_corner, notes.stands_for
    for root in wider.roots:
        is_reached[root] = True
    # Which way a fork goes is hard to predict, so these loops have no branches. Unsigned indices
    # spare them the check for negative ones.
    reached, count = np.empty(len(forks) + 1, np.uint64), 0
    for place in range(len(forks) - 1, -1, -1):
        row = np.uint64(place)
        node = np.uint64(forks[row, 0])
        axis, cut = np.uint64(nodes[node, AXIS]), nodes[node, CUT]
        is_open, is_reached[node] = is_reached[node], False
        is_reached[np.uint64(forks[row, 1])] |= is_open & (box[LOW, axis] <= cut)
        is_reached[np.uint64(forks[row, 2])] |= is_open & (box[HIGH, axis] > cut)
        reached[np.uint64(count)] = row
        count += is_open
    kept, prices, size = np.empty((count + 1, 3), np.int64), np.empty((count + 1, 2)), 0
    for back in range(count - 1, -1, -1):
        row, end = reached[np.uint64(back)], np.uint64(size)
        node = np.uint64(forks[row, 0])
        axis, cut = np.uint64(nodes[node, AXIS]), nodes[node, CUT]
        left = np.uint64(stands_for[np.uint64(forks[row, 1 + (box[LOW, axis] > cut)])])
        right = np.uint64(stands_for[np.uint64(forks[row, 1 + (box[HIGH, axis] > cut)])])
        stands_for[node] = left if left == right else node
        best[node] = max(best[left], best[right])
        at_corner[node] = at_corner[left if corner[axis] <= cut else right]
        kept[end, 0], kept[end, 1], kept[end, 2] = node, left, right
        prices[end, 0], prices[end, 1] = wider.prices[row, 0], wider.prices[row, 1]
        size += left != right
    roots, constants, trees = np.empty(len(wider.roots), np.int64), wider.constants.copy(), 0
    for root in wider.roots:
        node = stands_for[root]
        if nodes[node, AXIS] < 0:
            constants[forest.condition[node]] += forest.values[node]
        else:
            roots[trees] = node
            trees += 1
    return Subforest(kept[:size], prices[:size], roots[:trees], constants)


@compiled
def add_margins(
    forest: Forest, trees: Subforest, notes: Notes, best: np.ndarray, at_corner: np.ndarray
) -> None:
    """For each condition: the sum of each tree's best leaf, and its margin at the corner."""
    for condition in range(len(best)):
        best[condition] = at_corner[condition] = trees.constants[condition]
    for root in trees.roots:
        best[forest.condition[root]] += notes.best[root]
        at_corner[forest.condition[root]] += notes.at_corner[root]


@compiled
def fork_to_split(
    forest: Forest, trees: Subforest, notes: Notes, corner: np.ndarray, condition: int
) -> int:
    """In the tree that the corner makes the least of, where it leaves the way to the best leaf."""
    node, widest = -1, -1.0
    for root in trees.roots:
        gap = notes.best[root] - notes.at_corner[root]
        if forest.condition[root] == condition and gap > widest:
            node, widest = root, gap
    while node >= 0:
        side = LEFT if corner[forest.nodes[node, AXIS]] <= forest.nodes[node, CUT] else RIGHT
        place = first_from(trees.forks, node)
        child = trees.forks[place, 1 + side - LEFT]
        if notes.best[child] < notes.best[node] or forest.nodes[child, AXIS] < 0:
            break
        node = child
    return node


@compiled
def first_from(forks: np.ndarray, node: int) -> int:
    """The place of the first fork whose node is at least this one."""
    low, high = 0, len(forks)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if forks[middle, 0] < node else (low, middle)
    return low


@entry
def sums_at(nodes: IntTable, values: Floats, roots: Ints, points: IntTable) -> np.ndarray:
    sums = np.zeros(len(points))
    for root in roots:
        for point in range(len(points)):
            node = root
            while nodes[node, AXIS] >= 0:
                goes_left = points[point, nodes[node, AXIS]] <= nodes[node, CUT]
                node = nodes[node, LEFT if goes_left else RIGHT]
            sums[point] += values[node]
    return sums
