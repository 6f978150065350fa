"""Counterfactuals under a panel of models: each model's own, and those valid for all."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.schema import plain
from fairexplain.recourse.answer import Answer
from fairexplain.recourse.explainer import Explainer
from fairexplain.recourse.fronts import distinct
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.grid import Grid
from fairexplain.recourse.panel import Panel
from fairexplain.recourse.person import Person, values_of
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.request import Request
from fairexplain.recourse.robustness import accepts
from fairexplain.recourse.sentences import joined
from fairexplain.recourse.solving import Solution, solve
from fairexplain.recourse.tasks import run_alone

_NO_ADVICE = (
    "These changes lose the desired outcome. They show why the model errs, and are no advice."
)


@dataclass(frozen=True, eq=False)
class Consensus:
    """A panel's options. The merged sets use only the *members*: the models not set aside."""

    #: Every model's own set. For one that is set aside because it gives the desired outcome
    #: already, it is the changes that would turn that decision instead.
    answers: Mapping[str, Answer] = field(repr=False)
    #: Why each model is set aside, in words.
    set_aside: Mapping[str, str]
    #: How many of the row member's options the column member accepts too.
    sieve: pd.DataFrame = field(repr=False)
    #: The members' options that every member accepts, without the dominated ones. ``None`` if no
    #: member is left, as is ``joint``.
    union: Answer | None
    #: For each row of ``union``, whether it is in each member's own set.
    found_by: pd.DataFrame = field(repr=False)
    #: The Pareto set under all members at once. It can hold options that no own set has.
    joint: Answer | None
    _explainers: Mapping[str, Explainer] = field(repr=False)

    @property
    def cut_short(self) -> bool:
        """Whether a deadline ended the search for any of its sets."""
        return any(each.cut_short for each in (*self.answers.values(), self.joint) if each)

    def accepted_by(self, rows: pd.DataFrame) -> pd.DataFrame:
        """One column for every model, set aside or not: whether it gives each row the outcome."""
        verdicts = {name: accepts(each, rows) for name, each in self._explainers.items()}
        return pd.DataFrame(verdicts, rows.index, dtype=bool)


def consult(panel: Panel, person: Person, request: Request, *, sets_aside: bool) -> Consensus:
    """Explain one person under each model. Their value for the target, if any, is the truth."""
    explainers = {name: Explainer(m, panel.data, request) for name, m in panel.models.items()}
    problems, solutions = {}, {}
    for name, explainer in explainers.items():
        problems[name] = explainer.problem(person)
        solutions[name] = run_alone(solve(problems[name]))
    answers = {name: explainers[name].answer(problems[name], solutions[name]) for name in problems}

    truth = values_of(person).get(panel.data.target)
    gives = {name: answer.status == "already_met" for name, answer in answers.items()}
    first, goal = next(iter(panel.models.values())), next(iter(explainers.values())).goals[0]
    if panel.has_own_labels(first):  # the recorded outcome is in the data's labels
        is_favorable = goal.label == first.favorable
        goal = Goal(panel.data.favorable if is_favorable else Outcome.of(panel.data).other)
    set_aside = _set_aside(gives, goal, truth) if sets_aside else {}
    for name in (name for name in set_aside if gives[name]):
        other = _other_label(explainers[name], truth)
        if other is not None:
            turned = explainers[name].asking(desired=other).explain(person)
            answers[name] = replace(turned, notes=(*turned.notes, _NO_ADVICE))
    members = [name for name in panel.models if name not in set_aside]
    if not members:
        return Consensus(answers, set_aside, pd.DataFrame(), None, pd.DataFrame(), None, explainers)

    passes = {
        name: np.array([_accepted(problems[each], solutions[name].points) for each in members])
        for name in members
    }
    sieve = pd.DataFrame([passes[name].sum(axis=1) for name in members], members, members)
    sieved = {name: solutions[name].points[passes[name].all(axis=0)] for name in members}
    together = Explainer([panel.models[name] for name in members], panel.data, request)
    deciders = ""
    if set_aside:
        deciders = f"{len(members)} of {len(explainers)} models ({joined(members)})"
    problem = replace(together.problem(person), deciders=deciders)
    grid = problem.grid
    points = distinct(np.vstack(list(sieved.values())))
    points = points[grid.efficient(points, grid.objectives(points))]
    points = points[grid.order(points)]
    joint = run_alone(solve(problem, points))
    joint_answer = together.answer(problem, joint)
    union = together.answer(problem, _union(grid, points, joint, joint_answer.least_bound))
    own_sets = {name: set(map(tuple, sieved[name].tolist())) for name in members}
    found_by = {name: [tuple(p) in own for p in points.tolist()] for name, own in own_sets.items()}
    marks = pd.DataFrame(found_by, dtype=bool)
    return Consensus(answers, set_aside, sieve, union, marks, joint_answer, explainers)


def _accepted(problem: Problem, points: np.ndarray) -> np.ndarray:
    return run_alone(problem.model_accepts(problem.predictors[0], points))


def _set_aside(gives: Mapping[str, bool], goal: Goal, truth: Any) -> dict[str, str]:
    if truth is None or pd.isna(truth):
        reason = f"It gives this person {goal} already, and other models do not."
        return {name: reason for name in gives if gives[name] and not all(gives.values())}
    has_it = bool(goal.holds(np.array([truth], dtype=object))[0])
    verb = "denies" if has_it else "gives"
    reason = f"It {verb} this person {goal}, but their recorded outcome is {plain(truth)!r}."
    return {name: reason for name in gives if gives[name] != has_it}


def _other_label(explainer: Explainer, truth: Any) -> Any:
    """The label to aim for when the model gives the desired one already, if that is clear."""
    classes, desired = explainer.models[0].classes_, explainer.goals[0].label
    others = [] if classes is None else [label for label in classes.tolist() if label != desired]
    if len(others) == 1:
        return others[0]
    return plain(truth) if pd.notna(truth) and truth in others else None


def _union(grid: Grid, points: np.ndarray, joint: Solution, bound: float) -> Solution:
    """The union as a solution. It is part of the joint set, which therefore gives its status."""
    objectives = grid.objectives(points) if grid.request.extras else None
    if joint.status in ("already_met", "impossible"):
        return joint
    if joint.status == "complete" and len(points) == len(joint.points):
        return replace(joint, route="sieve", points=points, objectives=objectives)
    if not len(points):
        reason = "No member's own option is accepted by all the other members. See the joint set."
        return Solution("not_found", reason, "sieve", points, objectives, bound=bound)
    reason = "Every member accepts these of their own options. The joint set may hold more."
    return Solution("partial", reason, "sieve", points, objectives, bound=bound)
