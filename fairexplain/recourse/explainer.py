"""Counterfactuals for a table of people. One person is a table of one row."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.arrays import frame_from
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.derived import moved_by
from fairexplain.models.base import Model
from fairexplain.models.knockouts import columns_of
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.whole import Structure
from fairexplain.recourse.answer import Answer
from fairexplain.recourse.budget import Budget
from fairexplain.recourse.chance import is_random_on_data
from fairexplain.recourse.compiler import load_kernel
from fairexplain.recourse.diagnosis import diagnose
from fairexplain.recourse.features import (
    Features,
    features_read,
)
from fairexplain.recourse.goal import Goal, goal_for
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.objectives import Gower, effort
from fairexplain.recourse.person import Heading, Person, Typed
from fairexplain.recourse.posing import Problems, build_grids
from fairexplain.recourse.predictors import Decider, read_structure
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.quantities import Quantity
from fairexplain.recourse.ranges import ValidRanges
from fairexplain.recourse.request import Request
from fairexplain.recourse.sentences import joined, name_knockouts
from fairexplain.recourse.solving import Solution, solve
from fairexplain.recourse.tasks import Task, run_alone


class Explainer:
    """A model (or a list that must all agree), the data and a request, checked and prepared.

    Nobody's answer depends on who else is in their table, or was asked about before.
    """

    def __init__(self, model: Any, data: Dataset | Features, request: Request) -> None:
        self.table = table = data if isinstance(data, Features) else Features(data)
        data = table.data
        self.data, self.frame, self.request = data, self.table.frame, request
        self.models, self.codebook = self.table.models(model), data.codebook
        self._derived = moved_by(self.table.derived, request.names)
        #: How many of a problem's predictors decide. Any further ones are extra checks.
        self.deciding = len(self.models)
        self.variables = table.read_variables(request)
        self.kinds = {name: self.variables[name].kind for name in request.names}
        self.goals = [self._read_goal(each) for each in self.models]
        self._structures = [self._read_structure(each) for each in self.models]
        self._random: list[bool] | None = None
        self.features = features_read(self.models)
        if self._may_move_knockouts():
            load_kernel()  # before any clock runs
        self._gower = None
        if "gower" in request.objectives:
            given = [name for each in self.models for name in each.fitted_names]
            names = [n for n in dict.fromkeys([*given, *self.features]) if n in self.frame]
            names = [name for name in names if name not in data.codebook.derived]
            self._gower = Gower.of(self.frame[names], data.codebook, request.seed)

    @property
    def is_random(self) -> bool:
        """Whether a model decides by chance."""
        return any(self._by_chance(Budget(self.request.work, self.request.seconds)))

    def explain(self, person: Person) -> Answer:
        problem = self.problem(person)
        answer = self.answer(problem, run_alone(self.solve(problem)))
        if answer.status == "already_met" or problem.barred_by:
            return answer
        return replace(answer, notes=(*self._policy_notes(answer.own_values), *answer.notes))

    def knockout_reasons(self, rows: pd.DataFrame) -> list[tuple[str, ...]]:
        """For each row, the reasons of all models' knock-outs that keep it from the goal."""
        pairs = zip(self.models, self.goals, strict=True)
        found = zip(*(goal.knockout_reasons(model, rows) for model, goal in pairs), strict=True)
        return [tuple(dict.fromkeys(chain(*reasons))) for reasons in found]

    def referred(self, rows: pd.DataFrame) -> np.ndarray:
        """Whom some model refers, and none refuses."""
        pairs = [*zip(self.models, self.goals, strict=True)]
        marks = np.any([goal.referred(model, rows) for model, goal in pairs], axis=0)
        if len(pairs) > 1 and marks.any():
            marks &= ~np.any([goal.refused(model, rows) for model, goal in pairs], axis=0)
        return marks

    def asking(self, **changes: Any) -> Explainer:
        """An explainer of the same models and data, with some fields of the request changed."""
        return Explainer(self.models, self.table, replace(self.request, **changes))

    def problems(self, people: Typed) -> list[Problems]:
        """The people's problems, in one table unless their axes need different dtypes."""
        tables = build_grids(
            people, self._read, self.request, self.variables, self._derived, self._gower
        )
        parts = [*zip(self.models, self.goals, self._structures, strict=True)]
        return [
            Problems(
                grids,
                [Decider(*part, grids) for part in parts],
                self._by_chance,
                self.codebook.label,
            )
            for grids in tables
        ]

    def problem(self, person: Person) -> Problem:
        (typed,) = self.table.typed(self.table.given_alone(person), self.needed)
        (problems,) = self.problems(typed)
        return problems[0]

    def solve(self, problem: Problem) -> Task[Solution]:
        return solve(problem)

    def answer(self, problem: Problem, solution: Solution) -> Answer:
        request, grid, sets = self.request, problem.grid, self.data.sets
        order = grid.order(solution.points)
        points, (names, extras) = solution.points[order], self._headings
        objectives = np.empty((len(points), len(extras)))
        if solution.objectives is not None:
            objectives = solution.objectives[order, -len(extras) :]
        distances = grid.distances(points)
        least = effort(distances[:1], grid.spans, request.costs, request.total)
        new, own = grid.rows(points), grid.rows(grid.own[None])
        return Answer(
            solution.status,
            solution.reason,
            solution.route,
            least_proved=solution.least_proved,
            least_bound=float(least[0]) if solution.least_proved else solution.bound,
            cut_short=solution.cut_short,
            or_better=problem.or_better,
            dependable=solution.dependable,
            rows=sets.expanded(new),
            distances=frame_from(distances.T, names, len(points)),
            extras=frame_from(objectives.T, extras, len(points)),
            person=sets.expanded(own),
            kinds=dict(self.kinds),
            spans=grid.spans,
            units=self.data.units,
            notes=tuple(self._notes(grid)),
            new_values=new,
            own_values=own,
            codebook=self.codebook,
            _request=request,
            _diagnose=partial(diagnose, self, own),
            _ranges=ValidRanges(problem, points, self.variables, solution.dependable),
            _explainer=self,
            _grid=grid,
            _points=points,
        )

    @cached_property
    def needed(self) -> list[str]:
        """The columns that a person must have."""
        linked = (name for each in self._derived for name in (each.name, *each.inputs))
        return [*dict.fromkeys([*self.features, *self.variables, *linked])]

    def _read_goal(self, model: Model) -> Goal:
        aim = self.request.desired, self.request.tolerance
        return self.table.remembered(
            ("goal", model, repr(aim)), lambda: goal_for(model, self.table, *aim)
        )

    def _read_structure(self, model: Model) -> Structure | Opaque:
        if self.request.method != "auto":
            return Opaque()  # the published method treats every model as a black box
        has_formulas = bool(self._derived)
        return self.table.remembered(
            ("structure", model, has_formulas),
            lambda: read_structure(model, has_formulas, self.table.scorable(model)),
        )

    def _may_move_knockouts(self) -> bool:
        """Whether a knock-out of a model that is read has a column that may change."""
        pairs = zip(self.models, self._structures, strict=True)
        read = [model for model, structure in pairs if not isinstance(structure, Opaque)]
        columns = columns_of([knockout for model in read for knockout in model.knockouts])
        moving = {*self.request.names, *(each.name for each in self._derived)}
        return not moving.isdisjoint(self.data.sets.variables(columns))

    @cached_property
    def _read(self) -> Heading:
        """The columns that the models take, in the order that the first of them does."""
        given = [name for each in self.models for name in each.input_names or ()]
        return Heading.of([*dict.fromkeys([*given, *self.features])]).among(self.table.columns)

    @cached_property
    def _headings(self) -> tuple[pd.Index, pd.Index]:
        """The columns of an answer's distances, and of its extras."""
        return pd.Index(self.request.names), pd.Index(self.request.extras)

    @cached_property
    def _cautions(self) -> list[str]:
        """Warnings where the data is not as a black box expects it, which nothing else shows."""
        pairs = zip(self.models, self._structures, strict=True)
        unread = [model for model, structure in pairs if isinstance(structure, Opaque)]
        return [*dict.fromkeys(note for each in unread for note in each.cautions_for(self.frame))]

    def _by_chance(self, budget: Budget) -> list[bool]:
        """Whether each model is randomized. It is tested once, in the first person's time."""
        if self._random is None:
            parts = zip(self.models, self.goals, self._structures, strict=True)
            self._random = [
                isinstance(structure, Opaque) and is_random_on_data(model, goal, self.frame, budget)
                for model, goal, structure in parts
            ]
        return self._random

    def _policy_notes(self, person: pd.DataFrame) -> list[str]:
        (reasons,) = self.knockout_reasons(person)
        if reasons:
            return [f"An option must also clear {name_knockouts(reasons)}."]
        if self.referred(person)[0]:
            return ["This person is referred, and not refused. Options aim at approval."]
        return []

    def _notes(self, grid: Grid) -> list[str]:
        names = self.request.names
        ruled = [name for name in grid.table.before if name not in names]
        inputs = (n for each in self._derived if each.name in self.features for n in each.inputs)
        read = {*self.features, *inputs}
        unseen = [name for name in self._unseen(grid) if name in read]
        notes = {
            "These options may change {}, which is sensitive: they probe the model for bias, and "
            "are no advice.": [name for name in names if name in self.data.sensitive],
            "The model does not read {}.": [name for name in names if name not in read],
            "Nobody in the data has this person's value of {}. Check its spelling.": unseen,
            "The limits leave no other value for {}.": [a.name for a in grid.axes if a.size == 1],
            "A rule names {}, which is not actionable and stays as it is.": sorted(ruled),
        }
        label = self.codebook.label
        said = [note.format(joined([*map(label, about)])) for note, about in notes.items() if about]
        said += self._cautions
        for name in names:
            variable = self.variables[name]
            if isinstance(variable, Quantity):
                said += variable.notes(label(name), *grid.cell(name))
        return said

    def _unseen(self, grid: Grid) -> list[str]:
        """The columns in which the person has a new level, which typing has added."""
        usual = self.table.columns
        unseen = []
        for name, cell in grid.table.people.cells.items():
            if not isinstance(cell, pd.Categorical):
                continue
            known = usual[name]
            if isinstance(known, pd.Categorical) and len(cell.categories) > len(known.categories):
                unseen.append(name)
        return unseen
