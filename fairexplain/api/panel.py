"""Counterfactuals from samples only: train a panel of models, and ask them together."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from fairexplain.api.explain import Answer, person_values
from fairexplain.case.budget import allow_for_deadline
from fairexplain.case.case import Case
from fairexplain.case.resolve import resolve, with_arguments
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Level, find_labels, levels_in
from fairexplain.errors import require_type
from fairexplain.models.base import model_itself
from fairexplain.recourse.actions import Action
from fairexplain.recourse.consensus import Consensus, consult
from fairexplain.recourse.features import Features
from fairexplain.recourse.panel import Panel
from fairexplain.recourse.person import Person
from fairexplain.recourse.request import Interval
from fairexplain.recourse.rules import Rule
from fairexplain.recourse.surrogates import train


def make_panel(
    data: Dataset | pd.DataFrame,
    models: Mapping[str, Any] | Sequence[Any] | None = None,
    *,
    target: str | None = None,
    favorable: Level | Sequence[Level] | None = None,
    people: pd.DataFrame | None = None,
    seed: int = 0,
    allow_reversed: bool | None = None,
) -> Panel:
    """A panel of your own ``models``, to be scored on ``people`` (by default, on ``data``).

    Without ``models``, a linear model, a linear support vector machine, a forest and a network
    are trained on 85% of ``data`` and scored on the rest. They only approximate whoever made the
    recorded decisions.
    """
    if models is not None and not isinstance(models, Mapping):
        models = {f"Model {place}": model for place, model in enumerate(models, start=1)}
    roles = {"target": target, "favorable": favorable, "allow_reversed": allow_reversed}
    members = None if models is None else list(models.values())
    case = with_arguments(members, roles, data=data)
    known = case.features.data
    if known.favorable is not None and known.target is not None:
        outcomes, where = levels_in(known.frame[known.target]), f"the target {known.target!r}"
        known = replace(known, favorable=find_labels(known.favorable, outcomes, where))
    if models is None:
        return train(known, seed)
    for member in models.values():
        resolve(model_itself(member), roles, data=data)
    ready = dict(zip(models, Features(known).models(members), strict=True))
    scored = case if people is None else with_arguments(members, roles, data=data, people=people)
    return Panel(ready, known, scored.people)


def explain_panel(
    panel: Panel,
    person: Person,
    *,
    desired: Level | Interval | None = None,
    actionable: Iterable[str | Action] | None = None,
    tolerance: float | None = None,
    rules: Sequence[Rule] | None = None,
    max_changes: int | None = None,
    work: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    max_options: int | None = None,
    set_aside: bool = True,
) -> Consensus:
    """Find a person's options under each model of a panel, and those on which all agree.

    The arguments are as for :func:`fairexplain.explain`, with ``work`` and ``seconds`` per search.
    With ``set_aside``, the merged sets leave out the models that get the recorded outcome wrong.
    """
    require_type(panel, Panel, "Give a panel from fairexplain.make_panel")
    arguments = locals() | {"identifier": False}
    case = allow_for_deadline(with_arguments(None, arguments, data=panel.data), seconds, work)
    request = replace(case.settings.request, seconds=seconds)
    found = consult(panel, person_values(person, panel.data), request, sets_aside=set_aside)
    members = [name for name in found.answers if name not in found.set_aside]
    union, joint = (e and Answer.of_panel(e, found, members) for e in (found.union, found.joint))
    answers = {
        name: Answer.of_panel(each, found, [name]) if name in members else Answer.of(each)
        for name, each in found.answers.items()
    }
    return replace(found, answers=answers, union=union, joint=joint)


def train_panel(case: Case) -> Panel:
    """Four models of the case's data. Its people are indexed by their positions in that data."""
    frame = case.data.frame.reset_index(drop=True).rename_axis("position")
    return make_panel(replace(case.data, frame=frame))


def with_words_of(panel: Panel, data: Dataset) -> Panel:
    """Under a later codebook of the same table, with the same one-hot sets."""
    return replace(panel, data=replace(panel.data, units=data.units, _codebook=data._codebook))
