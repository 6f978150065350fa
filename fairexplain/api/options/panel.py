"""Counterfactuals from samples only: train a panel of models, and ask them together."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from fairexplain.api.options.answer import Answer
from fairexplain.api.options.arguments import dataset_of, people_of, person_of, request_of
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.loading import load
from fairexplain.datasets.schema import Level
from fairexplain.errors import require_type
from fairexplain.recourse.actions import Action
from fairexplain.recourse.consensus import Consensus, consult
from fairexplain.recourse.features import Features
from fairexplain.recourse.panel import Panel
from fairexplain.recourse.person import Person
from fairexplain.recourse.request import Interval, Request
from fairexplain.recourse.rules import Rule
from fairexplain.recourse.surrogates import train


def make_panel(
    data: Dataset | pd.DataFrame,
    models: Mapping[str, Any] | Sequence[Any] | None = None,
    *,
    target: str | None = None,
    favorable: Level | None = None,
    people: pd.DataFrame | None = None,
    seed: int = 0,
) -> Panel:
    """A panel of your own ``models``, to be scored on ``people`` (by default, on ``data``).

    Without ``models``, a linear model, a linear support vector machine, a forest and a network
    are trained on 85% of ``data`` and scored on the rest. They only approximate whoever made the
    recorded decisions.
    """
    if models is not None and not isinstance(models, Mapping):
        models = {f"Model {place}": model for place, model in enumerate(models, start=1)}
    known = dataset_of(data, list((models or {}).values()), target=target)
    known = known if favorable is None else load(known, favorable=favorable).collapsed
    if models is None:
        return train(known, seed)
    ready = Features(known).models(list(models.values()))
    named = dict(zip(models, ready, strict=True))
    return Panel(named, known, known.frame if people is None else people_of(people, known))


def explain_panel(
    panel: Panel,
    person: Person,
    *,
    desired: Level | Interval | None = None,
    actionable: Iterable[str | Action] | None = None,
    tolerance: float | None = None,
    rules: Sequence[Rule] = (),
    max_changes: int | None = None,
    seconds: float = Request.seconds,
    seed: int = Request.seed,
    max_options: int = Request.max_options,
    set_aside: bool = True,
) -> Consensus:
    """Each model's options, the sieve matrix, the sieved union and the joint set.

    The options are those of :func:`fairexplain.explain`; ``seconds`` is for each set. With
    ``set_aside``, the merged sets leave out the models that get the recorded outcome wrong.
    """
    require_type(panel, Panel, "Give a panel from fairexplain.make_panel")
    request = request_of(
        panel.data,
        actionable=actionable,
        desired=desired,
        tolerance=tolerance,
        rules=rules,
        max_changes=max_changes,
        seconds=seconds,
        seed=seed,
        max_options=max_options,
    )
    found = consult(panel, person_of(person, panel.data), request, sets_aside=set_aside)
    union, joint = (each and Answer.of(each, request) for each in (found.union, found.joint))
    answers = {name: Answer.of(each, request) for name, each in found.answers.items()}
    return replace(found, answers=answers, union=union, joint=joint)


def with_words_of(panel: Panel, data: Dataset) -> Panel:
    """Under a later codebook of the same table, with the same one-hot sets."""
    return replace(panel, data=replace(panel.data, units=data.units, _codebook=data._codebook))
