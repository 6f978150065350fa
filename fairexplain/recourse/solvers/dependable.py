"""Branch and bound for dependable options, guided by counterexamples.

The traversal pauses at each point that it finds, and a second search looks in that point's cone for
one that is refused. If there is one, the point is taken back. The counterexample then excludes
every point whose cone holds it, so it is sought as far from the person as can be.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fairexplain.concurrency import cached_property
from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.budget import Exhausted
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.solvers.bounding import MOST_POINTS, VISITS_A_ROW, Bounding, Traversal
from fairexplain.recourse.surfaces import Surface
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
        super().__init__(problem, sources)
        self._sources = sources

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
        count = len(self._problem.predictors)
        models, rules = self._sources[:count], self._sources[count:]
        return [Bounding(self._problem, [[-each], *rules]) for own in models for each in own]
