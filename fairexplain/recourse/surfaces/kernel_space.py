"""A grid, its derived axes and their formulas, as the arrays that the compiled kernel takes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from fairexplain.datasets.derived import Derived
from fairexplain.datasets.formulas import LARGEST
from fairexplain.datasets.schema import numpy_dtype
from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.axes import Axis, StepAxis
from fairexplain.recourse.exact import WHOLE_FLOATS, skips_steps
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.kernel.boxes import Space
from fairexplain.recourse.kernel.intervals import KINDS, Formulas, first_bounds
from fairexplain.recourse.slots import Slots
from fairexplain.recourse.surfaces.derived import DerivedAxis, definedness_axis


def space_of(grid: Grid, slots: Slots, derived: Sequence[DerivedAxis]) -> Space:
    request, axes = grid.request, grid.axes
    every, costless = [*axes, *(each.axis for each in derived)], [0] * len(derived)
    listed = {place: axes[place].distances(order) for place, order in slots.orders.items()}
    listed_at = np.full(len(every), -1)
    listed_at[list(listed)] = np.cumsum([0, *map(len, listed.values())])[:-1]
    units = [float(axis.step) if isinstance(axis, StepAxis) else 1.0 for axis in axes]
    weights = np.array([request.costs.get(k, 1.0) / span for k, span in grid.spans.items()]) * units
    return Space(
        free=len(axes),
        size=np.array([axis.size for axis in every]),
        own=np.array([*slots.of(grid.own[None])[0], *(each.axis.own for each in derived)]),
        steps=np.array(
            [(*a.skipped, a.stride) if isinstance(a, StepAxis) else (0, 0, 1) for a in every]
        ),
        listed_at=listed_at,
        distances=np.concatenate([np.empty(0), *listed.values()]),
        weights=np.append(weights, costless),
        power=2 if request.distance == "euclidean" else 1,
        max_changes=int(request.max_changes or len(axes)),
    )


def formulas_of(grid: Grid, slots: Slots, axes: Sequence[DerivedAxis]) -> Formulas:
    """Each axis has its own grid, in which the person may be a variant."""
    steps = [_steps(each.derived, each.grid) for each in axes]
    readers = {name: each.derived for each in axes for name in each.derived.inputs}
    listed = [
        readers[axis.name].numbers(axis.name, axis.values(order))
        if (axis := grid.axes[place]).name in readers
        else np.zeros(len(order))
        for place, order in slots.orders.items()
    ]
    scales = [(a.origin, a.step) if isinstance(a := e.axis, StepAxis) else (0, 0) for e in axes]
    return Formulas(
        starts=np.cumsum([0, *map(len, steps)]),
        kinds=np.array([kind for each in steps for kind, _ in each], dtype=np.int64),
        operands=np.array([operand for each in steps for _, operand in each], dtype=float),
        largest=LARGEST,
        inputs=np.array([_input(axis, axis.name in readers) for axis in grid.axes], dtype=float),
        listed=np.concatenate([np.empty(0), *listed]),
        scales=np.array(scales, dtype=float).reshape(-1, 2),
        edges_at=np.cumsum([0, *(len(each.edges) for each in axes)]),
        edges=np.concatenate([np.empty(0), *(each.edges for each in axes)]),
        unchanged=np.array([each.own for each in axes], dtype=np.int64),
        stack=np.empty((max(map(len, steps), default=1), 2)),
    )


def bounds_over(
    derived: Derived, grid: Grid, places: list[int], parts: Iterable[Sequence[tuple[int, int]]]
) -> tuple[float, float]:
    """Its least and greatest value in any part, which is a range of slots on each of some axes."""
    slots = Slots(grid.axes)
    space = space_of(grid, slots, ())
    formulas = formulas_of(grid, slots, [definedness_axis(derived, grid)])
    box, low, high = np.array([0 * grid.shape, grid.shape - 1]), 0.0, 0.0
    for ranges in parts:
        box[:, places] = np.transpose(ranges)
        least, most, _ = first_bounds(space, formulas, box)
        low, high = min(low, least), max(high, most)
    return low, high


def _steps(derived: Derived, grid: Grid) -> list[tuple[int, float]]:
    """A column that is no axis is a number."""
    places, steps = {axis.name: place for place, axis in enumerate(grid.axes)}, []
    for kind, given in derived.formula.steps:
        if kind not in KINDS:
            raise Opaque(f"the {kind} in the formula of {derived.name} cannot be bounded")
        if kind == "column" and given not in places:
            kind, given = "number", derived.numbers(given, grid.cells[given])[0]
        steps.append((KINDS.index(kind), places[given] if kind == "column" else given or 0))
    return steps


def _input(axis: Axis, is_read: bool) -> tuple[float, ...]:
    if not (is_read and isinstance(axis, StepAxis)):
        return 0, 0, 1, 0, 0
    divisor = math.lcm(axis.origin.denominator, axis.step.denominator)
    reach = axis.largest + axis.width * axis.step
    if (reach + 1) * divisor >= WHOLE_FLOATS or skips_steps(reach, axis.step, axis.dtype):
        raise Opaque(f"the steps of {axis.name} are too fine for a formula to be bounded")
    is_single = numpy_dtype(axis.dtype) == np.float32
    return int(axis.origin * divisor), int(axis.step * divisor), divisor, axis.value, is_single
