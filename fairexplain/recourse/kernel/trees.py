"""Sums of trees over slots: what is left of them in a box, and where to split that box.

A *fork* sends the slots up to its *cut* to the left. A tree that is down to one fork is a *stump*.
All stumps at one cut are kept as one number: how much the sum jumps there.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

import numpy as np
from numba import types

from fairexplain.recourse.kernel.boxes import HIGH, LOW
from fairexplain.recourse.kernel.compiling import (
    Floats,
    Index,
    Ints,
    IntTable,
    compiled,
    entry,
)

#: The columns of a table of nodes, in which a leaf has the axis -1. Children come before their
#: parents, and may be shared within a tree.
AXIS, CUT, LEFT, RIGHT = 0, 1, 2, 3
_LEAF = -1
#: So little that it only decides between cuts of no weight.
_LEAST_WEIGHT = 1e-100
_EPSILON = float(np.finfo(float).eps)


class Fork:
    node: Index
    #: Its cut's place in the subforest, and the nodes that its children come down to.
    cut: Index
    left: Index
    right: Index
    #: The multipliers of its two sides in the Lagrangian relaxation.
    left_price: float
    right_price: float


class Cut:
    #: The last slot on its left.
    slot: int
    jump: float
    axis: Index
    has_stumps: bool


class Extent:
    """Where a subforest lies in the forest."""

    first_fork: int
    forks_end: int
    first_cut: int
    cuts_end: int
    first_root: int
    roots_end: int
    constant: float


class Forest(NamedTuple):
    """Room for subforests, each behind that of the box which encloses its own."""

    forks: Annotated[np.ndarray, Fork]
    cuts: Annotated[np.ndarray, Cut]
    roots: Annotated[np.ndarray, types.uint32[::1]]


class Subforest(NamedTuple):
    """What is left of one condition's trees in a box: only forks and cuts that part the box."""

    forks: np.ndarray
    #: In the order of their axes and slots.
    cuts: np.ndarray
    roots: np.ndarray
    #: The margin on the left of every cut, without the trees of ``roots``.
    constant: float


class NodeNote:
    """What is known of a node in the present box. At a leaf, the three values are its own."""

    best: float
    at_corner: float
    relaxed: float
    #: The largest absolute value among its leaves, in any box.
    largest: float
    #: The node that it comes down to, and its place among the forks.
    stands_for: Index
    place: Annotated[int, types.int32]
    is_reached: bool


class CutNote:
    #: What a bound gains from its left to its right, and what depends on it.
    rise: float
    weight: float
    #: Its place in the narrower subforest, if that uses it.
    place: Index
    is_used: bool
    has_left: bool
    has_right: bool
    is_corner_right: bool
    is_choice_right: bool


NodeNotes = Annotated[np.ndarray, NodeNote]
CutNotes = Annotated[np.ndarray, CutNote]


class Table(NamedTuple):
    """One condition's trees as they come: a constant, plus one leaf's value from each."""

    nodes: IntTable
    values: Floats
    roots: Ints
    constant: float
    #: The places of the nodes, in the order of their cuts.
    by_cut: Ints


@compiled
def subforest_at(forest: Forest, extent: Extent) -> Subforest:
    return Subforest(
        forest.forks[extent.first_fork : extent.forks_end],
        forest.cuts[extent.first_cut : extent.cuts_end],
        forest.roots[extent.first_root : extent.roots_end],
        extent.constant,
    )


@compiled
def _room_behind(forest: Forest, last: Extent) -> Forest:
    return Forest(
        forest.forks[last.forks_end :], forest.cuts[last.cuts_end :], forest.roots[last.roots_end :]
    )


@compiled
def _put_behind(last: Extent, trees: Subforest, extent: Extent) -> None:
    extent.first_fork, extent.forks_end = last.forks_end, last.forks_end + len(trees.forks)
    extent.first_cut, extent.cuts_end = last.cuts_end, last.cuts_end + len(trees.cuts)
    extent.first_root, extent.roots_end = last.roots_end, last.roots_end + len(trees.roots)
    extent.constant = trees.constant


