"""Knock-outs on people's grids. Each is one more condition, in the form of a single tree.

A test of frozen columns is met or not. One that a single axis moves is met in some runs of that
axis's slots. Any other gets a derived axis, which the kernel bounds by interval arithmetic.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import Array, floats_of
from fairexplain.datasets.conditions import (
    Among,
    Comparison,
    Condition,
    Junction,
    Missing,
    Test,
    tests_in,
)
from fairexplain.datasets.derived import Derived
from fairexplain.datasets.formulas import LARGEST, Formula, Step
from fairexplain.datasets.one_hot import OneHotSets
from fairexplain.datasets.schema import numpy_dtype
from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model, spelled
from fairexplain.models.knockouts import Knockout, columns_of
from fairexplain.models.one_hot import OverSets
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.whole import Structure
from fairexplain.recourse.axes import Axis, LevelAxis, StepAxis
from fairexplain.recourse.compiler import load_kernel
from fairexplain.recourse.exact import WHOLE_FLOATS
from fairexplain.recourse.grid import Grid, Grids
from fairexplain.recourse.slots import Slots
from fairexplain.recourse.surfaces import OverDerived, Surface
from fairexplain.recourse.surfaces.derived import (
    DerivedAxis,
    is_regular,
    moving_axes,
    shape_between_ends,
)
from fairexplain.recourse.surfaces.encoded import ALWAYS_LISTED, MOST_LISTED

_PROBES = 256
_HALVED: tuple[Step, ...] = ("number", 0.5), ("*", None)


@dataclass(frozen=True, eq=False)
class _Runs:
    """A test along one axis, on which it is met and not met by turns."""

    #: The place of one of the grid's axes, or else a derived one.
    axis: int | DerivedAxis
    is_met_first: bool
    #: The last slot of each run but the last.
    cuts: list[int]


@dataclass(frozen=True, eq=False)
class _Joined:
    kind: Literal["all", "any"]
    parts: list[Narrowed]


#: What a grid leaves of a condition. It is ``True`` or ``False`` if that holds at every point, and
#: ``Opaque`` if it cannot be bounded.
Narrowed: TypeAlias = bool | _Runs | _Joined | Opaque


class KnockoutReader:
    """Narrows a model's knock-outs to the grid of each person of a table."""

    def __init__(self, model: Model, grids: Grids) -> None:
        self._knockouts, self._grids = model.knockouts, grids
        self._sets = sets = model.sets if isinstance(model, OverSets) else OneHotSets()
        names = columns_of(model.knockouts)
        #: For each name in a condition: the table's spelling, and the variable that holds it.
        self._columns = dict(
            zip(names, spelled(names, sets.columns(grids.people.cells)), strict=True)
        )
        self._variables = {n: sets.variables([column])[0] for n, column in self._columns.items()}
        self._places = {axes.name: place for place, axes in enumerate(grids.axes)}
        self._derived = {each.name: each for each in grids.derived}
        tests = [test for each in model.knockouts for test in tests_in(each.applied)]
        own = {name: self._column(name, np.arange(len(grids)), grids.own) for name in names}
        self._own, self._is_met = own, {test: test.met(own) for test in tests}
        #: People with the same value share an axis, and so the runs of a test of that alone.
        self._shared: dict[tuple[Test, Axis], Narrowed] = {}

    def narrow(self, grid: Grid) -> dict[Knockout, Narrowed]:
        """The knock-outs that some point of the grid may meet."""
        narrowed = {each: self._narrow(each.applied, grid) for each in self._knockouts}
        return {knockout: left for knockout, left in narrowed.items() if left is not False}

    def _narrow(self, condition: Condition, grid: Grid) -> Narrowed:
        if not isinstance(condition, Junction):
            try:
                return self._narrow_test(condition, grid)
            except Opaque as reason:
                return reason
        decisive = condition.kind == "any"
        parts = [self._narrow(part, grid) for part in condition.parts]
        if any(part is decisive for part in parts):
            return decisive
        open_parts: list[Narrowed] = [part for part in parts if not isinstance(part, bool)]
        return _Joined(condition.kind, open_parts) if open_parts else not decisive

    def _narrow_test(self, test: Test, grid: Grid) -> Narrowed:
        places = sorted({k for name in test.columns for k in self._moving(name, grid)})
        if not places:
            return bool(self._is_met[test][grid.person])
        if len(places) > 1:
            return self._on_derived_axis(test, grid, places)
        axis = grid.axes[places[0]]
        if any(self._variables[name] != axis.name for name in test.columns):
            return self._along(test, grid, places[0])
        if (test, axis) not in self._shared:
            self._shared[test, axis] = self._along(test, grid, places[0])
        return self._shared[test, axis]

    def _moving(self, name: str, grid: Grid) -> list[int]:
        """The places of the axes that move a column."""
        variable = self._variables[name]
        if variable in self._derived:
            return moving_axes(self._derived[variable], grid)
        place = self._places.get(variable)
        return [] if place is None or grid.shape[place] == 1 else [place]

    def _column(self, name: str, people: Any, points: np.ndarray) -> Array:
        """A column of the rows that points stand for, as the model is given it."""
        grids, variable = self._grids, self._variables[name]
        if variable in self._places:
            place = self._places[variable]
            values = grids.axes[place].values(people, points[:, place])
        elif variable in self._derived:
            values = grids.derived_values(self._derived[variable], people, points)
        else:
            values = grids.people.cells[variable].take(np.full(len(points), people))
        for each in self._sets.sets:
            if each.name == variable:
                return each.dummies(values, self._sets.dtypes)[self._columns[name]]
        return values

    def _along(self, test: Test, grid: Grid, place: int) -> Narrowed:
        """Try every value of a short axis. On a long one, locate where a monotone test turns."""
        axis = grid.axes[place]
        if isinstance(axis, StepAxis) and axis.size > ALWAYS_LISTED:
            cells = self._cells(test, grid, [place])
            if cells.is_monotone_on(axis):
                starts = cells.starts_on(axis)
                marks = cells.is_met[cells.slots_on(axis, starts)]
                marks[starts == axis.own] = self._is_met[test][grid.person]
                return _runs(place, starts, marks)
            if axis.size > MOST_LISTED:
                return self._on_derived_axis(test, grid, [place])
        slots, points = np.arange(axis.size), np.tile(grid.own, (axis.size, 1))
        points[:, place] = grid.slots.orders.get(place, slots)
        columns = {name: self._column(name, grid.person, points) for name in test.columns}
        return _runs(place, slots, test.met(columns))

    def _on_derived_axis(self, test: Test, grid: Grid, places: list[int]) -> Narrowed:
        cells = self._cells(test, grid, places)
        # The kernel has one reading of an axis's values for all formulas.
        special: dict[str, Any] = dict.fromkeys(cells.formula.inputs, ())
        special |= {name: each.special[name] for each in grid.derived for name in each.inputs}
        derived = Derived("a knock-out", cells.formula, special)
        for name in (self._variables[name] for name in test.columns):
            if name in derived.inputs and floats_of(grid.cells[name])[0] in special[name]:
                raise Opaque(f"computes with a special code of {name}")
        # A derived column may hold another value for the person than its formula gives.
        own = cells.slots(derived.values(grid.cells))[0]
        is_met = self._is_met[test][grid.person]
        own = own if cells.is_met[own] == is_met else (cells.is_met == is_met).argmax()
        count: Any = range(len(cells.is_met))
        listed = LevelAxis(derived.name, np.array(count), count, [None] * len(count))
        axis = DerivedAxis(derived, grid, listed, cells.edges, int(own))
        return _runs(axis, np.array(count), cells.is_met)

    def _cells(self, test: Test, grid: Grid, places: list[int]) -> _Cells:
        """Restate a test as one of a single number, which a formula gives from the moving axes."""
        operands = {name: self._operand(name, grid, places) for name in test.columns}
        is_single = all(numpy_dtype(self._own[name].dtype) == np.float32 for name in test.columns)
        if isinstance(test, Comparison):
            sign = Comparison(Formula((("column", "sign"),)), test.relation, _number(0.0))
            is_met = sign.met({"sign": np.array([np.nan, -1.0, 0.0, 1.0])})
            return _Cells(_difference(test, operands, is_single), _edges_around([0.0]), is_met)
        if isinstance(test, Missing):
            is_met = np.array([True, False]) != test.is_negated
            return _Cells(operands[test.column], np.empty(0), is_met)
        held = np.float32 if is_single else float
        levels = [x for x in test.levels if not isinstance(x, str)]
        numbers = [float(held(x) if isinstance(x, float) else x) for x in levels]
        edges = _edges_around(numbers)
        is_met = np.isin([-np.inf, *edges], numbers) != test.is_negated
        return _Cells(operands[test.column], edges, np.append(False, is_met))

    def _operand(self, name: str, grid: Grid, places: list[int]) -> Formula:
        """A column as a formula over the moving axes. A frozen one is a number."""
        variable, moving = self._variables[name], self._moving(name, grid)
        if variable != self._columns[name] and moving:
            raise Opaque(f"computes with a level of {variable} and another variable")
        if variable in self._derived and moving:
            derived = self._derived[variable]
            if moving != places and not is_regular(derived, grid):
                raise Opaque(f"computes with {variable}, which this person lacks")
            frozen = set(derived.inputs) - {grid.axes[place].name for place in moving}
            numbers = {n: _number(derived.numbers(n, grid.cells[n])[0]) for n in frozen}
            return derived.formula.with_inlined(numbers)
        if not moving:
            own = floats_of(self._own[name][grid.person : grid.person + 1])
            if abs(own[0]) >= LARGEST:
                raise Opaque(f"computes with a huge value of {variable}")
            return _number(own[0])
        axis = grid.axes[moving[0]]
        ends = np.arange(axis.size) if isinstance(axis, LevelAxis) else np.array([0, axis.size - 1])
        if (np.abs(floats_of(axis.values(ends))) >= WHOLE_FLOATS).any():
            raise Opaque(f"computes with a huge value of {variable}")
        return Formula((("column", variable),))


