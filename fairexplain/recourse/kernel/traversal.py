"""The depth-first traversal of branch and bound, which can be paused and taken up again.

A box is dropped if it costs too much, if an option dominates it, or if a bound shows that some
condition fails throughout. If its corner meets every condition, that is an option, and the box is
done. Any other box is split, and its nearer half goes first.

The least effort is looked for in *rounds*, each under a higher ceiling than the last. So a round
that finds nothing proves a lower bound.

For dependable options, some boxes are *excluded* as a whole. They come from *outward* traversals,
which look for one refused point, as far from the person as can be.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

import numpy as np
from numba import from_dtype
from numba.typed import List

from fairexplain.recourse.kernel.boxes import (
    HIGH,
    LOW,
    Space,
    clip_to_limits,
    corner_of,
    distance,
    equal_neighbor,
    far_corner,
    nearest,
)
from fairexplain.recourse.kernel.compiling import (
    Boxes,
    FloatTable,
    Ints,
    allocating,
    compiled,
    dtype_of,
    entry,
    numba_type,
)
from fairexplain.recourse.kernel.dominance import Found, edge_of_excluded, keep_rivals, record
from fairexplain.recourse.kernel.folds import floor_of_sum, judge_corner
from fairexplain.recourse.kernel.intervals import Formulas, derive, input_to_halve
from fairexplain.recourse.kernel.networks import Network, axis_to_halve, linear_bound, trim
from fairexplain.recourse.kernel.relaxation import STEPS, Notes, least_margin, quick_bound, relax
from fairexplain.recourse.kernel.trees import (
    Extent,
    Forest,
    cut_to_split,
    margin_at,
    narrow,
    subforest_at,
)

#: Costs that floats put this close together may be equal.
SAME_COST = 1 + 1e-9
#: Work is counted in visits to a fork or a cut.
_WORK_A_BOX = 40
_WORK_A_NETWORK = 100
_WEIGHTS_A_VISIT = 12
_EXCLUDED_A_VISIT = 2
_FEW_FORKS = 16
#: After a round of less work than this, the ceiling rises fourfold, and else twofold.
_LITTLE_WORK = 5000


class Condition:
    """What an option must meet. A margin within the tolerance of 0 is a tie.

    A model with folds has one for each fold's score, which need meet nothing by itself. One for
    their sum follows, and stands for the model.
    """

    tolerance: float
    #: The model or the rule that it belongs to, which alone can settle a tie.
    source: int
    is_network: bool
    #: For a fold, where its curve lies among the knots. For their sum, how many folds there are.
    first_knot: int
    knots_end: int
    folds: int
    #: In the present box: its margin at the corner, and for trees a bound on its margin. A fold
    #: has a bound from below too.
    margin: float
    bound: float
    least: float
    #: No point of the box whose margin is below this is an option.
    floor: float
    #: For a network, the axis to halve there, or -1.
    to_halve: int


class Branch:
    """What a waiting box knows from the box that it was split from."""

    effort_price: float
    #: Where those of the first ``seen`` points lie that may dominate a part of it.
    first_rival: int
    rivals_end: int
    seen: int


class Stack(NamedTuple):
    """The boxes that wait, from row 1 on. Row 0 keeps the whole box, for each round to start at."""

    boxes: Boxes
    branches: Annotated[np.ndarray, Branch]
    #: For each box, the subforest of each condition.
    extents: Annotated[np.ndarray, from_dtype(dtype_of(Extent))[:, ::1]]
    rivals: Ints


class Progress:
    #: The cost at or below which this round looks, and the cost from which there is no ceiling.
    ceiling: float
    highest: float
    #: What may still be the least: the ceiling, or the cost of an option.
    best: float
    #: The ceiling of the last round that came to nothing.
    cleared: float
    #: How many boxes wait, how many points are found, and how much work this round has taken.
    depth: int
    points: int
    work: int
    #: Whether no point is a tie, and none can be dominated by one that was found after it.
    is_in_order: bool
    #: Whether it tries far corners and far halves first, and ends at the first point that is sure.
    is_outward: bool


class Scratch(NamedTuple):
    corner: np.ndarray
    #: What the bounds leave of the box.
    rest: np.ndarray
    distances: np.ndarray


@compiled
def _copy_box(source: np.ndarray, target: np.ndarray) -> None:
    for axis in range(source.shape[1]):
        target[LOW, axis], target[HIGH, axis] = source[LOW, axis], source[HIGH, axis]


@compiled
def _push_copy(stack: Stack, progress: Progress) -> None:
    top = progress.depth
    _copy_box(stack.boxes[top], stack.boxes[top + 1])
    stack.branches[top + 1] = stack.branches[top]
    for condition in range(stack.extents.shape[1]):
        stack.extents[top + 1, condition] = stack.extents[top, condition]
    progress.depth += 1


@compiled
def _split(space: Space, stack: Stack, progress: Progress, axis: int, cut: int) -> None:
    """The nearer half ends on top. So an option is found before any that it is a cut of."""
    far, near = stack.boxes[progress.depth], stack.boxes[progress.depth + 1]
    if far[LOW, axis] <= cut < far[HIGH, axis]:
        _push_copy(stack, progress)
        is_left_nearer = nearest(space, axis, far[LOW, axis], far[HIGH, axis]) <= cut
        if is_left_nearer != progress.is_outward:
            near[HIGH, axis], far[LOW, axis] = cut, cut + 1
        else:
            near[LOW, axis], far[HIGH, axis] = cut + 1, cut
        gap = distance(space, axis, nearest(space, axis, far[LOW, axis], far[HIGH, axis]))
        for side in range(2):
            progress.is_in_order &= distance(space, axis, near[side, axis]) < gap


@compiled
def _start_round(stack: Stack, progress: Progress) -> None:
    if progress.work:
        progress.cleared = progress.ceiling
        progress.ceiling *= 4 if progress.work < _LITTLE_WORK else 2
    if progress.ceiling >= progress.highest:
        progress.ceiling = np.inf
    progress.best, progress.points, progress.work = progress.ceiling, 0, 0
    _push_copy(stack, progress)


@compiled
def _is_dominated(
    space: Space, stack: Stack, found: Found, progress: Progress, scratch: Scratch
) -> bool:
    """Whether an option dominates the top box. If not, that keeps the rivals of a part of it."""
    branch, box = stack.branches[progress.depth], stack.boxes[progress.depth]
    rivals, count = stack.rivals[branch.rivals_end :], branch.rivals_end - branch.first_rival
    for place in range(count):
        rivals[place] = stack.rivals[branch.first_rival + place]
    for point in range(branch.seen, progress.points):
        rivals[count] = point
        count += not found.is_tie[point]
    progress.work += count
    count = keep_rivals(
        space, box, scratch.corner, found.distances, rivals[:count], scratch.distances
    )
    branch.first_rival, branch.rivals_end = branch.rivals_end, branch.rivals_end + count
    branch.seen = progress.points
    return count < 0


@compiled
def _pool_folds(conditions: np.ndarray, place: int, curves: np.ndarray) -> bool:
    """Set the floor and the margin of a sum of folds. Gives whether it may be met in the box."""
    total = conditions[place]
    folds = conditions[place - total.folds : place]
    total.floor = floor_of_sum(folds, curves) - total.tolerance
    total.margin = judge_corner(folds, curves)
    for fold in folds:
        fold.margin = np.inf
    return total.floor < np.inf


@compiled
def _bound_trees(
    conditions: np.ndarray,
    curves: np.ndarray,
    forest: Forest,
    stack: Stack,
    notes: Notes,
    progress: Progress,
    scratch: Scratch,
) -> bool:
    """Narrow the trees to the top box. Gives whether each condition's may be met in it."""
    box, extents, corner = (
        stack.boxes[progress.depth],
        stack.extents[progress.depth],
        scratch.corner,
    )
    for place, condition in enumerate(conditions):
        extent, last = extents[place], extents[place - 1]
        progress.work += extent.forks_end - extent.first_fork + extent.cuts_end - extent.first_cut
        if condition.folds and not (condition.is_network or _pool_folds(conditions, place, curves)):
            return False
        trees = narrow(forest, extent, last, box, corner, notes.nodes, notes.cuts)
        if condition.is_network:
            continue
        condition.bound = quick_bound(trees, corner, notes, condition.floor, scratch.rest)
        if condition.bound == -np.inf:
            return False
        if condition.knots_end:
            condition.least = least_margin(trees, notes)
        if not condition.folds:
            condition.margin = margin_at(trees, corner, notes.nodes)
    return True


