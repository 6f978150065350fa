"""Pruning a box by the points that a traversal has found, and by the boxes that are ruled out."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fairexplain.recourse.kernel.boxes import HIGH, LOW, Space, clip, distance
from fairexplain.recourse.kernel.compiling import Flags, Floats, FloatTable, IntTable, compiled


class Found(NamedTuple):
    """One row for each option, and for each tie."""

    points: IntTable
    distances: FloatTable
    costs: Floats
    is_tie: Flags


@compiled
def record(
    space: Space, found: Found, place: int, point: np.ndarray, cost: float, is_tie: bool
) -> None:
    found.costs[place], found.is_tie[place] = cost, is_tie
    for axis in range(space.free):
        found.points[place, axis] = point[axis]
        found.distances[place, axis] = distance(space, axis, point[axis])


@compiled
def keep_rivals(
    space: Space,
    box: np.ndarray,
    corner: np.ndarray,
    options: np.ndarray,
    rivals: np.ndarray,
    scratch: np.ndarray,
) -> int:
    """Move the rivals that may dominate a part of the box to the front, and give their number.

    Rivals are rows of ``options``, which are distances. One that the corner beats on a single axis
    also clips the box there. The number is -1 if one dominates the whole box.
    """
    near, most, count = scratch[0], scratch[1], 0
    for axis in range(space.free):
        near[axis] = distance(space, axis, corner[axis])
        ends = distance(space, axis, box[LOW, axis]), distance(space, axis, box[HIGH, axis])
        most[axis] = max(ends[0], ends[1])
    for option in rivals:
        beaten, beaten_on, is_nearer, is_beyond = 0, 0, False, False
        for axis in range(space.free):
            theirs = options[option, axis]
            is_beyond |= theirs > most[axis]
            is_nearer |= theirs < near[axis]
            beaten += theirs > near[axis]
            beaten_on = axis if theirs > near[axis] else beaten_on
        if is_beyond:
            continue
        if is_nearer and beaten == 0:
            return -1
        if beaten == 1:  # points at equal distances are all kept
            most[beaten_on] = options[option, beaten_on]
            if is_nearer:
                most[beaten_on] = np.nextafter(most[beaten_on], 0.0)
                continue
        rivals[count] = option
        count += 1
    for axis in range(space.free):
        clip(space, box, axis, most[axis])
    return count


@compiled
def edge_of_excluded(
    excluded: np.ndarray, box: np.ndarray, corner: np.ndarray
) -> tuple[int, int, int]:
    """Of the excluded boxes that hold the corner, take the one that the box overhangs the least.

    Gives on how many sides it does, and an axis and a cut at one of them. If none holds the corner,
    that number is -1.
    """
    fewest, edge_axis, edge = -1, -1, 0
    for place in range(len(excluded) - 1, -1, -1):
        sides, axis_over, cut = 0, -1, 0
        for axis in range(len(corner)):
            low, high = excluded[place, LOW, axis], excluded[place, HIGH, axis]
            if not low <= corner[axis] <= high:
                sides = -1
                break
            if box[LOW, axis] < low:
                sides, axis_over, cut = sides + 1, axis, low - 1
            if box[HIGH, axis] > high:
                sides, axis_over, cut = sides + 1, axis, high
        if sides >= 0 and (fewest < 0 or sides < fewest):
            fewest, edge_axis, edge = sides, axis_over, cut
        if fewest == 0:
            break
    return fewest, edge_axis, edge
