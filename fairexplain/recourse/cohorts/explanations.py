"""Recourse for one batch of people, summarized so that memory does not grow with the options.

A cohort's workers run ``explain_batch``, and so need not import the layers above.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import frame_from
from fairexplain.errors import FairexplainError
from fairexplain.models.decision import REFERRED
from fairexplain.recourse.cohorts.batch import (
    BLANK,
    COLUMNS,
    KNOCKOUTS,
    ROLES,
    Explanations,
    failure,
)
from fairexplain.recourse.cohorts.move_sets import MOVE_SET_COLUMNS, list_move_sets
from fairexplain.recourse.explainer import Explainer
from fairexplain.recourse.options import Options
from fairexplain.recourse.person import Typed
from fairexplain.recourse.posing import Problems
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.robustness import Adviser, accepts
from fairexplain.recourse.solving import Solution
from fairexplain.recourse.tasks import Task, run_together
from fairexplain.recourse.ways import Ways, find_ways

T = TypeVar("T")
#: Is told the place of a person for whom something failed, and the error.
_OnFailure = Callable[[int, Exception], None]

#: How many of a person's options are checked, spread evenly from the least effort to the most.
MOST_CHECKED = 50
#: Enough people to share the calls to a model, and few enough to keep all their trees in memory.
_PEOPLE_A_TABLE = 256
_OPTIONS_AT_ONCE = 200_000
#: The work of setting up one refused person, beside what the solvers count; and of their letter.
_WORK_A_PERSON = 40
_WORK_A_LETTER = 100


def explain_batch(adviser: Adviser, people: pd.DataFrame, letters_by: str | None) -> Explanations:
    """Explain ``people``, who are indexed by position. One person's trouble ends nobody else's."""
    summary = _Summary(adviser, people.index.to_numpy(), has_letters=letters_by is not None)
    advise = _Advising(adviser, letters_by)
    for problems in _pose_refused(adviser, people, summary):
        found = run_together(advise(problems, person) for person in range(len(problems)))
        summary.add(problems, found)
    return summary.explanations()


def pose_people(solver: Explainer, people: pd.DataFrame) -> Iterator[Problems]:
    """The problems of all these people, but for those whose problem cannot be posed."""

    def leave_out(place: int, error: Exception) -> None:
        pass

    for group in _type_people(solver, people, leave_out):
        yield from _pose(solver, group, np.arange(len(group)), leave_out)


def _pose_refused(adviser: Adviser, people: pd.DataFrame, summary: _Summary) -> Iterator[Problems]:
    """The problems of those who may be refused, a table at a time."""
    on_failure = summary.add_failure
    for group in _type_people(adviser.solver, people, on_failure):
        is_met = np.zeros(len(group), dtype=bool)
        with suppress(FairexplainError):  # asked in their own tasks, only the culprits fail
            is_met = accepts(adviser.explainer, group.frame)
        refused = np.flatnonzero(~is_met)
        if any(model.has_policy for model in adviser.explainer.models):
            note = partial(summary.add_policy, group)
            refused = np.array(_without_failures(note, refused, group.places, on_failure), int)
        yield from _pose(adviser.solver, group, refused, on_failure)


def _type_people(solver: Explainer, people: pd.DataFrame, on_failure: _OnFailure) -> list[Typed]:
    def typed(places: np.ndarray) -> list[Typed]:
        given = solver.table.given(people if len(places) == len(people) else people.iloc[places])
        return [each.among(places) for each in solver.table.typed(given, solver.needed)]

    everyone = np.arange(len(people))
    return _without_failures(typed, everyone, everyone, on_failure)


def _pose(
    solver: Explainer, group: Typed, people: np.ndarray, on_failure: _OnFailure
) -> Iterator[Problems]:
    for start in range(0, len(people), _PEOPLE_A_TABLE):
        some = people[start : start + _PEOPLE_A_TABLE]
        yield from _without_failures(
            lambda chosen: solver.problems(group.take(chosen)), some, group.places, on_failure
        )


def _without_failures(
    prepare: Callable[[np.ndarray], list[T]],
    people: np.ndarray,
    places: np.ndarray,
    on_failure: _OnFailure,
) -> list[T]:
    """Prepare these people but for those for whom it fails, who are found by halving."""

    def culprits(some: np.ndarray) -> list[int]:
        try:
            prepare(some)
        except Exception as error:
            if len(some) > 1:
                return [person for half in np.array_split(some, 2) for person in culprits(half)]
            on_failure(places[some[0]], error)
            return some.tolist()
        return []

    with suppress(Exception):
        return prepare(people) if len(people) else []
    rest = np.setdiff1d(people, culprits(people))
    return prepare(rest) if len(rest) else []


@dataclass(eq=False)
class _Found:
    """What is kept of one person, once their trees and their search are gone."""

    solution: Solution
    work: float
    #: The person's score, and the share of their options that passes each check.
    figures: dict[str, float]
    ways: Ways | None = None


class _Advising:
    """Makes each person's task."""

    def __init__(self, adviser: Adviser, letters_by: str | None) -> None:
        self._adviser, self._letters_by = adviser, letters_by

    def __call__(self, problems: Problems, person: int) -> Task[_Found]:
        problem, solver = problems[person], self._adviser.solver
        solution = yield from solver.solve(problem)
        found = _Found(solution, _WORK_A_PERSON + len(solution.points), {})
        if solution.status != "already_met":
            with suppress(FairexplainError):
                score = yield from problem.ask(self._scores, problem.grid, problem.spots[:1])
                found.figures["score"] = score[0]
            with suppress(FairexplainError):
                found.figures |= yield from self._shares_that_hold(problem, solution.points)
        if self._letters_by is not None and solution.status != "already_met":
            found.ways = yield from find_ways(solver, problem, solution, self._letters_by)
            found.work += _WORK_A_LETTER
        found.work += problem.budget.spent
        return found

    def _scores(self, rows: pd.DataFrame) -> np.ndarray:
        """The score that the rule cuts or, for another aim or no rule, one that rises toward it."""
        goal, model = self._adviser.explainer.goals[0], self._adviser.explainer.models[0]
        score = (
            model.scores(rows) if model.is_scored_by_rule(goal.label) else goal.score(model, rows)
        )
        return np.full(len(rows), np.nan) if score is None else score

    def _shares_that_hold(self, problem: Problem, points: np.ndarray) -> Task[dict[str, float]]:
        adviser, count = self._adviser, len(points)
        if not (count and adviser.cases):
            return dict.fromkeys(adviser.check_names if count else (), 1.0)
        if count > MOST_CHECKED:
            spread = np.linspace(0, count - 1, MOST_CHECKED).round().astype(int)
            points = points[problem.grid.order(points)[spread]]
        problem.budget.spend(len(points) * adviser.cases)
        holds = yield from problem.ask(adviser.marks, problem.grid, points, whole_rows=True)
        return dict(zip(adviser.check_names, holds.mean(axis=0).tolist(), strict=True))


