"""The region of a slice of a person's grid in which a model gives the desired outcome.

The slice is cut into cells. Trees are constant between their splits, so those are the cells. A
smooth model gets fine, even cells, and bounds settle all but those on its edge. A black box is
asked about the middle of each cell, which proves nothing unless every cell is a single point.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.budget import Budget
from fairexplain.recourse.predictors import Predictor
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.surfaces.enclosures import Slice, enclose, join_jumps, last_slots
from fairexplain.recourse.tasks import run_alone

#: By the number of axes: the even cells along each, and the most cells that splits may make.
FINE_CELLS = {1: 400, 2: 400, 3: 24}
_MOST_CELLS = {1: 4_000_000, 2: 4_000_000, 3: 250_000}
#: About how many points are scored where there are no bounds.
_SAMPLES_OF_A_BLACK_BOX, _SAMPLES_OF_A_STRUCTURE = 4096, 16_384
_SPOT_CHECKS = 32
_ROWS_TO_TIME, _SHARE_OF_A_DEADLINE = 128, 0.25
#: The bounds of a cell can be in doubt this many cells from the edge.
_NEAR_THE_EDGE = 2


@dataclass(frozen=True, eq=False)
class Region:
    #: For each axis of the slice, the first slot of each cell.
    starts: Sequence[np.ndarray]
    #: Whether each cell belongs to the region.
    inside: np.ndarray
    #: Whether that is proved for all points of each cell, but for fine cells along the edge.
    is_exact: bool

    def __and__(self, other: Region) -> Region:
        starts = [np.union1d(*pair) for pair in zip(self.starts, other.starts, strict=True)]
        inside = self._inside_at(starts) & other._inside_at(starts)
        return Region(starts, inside, self.is_exact and other.is_exact)

    def _inside_at(self, slots: Sequence[np.ndarray]) -> np.ndarray:
        pairs = zip(self.starts, slots, strict=True)
        return self.inside[np.ix_(*(np.searchsorted(s, at, side="right") - 1 for s, at in pairs))]


def find_region(problem: Problem, predictor: Predictor, plane: Slice) -> Region:
    """Where one of the problem's predictors accepts, whether or not the points are allowed."""
    if predictor.surfaces:
        try:
            region = _prove(problem, predictor, plane)
        except Opaque:
            region = _sample(problem, predictor, plane)
        if _model_agrees(problem, predictor, plane, region):
            return region
    return _sample(problem, replace(predictor, distrust=Opaque()), plane)


def even_cells(plane: Slice, count: int) -> list[np.ndarray]:
    """The first slots of about ``count`` even cells along each axis, cut again at its breaks."""
    return [
        np.union1d(np.linspace(0, size, min(count, size), endpoint=False).astype(np.int64), breaks)
        for size, breaks in zip(plane.sizes, plane.breaks, strict=True)
    ]


def middle_points(plane: Slice, starts: Sequence[np.ndarray], cells: np.ndarray) -> np.ndarray:
    """The point in the middle of each cell that ``cells`` marks."""
    pairs = zip(starts, plane.sizes, strict=True)
    middles = [(firsts + last_slots(firsts, size)) // 2 for firsts, size in pairs]
    return plane.points([each[at] for each, at in zip(middles, np.nonzero(cells), strict=True)])


def _prove(problem: Problem, predictor: Predictor, plane: Slice) -> Region:
    enclosures = [enclose(surface, plane) for surface in predictor.surfaces]
    is_stepwise = all(each.is_stepwise for each in enclosures)
    even = even_cells(plane, 1 if is_stepwise else FINE_CELLS[len(plane.places)])
    starts = [np.union1d(*pair) for pair in zip(even, join_jumps(enclosures), strict=True)]
    shape = [len(each) for each in starts]
    if math.prod(shape) > _MOST_CELLS[len(shape)]:
        raise Opaque("its trees have too many splits")
    inside, maybe = np.ones((2, *shape), dtype=bool)
    for surface, enclosure in zip(predictor.surfaces, enclosures, strict=True):
        least, most = enclosure.bounds(starts)
        inside &= least > surface.tolerance
        maybe &= most >= -surface.tolerance
    in_doubt = maybe & ~inside
    middles = middle_points(plane, starts, in_doubt)
    inside[in_doubt] = run_alone(problem.predictor_accepts(predictor, middles))
    is_coarse = [len(each) < size for each, size in zip(starts, plane.sizes, strict=True)]
    is_exact = is_stepwise or not any(is_coarse) or _is_edge(in_doubt, inside, is_coarse)
    return Region(starts, inside, is_exact)


def _is_edge(cells: np.ndarray, inside: np.ndarray, is_coarse: Sequence[bool]) -> bool:
    """Whether all these cells lie beside the region's edge or the slice's, along a coarse axis."""
    size = [1 + 2 * _NEAR_THE_EDGE * each for each in is_coarse]
    some = ndimage.maximum_filter(inside, size, mode="constant", cval=True)
    every = ndimage.minimum_filter(inside, size, mode="constant", cval=False)
    return bool((some & ~every)[cells].all())


def _sample(problem: Problem, predictor: Predictor, plane: Slice) -> Region:
    asked_once = replace(predictor, is_random=False) if predictor.is_random else predictor
    samples = _count_samples(problem, asked_once, plane)
    count = min(round(samples ** (1 / len(plane.places))), FINE_CELLS[len(plane.places)])
    starts = even_cells(plane, samples if math.prod(plane.sizes) <= samples else count)
    shape = [len(each) for each in starts]
    middles = middle_points(plane, starts, np.ones(shape, dtype=bool))
    inside = run_alone(problem.predictor_accepts(asked_once, middles)).reshape(shape)
    return Region(starts, inside, shape == plane.sizes and not predictor.is_random)


def _count_samples(problem: Problem, predictor: Predictor, plane: Slice) -> int:
    """How many points to score. Under a deadline, a slow black box is asked about fewer."""
    if predictor.surfaces:
        return _SAMPLES_OF_A_STRUCTURE
    budget = Budget(0, plane.grid.request.seconds)
    if budget.seconds is not None:
        before, points = budget.seconds_left, np.tile(plane.point, (_ROWS_TO_TIME, 1))
        run_alone(problem.model_accepts(predictor, points))
        budget.note_pace(predictor.decider, len(points), before)
    return budget.rows_by_time(_SAMPLES_OF_A_BLACK_BOX, _SHARE_OF_A_DEADLINE, predictor.decider)


def _model_agrees(problem: Problem, predictor: Predictor, plane: Slice, region: Region) -> bool:
    """Whether the model's own ``predict`` bears out its structure in some random cells."""
    spots = np.zeros(region.inside.shape, dtype=bool)
    spots.flat[np.random.default_rng(0).integers(spots.size, size=_SPOT_CHECKS)] = True
    points = middle_points(plane, region.starts, spots)
    differs = run_alone(problem.model_accepts(predictor, points)) != region.inside[spots]
    return not (differs & plane.grid.can_exist(points)).any()
