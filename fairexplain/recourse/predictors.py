"""Scores grid points, from the model's structure if it has one, or else by its ``predict``."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.models.base import Model
from fairexplain.models.forms import TreeSum
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.fidelity import require_fidelity
from fairexplain.models.structure.whole import Structure, structure_of
from fairexplain.recourse.compiler import load_kernel
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.surfaces import Surface, surfaces_of

_FURTHER_TRIES = (9, 190)  # most rows that can fail do so in the first few
TRIES = 1 + sum(_FURTHER_TRIES)


def read_structure(model: Model, has_formulas: bool, frame: pd.DataFrame) -> Structure | Opaque:
    """A model's structure, checked on ``frame``. It loads the kernel before any clock runs."""
    try:
        structure = structure_of(model)
        require_fidelity(structure, model, frame)
    except Opaque as reason:
        return reason
    if has_formulas or isinstance(structure.form, TreeSum) or len(structure.form.weights) > 1:
        load_kernel()
    return structure


@dataclass(frozen=True, eq=False)
class Predictor:
    """One model and its desired outcome, on one person's grid."""

    model: Model
    goal: Goal
    #: For a black box, the reason why it is one.
    structure: Structure | Opaque
    grid: Grid
    #: Whether the model was seen to give one row two different decisions.
    is_random: bool = False

    @property
    def surfaces(self) -> list[Surface]:
        """The model's structure on this grid, one surface a condition. Empty for a black box."""
        return [] if isinstance(self._reading, Opaque) else self._reading

    @property
    def why_opaque(self) -> str:
        return str(self._reading) if isinstance(self._reading, Opaque) else ""

    @cached_property
    def _reading(self) -> list[Surface] | Opaque:
        if isinstance(self.structure, Opaque):
            return self.structure
        try:
            return surfaces_of(self.structure, self.goal, self.grid)
        except Opaque as reason:
            return reason

    def model_accepts(self, points: np.ndarray) -> np.ndarray:
        """The model's own decision. One that decides by chance must give it ``TRIES`` times."""
        met = self.goal.met(self.model, self.grid.rows(points))
        if not self.is_random:
            return met
        for tries in _FURTHER_TRIES:
            rows = self.grid.rows(np.repeat(points[met], tries, axis=0))
            met[met] = self.goal.met(self.model, rows).reshape(-1, tries).all(axis=1)
        return met

    def structure_accepts(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Mark the points that the surfaces say are surely valid, and those that may be."""
        margins = [(surface.margins(points), surface.tolerance) for surface in self.surfaces]
        sure = np.all([margin > tolerance for margin, tolerance in margins], axis=0)
        return sure, np.all([margin >= -tolerance for margin, tolerance in margins], axis=0)

    def accepts(self, points: np.ndarray) -> np.ndarray:
        if not self.surfaces:
            return self.model_accepts(points)
        valid, maybe = self.structure_accepts(points)
        unsure = maybe & ~valid
        if unsure.any():
            valid[unsure] = self.model_accepts(points[unsure])
        return valid

    def shortfall(self, points: np.ndarray) -> np.ndarray:
        if not self.surfaces:
            return self.goal.shortfall(self.model, self.grid.rows(points))
        return np.sum([np.maximum(-each.margins(points), 0) for each in self.surfaces], axis=0)
