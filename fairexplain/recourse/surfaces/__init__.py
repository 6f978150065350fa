"""A model's structure, narrowed to one person's grid.

A *surface* gives each point a margin for one condition of the goal. Above its ``tolerance`` the
condition surely holds, and below minus that it surely fails. In between lie exact ties and float
noise, and there the model's own ``predict`` decides.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from fairexplain.models.forms import TreeSum
from fairexplain.models.structure.whole import Structure
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.surfaces.derived import DerivedAxis, moving_axes, shape_along_axis
from fairexplain.recourse.surfaces.derived_axes import derived_axis
from fairexplain.recourse.surfaces.encoded import MOST_LISTED, Encoded, Followers, sampled_shape
from fairexplain.recourse.surfaces.smooth import smooth_of


class Surface(Protocol):
    @property
    def tolerance(self) -> float: ...

    def margins(self, points: np.ndarray) -> np.ndarray: ...

    def __neg__(self) -> Self: ...


@dataclass(frozen=True, eq=False)
class OverDerived:
    """``inner`` has these further axes after the grid's own."""

    inner: Surface
    axes: tuple[DerivedAxis, ...]

    @property
    def tolerance(self) -> float:
        return self.inner.tolerance

    def margins(self, points: np.ndarray) -> np.ndarray:
        return self.inner.margins(np.column_stack([points, *(a.slots(points) for a in self.axes)]))

    def __neg__(self) -> OverDerived:
        return replace(self, inner=-self.inner)


def surfaces_of(structure: Structure, goal: Goal, grid: Grid) -> list[Surface]:
    """One surface a condition. Raises ``Opaque`` where this grid does not allow them."""
    if goal.label is None:
        conditions = structure.conditions_within(goal.low, goal.high)
    else:
        conditions = structure.conditions_for(goal.label)
    followers, axes = _derived_columns(structure, grid)
    wider = replace(grid, axes=(*grid.axes, *(each.axis for each in axes))) if axes else grid
    encoded, surfaces = Encoded(structure, wider, followers), list[Surface]()
    if isinstance(structure.form, TreeSum):
        from fairexplain.recourse.surfaces.trees import trees_of  # only they need the kernel

        surfaces += trees_of(structure.form, encoded, conditions)
    else:
        surfaces += (smooth_of(structure.form, encoded, condition) for condition in conditions)
    return [OverDerived(each, axes) if axes else each for each in surfaces]


def _derived_columns(structure: Structure, grid: Grid) -> tuple[Followers, tuple[DerivedAxis, ...]]:
    """Those that the model reads: the ones that follow an axis, and an axis for each other one."""
    read, followers, axes = {output.column for output in structure.outputs}, {}, []
    for each in (each for each in grid.derived if each.name in read):
        shape, axis = shape_along_axis(each, grid), grid.axes[moving_axes(each, grid)[0]]
        if shape is not None and (shape <= sampled_shape(structure) or axis.size <= MOST_LISTED):
            followers[each.name] = axis.name, shape
        else:
            axes.append(derived_axis(each, structure, grid))
    return followers, tuple(axes)
