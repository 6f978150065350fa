"""Posing one request for a table of people: their grids, and each one's problem."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fairexplain.concurrency import cached_property
from fairexplain.datasets.arrays import groups_of, scalars_in
from fairexplain.datasets.derived import Derived
from fairexplain.recourse.axes import Axes
from fairexplain.recourse.budget import Budget
from fairexplain.recourse.grid import Grids
from fairexplain.recourse.objectives import Gower
from fairexplain.recourse.person import Heading, Typed
from fairexplain.recourse.predictors import Decider, Predictor
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.proposals import sample_for
from fairexplain.recourse.request import Request
from fairexplain.recourse.variables import Variable, build_axes

#: A model is checked against its structure at about this many random points of a table.
_SPOTS_A_TABLE = 32
_FEWEST_SPOTS_A_PERSON = 1


def build_grids(
    people: Typed,
    read: Heading,
    request: Request,
    variables: Mapping[str, Variable],
    derived: tuple[Derived, ...],
    gower: Gower | None,
) -> list[Grids]:
    """The people's grids, in one table for each combination of dtypes that their axes need."""
    axes = tuple(build_axes(variables[name], people.cells[name]) for name in request.names)
    before = {
        name: np.array([*map(variables[name].position, scalars_in(people.cells[name]))], object)
        for name in dict.fromkeys(name for rule in request.rules for name in rule.names)
    }
    spans = {name: variables[name].span for name in request.names}
    grids = Grids(people, read.among(people.cells), axes, request, spans, before, gower, derived)
    groups = groups_of([_dtype_numbers(each) for each in axes]) if len(people) > 1 else []
    return [grids.take(group) for group in groups] if len(groups) > 1 else [grids]


def _dtype_numbers(axes: Axes) -> np.ndarray:
    """For each person, whether their axis has another dtype than the first one's, and which."""
    dtypes = [axis.dtype for axis in axes.distinct]
    return np.array([dtypes.index(dtype) for dtype in dtypes])[axes.which]


@dataclass(frozen=True, eq=False)
class Problems:
    """The problems of a table of people. What they share is worked out once, when it is needed."""

    grids: Grids
    deciders: Sequence[Decider]
    #: Gives for each of those whether it is randomized. A test of that takes the budget's time.
    by_chance: Callable[[Budget], Sequence[bool]]
    #: A variable's name in words.
    label: Callable[[str], str]
    #: For advice that must hold: one of those models, by its place, on another version of the
    #: people; and for each person whether that version counts.
    versions: Sequence[tuple[int, Decider, np.ndarray]] = field(default=())
    is_checked: bool = False

    def __len__(self) -> int:
        return len(self.grids)

    def __getitem__(self, person: int) -> Problem:
        """A person's problem, whose time starts now."""
        grid, request = self.grids[person], self.grids.request
        budget = Budget(request.work, request.seconds)
        is_random = self.by_chance(budget)
        predictors = [Predictor(d, grid, r) for d, r in zip(self.deciders, is_random, strict=True)]
        for place, decider, counts in self.versions:
            if counts[person]:
                predictors.append(Predictor(decider, decider.grids[person], is_random[place]))
        spots = self._spots[person]
        return Problem(
            grid,
            tuple(predictors),
            budget,
            spots,
            self.is_checked,
            label=self.label,
            or_better=request.or_better,
        )

    @cached_property
    def _spots(self) -> np.ndarray:
        grids, each = self.grids, max(_SPOTS_A_TABLE // len(self), _FEWEST_SPOTS_A_PERSON)
        people = np.repeat(np.arange(len(grids)), each)
        points = sample_for(grids, people, np.random.default_rng(grids.request.seed))
        return np.concatenate([grids.own[:, None], points.reshape(len(grids), each, -1)], axis=1)
