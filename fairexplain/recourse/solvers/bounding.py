"""Traversals of one problem by the compiled kernel, within one budget."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairexplain.recourse.kernel import traversal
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
        self.work = 0

    def traverse(self, effort: float | None = None, max_changes: int | None = None) -> Traversal:
        """The Pareto set or, given the most ``effort``, the points that take the least."""
        space, found = self._space, Found(*self._room, np.zeros(2, np.int64))
        if max_changes is not None:
            space = space._replace(max_changes=max_changes)
        box = np.array([0 * space.size, space.size - 1])
        stack = traversal.stack_of(Branch(box, self._trees, 0.0, np.empty(0, np.int64), 0))
        fixed = space, self._conditions, self._forest, self._networks, self._notes, stack, found
        ceiling, has_ended = np.inf if effort is None else effort**space.power, False
        while not has_ended and found.counts.max() < _MOST_POINTS and self._may_go_on():
            has_ended, ceiling, work = traversal.traverse(
                *fixed, ceiling, effort is not None, _WORK_AT_ONCE
            )
            self.work += work
        options, ties = found.options[: found.counts[0]], found.ties[: found.counts[1]]
        return Traversal(self._slots.points(options), self._slots.points(ties), has_ended)

    def _may_go_on(self) -> bool:
        clock, seconds = self._problem.clock, self._problem.grid.request.seconds
        if self.work > _WORK_A_SECOND * seconds:
            return False
        is_late = clock.left < _SHARE_LEFT_FOR_SEARCH * seconds
        clock.cut_short |= is_late
        return not is_late
