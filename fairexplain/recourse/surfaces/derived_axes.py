"""The axis of a derived column: the cells between trees' thresholds, or else very fine steps."""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import pairwise, product
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from fairexplain.concurrency import ignore_warnings
from fairexplain.datasets.arrays import floats_of
from fairexplain.datasets.derived import Derived
from fairexplain.datasets.formulas import LARGEST
from fairexplain.models.forms import TreeSum
from fairexplain.models.structure.columns import Opaque, Shape
from fairexplain.models.structure.whole import Structure
from fairexplain.recourse.axes import LevelAxis, StepAxis
from fairexplain.recourse.compiler import load_kernel
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.surfaces.derived import (
    DerivedAxis,
    held_like,
    is_regular,
    listed_axis,
    moving_axes,
)

#: A step is this many halvings of the largest value, which is less than the surfaces' tolerance.
_BITS = 49
_PROBES = 8
_MOST_SIGNED_INPUTS = 4
#: The values beside each threshold, as they were last found. They only shorten the next search.
_FOUND: WeakKeyDictionary[TreeSum, dict[str, np.ndarray]] = WeakKeyDictionary()


class DerivedAxes:
    """Builds people's derived axes for one model. Trees have the same cells for all of them."""

    def __init__(self, structure: Structure) -> None:
        self._structure = structure
        self._cells: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def build(self, derived: Derived, grid: Grid) -> DerivedAxis:
        form = self._structure.form
        if not isinstance(form, TreeSum):
            steps = _fine_steps(derived, grid)
            return DerivedAxis(derived, grid, steps, np.empty(0), steps.own)
        if derived.name not in self._cells:
            self._cells[derived.name] = _cells(derived, self._structure, form, grid)
        lasts, edges = self._cells[derived.name]
        own = floats_of(grid.cells[derived.name])[0]
        slot = 1 + int(np.searchsorted(edges, own, "right")) if is_regular(derived, grid) else 0
        values = np.concatenate([[np.nan], lasts[:1] if len(edges) else [0.0], edges])
        return DerivedAxis(derived, grid, listed_axis(derived, values, grid), edges, slot)


def _cells(
    derived: Derived, structure: Structure, form: TreeSum, grid: Grid
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of neighboring floats that some split tells apart, found by bisection."""
    from fairexplain.recourse.surfaces.trees import thresholds_of

    outputs = structure.outputs_from(derived.name)
    thresholds: list[Any] = [thresholds_of(form)[k] for k in outputs]
    if any(structure.outputs[k].shape > Shape.MONOTONE for k in outputs):
        raise Opaque(f"it does not read {derived.name} in the order of its numbers")

    def cells_at(values: np.ndarray) -> np.ndarray:
        moved = {derived.name: held_like(values, grid.cells[derived.name])}
        people = np.full(len(values), grid.person)
        try:
            with ignore_warnings():
                x = structure.encode(grid.table.rows_with(people, moved, grid.table.read))
                x = x[:, outputs].astype(form.dtype).astype(float)
        except Exception as error:
            raise Opaque(f"its preprocessing refuses some values of {derived.name}") from error
        if np.isnan(x).any() or any(levels is None for levels in thresholds):
            raise Opaque(f"it does not read {derived.name} in the order of its numbers")
        return np.column_stack([*map(np.searchsorted, thresholds, x.T)])

    known = _FOUND.setdefault(form, {}).get(derived.name, np.empty(0))
    values = np.unique([-LARGEST, 0.0, LARGEST, *known])
    while True:
        parted = np.flatnonzero(np.diff(cells_at(values), axis=0).any(axis=1))
        low, high = _ranks(values[parted]), _ranks(values[parted + 1])
        if (high - low == 1).all():
            _FOUND[form][derived.name] = np.append(values[parted], values[parted + 1])
            return values[parted], values[parted + 1]
        between = low[:, None] + np.maximum((high - low) // _PROBES, 1)[:, None] * np.arange(
            _PROBES
        )
        ranks = np.append(np.minimum(between, high[:, None]), high)
        values = np.unique([-LARGEST, 0.0, LARGEST, *_floats(ranks)])


def _ranks(values: np.ndarray) -> np.ndarray:
    """Floats as integers in the same order, where neighbors are 1 apart."""
    return np.sign(values).astype(np.int64) * np.abs(values).view(np.int64)


def _floats(ranks: np.ndarray) -> np.ndarray:
    return np.sign(ranks) * np.abs(ranks).view(float)


def _fine_steps(derived: Derived, grid: Grid) -> StepAxis:
    own = grid.cells[derived.name]
    value = floats_of(own)[0]
    low, high = _extent(derived, grid)
    if not max(abs(value), -low, high) < LARGEST / 2:  # float32 may have rounded it down
        raise Opaque(f"{derived.name} is missing, or has no bound within the limits")
    largest, is_whole = max(abs(value), -low, high) or 1.0, own.dtype.kind != "f"
    step = Fraction(2) ** (0 if is_whole else math.frexp(largest)[1] - _BITS)
    first, last = ((Fraction(end) - Fraction(value)) / step for end in (low, high))
    reach = range(min(math.floor(first), 0), max(math.ceil(last), 0) + 1)
    dtype = np.dtype(np.int64 if is_whole else float)
    return StepAxis.over(derived.name, value, Fraction(value), step, reach, dtype)


def _extent(derived: Derived, grid: Grid) -> tuple[float, float]:
    """Bounds over the whole grid. Each input's range is cut at 0, where a ratio has its pole."""
    load_kernel()
    from fairexplain.recourse.surfaces.kernel_space import bounds_over

    places = moving_axes(derived, grid)[:_MOST_SIGNED_INPUTS]
    return bounds_over(derived, grid, places, product(*(_by_sign(grid.axes[k]) for k in places)))


def _by_sign(axis: StepAxis | LevelAxis) -> list[tuple[int, int]]:
    """Ranges of slots. A listed axis is cut into single ones if it is short."""
    if isinstance(axis, LevelAxis):
        return [(k, k) for k in range(axis.size)] if axis.size <= 12 else [(0, axis.size - 1)]
    cuts = sorted({0, axis.place_of(0), axis.place_of(np.nextafter(0, 1)), axis.size})
    return [(start, stop - 1) for start, stop in pairwise(cuts)]
