"""Upper bounds on a sum of trees in a box, far tighter than the sum of the best leaves.

The cuts part each axis into *cells*. Both bounds move a part of each tree's value to the cells,
and let each axis choose its best one. A cell that falls too far short of that is dropped.

The quick bound moves what hangs on each tree's first fork. In the Lagrangian bound, a tree pays a
price for each side of a fork that it takes, and an axis earns that price if its cell is on that
side. Effort has a price too. Whatever the prices, from 0 up, the total is an upper bound. They are
lowered toward the best one by subgradient steps, starting from those of the enclosing box.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

import numpy as np

from fairexplain.recourse.kernel.boxes import HIGH, LOW, Space, cost
from fairexplain.recourse.kernel.compiling import compiled
from fairexplain.recourse.kernel.trees import CutNotes, NodeNotes, Subforest

STEPS = 3
_MOMENTUM = 0.5
#: A step aims this far below the floor, as a share of what the best leaves would add to the corner.
_OVERSHOOT = 0.02
#: The price of effort moves as this many forks' would.
_EFFORT_WEIGHT = 30.0
_ROUNDING = 1e-9


class Cell:
    """The cell on the left of a cut has the place of that cut plus the number of its axis."""

    gain: float
    #: The share of the slack that its nearest slot takes.
    effort: float


class Choice:
    """The cells of one axis: the first and the last, the corner's, and the best."""

    first: int
    last: int
    home: int
    best: int
    #: What the best one gains over the corner's, if that takes one more change.
    for_a_change: float


class Heading:
    """Where the prices of one fork are going, and which side its tree takes."""

    left: float
    right: float
    goes_right: bool


class Notes(NamedTuple):
    """Scratch space."""

    nodes: NodeNotes
    cuts: CutNotes
    cells: Annotated[np.ndarray, Cell]
    choices: Annotated[np.ndarray, Choice]
    headings: Annotated[np.ndarray, Heading]


@compiled
def _find_cells(trees: Subforest, corner: np.ndarray, choices: np.ndarray) -> None:
    place, cuts = 0, trees.cuts
    for axis, choice in enumerate(choices):
        choice.first = home = place + axis
        while place < len(cuts) and cuts[place].axis == axis:
            home += cuts[place].slot < corner[axis]
            place += 1
        choice.home, choice.last = home, place + axis


@compiled
def _choose(notes: Notes, rate: float) -> float:
    """Choose each axis's best cell, by the cuts' rises and the price of effort. Gives their sum."""
    cells, total = notes.cells, 0.0
    for axis, choice in enumerate(notes.choices):
        earned, top, best = 0.0, -np.inf, choice.first
        for place in range(choice.first, choice.last + 1):
            cell = cells[np.uint32(place)]
            cell.gain = earned - rate * cell.effort if rate else earned
            if cell.gain > top:
                top, best = cell.gain, place
            earned += notes.cuts[np.uint32(place - axis)].rise
        choice.best = best
        total += top
    return total


@compiled
def _lost_to_cap(space: Space, corner: np.ndarray, notes: Notes, spare_changes: int) -> float:
    """Take back the changes that gain the least, until the cap is kept. Gives what they gained."""
    choices, cells, changes, lost = notes.choices[: space.free], notes.cells, 0, 0.0
    for axis, choice in enumerate(choices):
        gain = cells[choice.best].gain - cells[choice.home].gain
        choice.for_a_change = gain if corner[axis] == space.own[axis] else 0.0
        changes += choice.for_a_change > 0
    for _ in range(changes - spare_changes):
        least, gain = 0, np.inf
        for axis, choice in enumerate(choices):
            if 0 < choice.for_a_change < gain:
                least, gain = axis, choice.for_a_change
        choices[least].best, choices[least].for_a_change = choices[least].home, 0.0
        lost += gain
    return lost


@compiled
def _trim(trees: Subforest, notes: Notes, box: np.ndarray, room: float) -> bool:
    """Drop the outer cells that lose more than ``room``. Gives whether any of the box is left."""
    cells = notes.cells
    for axis, choice in enumerate(notes.choices):
        first, last, enough = choice.first, choice.last, cells[choice.best].gain - room
        while cells[first].gain < enough:
            first += 1
        while cells[last].gain < enough:
            last -= 1
        if first > choice.first:
            box[LOW, axis] = max(box[LOW, axis], trees.cuts[first - axis - 1].slot + 1)
        if last < choice.last:
            box[HIGH, axis] = min(box[HIGH, axis], trees.cuts[last - axis].slot)
        if box[LOW, axis] > box[HIGH, axis]:
            return False
    return True


@compiled
def quick_bound(
    trees: Subforest, corner: np.ndarray, notes: Notes, floor: float, box: np.ndarray
) -> float:
    """A bound on the margin. Slots at which that stays below ``floor`` are dropped from the box."""
    bound = trees.constant
    for place, cut in enumerate(trees.cuts):
        notes.cuts[place].rise = cut.jump
    for root in trees.roots:
        fork = trees.forks[notes.nodes[root].place]
        left, right = notes.nodes[fork.left].best, notes.nodes[fork.right].best
        notes.cuts[fork.cut].rise += right - left
        bound += left
    _find_cells(trees, corner, notes.choices)
    bound += _choose(notes, 0.0)
    return bound if bound >= floor and _trim(trees, notes, box, bound - floor) else -np.inf


