"""A model and its goal on people's grids: its own decisions, and its structure if it has one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.models.base import Model
from fairexplain.models.forms import TreeSum
from fairexplain.models.knockouts import Knockout
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.fidelity import require_fidelity
from fairexplain.models.structure.whole import Structure, structure_of
from fairexplain.recourse.compiler import load_kernel
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.grid import Grid, Grids
from fairexplain.recourse.surfaces import Surface, SurfaceMaker, read_surfaces
from fairexplain.recourse.surfaces.knockouts import (
    KnockoutReader,
    Narrowed,
    build_surface,
    with_stand_ins,
)


def read_structure(model: Model, has_formulas: bool, frame: pd.DataFrame) -> Structure | Opaque:
    """A model's structure, checked on ``frame``. It loads the kernel before any clock runs."""
    try:
        structure = structure_of(model)
        require_fidelity(structure, model.without_policy, frame)
    except Opaque as reason:
        return reason
    if has_formulas or isinstance(structure.form, TreeSum) or len(structure.form.weights) > 1:
        load_kernel()
    return with_stand_ins(structure, model.knockouts, frame)


@dataclass(frozen=True, eq=False)
class Decider:
    """One model and its desired outcome, on the grids of a table of people."""

    model: Model
    goal: Goal
    #: For a black box, the reason why it is one.
    structure: Structure | Opaque
    grids: Grids

    def met(self, rows: pd.DataFrame) -> np.ndarray:
        return self.goal.met(self.model, rows)

    def shortfall(self, rows: pd.DataFrame) -> np.ndarray:
        return self.goal.shortfall(self.model, rows)

    def read(self, grid: Grid) -> list[Surface] | Opaque:
        """The structure on one person's grid, one surface a condition, or why there is none."""
        if isinstance(self.structure, Opaque):
            return self.structure
        maker = self._makers[grid.person]
        try:
            return maker if isinstance(maker, Opaque) else maker(grid)
        except Opaque as reason:
            return reason

    def narrow_knockouts(self, grid: Grid) -> dict[Knockout, Narrowed]:
        """The knock-outs that may stand in the goal's way on one person's grid."""
        return self._knockouts.narrow(grid) if self.goal.knockouts(self.model) else {}

    @cached_property
    def _knockouts(self) -> KnockoutReader:
        return KnockoutReader(self.model, self.grids)

    @cached_property
    def _makers(self) -> list[SurfaceMaker | Opaque]:
        assert not isinstance(self.structure, Opaque)
        if self.model.has_policy and not self.goal.is_approval(self.model):
            reason = Opaque("its knock-outs and referrals are read only on the way to an approval")
            return [reason] * len(self.grids)
        return read_surfaces(self.structure, self.goal, self.grids)


@dataclass(eq=False)
class Predictor:
    """A decider on one person's grid."""

    decider: Decider
    grid: Grid
    #: Whether the model was seen to give one row two different decisions.
    is_random: bool = False
    #: If set, the model is a black box for this reason, whatever its structure.
    distrust: Opaque | None = None

    @cached_property
    def surfaces(self) -> list[Surface]:
        """The model's structure on this grid, one surface a condition. Empty for a black box."""
        return [] if isinstance(self._reading, Opaque) else self._reading

    @property
    def why_opaque(self) -> str:
        return str(self._reading) if isinstance(self._reading, Opaque) else ""

    @property
    def barred_by(self) -> list[Knockout]:
        """The knock-outs that apply at every point of the grid, whatever the model is."""
        return [knockout for knockout, left in self._knockouts.items() if left is True]

    def structure_accepts(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Mark the points that the surfaces say are surely valid, and those that may be."""
        marks = []
        for surface in self.surfaces:
            margins = surface.margins(points)
            marks.append((margins > surface.tolerance, margins >= -surface.tolerance))
        return marks[0] if len(marks) == 1 else tuple(np.all(marks, axis=0))

    @cached_property
    def _reading(self) -> list[Surface] | Opaque:
        surfaces = self.decider.read(self.grid) if self.distrust is None else self.distrust
        if isinstance(surfaces, Opaque):
            return surfaces
        try:
            knockouts = [build_surface(*each, self.grid) for each in self._knockouts.items()]
        except Opaque as reason:
            return reason
        return [*surfaces, *knockouts]

    @cached_property
    def _knockouts(self) -> dict[Knockout, Narrowed]:
        return self.decider.narrow_knockouts(self.grid)