class _Summary:
    """The batch's columns, which are filled in a table at a time."""

    def __init__(self, adviser: Adviser, positions: np.ndarray, *, has_letters: bool) -> None:
        self._explainer, self._positions = adviser.explainer, positions
        variables = range(len(adviser.explainer.request.actions))
        roles = {f"{role} {place}": "float64" for role in ROLES for place in variables}
        self._dtypes = COLUMNS | ({"ways": "str"} if has_letters else {}) | roles
        if any(model.knockouts for model in adviser.explainer.models):
            self._dtypes[KNOCKOUTS] = "str"
        blank = BLANK | {"status": "already_met", KNOCKOUTS: ""}
        self._columns = {
            name: np.full(
                len(positions), blank.get(name, np.nan), object if kind == "str" else kind
            )
            for name, kind in self._dtypes.items()
        }
        self._move_sets: list[dict[str, Any]] = []
        self._work = len(positions)

    def add_failure(self, place: int, error: Exception) -> None:
        for name, value in failure(self._positions[place], error).items():
            if name in self._columns:
                self._columns[name][place] = value

    def add_policy(self, group: Typed, people: np.ndarray) -> list[int]:
        """Note which of these people are knocked out or referred, and give those not referred."""
        rows, places = group.take(people).frame, group.places[people]
        is_referred = self._explainer.referred(rows)
        self._columns["status"][places[is_referred]] = REFERRED
        if KNOCKOUTS in self._columns:
            reasons = self._explainer.knockout_reasons(rows)
            self._columns[KNOCKOUTS][places] = ["; ".join(each) for each in reasons]
        return people[~is_referred].tolist()

    def add(self, problems: Problems, results: Sequence[_Found | Exception]) -> None:
        columns, places, with_options = self._columns, problems.grids.people.places, {}
        for person, (place, found) in enumerate(zip(places.tolist(), results, strict=True)):
            if isinstance(found, Exception):
                self.add_failure(place, found)
                continue
            solution = found.solution
            self._work += round(found.work)
            columns["status"][place] = solution.status
            if solution.status != "already_met":
                columns["least_proved"][place] = solution.least_proved
                columns["least_bound"][place] = solution.bound
            for name, figure in found.figures.items():
                columns[name][place] = figure
            if found.ways is not None:
                columns["ways"][place] = found.ways.to_json()
            if len(solution.points):
                with_options[person] = solution.points
        for some in _in_parts(with_options):
            self._add_options(Options.of(problems.grids, some))

    def explanations(self) -> Explanations:
        people = _frame({"position": self._positions, **self._columns}, self._dtypes)
        move_sets = {
            name: np.concatenate([np.empty(0, int), *(each[name] for each in self._move_sets)])
            for name in MOVE_SET_COLUMNS
        }
        return Explanations(people, _frame(move_sets, MOVE_SET_COLUMNS), self._work)

    def _add_options(self, options: Options) -> None:
        columns, explainer, firsts = self._columns, self._explainer, options.firsts
        everyone = options.grids.people.places
        places, changed, least = (
            everyone[options.people[firsts]],
            options.changed,
            options.efforts[firsts],
        )
        columns["options"][places] = np.diff(firsts, append=len(options.points))
        columns["least_effort"][places] = least
        bounds = np.where(columns["least_proved"][places], least, columns["least_bound"][places])
        columns["least_bound"][places] = bounds
        columns["advice"][places] = options.sentences(firsts, explainer.kinds, explainer.codebook)
        alone = changed & (changed.sum(axis=1, keepdims=True) == 1)
        in_any = (np.logical_or.reduceat(marks, firsts) for marks in (alone, changed))
        marks = dict(zip(("alone", "in_any"), in_any, strict=True), in_least_effort=changed[firsts])
        for role in ROLES:
            for variable, column in enumerate(marks[role].T):
                columns[f"{role} {variable}"][places] = column
        move_sets = list_move_sets(options, explainer.variables, explainer.codebook)
        move_sets["position"] = self._positions[everyone[move_sets["position"]]]
        self._move_sets.append(move_sets)


def _frame(columns: dict[str, np.ndarray], dtypes: dict[str, str]) -> pd.DataFrame:
    """Casting a whole frame would take longer than solving a small batch."""
    typed = (
        pd.Series(values, dtype="str").values
        if dtypes.get(name) == "str"
        else values.astype(dtypes.get(name, "int64"))
        for name, values in columns.items()
    )
    return frame_from(typed, pd.Index([*columns]), len(columns["position"]))


def _in_parts(points: dict[int, np.ndarray]) -> Iterator[dict[int, np.ndarray]]:
    """Some people's options, in parts that are small enough to describe at once."""
    items = [*points.items()]
    parts = np.cumsum([len(each) for each in points.values()]) // _OPTIONS_AT_ONCE
    starts = np.flatnonzero(np.diff(parts, prepend=-1)).tolist()
    for start, stop in pairwise([*starts, len(items)]):
        yield dict(items[start:stop])
