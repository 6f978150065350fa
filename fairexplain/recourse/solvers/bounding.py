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
from fairexplain.recourse.solvers.kernel_inputs import forest_of, network_of, space_of
from fairexplain.recourse.surfaces import Surface
from fairexplain.recourse.surfaces.rules import rule_surfaces
from fairexplain.recourse.surfaces.smooth import Additive, Layered

#: The budget, in the kernel's units of work for each of the request's seconds.
_WORK_A_SECOND = 50_000_000
_WORK_AT_ONCE = 1_000_000
_SHARE_LEFT_FOR_SEARCH = 0.2
_MOST_POINTS = 100_000


@dataclass(frozen=True, eq=False)
class Traversal:
    #: Points that are surely valid, and points that only the models can judge.
    options: np.ndarray
    ties: np.ndarray
    is_complete: bool


class Bounding:
    """Raises ``Opaque`` unless every model and rule can be bounded over a box."""

    def __init__(self, problem: Problem) -> None:
        self._problem, grid = problem, problem.grid
        self._slots = Slots(grid.axes)
        sources: list[Sequence[Surface]] = [each.surfaces for each in problem.predictors]
        sources += [[surface] for surface in rule_surfaces(grid, self._slots)]
        surfaces = [surface for source in sources for surface in source]
        self._space = space_of(grid, self._slots)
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
        shape = _MOST_POINTS, len(grid.axes)
        self._room = np.empty(shape, np.int64), np.empty(shape), np.empty(shape, np.int64)
        self.work, self.budget = 0, _WORK_A_SECOND * grid.request.seconds

    def pareto_set(self, most_work: float = np.inf) -> Traversal:
        return self._traverse(self._space, np.inf, False, most_work)

    def cheapest(self, ceiling: float, max_changes: int | None) -> Traversal:
        """The points of the least effort, if that is at most the ceiling."""
        space = self._space
        space = space if max_changes is None else space._replace(max_changes=max_changes)
        return self._traverse(space, ceiling**space.power, True, np.inf)

    def _traverse(self, space: Space, ceiling: float, by_cost: bool, most_work: float) -> Traversal:
        found, box = Found(*self._room, np.zeros(2, np.int64)), [0 * space.size, space.size - 1]
        whole = Branch(np.array(box), self._trees, 0.0, np.empty(0, np.int64), 0)
        fixed = space, self._conditions, self._forest, self._networks, self._notes
        stack, has_ended, last = traversal.stack_of(whole), False, self.work + most_work
        while not has_ended and found.counts.max() < _MOST_POINTS and self._may_go_on(last):
            has_ended, ceiling, work = traversal.traverse(
                *fixed, stack, found, ceiling, by_cost, _WORK_AT_ONCE
            )
            self.work += work
        options, ties = found.options[: found.counts[0]], found.ties[: found.counts[1]]
        return Traversal(self._slots.points(options), self._slots.points(ties), has_ended)

    def _may_go_on(self, last: float) -> bool:
        clock, seconds = self._problem.clock, self._problem.grid.request.seconds
        if self.work >= min(last, self.budget):
            return False
        is_late = clock.left < _SHARE_LEFT_FOR_SEARCH * seconds
        clock.cut_short |= is_late
        return not is_late