@dataclass(frozen=True, eq=False)
class _Cells:
    """The cells of a formula's value, in each of which a test is met or is not.

    They are numbered as a derived axis's slots are: slot 0 is where the formula is undefined.
    """

    formula: Formula
    edges: np.ndarray
    is_met: np.ndarray

    def slots(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), 0, 1 + np.searchsorted(self.edges, values, side="right"))

    def slots_on(self, axis: StepAxis, indices: np.ndarray) -> np.ndarray:
        return self.slots(self.formula.values({axis.name: axis.numbers(indices).astype(float)}))

    def is_monotone_on(self, axis: StepAxis) -> bool:
        ends = {axis.name: axis.numbers(np.array([0, axis.size - 1])).astype(float)}
        return shape_between_ends(self.formula, axis.name, ends) is not None

    def starts_on(self, axis: StepAxis) -> np.ndarray:
        """Where each cell starts on a monotone axis. The person's own value is a cell apart."""
        starts = _find_turns(lambda indices: self.slots_on(axis, indices), axis.size)
        return np.unique([0, *starts, axis.own, min(axis.own + 1, axis.size - 1)])


def _find_turns(measure: Callable[[np.ndarray], np.ndarray], size: int) -> list[int]:
    """The indices at which a monotone function has another value than just before."""
    turns, gaps = [], [(0, size - 1)]
    while gaps:
        low, high = gaps.pop()
        tried = np.append(np.arange(low, high, (high - low) // _PROBES + 1), high)
        for k in np.flatnonzero(np.diff(measure(tried))):
            if tried[k + 1] - tried[k] == 1:
                turns.append(int(tried[k + 1]))
            else:
                gaps.append((tried[k], tried[k + 1]))
    return turns


def _edges_around(numbers: list[float]) -> np.ndarray:
    """The edges that give each of these numbers a cell of its own."""
    return np.unique([*numbers, *np.nextafter(numbers, np.inf)])


def _number(value: float) -> Formula:
    return Formula((("number", float(value)),))


def _difference(test: Comparison, operands: dict[str, Formula], is_single: bool) -> Formula:
    """A formula with the sign of the left side less the right. Halves of them cannot overflow."""
    last = (("float32", None), *_HALVED) if is_single else _HALVED
    try:
        left, right = (side.with_inlined(operands).steps for side in (test.left, test.right))
        return Formula((*left, *last, *right, *last, ("-", None)))
    except FairexplainError:
        raise Opaque("has too long a formula") from None


def _runs(axis: int | DerivedAxis, starts: np.ndarray, marks: np.ndarray) -> Narrowed:
    """``marks`` say whether a test is met from each of the slots ``starts`` up to the next."""
    cuts = starts[1:][marks[1:] != marks[:-1]] - 1
    return _Runs(axis, bool(marks[0]), cuts.tolist()) if len(cuts) else bool(marks[0])


def with_stand_ins(
    structure: Structure, knockouts: Sequence[Knockout], scorable: pd.DataFrame
) -> Structure:
    """The structure, which encodes a level that is always knocked out as some other level.

    A model was often never fitted on such a level, and its encoder refuses it. Whatever score the
    stand-in gets, the knock-out's own surface refuses the point. Levels of the ``scorable`` rows
    are left as they are.
    """
    unseen: list[tuple[str, list[Any], Any]] = []
    for test in (test for each in knockouts for test in _list_sufficient(each.applied)):
        column = scorable.get(test.column)
        if column is None or not isinstance(column.dtype, pd.CategoricalDtype):
            continue
        levels, seen = column.cat.categories, column.dropna()
        refused = levels[test.met({test.column: levels.to_numpy()}) & ~levels.isin(seen.unique())]
        if len(refused) and len(seen):
            unseen.append((test.column, refused.tolist(), seen.iloc[0]))

    def encode(rows: pd.DataFrame) -> np.ndarray:
        rows = rows.copy(deep=False)
        for name, refused, stand_in in unseen:
            if name in rows:
                rows[name] = rows[name].mask(rows[name].isin(refused), stand_in)
        return structure.encode(rows)

    return replace(structure, encode=encode) if unseen else structure


def _list_sufficient(condition: Condition) -> list[Among]:
    """The tests of levels that each meet the condition alone."""
    if isinstance(condition, Junction) and condition.kind == "any":
        return [test for part in condition.parts for test in _list_sufficient(part)]
    return [condition] if isinstance(condition, Among) else []


def build_surface(knockout: Knockout, narrowed: Narrowed, grid: Grid) -> Surface:
    """One tree, whose margin is negative where the knock-out applies. It may raise ``Opaque``."""
    load_kernel()
    from fairexplain.recourse.surfaces.trees import Trees

    clear, refused = 0, 1
    nodes: list[Sequence[int]] = [(-1, 0, 0, 0)] * 2
    derived: list[DerivedAxis] = []

    def add(part: Narrowed, if_met: int, if_not: int) -> int:
        """Add the forks that lead to one of two nodes, and give the first of them."""
        if isinstance(part, Opaque):
            raise Opaque(f'its knock-out "{knockout.reason}" {part}')
        if isinstance(part, bool):
            return if_met if part else if_not
        if isinstance(part, _Joined):
            root = if_met if part.kind == "all" else if_not
            for each in reversed(part.parts):
                root = add(each, root, if_not) if part.kind == "all" else add(each, if_met, root)
            return root
        place = part.axis
        if isinstance(place, DerivedAxis):
            derived.append(place)
            place = len(grid.axes) + len(derived) - 1
        by_turns = (if_met, if_not) if part.is_met_first else (if_not, if_met)
        root = by_turns[len(part.cuts) % 2]
        for run, cut in reversed(list(enumerate(part.cuts))):
            nodes.append((place, cut, by_turns[run % 2], root))
            root = len(nodes) - 1
        return root

    roots = np.array([add(narrowed, refused, clear)])
    values = np.where(np.arange(len(nodes)) == refused, -1.0, 0.0)
    slots = Slots([*grid.axes, *(each.axis for each in derived)]) if derived else grid.slots
    tree = Trees(slots, np.array(nodes), values, roots, 0.5, 0.0)
    return OverDerived(tree, tuple(derived)) if derived else tree
