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
from fairexplain.recourse.surfaces.derived import DerivedAxis, definedness_axis

_NOTHING = np.empty(0)


def space_of(grid: Grid, derived: Sequence[DerivedAxis]) -> Space:
    request, every = grid.request, [*grid.axes, *(each.axis for each in derived)]
    own, listed_at = [axis.own for axis in every], [-1] * len(every)
    steps, weights, listed = [(0, 0, 1)] * len(every), [0.0] * len(every), [_NOTHING]
    for place, (axis, span) in enumerate(zip(grid.axes, grid.spans.values(), strict=True)):
        weights[place] = request.costs.get(axis.name, 1.0) / span
        if isinstance(axis, StepAxis):
            lattice = axis.lattice
            steps[place] = lattice.skipped_below, lattice.skipped_above, lattice.stride
            weights[place] *= lattice.numerator / lattice.denominator
        else:
            own[place], listed_at[place] = axis.slot_of[axis.own], sum(map(len, listed))
            listed.append(axis.distance[axis.by_slot])
    size, own, listed_at = np.array([[axis.size for axis in every], own, listed_at])
    return Space(
        free=len(grid.axes),
        size=size,
        own=own,
        steps=np.array(steps),
        listed_at=listed_at,
        distances=np.concatenate(listed),
        weights=np.array(weights),
        power=2 if request.distance == "euclidean" else 1,
        max_changes=int(request.max_changes or len(grid.axes)),
    )


def formulas_of(grid: Grid, axes: Sequence[DerivedAxis]) -> Formulas:
    """Each axis has its own grid, in which the person may be a variant."""
    steps = [_steps(each.derived, each.grid) for each in axes]
    readers = {name: each.derived for each in axes for name in each.derived.inputs}
    listed = [
        readers[axis.name].numbers(axis.name, axis.values(order))
        if (axis := grid.axes[place]).name in readers
        else np.zeros(len(order))
        for place, order in grid.slots.orders.items()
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
    space = space_of(grid, ())
    formulas = formulas_of(grid, [definedness_axis(derived, grid)])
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
    return (
        int(axis.origin * divisor),
        int(axis.step * divisor),
        divisor,
        axis.lattice.value,
        is_single,
    )
