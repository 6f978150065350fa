"""Traversals of one problem by the compiled kernel, within one budget."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairexplain.recourse.kernel import traversal
from fairexplain.recourse.kernel.boxes import Space
from fairexplain.recourse.kernel.traversal import Branch, Conditions, Found
from fairexplain.recourse.kernel.trees import Notes
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.slots import Slots
from fairexplain.recourse.solvers.kernel_inputs import forest_of, in_one_space, network_of
from fairexplain.recourse.surfaces import OverDerived, Surface
from fairexplain.recourse.surfaces.derived import definedness_axis, shape_along_axis
from fairexplain.recourse.surfaces.kernel_space import formulas_of, space_of
from fairexplain.recourse.surfaces.rules import avoiding, rule_surfaces
from fairexplain.recourse.surfaces.smooth import Additive, Layered

#: The kernel's units of work for each of the request's.
_VISITS_A_ROW = 200
_WORK_AT_ONCE = 500_000
_SHARE_LEFT_FOR_SEARCH = 0.2
_MOST_POINTS = 100_000


@dataclass(eq=False)
class Traversal:
    """One pass over the boxes, which may be unfinished."""

    space: Space
    #: Whether it looks for the cheapest points at or below the ceiling, or for the Pareto set.
    by_cost: bool
    ceiling: float
    stack: list[Branch]
    found: Found
    is_complete: bool = False

    @property
    def is_full(self) -> bool:
        return bool(self.found.counts.max() == len(self.found.ties))


def conditions_of(problem: Problem) -> list[Sequence[Surface]]:
    """The surfaces of each model, of each rule, and of each formula that may be undefined."""
    grid, slots = problem.grid, Slots(problem.grid.axes)
    rules: list[Surface] = [*rule_surfaces(grid, slots)]
    for each in (each for each in grid.derived if shape_along_axis(each, grid) is None):
        is_defined = avoiding(len(grid.axes), 0, slots)
        rules.append(OverDerived(is_defined, (definedness_axis(each, grid),)))
    return [*(each.surfaces for each in problem.predictors), *([rule] for rule in rules)]


class Bounding:
    """Raises ``Opaque`` unless every condition can be bounded over a box."""

    def __init__(self, problem: Problem, sources: Sequence[Sequence[Surface]]) -> None:
        self._problem, grid = problem, problem.grid
        self._slots = Slots(grid.axes)
        surfaces, derived = in_one_space([s for source in sources for s in source], len(grid.axes))
        self._space = space_of(grid, self._slots, derived)
        self._formulas = formulas_of(grid, self._slots, derived)
        self._conditions = Conditions(
            np.array([surface.tolerance for surface in surfaces]),
            np.repeat(np.arange(len(sources)), [*map(len, sources)]),
        )
        self._forest, self._trees = forest_of(surfaces)
        values, nodes = self._forest.values, np.arange(len(self._forest.values))
        self._notes = Notes(values.copy(), values.copy(), values.copy(), nodes, nodes < 0)
        self._networks = traversal.no_networks()
        for condition, surface in enumerate(surfaces):
            if isinstance(surface, Additive | Layered):
                traversal.add_network(self._networks, network_of(surface, condition, self._slots))
        self.work, self._budget = 0, _VISITS_A_ROW * grid.request.work

    def begin(self, effort: float | None = None, max_changes: int | None = None) -> Traversal:
        """For the Pareto set or, given the most ``effort``, for the points that take the least."""
        space = (
            self._space if max_changes is None else self._space._replace(max_changes=max_changes)
        )
        return self._traversal(
            space, np.array([0 * space.size, space.size - 1]), effort, _MOST_POINTS
        )

    def first_in(self, box: np.ndarray) -> Traversal:
        """It pauses at the first option or tie in this box of slots on the free axes."""
        whole = np.array([0 * self._space.size, self._space.size - 1])
        whole[:, : self._space.free] = box
        return self._traversal(self._space, whole, np.inf, 1)

    def advance(self, run: Traversal, share: float = 1.0) -> None:
        """Go on until the traversal ends or is full, or this share of the budget is spent."""
        fixed = run.space, self._formulas, self._conditions, self._forest, self._networks
        while not (run.is_complete or run.is_full) and self._may(share):
            run.is_complete, run.ceiling, work = traversal.traverse(
                *fixed, self._notes, run.stack, run.found, run.ceiling, run.by_cost, _WORK_AT_ONCE
            )
            self.work += work

    def points(self, run: Traversal) -> tuple[np.ndarray, np.ndarray]:
        """The points that are surely valid, and those that only the models can judge."""
        options, _, ties, counts = run.found
        return self._slots.points(options[: counts[0]]), self._slots.points(ties[: counts[1]])

    def _traversal(
        self, space: Space, box: np.ndarray, effort: float | None, room: int
    ) -> Traversal:
        stack = traversal.stack_of(Branch(box, self._trees, 0.0, np.empty(0, np.int64), 0))
        options, ties = np.empty((2, room, space.free), np.int64)
        found = Found(options, np.empty((room, space.free)), ties, np.zeros(2, np.int64))
        ceiling = np.inf if effort is None else effort**space.power
        return Traversal(space, effort is not None, ceiling, stack, found)

    def _may(self, share: float) -> bool:
        clock, seconds = self._problem.clock, self._problem.grid.request.seconds
        if self.work >= share * self._budget:
            return False
        is_late = clock.left < _SHARE_LEFT_FOR_SEARCH * (seconds or 0)
        clock.cut_short |= is_late
        return not is_late