@compiled
def _distinct_cuts(table: Table, first: np.ndarray, cut_of: np.ndarray, cuts: np.ndarray) -> int:
    """Fill ``cuts``, and ``cut_of`` with each fork's place among them. Gives their number."""
    nodes, count = table.nodes, 0
    for axis in range(len(first)):
        first[axis] = -1
    # At first, `cut_of` chains each axis's nodes in the order of their cuts. The leaves come last.
    for node in table.by_cut[::-1]:
        cut_of[node], first[nodes[node, AXIS]] = first[nodes[node, AXIS]], node
    for axis in range(len(first) - 1):
        node = first[axis]
        while node >= 0:
            if node == first[axis] or nodes[node, CUT] != cuts[count - 1].slot:
                cut = cuts[count]
                cut.axis, cut.slot, cut.jump, cut.has_stumps = axis, nodes[node, CUT], 0.0, False
                count += 1
            following, cut_of[node] = cut_of[node], count - 1
            node = following
    return count


@compiled
def _add_trees(
    table: Table,
    cut_of: np.ndarray,
    first: np.ndarray,
    forest: Forest,
    extent: Extent,
    last: Extent,
    notes: np.ndarray,
    first_node: int,
) -> float:
    nodes, room, forks = table.nodes, _room_behind(forest, last), 0
    cuts = _distinct_cuts(table, first, cut_of, room.cuts)
    for node in range(len(nodes)):
        note = notes[first_node + node]
        note.best = note.at_corner = note.relaxed = table.values[node]
        note.stands_for, note.place, note.is_reached = first_node + node, _LEAF, False
        note.largest = abs(note.best)
        if nodes[node, AXIS] >= 0:
            fork = room.forks[forks]
            fork.node, fork.cut = first_node + node, cut_of[node]
            fork.left, fork.right = first_node + nodes[node, LEFT], first_node + nodes[node, RIGHT]
            fork.left_price = fork.right_price = 0.0
            note.largest = max(notes[fork.left].largest, notes[fork.right].largest)
            forks += 1
    roots, constant, size = 0, table.constant, abs(table.constant)
    for root in table.roots:
        size += notes[first_node + root].largest
        if nodes[root, AXIS] < 0:
            constant += table.values[root]
        else:
            room.roots[roots] = first_node + root
            roots += 1
    trees = Subforest(room.forks[:forks], room.cuts[:cuts], room.roots[:roots], constant)
    _put_behind(last, trees, extent)
    # A margin or a bound takes a few additions a tree and one a cut, of up to thrice that size.
    return 4 * _EPSILON * size * (4 * len(table.roots) + cuts)


@entry
def plant(
    table: Table,
    axes: int,
    forest: Forest,
    extents: Annotated[np.ndarray, Extent],
    condition: int,
    notes: NodeNotes,
    first_node: int,
) -> float:
    """Add the next condition's trees. Gives the most that rounding here can change their sum."""
    cut_of, first = np.empty(len(table.nodes), np.int64), np.empty(axes + 1, np.int64)
    extent, last = extents[condition], extents[max(condition - 1, 0)]
    return _add_trees(table, cut_of, first, forest, extent, last, notes, first_node)


@compiled
def narrow(
    forest: Forest,
    extent: Extent,
    last: Extent,
    box: np.ndarray,
    corner: np.ndarray,
    notes: np.ndarray,
    cut_notes: np.ndarray,
) -> Subforest:
    """Put what the box leaves of a subforest behind the ``last`` one, and move ``extent`` there.

    Also notes each fork's best leaf, and the leaf that the corner falls in.
    """
    wider, room = subforest_at(forest, extent), _room_behind(forest, last)
    constant = wider.constant
    for place, cut in enumerate(wider.cuts):
        sides = cut_notes[place]
        sides.has_left = box[LOW, cut.axis] <= cut.slot
        sides.has_right = box[HIGH, cut.axis] > cut.slot
        sides.is_corner_right = corner[cut.axis] > cut.slot
        sides.is_used = cut.has_stumps & sides.has_left & sides.has_right
        constant += 0.0 if sides.has_left else cut.jump
        room.cuts[place] = cut
    forks = room.forks[: _open_forks(wider, room.forks, notes, cut_notes)]
    roots = 0
    for root in wider.roots:
        node = notes[root].stands_for
        if notes[node].place == _LEAF:
            constant += notes[node].best
            continue
        fork = forks[notes[node].place]
        left, right = notes[fork.left], notes[fork.right]
        if left.place == _LEAF and right.place == _LEAF:
            constant += left.best
            room.cuts[fork.cut].jump += right.best - left.best
            room.cuts[fork.cut].has_stumps = cut_notes[fork.cut].is_used = True
            fork.right = fork.left
        else:
            room.roots[roots] = node
            roots += 1
    forks, cuts = _without_stumps(forks, room.cuts[: len(wider.cuts)], notes, cut_notes)
    trees = Subforest(forks, cuts, room.roots[:roots], constant)
    _put_behind(last, trees, extent)
    return trees


