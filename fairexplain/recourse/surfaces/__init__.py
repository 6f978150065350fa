"""A model's structure, narrowed to one person's grid.

A *surface* gives each point a margin for one condition of the goal. Above its ``tolerance`` the
condition surely holds, and below minus that it surely fails. In between lie exact ties and float
noise, and there the model's own ``predict`` decides.
"""

from __future__ import annotations

from typing import Protocol

import numpy as np

from fairexplain.models.structure.forms import TreeSum
from fairexplain.models.structure.whole import Structure
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.surfaces.encoded import Encoded
from fairexplain.recourse.surfaces.smooth import smooth_of


class Surface(Protocol):
    @property
    def tolerance(self) -> float: ...

    def margins(self, points: np.ndarray) -> np.ndarray: ...


def surfaces_of(structure: Structure, goal: Goal, grid: Grid) -> list[Surface]:
    """One surface a condition. Raises ``Opaque`` where this grid does not allow them."""
    if goal.label is None:
        conditions = structure.conditions_within(goal.low, goal.high)
    else:
        conditions = structure.conditions_for(goal.label)
    encoded = Encoded(structure, grid)
    if isinstance(structure.form, TreeSum):
        from fairexplain.recourse.surfaces.trees import trees_of  # only they need the kernel

        return [*trees_of(structure.form, encoded, conditions)]
    return [smooth_of(structure.form, encoded, condition) for condition in conditions]
