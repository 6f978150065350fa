"""The depth-first traversal of branch and bound, which can be paused and taken up again.

A box is dropped if it costs too much, if an option dominates it, or if a bound shows that some
condition fails throughout. If its corner meets every condition, that is an option, and the box is
done. Any other box is split, and its nearer half goes first.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba.typed import List

from fairexplain.recourse.kernel.boxes import (
    HIGH,
    LOW,
    Space,
    clip_to_limits,
    corner_of,
    distance,
    equal_neighbor,
    nearest,
)
from fairexplain.recourse.kernel.compiling import (
    Floats,
    FloatTable,
    Ints,
    IntTable,
    allocating,
    compiled,
    entry,
    numba_type,
)
from fairexplain.recourse.kernel.dominance import rivals_of
from fairexplain.recourse.kernel.intervals import Formulas, derive, input_to_halve
from fairexplain.recourse.kernel.networks import Network, axis_to_halve, linear_bound, trim
from fairexplain.recourse.kernel.relaxation import relax
from fairexplain.recourse.kernel.trees import (
    AXIS,
    CUT,
    Forest,
    Notes,
    Subforest,
    add_margins,
    fork_to_split,
    narrowed,
)

#: Costs that floats put this close together may be equal.
_SAME_COST = 1 + 1e-9
#: Work is counted in visits to a fork.
_WORK_A_BOX = 100
_WORK_TO_RELAX = 12
_WEIGHTS_A_VISIT = 12
_FEW_FORKS = 8


class Conditions(NamedTuple):
    """What an option must meet. A margin within the tolerance of 0 is a tie."""

    tolerances: Floats
    #: The model or the rule that each belongs to, which alone can settle a tie.
    sources: Ints


class Found(NamedTuple):
    """Room for the options with their distances, and for the ties."""

    options: IntTable
    distances: FloatTable
    ties: IntTable
    #: How many options there are, and how many ties.
    counts: Ints


class Branch(NamedTuple):
    """A box that waits, with what is known from the box that it was split from."""

    box: IntTable
    trees: Subforest
    effort_price: float
    #: Of the first ``seen`` options, those that may dominate a part of it.
    rivals: Ints
    seen: int


@compiled
def _is_tied(conditions: Conditions, margins: np.ndarray, condition: int) -> bool:
    """Whether this condition is tied, or another one of the same model."""
    for other in range(len(margins)):
        is_same = conditions.sources[other] == conditions.sources[condition]
        if is_same and margins[other] <= conditions.tolerances[other]:
            return True
    return False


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
def _push_halves(space: Space, stack: list[Branch], branch: Branch, axis: int, cut: int) -> None:
    """The nearer half ends on top. So an option is found before any that it is a cut of."""
    box = branch.box
    if box[LOW, axis] <= cut < box[HIGH, axis]:
        far = box.copy()
        if nearest(space, axis, box[LOW, axis], box[HIGH, axis]) <= cut:
            box[HIGH, axis], far[LOW, axis] = cut, cut + 1
        else:
            box[LOW, axis], far[HIGH, axis] = cut + 1, cut
        stack.append(Branch(far, branch.trees, branch.effort_price, branch.rivals, branch.seen))
    stack.append(branch)


@compiled
def _record(space: Space, found: Found, corner: np.ndarray, is_tie: bool) -> None:
    place = found.counts[int(is_tie)]
    found.counts[int(is_tie)] += 1
    for axis in range(len(corner)):
        if is_tie:
            found.ties[place, axis] = corner[axis]
        else:
            found.options[place, axis] = corner[axis]
            found.distances[place, axis] = distance(space, axis, corner[axis])


@entry
def traverse(
    space: Space,
    formulas: Formulas,
    conditions: Conditions,
    forest: Forest,
    networks: list[Network],
    notes: Notes,
    stack: list[Branch],
    found: Found,
    ceiling: float,
    by_cost: bool,
    most_work: int,
) -> tuple[bool, float, int]:
    """Go on for about this much work. Gives whether it has ended, the ceiling, and the work done.

    It looks for the Pareto set or, ``by_cost``, for the cheapest points at or below ``ceiling``.
    """
    tolerances, counts = conditions.tolerances, found.counts
    corner, work = np.empty(len(space.own), np.int64), 0
    free = corner[: space.free]
    best, margins = np.empty(len(tolerances)), np.empty(len(tolerances))
    to_halve = np.full(len(tolerances), -1)
    while len(stack) and work < most_work and max(counts[0], counts[1]) < len(found.ties):
        box, wider, effort_price, rivals, seen = stack.pop()
        total, changes = corner_of(space, box, free)
        work += _WORK_A_BOX
        if total > ceiling or changes > space.max_changes:
            continue
        slack, spare = ceiling * _SAME_COST - total, space.max_changes - changes
        clip_to_limits(space, box, free, slack, changes)
        if not by_cost:
            work += len(rivals) + counts[0] - seen
            known = found.distances[: counts[0]]
            is_dominated, rivals = rivals_of(space, box, free, known, rivals, seen)
            seen = counts[0]
            if is_dominated:
                continue

        if len(free) < len(corner):
            derive(space, formulas, box, corner)

        # Bound each condition. What the bounds leave of the box is its rest.
        work += len(wider.forks) + len(wider.roots)
        trees, rest, is_open = narrowed(forest, wider, box, corner, notes), box.copy(), True
        add_margins(forest, trees, notes, best, margins)
        for network in networks:
            work += len(network.weights) * len(network.shares) // _WEIGHTS_A_VISIT
            output, constant, slopes, sway = linear_bound(space, network, box, corner)
            margins[network.condition], best[network.condition] = output, np.inf
            axis = axis_to_halve(network, box, sway)
            to_halve[network.condition] = (
                axis if axis >= 0 else _open_formula(space, formulas, network, box)
            )
            needed = -2 * tolerances[network.condition] - constant  # the bound is rounded too
            is_open = is_open and trim(space, network, slopes, needed, rest, slack, spare)
        failing, is_tie = -1, False
        for condition in range(len(best)):
            is_open &= best[condition] >= -tolerances[condition]
            is_tie |= margins[condition] <= tolerances[condition]
            if margins[condition] < -tolerances[condition]:
                failing = condition if failing < 0 or best[condition] < best[failing] else failing
        # Without a ceiling on effort, the relaxation costs about as much as it saves.
        has_trees = failing >= 0 and best[failing] < np.inf and len(trees.forks) > _FEW_FORKS
        if is_open and by_cost and has_trees:
            work += _WORK_TO_RELAX * len(trees.forks)
            floor = -tolerances[failing]
            failing = int(failing)  # or numba would also compile `relax` for the literal -1
            is_open, effort_price = relax(
                space, forest, trees, notes, failing, floor, rest, slack, spare, effort_price
            )
        if not is_open:
            continue

        # Split for the condition that fails. A tie stands for its box only once the box holds
        # nothing that its model could tell apart.
        axis, cut = -1, 0
        for condition in range(len(best)):
            is_unsettled = failing < 0 and _is_tied(conditions, margins, condition)
            if axis < 0 and (condition == failing or is_unsettled):
                node = fork_to_split(forest, trees, notes, corner, condition)
                if node >= 0:
                    axis, cut = forest.nodes[node, AXIS], forest.nodes[node, CUT]
                elif to_halve[condition] >= 0:
                    axis = to_halve[condition]
                    cut = (rest[LOW, axis] + rest[HIGH, axis]) // 2
        if axis >= space.free:  # with no input left to halve, the rest is only bounded again
            axis = input_to_halve(space, formulas, rest, axis)
            axis, cut = (axis, (rest[LOW, axis] + rest[HIGH, axis]) // 2) if axis >= 0 else (0, -1)
        if axis < 0 and failing < 0:
            axis, cut = equal_neighbor(space, box, free)
        if axis >= 0:
            _push_halves(space, stack, Branch(rest, trees, effort_price, rivals, seen), axis, cut)
        elif failing < 0:
            _record(space, found, free, bool(is_tie))
            if by_cost and not is_tie:
                ceiling = min(ceiling, total * _SAME_COST)
    return len(stack) == 0, ceiling, work


# Typed lists are made here because in Python they would be compiled at every start.
_BRANCH, _NETWORK = numba_type(Branch), numba_type(Network)


@entry
def stack_of(branch: Branch) -> list[Branch]:
    stack = List.empty_list(_BRANCH)
    stack.append(branch)
    return stack


@entry
def no_networks() -> list[Network]:
    return List.empty_list(_NETWORK)


@entry
def add_network(networks: list[Network], network: Network) -> None:
    networks.append(network)