@compiled
def _open_formula(space: Space, formulas: Formulas, network: Network, box: np.ndarray) -> int:
    """A derived axis that the network reads, with an input that the box leaves open; or -1.

    Even a single slot of it holds many values, which may settle a tie either way.
    """
    for axis in range(space.free, box.shape[1]):
        is_read = network.inputs_at[axis] < network.inputs_at[axis + 1]
        if is_read and input_to_halve(space, formulas, box, axis) >= 0:
            return axis
    return -1


@allocating
def _bound_networks(
    space: Space,
    formulas: Formulas,
    networks: list[Network],
    conditions: np.ndarray,
    curves: np.ndarray,
    box: np.ndarray,
    progress: Progress,
    scratch: Scratch,
    slack: float,
    spare_changes: int,
) -> bool:
    """Gives whether each network's condition may be met in the box."""
    for network in networks:
        weights = len(network.weights) * len(network.shares)
        progress.work += _WORK_A_NETWORK + weights // _WEIGHTS_A_VISIT
        condition = conditions[network.condition]
        if condition.folds and not _pool_folds(conditions, network.condition, curves):
            return False
        output, constant, slopes, sway, least, most = linear_bound(
            space, network, box, scratch.corner
        )
        if not condition.folds:
            condition.margin = output
        axis = axis_to_halve(network, box, sway)
        condition.to_halve = axis if axis >= 0 else _open_formula(space, formulas, network, box)
        if condition.knots_end:
            condition.least, condition.bound = least, most
            continue
        needed = condition.floor - condition.tolerance - constant  # the bound is rounded too
        if not trim(space, network, slopes, needed, scratch.rest, slack, spare_changes):
            return False
    return True


