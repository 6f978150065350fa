"""Searching for dependable options with no proof: a sample of each point's cone stands for it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields

import numpy as np

from fairexplain.recourse.budget import Exhausted
from fairexplain.recourse.problem import Archive, Problem
from fairexplain.recourse.tasks import Task

#: The size of a sample in a first search, in a second if that leaves nothing, and at the end.
_WHILE_SEARCHING = (16, 64)
_AT_THE_END = 512
_FIRST_TRIED = 4
_SHARE_FOR_SEARCH = 0.6


@dataclass(eq=False)
class _Sampled(Problem):
    """It accepts a point only if it refuses none in a sample of the point's cone."""

    sample_size: int = 0

    @classmethod
    def of(cls, problem: Problem, sample_size: int) -> _Sampled:
        given = {each.name: getattr(problem, each.name) for each in fields(problem)}
        return cls(**given, sample_size=sample_size)

    def accepts(self, points: np.ndarray) -> Task[np.ndarray]:
        accepted = yield from super().accepts(points)
        for shares in np.split(self._shares(), [_FIRST_TRIED]):
            further = self.grid.cones.sample(points[accepted], shares)
            is_refused = self.grid.allows(further) & ~(yield from super().accepts(further))
            accepted[accepted] = ~is_refused.reshape(-1, len(shares)).any(axis=1)
        return accepted

    def affordable(self, wanted: int, share: float) -> int:
        return max(super().affordable(wanted * self.sample_size, share) // self.sample_size, 1)

    def _shares(self) -> np.ndarray:
        """How far to go toward each limit: to all of them at first, and most often a short way."""
        random = np.random.default_rng(self.grid.request.seed)
        draws = random.random((self.sample_size, len(self.grid.axes)))
        draws[0] = 1
        return (1.4 * draws - 0.2).clip(0, 1) ** 3


def solve(
    search: Callable[[Problem, Archive], Task[bool]], problem: Problem, found: Archive
) -> Task[bool | None]:
    """Run a search that proves nothing, unless some option is proved dependable already."""
    if len(found):
        return None
    found.is_sampled = True
    budget, thorough = problem.budget, _Sampled.of(problem, _AT_THE_END)
    for size in _WHILE_SEARCHING:
        budget.check()
        candidates = Archive(problem.grid)
        with budget.limited(_SHARE_FOR_SEARCH), suppress(Exhausted):
            yield from search(_Sampled.of(problem, size), candidates)
        candidates.thin(max(budget.rows_by_work(2**62, 1.0) // _AT_THE_END, 1))
        points = candidates.points
        with suppress(Exhausted):  # they then stand on the smaller sample
            points = points[(yield from thorough.accepts(points))]
        found.add(points)
        if len(found):
            break
    return False
