"""Traversals of one problem by the compiled kernel, within one budget."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fairexplain.concurrency import cached_property
from fairexplain.recourse.kernel import traversal
from fairexplain.recourse.kernel.boxes import HIGH, Space
from fairexplain.recourse.kernel.compiling import dtype_of
from fairexplain.recourse.kernel.dominance import Found
from fairexplain.recourse.kernel.intervals import NO_FORMULAS, Formulas
from fairexplain.recourse.kernel.networks import Network
from fairexplain.recourse.kernel.relaxation import Cell, Choice, Heading, Notes
from fairexplain.recourse.kernel.traversal import SAME_COST, Branch, Progress, Stack
from fairexplain.recourse.kernel.trees import (
    CUT,
    Cut,
    CutNote,
    Extent,
    Forest,
    Fork,
    NodeNote,
    Table,
    plant,
)
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.solvers.kernel_inputs import (
    Conditions,
    in_one_space,
    network_of,
    unfold,
)
from fairexplain.recourse.surfaces import OverDerived, Surface
from fairexplain.recourse.surfaces.derived import definedness_axis, shape_along_axis
from fairexplain.recourse.surfaces.kernel_space import formulas_of, space_of
from fairexplain.recourse.surfaces.rules import avoiding, rule_surfaces
from fairexplain.recourse.surfaces.smooth import Additive, Layered
from fairexplain.recourse.surfaces.trees import Trees
from fairexplain.recourse.tasks import Task

#: The kernel's units of work for each of the request's.
VISITS_A_ROW = 600
_WORK_AT_ONCE = 500_000
_SHARE_LEFT_FOR_SEARCH = 0.2
MOST_POINTS = 100_000
#: What a traversal has room for at first.
_FIRST_BOXES, _FIRST_POINTS, _FIRST_SUBFORESTS = 64, 256, 4

_NO_NETWORKS = traversal.no_networks()
_NO_TREES = Table(
    np.empty((0, 4), np.int64), np.empty(0), np.empty(0, np.int64), 0.0, np.empty(0, np.int64)
)


class Traversal:
    """A pass over the boxes, which may be unfinished, and the memory that the kernel needs."""

    def __init__(
        self, space: Space, conditions: Conditions, by_cost: bool, is_outward: bool = False
    ) -> None:
        self._is_outward = is_outward
        #: Whether it looks for the cheapest points, or for the Pareto set.
        self.space, self.by_cost, self.most_points = space, by_cost, MOST_POINTS
        tables = [*map(_table_of, conditions.surfaces)]
        axes, nodes = len(space.own), sum(len(table.nodes) for table in tables)
        room = _FIRST_SUBFORESTS * nodes
        self._forest = Forest(_empty(room, Fork), _empty(room, Cut), np.empty(room, np.uint32))
        self._stack = Stack(
            np.zeros((_FIRST_BOXES, 2, axes), np.int64),
            np.zeros(_FIRST_BOXES, dtype_of(Branch)),
            np.zeros((_FIRST_BOXES, len(tables)), dtype_of(Extent)),
            np.empty(_FIRST_SUBFORESTS * _FIRST_POINTS, np.int64),
        )
        self._stack.boxes[0, HIGH] = space.size - 1
        self._found = Found(
            np.empty((_FIRST_POINTS, space.free), np.int64),
            np.empty((_FIRST_POINTS, space.free)),
            np.empty(_FIRST_POINTS),
            np.empty(_FIRST_POINTS, bool),
        )
        self._notes = Notes(
            _empty(nodes, NodeNote),
            _empty(nodes + 1, CutNote),
            _empty(nodes + axes, Cell),
            _empty(axes, Choice),
            _empty(nodes, Heading),
        )
        roundings, first_node = [], 0
        for place, table in enumerate(tables):
            extents, notes = self._stack.extents[0], self._notes.nodes
            roundings.append(plant(table, axes, self._forest, extents, place, notes, first_node))
            first_node += len(table.nodes)
        self._conditions = conditions.records(roundings), conditions.curves
        self._state = _empty(1, Progress)
        #: A view of the kernel's record.
        self.progress = self._state[0]
        self.restart()

    def __len__(self) -> int:
        return self.progress["points"]

    def restart(self, ceiling: float = np.inf, highest: float = np.inf) -> None:
        """Start over, under a first ceiling on the cost. From the ``highest`` on, there is none."""
        self._state[0] = ceiling, highest, ceiling, 0, 0, 0, 0, True, self._is_outward
        self.is_complete = False

    def confine(self, box: np.ndarray) -> None:
        """Have the next round keep to this box of slots on the free axes."""
        self._stack.boxes[0, :, : self.space.free] = box

    def go_on(self) -> None:
        """Drop the points that were found. After a complete round, the next one follows."""
        self.progress["points"] = 0
        self.is_complete &= self.progress["ceiling"] == np.inf

    def take_back(self) -> None:
        """Undo the finding of the point at which it paused, so that its box waits again."""
        self.progress["points"] -= 1
        self.progress["depth"] += 1
        self.is_complete = False
        if self.by_cost:
            found = self.found
            least = found.costs.min(where=~found.is_tie, initial=np.inf)
            self.progress["best"] = min(self.progress["ceiling"], least * SAME_COST)

    @property
    def is_full(self) -> bool:
        return len(self) == self.most_points

    @property
    def last_point(self) -> np.ndarray:
        return self._found.points[len(self) - 1]

    @property
    def ends_in_a_tie(self) -> bool:
        return self._found.is_tie[len(self) - 1]

    @property
    def found(self) -> Found:
        count = self.progress["points"]
        return Found(*[rows[:count] for rows in self._found])

    def advance(
        self, formulas: Formulas, networks: list[Network], excluded: np.ndarray, most_work: int
    ) -> int:
        """Go on for about this much work at most, and give how much it was."""
        memory = *self._conditions, self._forest, self._stack, self._found, self._notes, self._state
        limits = self.by_cost, self.most_points, most_work
        work, self.is_complete, needed = traversal.traverse(
            self.space, formulas, networks, *memory, excluded, *limits
        )
        if not (self.is_complete or self.is_full):
            forks, cuts, roots, boxes, rivals, points = needed
            self._forest = Forest(*map(_with_room, self._forest, (forks, cuts, roots)))
            self._stack = Stack(*map(_with_room, self._stack, (boxes, boxes, boxes, rivals)))
            self._found = Found(*[_with_room(rows, points) for rows in self._found])
        return work


def _table_of(surface: Surface) -> Table:
    if not isinstance(surface, Trees):
        return _NO_TREES
    by_cut = surface.nodes[:, CUT].argsort()
    return Table(surface.nodes, surface.values, surface.roots, surface.constant, by_cut)


def _empty(count: int, record: type) -> np.ndarray:
    return np.empty(count, dtype_of(record))


def _with_room(rows: np.ndarray, needed: int) -> np.ndarray:
    if needed <= len(rows):
        return rows
    longer = np.empty((2 * needed, *rows.shape[1:]), rows.dtype)
    longer[: len(rows)] = rows
    return longer


def conditions_of(problem: Problem) -> list[Sequence[Surface]]:
    """The surfaces of each model, of each rule, and of each formula that may be undefined."""
    grid, slots = problem.grid, problem.grid.slots
    rules: list[Surface] = [*rule_surfaces(grid, slots)]
    for each in (each for each in grid.derived if shape_along_axis(each, grid) is None):
        is_defined = avoiding(len(grid.axes), 0, slots)
        rules.append(OverDerived(is_defined, (definedness_axis(each, grid),)))
    return [*(each.surfaces for each in problem.predictors), *([rule] for rule in rules)]


class Bounding:
    """Raises ``Opaque`` unless every condition can be bounded over a box."""

    def __init__(self, problem: Problem, sources: Sequence[Sequence[Surface]]) -> None:
        self._problem, grid = problem, problem.grid
        self.slots = grid.slots
        conditions = unfold(sources)
        surfaces, derived = in_one_space(conditions.surfaces, len(grid.axes))
        self._conditions = conditions._replace(surfaces=surfaces)
        self._space = space_of(grid, derived)
        self._formulas = formulas_of(grid, derived) if derived else NO_FORMULAS
        networks = [
            network_of(surface, condition, self.slots)
            for condition, surface in enumerate(surfaces)
            if isinstance(surface, Additive | Layered)
        ]
        self._networks = traversal.no_networks() if networks else _NO_NETWORKS
        for network in networks:
            traversal.add_network(self._networks, network)
        left = (1 - _SHARE_LEFT_FOR_SEARCH) * problem.budget.work - problem.budget.spent
        self.work, self._most_work = 0, VISITS_A_ROW * left
        self._excluded = np.empty((0, 2, len(grid.axes)), np.int64)

    def whole_set(self) -> Traversal:
        return Traversal(self._space, self._conditions, by_cost=False)

    def least_effort(self, first: float, highest: float, max_changes: int | None) -> Traversal:
        """Its ceiling on effort rises from the ``first``. From the ``highest`` on, it has none."""
        space = self._space
        if max_changes is not None:
            space = space._replace(max_changes=max_changes)
        run = Traversal(space, self._conditions, by_cost=True)
        run.restart(first**space.power, highest**space.power)
        return run

    def first_in(self, box: np.ndarray) -> Traversal:
        """It pauses at each option or tie in this box of slots, and ends the last such search."""
        self._probe.confine(box)
        self._probe.restart()
        return self._probe

    def farthest_in(self, box: np.ndarray, most_ties: int) -> Traversal:
        """It ends at a far option in this box, which must lie to one side of the person.

        It pauses at the most ties, and ends the last such search.
        """
        run = self._outward
        run.most_points = most_ties
        run.confine(box)
        run.restart()
        return run

    def exclude(self, box: np.ndarray) -> None:
        """Keep every traversal from finding further points in this box of slots."""
        self._excluded = np.concatenate([self._excluded, box[None]])

    def search(self, run: Traversal, share: float = 1.0) -> Task[None]:
        """``advance`` as a task, for the subclass that has to ask the models on the way."""
        self.advance(run, share)
        yield from ()

    def advance(self, run: Traversal, share: float = 1.0) -> None:
        """Go on until the traversal ends or is full, or this share of the budget is spent."""
        budget = self._problem.budget
        while not (run.is_complete or run.is_full):
            allowed = int(share * self._most_work) - self.work
            if allowed <= 0 or not budget.has_time(_SHARE_LEFT_FOR_SEARCH):
                return
            most = min(allowed, _WORK_AT_ONCE)
            self._spend(run.advance(self._formulas, self._networks, self._excluded, most))

    def points(self, run: Traversal) -> tuple[np.ndarray, np.ndarray]:
        """The points that are surely valid, and those that only the models can judge."""
        found = run.found
        points = self.slots.points(found.points)
        return points[~found.is_tie], points[found.is_tie]

    def _spend(self, work: int) -> None:
        self.work += work
        self._problem.budget.spend(work / VISITS_A_ROW)

    @cached_property
    def _outward(self) -> Traversal:
        return Traversal(self._space, self._conditions, by_cost=False, is_outward=True)

    @cached_property
    def _probe(self) -> Traversal:
        run = Traversal(self._space, self._conditions, by_cost=True)
        run.most_points = 1
        return run
