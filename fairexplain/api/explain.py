"""``fairexplain.explain``: what a person can change to turn a decision."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from fairexplain.datasets.dataset import Dataset, frame_of
from fairexplain.datasets.schema import Level, plain
from fairexplain.errors import require_known
from fairexplain.models.searched import SearchedModel
from fairexplain.recourse.actions import Action, as_actions
from fairexplain.recourse.answer import Answer
from fairexplain.recourse.explainer import Explainer
from fairexplain.recourse.person import Person
from fairexplain.recourse.request import Distance, Extra, Interval, Method, Request
from fairexplain.recourse.rules import Rule


def explain(
    model: Any,
    person: Person,
    *,
    data: Dataset | pd.DataFrame,
    desired: Level | Interval | None = None,
    actionable: Iterable[str | Action] | None = None,
    target: str | None = None,
    tolerance: float | None = None,
    sensitive: Sequence[str] = (),
    free_sensitive: bool = False,
    rules: Sequence[Rule] = (),
    max_changes: int | None = None,
    distance: Distance = "each",
    costs: Mapping[str, float] | None = None,
    objectives: Sequence[Extra] = (),
    method: Method = "auto",
    population: int = Request.population,
    generations: int = Request.generations,
    partitions: int | None = None,
    seconds: float = Request.seconds,
    seed: int = Request.seed,
    max_options: int = Request.max_options,
) -> Answer:
    """Every smallest allowed change that gives ``person`` the ``desired`` outcome.

    Args:
        model: Anything with ``predict``, or a function. A list asks all of them to agree.
        person: A Series, a dict or a one-row DataFrame.
        data: Gives each column's kind, range, step and levels.
        desired: A label, by default the favorable one. For a regression ``(low, high)``, of which
            one may be ``None``, or a value with a ``tolerance``.
        actionable: Names and actions; by default the Dataset's usual ones, but no sensitive one.
        target: The column of a bare DataFrame that the model must not be given.
        sensitive: Sensitive attributes, beside those that the Dataset or the model names.
        free_sensitive: Make every sensitive attribute actionable too, to probe for bias. Naming
            one in ``actionable`` frees that one.
        rules: ``AtMost`` and ``IfThen`` rules between variables.
        max_changes: The most variables that one option may change.
        distance: "each" keeps one objective a variable. "weighted" and "euclidean" minimize one
            total of the distances, each as a share of its range and times its entry in ``costs``.
        objectives: Further objectives: "changes", their number, and "gower", closeness to the data.
        method: "auto" takes the strongest route. "nsga3" is the published method, with
            ``population``, ``generations`` and ``partitions``.
        seconds: The backstop. Budgets count evaluations, so a ``seed`` gives the same answer on
            any machine that finishes in time.
        max_options: A larger set is thinned evenly, and is then ``partial``.
    """
    known = dataset_of(data, model, target=target, sensitive=sensitive)
    request = Request(
        actions_for(known, actionable, free_sensitive=free_sensitive),
        desired=desired_of(desired),
        tolerance=plain(tolerance),
        rules=several(rules),
        max_changes=plain(max_changes),
        distance=distance,
        costs=dict(costs or {}),
        objectives=several(objectives),
        method=method,
        population=plain(population),
        generations=plain(generations),
        partitions=plain(partitions),
        seconds=plain(seconds),
        seed=plain(seed),
        max_options=plain(max_options),
    )
    return Explainer(model, known, request).explain(person)


def dataset_of(
    data: Dataset | pd.DataFrame,
    model: Any = None,
    *,
    target: str | None = None,
    sensitive: Sequence[str] = (),
) -> Dataset:
    """``data`` with its dtypes untouched, knowing its target and every sensitive attribute."""
    known = data if isinstance(data, Dataset) else Dataset(frame_of(data))
    names = list(several(sensitive))
    require_known(names, known.frame.columns, "sensitive column")
    if target not in (None, known.target):
        require_known([target], known.frame.columns, "target column")
        known = replace(known, target=target, favorable=None)
    for each in model if isinstance(model, list | tuple) else [model]:
        if isinstance(each, SearchedModel):
            names += [] if each.variants.swap else each.variants.columns
            if known.target is None and each.outcome.target in known.frame:
                known = replace(known, target=each.outcome.target)
    return replace(known, sensitive=tuple(dict.fromkeys([*known.sensitive, *names])))


def actions_for(
    data: Dataset, actionable: Iterable[str | Action] | None, *, free_sensitive: bool = False
) -> tuple[Action, ...]:
    """The actions asked for or else the data's usual ones, and any freed attributes."""
    usual = [n for n in data.actionable if n not in data.sensitive and n in data.features]
    actions = as_actions(usual if actionable is None else actionable)
    named = [action.name for action in actions]
    freed = [name for name in data.sensitive if free_sensitive and name not in named]
    return actions + as_actions(freed)


def desired_of(desired: Any) -> Level | Interval | None:
    """A desired outcome in plain Python values."""
    return tuple(map(plain, desired)) if isinstance(desired, list | tuple) else plain(desired)


def several(given: Any) -> tuple[Any, ...]:
    """A list of things, where one thing alone will do too."""
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
