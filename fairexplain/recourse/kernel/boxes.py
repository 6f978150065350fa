"""Boxes in a person's grid, and what their points cost.

On each axis the values stand in *slots*, in an order in which distance grows to both sides of the
person's own. A *box* is a range of slots on each axis. Its *corner* is its point nearest to the
person, on every axis at once.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fairexplain.recourse.kernel.compiling import (
    Floats,
    Ints,
    IntTable,
    compiled,
)

#: The rows of a box, which has one column an axis.
LOW, HIGH = 0, 1
STRIDE = 2


class Space(NamedTuple):
    """The axes. A stepped one is never listed, and its distances count steps."""

    #: How many of them the person can move. The rest are derived from those, and cost nothing.
    free: int
    size: Ints
    own: Ints
    #: One row an axis: the steps skipped below the person's own value and above it, and the stride.
    steps: IntTable
    #: Where a listed axis starts in ``distances``, or -1 for a stepped one.
    listed_at: Ints
    distances: Floats
    #: A point's cost is the sum of ``(weight * distance) ** power``, for a power of 1 or 2.
    weights: Floats
    power: int
    max_changes: int


@compiled
def distance(space: Space, axis: int, slot: int) -> float:
    if space.listed_at[axis] >= 0:
        return space.distances[space.listed_at[axis] + slot]
    away = slot - space.own[axis]
    skipped = space.steps[axis, HIGH if away > 0 else LOW]
    return float(abs(away) * space.steps[axis, STRIDE] + skipped) if away else 0.0


@compiled
def cost(space: Space, axis: int, slot: int) -> float:
    share = space.weights[axis] * distance(space, axis, slot)
    return share * share if space.power == 2 else share


@compiled
def nearest(space: Space, axis: int, low: int, high: int) -> int:
    return min(max(space.own[axis], low), high)


@compiled
def corner_of(space: Space, box: np.ndarray, corner: np.ndarray) -> tuple[float, int]:
    """Set ``corner``, and give its cost and its number of changes."""
    total, changes = 0.0, 0
    for axis in range(len(corner)):
        corner[axis] = nearest(space, axis, box[LOW, axis], box[HIGH, axis])
        total += cost(space, axis, corner[axis])
        changes += corner[axis] != space.own[axis]
    return total, changes


@compiled
def far_corner(space: Space, box: np.ndarray, corner: np.ndarray) -> None:
    """Set ``corner`` to the farthest point of a box that lies to one side on every axis."""
    for axis in range(len(corner)):
        corner[axis] = box[HIGH if box[HIGH, axis] > space.own[axis] else LOW, axis]


@compiled
def clip(space: Space, box: np.ndarray, axis: int, most: float) -> None:
    """Drop the slots at a distance above ``most``, which the corner's must not be."""
    for side in (LOW, HIGH):
        kept, dropped = nearest(space, axis, box[LOW, axis], box[HIGH, axis]), box[side, axis]
        if distance(space, axis, dropped) > most:
            while abs(dropped - kept) > 1:
                middle = (kept + dropped) // 2
                if distance(space, axis, middle) > most:
                    dropped = middle
                else:
                    kept = middle
            box[side, axis] = kept


@compiled
def clip_to_limits(
    space: Space, box: np.ndarray, corner: np.ndarray, slack: float, changes: int
) -> None:
    """Drop the slots that alone would add more than ``slack``, or one change too many."""
    for axis in range(len(corner)):
        if changes == space.max_changes and corner[axis] == space.own[axis]:
            box[LOW, axis] = box[HIGH, axis] = corner[axis]
        elif slack < np.inf:
            share = slack + cost(space, axis, corner[axis])
            most = (np.sqrt(share) if space.power == 2 else share) / space.weights[axis]
            clip(space, box, axis, max(most, distance(space, axis, corner[axis])))


@compiled
def equal_neighbor(space: Space, box: np.ndarray, corner: np.ndarray) -> tuple[int, int]:
    """An axis and a cut that part the corner from a slot at the same distance, or else -1."""
    for axis in range(len(corner)):
        for cut in range(max(corner[axis] - 1, box[LOW, axis]), corner[axis] + 1):
            is_inside = cut < box[HIGH, axis]
            if is_inside and distance(space, axis, cut) == distance(space, axis, cut + 1):
                return axis, cut
    return -1, 0