@compiled
def least_margin(trees: Subforest, notes: Notes) -> float:
    """The quick bound from below. It must follow that from above, whose cells it uses."""
    nodes, bound = notes.nodes, -trees.constant
    for place, cut in enumerate(trees.cuts):
        notes.cuts[place].rise = -cut.jump
    for fork in trees.forks:
        nodes[fork.node].relaxed = min(nodes[fork.left].relaxed, nodes[fork.right].relaxed)
    for root in trees.roots:
        fork = trees.forks[nodes[root].place]
        notes.cuts[fork.cut].rise += nodes[fork.left].relaxed - nodes[fork.right].relaxed
        bound -= nodes[fork.left].relaxed
    return -(bound + _choose(notes, 0.0))


@compiled
def _note_efforts(
    space: Space, trees: Subforest, corner: np.ndarray, notes: Notes, slack: float
) -> None:
    for axis, choice in enumerate(notes.choices):
        least = cost(space, axis, corner[axis])
        for place in range(choice.first, choice.last + 1):
            notes.cells[place].effort = 0.0
            if place != choice.home and 0 < slack < np.inf:
                is_beyond = place > choice.home
                nearest = trees.cuts[place - axis - is_beyond].slot + is_beyond
                notes.cells[place].effort = (cost(space, axis, nearest) - least) / slack


@compiled
def _charge(trees: Subforest, notes: Notes) -> tuple[float, float]:
    """Let each tree take its best leaf at the present prices, and hand those to the cuts.

    Gives the bound where every axis takes its first cell, and the sum of the prices.
    """
    nodes, bound, size = notes.nodes, trees.constant, 0.0
    for place, cut in enumerate(trees.cuts):
        notes.cuts[place].rise = cut.jump
    for place, fork in enumerate(trees.forks):
        left = nodes[fork.left].relaxed - fork.left_price
        right = nodes[fork.right].relaxed - fork.right_price
        nodes[fork.node].relaxed, notes.headings[place].goes_right = max(left, right), right > left
        notes.cuts[fork.cut].rise += fork.right_price - fork.left_price
        bound += fork.left_price
        size += fork.left_price + fork.right_price
    for root in trees.roots:
        bound += nodes[root].relaxed
    return bound, size


@compiled
def _steer(trees: Subforest, notes: Notes) -> float:
    """Turn the headings to where trees and axes disagree, and give their squared length."""
    nodes, norm = notes.nodes, 0.0
    for place, cut in enumerate(trees.cuts):
        notes.cuts[place].is_choice_right = notes.choices[cut.axis].best > place + cut.axis
    for root in trees.roots:
        nodes[root].is_reached = True
    for place in range(len(trees.forks) - 1, -1, -1):
        fork, heading = trees.forks[np.uint32(place)], notes.headings[np.uint32(place)]
        is_on_the_way, nodes[fork.node].is_reached = nodes[fork.node].is_reached, False
        nodes[fork.right if heading.goes_right else fork.left].is_reached |= is_on_the_way
        chosen, taken = int(notes.cuts[fork.cut].is_choice_right), int(heading.goes_right)
        left = (1 - chosen) - is_on_the_way * (1 - taken) + _MOMENTUM * heading.left
        right = chosen - is_on_the_way * taken + _MOMENTUM * heading.right
        heading.left = min(left, np.inf if fork.left_price > 0 else 0.0)
        heading.right = min(right, np.inf if fork.right_price > 0 else 0.0)
        norm += heading.left * heading.left + heading.right * heading.right
    return norm


@compiled
def relax(
    space: Space,
    trees: Subforest,
    corner: np.ndarray,
    notes: Notes,
    floor: float,
    box: np.ndarray,
    slack: float,
    spare_changes: int,
    effort_price: float,
) -> tuple[bool, float]:
    """Whether the margin may reach ``floor``, and the new price of effort.

    Slots at which it cannot are dropped from the ends of the box.
    """
    _find_cells(trees, corner, notes.choices)
    _note_efforts(space, trees, corner, notes, slack)
    rate, rate_heading, aim = effort_price * slack if slack < np.inf else 0.0, 0.0, 0.0
    for root in trees.roots:
        aim += _OVERSHOOT * (notes.nodes[root].best - notes.nodes[root].at_corner)
    for heading in notes.headings[: len(trees.forks)]:
        heading.left = heading.right = 0.0
    for _ in range(STEPS):
        bound, size = _charge(trees, notes)
        room = bound + rate + _choose(notes, rate) - floor + _ROUNDING * (size + rate)
        lost = _lost_to_cap(space, corner, notes, spare_changes)
        if room < lost or (lost == 0 and not _trim(trees, notes, box, room)):
            return False, 0.0
        norm = _steer(trees, notes)
        if slack < np.inf:
            rate_heading = 1 + _MOMENTUM * rate_heading
            for choice in notes.choices:
                rate_heading -= notes.cells[choice.best].effort
            rate_heading = rate_heading if rate_heading < 0 or rate > 0 else 0.0
            norm += _EFFORT_WEIGHT * rate_heading * rate_heading
        if norm < _ROUNDING:
            break
        length = (room - lost + aim) / norm  # Polyak's
        for place, fork in enumerate(trees.forks):
            fork.left_price = max(fork.left_price - length * notes.headings[place].left, 0.0)
            fork.right_price = max(fork.right_price - length * notes.headings[place].right, 0.0)
        rate = max(rate - length * _EFFORT_WEIGHT * rate_heading, 0.0)
    return True, rate / slack if slack > 0 else 0.0
