"""Branch and bound for dependable options, guided by counterexamples.

The traversal pauses at each point that it finds, and a second search looks in that point's cone for
one that is refused. If there is one, the point is taken back. The counterexample then excludes
every point whose cone holds it, so it is sought as far from the person as can be.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairexplain.concurrency import cached_property
from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.budget import Exhausted
from fairexplain.recourse.kernel.trees import AXIS, CUT
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.solvers.bounding import MOST_POINTS, VISITS_A_ROW, Bounding, Traversal
from fairexplain.recourse.surfaces import Surface
from fairexplain.recourse.surfaces.trees import Trees
from fairexplain.recourse.tasks import Task

#: What a search of a cone and a call about its ties cost beside the kernel's work, in rows.
_WORK_A_SEARCH = 4
_WORK_A_CALL = 100
_TIES_AT_ONCE = 256


class DependableBounding(Bounding):
    """Its traversals keep only the points that are dependable, unless they are ties of a rule."""

    def __init__(self, problem: Problem, sources: Sequence[Sequence[Surface]]) -> None:
        self._cones = problem.grid.cones
        if not self._cones.match(problem.grid.slots):
            raise Opaque
        count = len(problem.predictors)
        self._models = [surface for own in sources[:count] for surface in own]
        self._rules = sources[count:]
        # Only with no rule is every far corner allowed, and so has to be accepted.
        trees = [each for each in self._models if isinstance(each, Trees) and not self._rules]
        super().__init__(problem, [*([self._at_far_corner(each)] for each in trees), *sources])
        self._exclude_idle_changes()

    def search(self, run: Traversal, share: float = 1.0) -> Task[None]:
        while (count := len(run)) < MOST_POINTS:
            run.most_points = count + 1
            self.advance(run, share)
            if len(run) == count:
                return
            try:
                refused = yield from self._find_refused(run.last_point, share)
            except Exhausted:
                run.take_back()
                return
            if refused is not None:
                run.take_back()
                self.exclude(self._cones.box_up_to(refused))

    def _at_far_corner(self, trees: Trees) -> Trees:
        """Trees that give each point the margin of its far corner, to bound whole sets of changes.

        Ties pass, since the search of a cone settles them.
        """
        nodes = trees.nodes.copy()
        forks = np.flatnonzero((nodes[:, AXIS] >= 0) & self._cones.is_ordered[nodes[:, AXIS]])
        own = self._cones.own[nodes[forks, AXIS]]
        nodes[forks, CUT] = np.where(nodes[forks, CUT] < own, own - 1, own)
        return replace(trees, nodes=nodes, constant=trees.constant + 3 * trees.tolerance)

    def _exclude_idle_changes(self) -> None:
        """Exclude the changes that are too small for any tree to notice.

        A point that is dependable with one is so without it, and each would double the sets of
        changes to refute.
        """
        grid, surfaces = self._problem.grid, self._conditions.surfaces
        tables = [each.nodes for each in surfaces if isinstance(each, Trees)]
        if len(tables) < len(surfaces) or len(self._space.own) > self._space.free:
            return
        nodes, whole = np.concatenate(tables), np.array([0 * grid.shape, grid.shape - 1])
        for place in np.flatnonzero(grid.is_stepped):
            own, cuts = grid.own[place], nodes[nodes[:, AXIS] == place, CUT]
            first = cuts.max(where=cuts < own, initial=-1) + 1
            last = cuts.min(where=cuts >= own, initial=whole[1, place])
            for low, high in ((first, own - 1), (own + 1, last)):
                if low <= high:
                    box = whole.copy()
                    box[:, place] = low, high
                    self.exclude(box)

    def _find_refused(self, slots: np.ndarray, share: float) -> Task[np.ndarray | None]:
        """An allowed point in this one's cone that is refused. Raises ``Exhausted`` if unsure."""
        cone = self._cones.box_from(slots)
        for negation in self._negations:
            run = negation.farthest_in(cone, _TIES_AT_ONCE)
            self._spend(_WORK_A_SEARCH * VISITS_A_ROW)
            while not run.is_complete:
                negation.work = self.work  # they have one allowance
                negation.advance(run, share)
                self.work = negation.work
                if len(run) and not run.ends_in_a_tie:
                    return run.last_point
                if not (run.is_complete or run.is_full):
                    raise Exhausted
                if len(run):
                    refused = yield from self._refused_ties(run.found.points)
                    if len(refused):
                        return refused[0]
                    run.go_on()
        return None

    def _refused_ties(self, slots: np.ndarray) -> Task[np.ndarray]:
        self._spend(_WORK_A_CALL * VISITS_A_ROW)
        return slots[(yield from self._problem.refuses(self.slots.points(slots)))]

    @cached_property
    def _negations(self) -> list[Bounding]:
        """For each condition of a model, the problem of failing it while keeping to the rules."""
        return [Bounding(self._problem, [[-each], *self._rules]) for each in self._models]
