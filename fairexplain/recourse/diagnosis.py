"""Diagnosing infeasibility: the nearest miss, and the relaxations that would give recourse."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import kind_of
from fairexplain.errors import FairexplainError
from fairexplain.recourse.actions import Action, as_actions
from fairexplain.recourse.answer import Answer, Diagnosis, Opening
from fairexplain.recourse.budget import Budget
from fairexplain.recourse.features import Features
from fairexplain.recourse.person import Person
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.quantities import Quantity
from fairexplain.recourse.request import Request
from fairexplain.recourse.sentences import changes_between, format_number, sentence
from fairexplain.recourse.solvers.search import climb
from fairexplain.recourse.solving import Solution
from fairexplain.recourse.tasks import Task, run_alone

_MOST_LEVELS = 100  # a column with more is a name or free text, and no action
_WORK_A_LOOSENING = 500  # to set up its question


class ExplainerLike(Protocol):
    """What a diagnosis needs of an explainer, whose answers in turn hold a diagnosis."""

    table: Features
    data: Dataset
    frame: pd.DataFrame
    codebook: Codebook
    request: Request
    variables: dict[str, Any]
    features: list[str]

    def problem(self, person: Person) -> Problem: ...

    def solve(self, problem: Problem) -> Task[Solution]: ...

    def answer(self, problem: Problem, solution: Solution) -> Answer: ...

    def knockout_reasons(self, rows: pd.DataFrame) -> list[tuple[str, ...]]: ...

    def asking(self, **changes: Any) -> ExplainerLike: ...


def diagnose(explainer: ExplainerLike, person: Person) -> Diagnosis:
    """Find the nearest miss and the relaxations, each within the request's budget."""
    problem = explainer.problem(person)
    grid, nearest = problem.grid, problem.grid.own
    if not problem.barred_by:  # or else no change comes any nearer
        valid, nearest = run_alone(climb(problem))
        nearest = valid[0] if len(valid) else nearest
    is_accepted = run_alone(problem.models_accept(nearest[None]))
    rows = grid.rows(np.array([grid.own, nearest]))
    worst = max((p.decider for p in problem.predictors), key=lambda d: d.shortfall(rows)[1])
    is_unscorable = worst.model.find_unscorable(rows).any()
    scores = None if is_unscorable else worst.goal.score(worst.model, rows)
    now, then = (None, None) if scores is None else scores.tolist()
    kinds = {name: explainer.variables[name].kind for name in grid.request.names}
    changes = changes_between(rows.iloc[:1], rows.iloc[1:], kinds, explainer.codebook)
    budget = Budget(grid.request.work, grid.request.seconds)
    openings = _openings(explainer, grid.row, budget)
    row = explainer.data.sets.expanded(grid.rows(nearest[None]))
    rule, cut = worst.model.rule, None
    if rule is not None and worst.goal.label == worst.model.favorable and not is_unscorable:
        own, reached = worst.model.scores(rows).tolist()
        cut = rule, own, reached
    cut_short = problem.budget.cut_short or budget.cut_short
    knockouts = tuple(dict.fromkeys([*problem.barred_by, *explainer.knockout_reasons(rows)[1]]))
    return Diagnosis(
        row,
        sentence(changes),
        now,
        then,
        openings,
        is_enough=is_accepted and not problem.or_better,
        cut_short=cut_short,
        cut=cut,
        knockouts=knockouts,
        is_undependable=is_accepted and problem.or_better,
    )


def _openings(
    explainer: ExplainerLike, person: pd.DataFrame, budget: Budget
) -> tuple[Opening, ...]:
    """The relaxations that each give recourse alone, the least effort first."""
    trials = list(_loosenings(explainer))
    opened: list[tuple[float, Opening]] = []
    for done, (opening, changes) in enumerate(trials):
        if not (budget.has_work() and budget.has_time()):
            break
        share = min(3 / (len(trials) - done), 1)
        work = math.ceil(share * (budget.work - budget.spent))
        seconds = None if budget.seconds is None else max(share * budget.seconds_left, 1e-6)
        plain = {"method": "auto", "distance": "weighted", "objectives": ()}
        budget.spend(_WORK_A_LOOSENING)
        # A model may refuse values that it never saw, which opens no way.
        with suppress(FairexplainError):
            loosened = explainer.asking(**plain, **changes, work=work, seconds=seconds)
            problem = loosened.problem(person)
            answer = loosened.answer(problem, run_alone(loosened.solve(problem)))
            budget.spend(problem.budget.spent)
            budget.cut_short |= answer.cut_short
            if len(answer.rows):
                example = answer.advice(0) if explainer.request.or_better else answer.sentence(0)
                found = replace(opening, example=example)
                opened.append((answer.effort().iloc[0], found))
    return tuple(opening for _, opening in sorted(opened, key=lambda pair: pair[0]))


def _loosenings(explainer: ExplainerLike) -> Iterator[tuple[Opening, dict[str, Any]]]:
    request = explainer.request
    if request.or_better:
        summary = "Allow a change that may stop working if the person goes further."
        yield Opening("or_better", None, summary, ""), {"or_better": False}
    if request.rules or request.max_changes is not None:
        opening = Opening("rules", None, "Lift the rules and the cap on changes.", "")
        yield opening, {"rules": (), "max_changes": None}
    for action in request.actions:
        wider = _wider(explainer, action)
        if wider is not None:
            actions = tuple(wider[0] if each is action else each for each in request.actions)
            yield Opening("range", *wider, ""), {"actions": actions}
    codebook = explainer.codebook
    fixed = {*request.names, *explainer.data.sensitive, *codebook.immutable, *codebook.derived}
    inputs = (n for e in explainer.table.derived if e.name in explainer.features for n in e.inputs)
    for name in dict.fromkeys([*explainer.features, *inputs]):
        values = explainer.frame[name]
        is_text = kind_of(values) == "nominal" and values.nunique() > _MOST_LEVELS
        if name not in fixed and not is_text:
            (action,) = as_actions([name], codebook)
            opening = Opening("variable", action, f"Let {codebook.label(name)} change too.", "")
            yield opening, {"actions": (*request.actions, action)}


def _wider(explainer: ExplainerLike, action: Action) -> tuple[Action, str] | None:
    """Widen an action: lift the user's limits or, if it has none, reach beyond the data.

    Those of the codebook say what a person can do at all, and so they stay.
    """
    label = explainer.codebook.label(action.name)
    (usual,) = as_actions([action.name], explainer.codebook)
    lifted = {field: getattr(usual, field) for field in ("low", "high", "direction", "allowed")}
    if any(getattr(action, field) not in (None, "either", v) for field, v in lifted.items()):
        free = replace(action, order=action.order or usual.order, **lifted)
        return free, f"Lift the limits on {label}."
    variable = explainer.variables[action.name]
    if not isinstance(variable, Quantity):
        return None
    margin = math.ceil(variable.span / 2 / variable.step) * variable.step
    # A quantity that is never negative in the data most likely cannot be.
    low, high = float(variable.low - margin), float(variable.high + margin)
    low = low if variable.low < 0 else max(low, 0.0)
    lower, higher = (way != usual.direction for way in ("up", "down"))
    ends: Any = {"low": low} if lower and usual.low is None else {}
    ends |= {"high": high} if higher and usual.high is None else {}
    reach = " to ".join(map(format_number, ends.values()))
    summary = f"Let {label} range {'from' if len(ends) > 1 else 'to'} {reach}, beyond the data."
    return (replace(action, **ends), summary) if ends else None
