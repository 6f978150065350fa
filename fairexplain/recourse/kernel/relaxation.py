"""A Lagrangian bound on a sum of trees in a box, far tighter than the sum of the best leaves.

Each tree picks a leaf, and each axis picks a slot, and they need not agree. But a tree pays a
price for each side of a fork that it takes, and an axis earns that price if its slot is on that
side. Effort has a price too. Whatever the prices, from 0 up, the total is an upper bound. They are
lowered toward the best one by subgradient steps, starting from those of the enclosing box.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fairexplain.recourse.kernel.boxes import HIGH, LOW, Space, cost, nearest
from fairexplain.recourse.kernel.compiling import allocating, compiled
from fairexplain.recourse.kernel.trees import AXIS, Forest, Notes, Subforest, first_from

_STEPS = 4
_MOMENTUM = 0.6
#: A step aims this far below the floor, as a share of what the best leaves would add to the corner.
_OVERSHOOT = 0.04
#: The price of effort moves as this many forks' would.
_EFFORT_WEIGHT = 20.0
_ROUNDING = 1e-9


class _Cells(NamedTuple):
    """The runs of slots that the forks do not tell apart, axis after axis."""

    #: Where each axis's cells start.
    edges: np.ndarray
    #: Each cell's first slot, and the share of the slack that its nearest slot takes.
    lows: np.ndarray
    costs: np.ndarray
    #: For each fork, the last cell on its left.
    last_left: np.ndarray


@allocating
def relax(
    space: Space,
    forest: Forest,
    trees: Subforest,
    notes: Notes,
    condition: int,
    floor: float,
    box: np.ndarray,
    slack: float,
    spare_changes: int,
    effort_price: float,
) -> tuple[bool, float]:
    """Whether the margin may reach ``floor``, and the new price of effort.

    Slots at which it cannot are dropped from the ends of the box.
    """
    start, stop = forest.starts[condition], forest.starts[condition + 1]
    part = slice(first_from(trees.forks, start), first_from(trees.forks, stop))
    forks, prices, relaxed = trees.forks[part], trees.prices[part], notes.relaxed
    cells = _cells(space, forest, forks, box, slack)
    gains, chosen = np.empty(len(cells.lows)), np.empty(len(space.own), np.int64)
    heading, goes_right = np.zeros((len(forks), 2)), np.empty(len(forks), np.bool_)
    rate, rate_heading = effort_price * slack if slack < np.inf else 0.0, 0.0
    for _ in range(_STEPS):
        bound, size, aim = trees.constants[condition] + rate, rate, 0.0
        for cell in range(len(gains)):
            gains[cell] = 0.0
        for place in range(len(forks)):
            left = relaxed[forks[place, 1]] - prices[place, 0]
            right = relaxed[forks[place, 2]] - prices[place, 1]
            relaxed[forks[place, 0]], goes_right[place] = max(left, right), right > left
            gains[cells.last_left[place] + 1] += prices[place, 1] - prices[place, 0]
            bound += prices[place, 0]
            size += prices[place, 0] + prices[place, 1]
        for root in trees.roots:
            if start <= root < stop:
                bound += relaxed[root]
                aim += _OVERSHOOT * (notes.best[root] - notes.at_corner[root])
                notes.is_reached[root] = True
        earned, forgone = _choose(space, box, cells, gains, rate, spare_changes, chosen)
        room = bound + earned - floor + _ROUNDING * size
        norm = _steer(forest, forks, prices, goes_right, cells, chosen, notes.is_reached, heading)
        if room < forgone or (forgone == 0 and not _trim(box, cells, gains, chosen, room)):
            return False, 0.0
        if slack < np.inf:
            rate_heading = 1 + _MOMENTUM * rate_heading
            for axis in range(len(chosen)):
                rate_heading -= cells.costs[chosen[axis]]
            rate_heading = rate_heading if rate_heading < 0 or rate > 0 else 0.0
            norm += _EFFORT_WEIGHT * rate_heading * rate_heading
        if norm < _ROUNDING:
            break
        length = (room - forgone + aim) / norm  # Polyak's
        for place in range(len(forks)):
            for side in range(2):
                prices[place, side] = max(prices[place, side] - length * heading[place, side], 0.0)
        rate = max(rate - length * _EFFORT_WEIGHT * rate_heading, 0.0)
    return True, rate / slack if slack > 0 else 0.0


@allocating
def _choose(
    space: Space,
    box: np.ndarray,
    cells: _Cells,
    gains: np.ndarray,
    rate: float,
    spare_changes: int,
    chosen: np.ndarray,
) -> tuple[float, float]:
    """Choose each axis's best cell. Gives their total, and how much of it the cap takes back.

    ``gains`` comes as the differences between neighbors, and is left as each cell's net gain.
    """
    total, changes = 0.0, 0
    extra, own = np.zeros(len(chosen)), np.empty(len(chosen), np.int64)
    for axis in range(len(chosen)):
        earned, top = 0.0, -np.inf
        for cell in range(cells.edges[axis], cells.edges[axis + 1]):
            earned += gains[cell]
            gains[cell] = earned - rate * cells.costs[cell]
            if gains[cell] > top:
                top, chosen[axis] = gains[cell], cell
            if cells.lows[cell] <= space.own[axis]:
                own[axis] = cell
        total += top
        if axis < space.free and box[LOW, axis] <= space.own[axis] <= box[HIGH, axis]:
            extra[axis] = top - gains[own[axis]]
            changes += extra[axis] > 0
    forgone = 0.0
    for _ in range(changes - spare_changes):
        least = -1
        for axis in range(len(chosen)):
            if extra[axis] > 0 and (least < 0 or extra[axis] < extra[least]):
                least = axis
        forgone += extra[least]
        chosen[least], extra[least] = own[least], 0.0
    return total, forgone


@compiled
def _steer(
    forest: Forest,
    forks: np.ndarray,
    prices: np.ndarray,
    goes_right: np.ndarray,
    cells: _Cells,
    chosen: np.ndarray,
    is_reached: np.ndarray,
    heading: np.ndarray,
) -> float:
    """Turn ``heading`` to where trees and axes disagree, and give its squared length."""
    norm = 0.0
    for place in range(len(forks) - 1, -1, -1):
        node, taken = forks[place, 0], goes_right[place]
        is_on_the_way, is_reached[node] = is_reached[node], False
        is_reached[forks[place, 1 + taken]] |= is_on_the_way
        picked = chosen[forest.nodes[node, AXIS]] > cells.last_left[place]
        for side in range(2):
            slope = 1.0 * (picked == side) - 1.0 * (is_on_the_way & (taken == side))
            slope += _MOMENTUM * heading[place, side]
            heading[place, side] = slope if slope < 0 or prices[place, side] > 0 else 0.0
            norm += heading[place, side] * heading[place, side]
    return norm


@compiled
def _trim(
    box: np.ndarray, cells: _Cells, gains: np.ndarray, chosen: np.ndarray, room: float
) -> bool:
    """Drop the outer cells that lose more than ``room``. Gives whether any of the box is left."""
    for axis in range(len(chosen)):
        first, last = cells.edges[axis], cells.edges[axis + 1] - 1
        while gains[first] < gains[chosen[axis]] - room:
            first += 1
        while gains[last] < gains[chosen[axis]] - room:
            last -= 1
        box[LOW, axis] = max(box[LOW, axis], cells.lows[first])
        if last + 1 < cells.edges[axis + 1]:
            box[HIGH, axis] = min(box[HIGH, axis], cells.lows[last + 1] - 1)
        if box[LOW, axis] > box[HIGH, axis]:
            return False
    return True


@allocating
def _cells(
    space: Space, forest: Forest, forks: np.ndarray, box: np.ndarray, slack: float
) -> _Cells:
    cuts, axes = forest.cuts, box.shape[1]
    cell_at = np.zeros(len(cuts), np.int64)
    for place in range(len(forks)):
        cell_at[forest.rank[forks[place, 0]]] = 1
    edges, lows = np.zeros(axes + 1, np.int64), np.empty(len(forks) + axes, np.int64)
    costs, rank, count = np.zeros(len(lows)), 0, 0
    for axis in range(axes):
        lows[count] = box[LOW, axis]
        while rank < len(cuts) and cuts[rank, 0] == axis:
            if cell_at[rank]:
                cell_at[rank] = count
                count += 1
                lows[count] = cuts[rank, 1] + 1
            rank += 1
        count += 1
        edges[axis + 1] = count
        if 0 < slack < np.inf:
            least = cost(space, axis, nearest(space, axis, box[LOW, axis], box[HIGH, axis]))
            for cell in range(edges[axis], count):
                high = lows[cell + 1] - 1 if cell + 1 < count else box[HIGH, axis]
                more = cost(space, axis, nearest(space, axis, lows[cell], high)) - least
                costs[cell] = more / slack
    last_left = np.empty(len(forks), np.int64)
    for place in range(len(forks)):
        last_left[place] = cell_at[forest.rank[forks[place, 0]]]
    return _Cells(edges, lows[:count], costs, last_left)