@compiled
def _open_forks(
    wider: Subforest, room: np.ndarray, notes: np.ndarray, cut_notes: np.ndarray
) -> int:
    """Put the forks that the box reaches on both sides in ``room``, and give their number."""
    for root in wider.roots:
        notes[root].is_reached = True
    # Which way a fork goes is hard to predict, so these loops have no branches.
    first = end = len(wider.forks)
    for fork in wider.forks[::-1]:
        sides, is_reached = cut_notes[fork.cut], notes[fork.node].is_reached
        notes[fork.node].is_reached = False
        notes[fork.left].is_reached |= is_reached & sides.has_left
        notes[fork.right].is_reached |= is_reached & sides.has_right
        room[np.uint32(first - 1)] = fork
        first -= is_reached
    count = 0
    for fork in room[first:end]:
        sides, note = cut_notes[fork.cut], notes[fork.node]
        left, right = notes[fork.left].stands_for, notes[fork.right].stands_for
        left = left if sides.has_left else right
        right = right if sides.has_right else left
        note.stands_for, note.place = left if left == right else fork.node, count
        note.best = max(notes[left].best, notes[right].best)
        note.at_corner = notes[right if sides.is_corner_right else left].at_corner
        kept = room[np.uint32(count)]
        kept.node, kept.cut, kept.left, kept.right = fork.node, fork.cut, left, right
        kept.left_price, kept.right_price = fork.left_price, fork.right_price
        count += left != right
    return count


@compiled
def _without_stumps(
    forks: np.ndarray, cuts: np.ndarray, notes: np.ndarray, cut_notes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Drop the forks that have become jumps, and then the cuts that nothing uses."""
    count = 0
    for fork in forks:
        is_kept, notes[fork.node].place = fork.left != fork.right, count
        cut_notes[fork.cut].is_used = True
        forks[np.uint32(count)] = fork
        count += is_kept
    forks, count = forks[:count], 0
    for place, cut in enumerate(cuts):
        cut_notes[place].place, cuts[np.uint32(count)] = count, cut
        count += cut_notes[place].is_used
    for fork in forks:
        fork.cut = cut_notes[fork.cut].place
    return forks, cuts[:count]


@compiled
def margin_at(trees: Subforest, corner: np.ndarray, notes: np.ndarray) -> float:
    margin = trees.constant
    for cut in trees.cuts:
        margin += cut.jump if corner[cut.axis] > cut.slot else 0.0
    for root in trees.roots:
        margin += notes[root].at_corner
    return margin


@compiled
def cut_to_split(
    trees: Subforest, box: np.ndarray, notes: np.ndarray, cut_notes: np.ndarray
) -> tuple[int, int]:
    """The axis and the slot of the cut that settles the most in both halves, or else -1.

    A cut weighs what its forks could add to the corner. In each half it also settles the cuts
    that lie in the other, so the best one lies near the middle of a heavy axis's weight.
    """
    cuts = trees.cuts
    for place, cut in enumerate(cuts):
        cut_notes[place].weight = abs(cut.jump) + _LEAST_WEIGHT
    for fork in trees.forks:
        cut_notes[fork.cut].weight += notes[fork.node].best - notes[fork.node].at_corner
    axis, slot, most, first = -1, 0, -np.inf, 0
    while first < len(cuts):
        end, total, before = first, 0.0, 0.0
        while end < len(cuts) and cuts[end].axis == cuts[first].axis:
            cut = cuts[end]
            cut_notes[end].weight *= box[LOW, cut.axis] <= cut.slot < box[HIGH, cut.axis]
            total += cut_notes[end].weight
            end += 1
        for place in range(first, end):
            weight = cut_notes[place].weight
            settled = (before + weight) * (total - before) if weight else -1.0
            if settled > most:
                axis, slot, most = int(cuts[place].axis), cuts[place].slot, settled
            before += weight
        first = end
    return axis, slot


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