@compiled
def _judge(conditions: np.ndarray) -> tuple[int, bool]:
    """Of the conditions that the corner fails, the least hopeful, or -1; and whether any ties."""
    failing, is_tie = -1, False
    for place, condition in enumerate(conditions):
        is_tie |= condition.margin <= condition.tolerance
        is_failing = condition.margin < -condition.tolerance
        if is_failing and (failing < 0 or condition.bound < conditions[failing].bound):
            failing = place
    return failing, is_tie


@compiled
def _is_tied(conditions: np.ndarray, source: int) -> bool:
    """Whether any condition of this model or rule is tied."""
    for condition in conditions:
        if condition.source == source and condition.margin <= condition.tolerance:
            return True
    return False


@compiled
def _where_to_split(
    space: Space,
    formulas: Formulas,
    conditions: np.ndarray,
    failing: int,
    forest: Forest,
    extents: np.ndarray,
    notes: Notes,
    rest: np.ndarray,
) -> tuple[int, int]:
    """An axis and a cut for the condition that fails, or -1 if nothing is left to tell apart.

    A tie stands for its box only once the box holds nothing that its model could tell apart.
    """
    axis, cut = -1, 0
    for place, condition in enumerate(conditions):
        is_unsettled = failing < 0 and _is_tied(conditions, condition.source)
        if axis < 0 and (place == failing or is_unsettled):
            trees = subforest_at(forest, extents[place])
            axis, cut = cut_to_split(trees, rest, notes.nodes, notes.cuts)
            if condition.to_halve >= 0:
                axis = condition.to_halve
                cut = (rest[LOW, axis] + rest[HIGH, axis]) // 2
    if axis >= space.free:  # with no input left to halve, the rest is only bounded again
        axis = input_to_halve(space, formulas, rest, axis)
        return (axis, (rest[LOW, axis] + rest[HIGH, axis]) // 2) if axis >= 0 else (0, -1)
    return axis, cut


@compiled
def _visit(
    space: Space,
    formulas: Formulas,
    networks: list[Network],
    has_networks: bool,
    conditions: np.ndarray,
    curves: np.ndarray,
    forest: Forest,
    stack: Stack,
    found: Found,
    notes: Notes,
    excluded: np.ndarray,
    progress: Progress,
    scratch: Scratch,
    by_cost: bool,
) -> bool:
    """Bound the top box, and split it or record its corner. Gives whether it is done."""
    box, extents = stack.boxes[progress.depth], stack.extents[progress.depth]
    corner, rest, branch = scratch.corner, scratch.rest, stack.branches[progress.depth]
    free = corner[: space.free]
    total, changes = corner_of(space, box, free)
    progress.work += _WORK_A_BOX
    if total > progress.best or changes > space.max_changes:
        return True
    slack, spare = progress.best * SAME_COST - total, space.max_changes - changes
    clip_to_limits(space, box, free, slack, changes)
    if progress.is_outward:
        far_corner(space, box, free)
    elif not by_cost and _is_dominated(space, stack, found, progress, scratch):
        return True
    progress.work += len(excluded) // _EXCLUDED_A_VISIT
    overhangs, edge_axis, edge = edge_of_excluded(excluded, box, free)
    if overhangs == 0:
        return True
    if overhangs == 1:  # the nearer half is dropped at once, so it needs no bound
        _split(space, stack, progress, edge_axis, edge)
        return False
    if len(free) < len(corner):
        derive(space, formulas, box, corner, rest)

    _copy_box(box, rest)
    if not _bound_trees(conditions, curves, forest, stack, notes, progress, scratch):
        return True
    if has_networks and not _bound_networks(
        space, formulas, networks, conditions, curves, box, progress, scratch, slack, spare
    ):
        return True
    failing, is_tie = _judge(conditions)
    # Without a ceiling on effort, the relaxation costs more than it saves.
    if by_cost and failing >= 0:
        trees, floor = subforest_at(forest, extents[failing]), conditions[failing].floor
        if len(trees.forks) > _FEW_FORKS:
            progress.work += STEPS * (len(trees.forks) + len(trees.cuts))
            is_open, branch.effort_price = relax(
                space, trees, corner, notes, floor, rest, slack, spare, branch.effort_price
            )
            if not is_open:
                return True

    if overhangs > 0:
        _copy_box(rest, box)
        _split(space, stack, progress, edge_axis, edge)
        return False
    axis, cut = _where_to_split(space, formulas, conditions, failing, forest, extents, notes, rest)
    if axis < 0 and failing < 0:
        axis, cut = equal_neighbor(space, box, free)
    if axis >= 0:
        _copy_box(rest, box)
        _split(space, stack, progress, axis, cut)
    elif failing < 0:
        record(space, found, progress.points, corner, total, is_tie)
        progress.points += 1
        progress.is_in_order &= not is_tie
        if by_cost and not is_tie:
            progress.best = min(progress.best, total * SAME_COST)
        if progress.is_outward and not is_tie:
            progress.depth = 1
    return axis < 0


@compiled
def _rows_needed(stack: Stack, progress: Progress) -> tuple[int, int, int, int, int, int]:
    """The most that the next box can fill: of forks, cuts, roots, boxes, rivals and points."""
    top, whole = stack.extents[progress.depth, -1], stack.extents[0, -1]
    return (
        top.forks_end + whole.forks_end,
        top.cuts_end + whole.cuts_end,
        top.roots_end + whole.roots_end,
        progress.depth + 2,
        stack.branches[progress.depth].rivals_end + progress.points + 1,
        progress.points + 1,
    )


@entry
def traverse(
    space: Space,
    formulas: Formulas,
    networks: list[Network],
    conditions: Annotated[np.ndarray, Condition],
    curves: FloatTable,
    forest: Forest,
    stack: Stack,
    found: Found,
    notes: Notes,
    state: Annotated[np.ndarray, Progress],
    excluded: Boxes,
    by_cost: bool,
    most_points: int,
    most_work: int,
) -> tuple[int, bool, tuple[int, ...]]:
    """Look for the Pareto set or, ``by_cost``, for the cheapest points.

    It goes on, or starts the next round, until a round ends with some point or without a ceiling.
    It pauses at the most points or work, and where an array is too short. Gives the work done,
    whether that round has ended, and the rows that the next box needs.
    """
    progress, work, axes = state[0], 0, len(space.own)
    scratch = Scratch(
        np.empty(axes, np.int64), np.empty((2, axes), np.int64), np.empty((2, space.free))
    )
    is_complete = False
    while work < most_work and not is_complete:
        if not progress.depth:
            _start_round(stack, progress)
        forks, cuts, roots, boxes, rivals, points = _rows_needed(stack, progress)
        if (
            forks > len(forest.forks)
            or cuts > len(forest.cuts)
            or roots > len(forest.roots)
            or boxes > len(stack.boxes)
            or rivals > len(stack.rivals)
            or points > min(len(found.points), most_points)
        ):
            break
        before = progress.work
        is_done = _visit(
            space, formulas, networks, len(networks) > 0, conditions, curves, forest, stack, found,
            notes, excluded, progress, scratch, by_cost,
        )  # fmt: skip
        progress.depth -= is_done
        work += progress.work - before
        is_complete = progress.depth == 0 and (progress.points > 0 or progress.ceiling == np.inf)
    return work, is_complete, _rows_needed(stack, progress)


# Typed lists are made here because in Python they would be compiled at every start.
_NETWORK = numba_type(Network)


@entry
def no_networks() -> list[Network]:
    return List.empty_list(_NETWORK)


@entry
def add_network(networks: list[Network], network: Network) -> None:
    networks.append(network)
