"""Derived columns in a surface.

One that *follows* a single axis is just more features of that axis. Any other gets an axis of its
own, whose slot is computed from the person's axes, and which the kernel bounds over a box by
interval arithmetic.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairexplain.datasets.arrays import Array, floats_of
from fairexplain.datasets.derived import Derived, filled_in
from fairexplain.datasets.formulas import Formula
from fairexplain.models.structure.columns import Shape
from fairexplain.recourse.axes import Axis, LevelAxis, StepAxis
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.surfaces.encoded import ALWAYS_LISTED, MOST_LISTED


@dataclass(frozen=True, eq=False)
class DerivedAxis:
    """Slot 0 of a listed axis is the person's own value, which stands in for an undefined one.

    Its other slots are cells, of which all but the first begin at an edge.
    """

    derived: Derived
    grid: Grid
    axis: Axis
    edges: np.ndarray
    #: The slot of the points that change none of its inputs.
    own: int

    def slots(self, points: np.ndarray) -> np.ndarray:
        axis, values = self.axis, self.grid.computed(self.derived, points)
        if isinstance(axis, LevelAxis):
            slots = 1 + np.searchsorted(self.edges, values, side="right")
        else:
            slots = axis.own + np.rint((values - float(axis.origin)) / float(axis.step))
        slots = np.where(np.isnan(values), axis.own, slots.clip(0, axis.size - 1))
        return np.where(self.grid.moves(self.derived, points), slots, self.own).astype(np.int64)


def moving_axes(derived: Derived, grid: Grid) -> list[int]:
    return [k for k, axis in enumerate(grid.axes) if axis.name in derived.inputs and axis.size > 1]


def is_regular(derived: Derived, grid: Grid) -> bool:
    """Whether the person's own value is what the formula gives."""
    return bool(derived.values(grid.cells)[0] == floats_of(grid.cells[derived.name])[0])


def shape_along_axis(derived: Derived, grid: Grid) -> Shape | None:
    """How it depends on its one axis. ``None`` if it has several, or may be undefined on it."""
    place, *others = moving_axes(derived, grid)
    axis = grid.axes[place]
    if others or (isinstance(axis, StepAxis) and axis.holes):
        return None
    if isinstance(axis, StepAxis) and axis.size > ALWAYS_LISTED and is_regular(derived, grid):
        ends = grid.cells | {axis.name: axis.values(np.array([0, axis.size - 1]))}
        columns = {name: derived.numbers(name, ends[name]) for name in derived.inputs}
        shape = shape_between_ends(derived.formula, axis.name, columns)
        if shape is not None:
            return shape
    if axis.size > MOST_LISTED:
        return None
    indices = np.delete(np.arange(axis.size), axis.own)
    values = derived.values(grid.cells | {axis.name: axis.values(indices)})
    return None if np.isnan(values).any() else Shape.ANY


def shape_between_ends(
    formula: Formula, name: str, columns: Mapping[str, np.ndarray]
) -> Shape | None:
    """A formula's shape along a column, of which ``columns`` has the two ends, if that is known.

    Where it names that column once, every step is monotone unless a divisor passes through 0.
    """
    if formula.inputs.count(name) != 1:
        return None
    shape = Shape.AFFINE
    for (kind, _), (*operands, result) in zip(formula.steps, formula.trace(columns), strict=True):
        is_divisor = kind == "/" and operands[1].size > 1
        if np.isnan(result).any() or (is_divisor and np.ptp(np.sign(operands[1]))):
            return None
        if operands and result.size > 1 and (is_divisor or kind not in "+-*/"):
            shape = Shape.MONOTONE
    return shape


def definedness_axis(derived: Derived, grid: Grid) -> DerivedAxis:
    """It is in slot 0 where the formula is undefined, and otherwise in slot 1."""
    axis = listed_axis(derived, np.array([np.nan, 0.0]), grid)
    return DerivedAxis(derived, grid, axis, np.empty(0), 1)


def listed_axis(derived: Derived, numbers: np.ndarray, grid: Grid) -> LevelAxis:
    """An axis of these numbers, in this order. NaN stands for the person's own value."""
    places: Any = range(len(numbers))
    return LevelAxis(
        derived.name, held_like(numbers, grid.cells[derived.name]), places, [None] * len(places)
    )


def held_like(numbers: np.ndarray, own: Array) -> Array:
    """The numbers in the dtype of the person's own cell, which takes the place of any NaN."""
    return filled_in(numbers if own.dtype.kind == "f" else np.rint(numbers), own)
