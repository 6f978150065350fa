"""Pruning a box by the options that are known already."""

from __future__ import annotations

import numpy as np

from fairexplain.recourse.kernel.boxes import HIGH, LOW, Space, clip, distance
from fairexplain.recourse.kernel.compiling import allocating


@allocating
def rivals_of(
    space: Space,
    box: np.ndarray,
    corner: np.ndarray,
    options: np.ndarray,
    earlier: np.ndarray,
    seen: int,
) -> tuple[bool, np.ndarray]:
    """Whether an option dominates the whole box and, if not, which may dominate a part of it.

    ``options`` are distances. Of the first ``seen``, only those in ``earlier`` are looked at. One
    that the corner beats on a single axis also clips the box there.
    """
    axes = len(corner)
    near, far, most = np.empty(axes), np.empty(axes), np.empty(axes)
    for axis in range(axes):
        near[axis] = distance(space, axis, corner[axis])
        ends = distance(space, axis, box[LOW, axis]), distance(space, axis, box[HIGH, axis])
        far[axis] = most[axis] = max(ends[0], ends[1])
    rivals, count = np.empty(len(earlier) + len(options) - seen, np.int64), 0
    for place in range(len(rivals)):
        option = earlier[place] if place < len(earlier) else seen + place - len(earlier)
        beaten, beaten_on, is_nearer, is_beyond = 0, 0, False, False
        for axis in range(axes):
            theirs = options[option, axis]
            is_beyond |= theirs > most[axis]
            is_nearer |= theirs < near[axis]
            beaten += theirs > near[axis]
            beaten_on = axis if theirs > near[axis] else beaten_on
        if is_beyond:
            continue
        if is_nearer and beaten == 0:
            return True, rivals
        if beaten == 1:  # points at equal distances are all kept
            most[beaten_on] = options[option, beaten_on]
            if is_nearer:
                most[beaten_on] = np.nextafter(most[beaten_on], 0.0)
                continue
        rivals[count] = option
        count += 1
    for axis in range(axes):
        if most[axis] < far[axis]:
            clip(space, box, axis, most[axis])
    return False, rivals[:count]
