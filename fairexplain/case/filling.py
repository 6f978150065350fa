"""Filling in the settings that an owner did not state.

A setting is what was stated, or else what the model or its study says, or else what the data says.
That order is applied here and nowhere else. It takes two passes, since the model cannot be prepared
until the columns have their roles, and the other settings depend on the prepared model.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import pandas as pd

from fairexplain.case.rule import rule_settings
from fairexplain.case.searches import Search
from fairexplain.case.settings import BY_ATTRIBUTE, REQUEST, with_column_names
from fairexplain.datasets.arrays import arrays_of, listed
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Level, find_labels, kind_of, levels_in
from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model
from fairexplain.models.searched import SearchedModel
from fairexplain.models.stating import decision_of
from fairexplain.recourse.actions import Action, as_actions

T = TypeVar("T")


def fill_roles(
    stated: Mapping[str, Any],
    added: Model | None,
    partners: Sequence[Model],
    search: Search | None,
    data: Dataset,
    rows: pd.DataFrame,
) -> dict[str, Any]:
    """The first pass: what was stated, with the columns' roles and a study's own settings.

    ``rows`` is the table that the people come from, whose columns a setting may also name.
    """
    models = [added, *partners]
    fitted_on = {each.outcome.target: each.outcome.labels for each in _candidates(models)}
    values: dict[str, Any] = {
        "target": next((name for name in fitted_on if name in data.frame), data.target),
        "date": data.date,
        "date_order": {**data._reading.get("found", {}), **data._review}.get("date_order"),
        "sensitive": searched_attributes(models, data) or data.sensitive,
    }
    if search is not None:
        values |= _study_settings(search)
    columns = [*listed(data.frame.columns), *listed(rows.columns)]
    values = with_column_names({**values, **stated}, dict.fromkeys(columns))
    if values["date"] is False:
        values["date"] = None
    favorable = {data.target: data.favorable} | fitted_on
    if values.get("favorable") is None:
        values["favorable"] = favorable.get(values["target"])
    elif values["target"] in data.frame:
        with suppress(FairexplainError):  # a command line gives the outcome 0 as the text "0"
            outcomes = levels_in(data.frame[values["target"]])
            values["favorable"] = find_labels(values["favorable"], outcomes, "the target")
    if values["favorable"] is None and added is not None and added.labels_outcomes:
        # Where only one of the two is named, it stands for both.
        values["favorable"] = stated.get("favorable_decision", added.favorable)
    return values


def fill_rest(
    roles: Mapping[str, Any], model: Model | None, data: Dataset, probabilities: Collection[str]
) -> dict[str, Any]:
    """The second pass: the prepared model's rule, the codebook, the groups and what can change.

    ``data`` has one column a variable. The columns of ``probabilities`` estimate an attribute.
    """
    values = {**roles, **{name: getattr(data.codebook, name) for name in Codebook.model_fields}}
    if model is not None:
        values |= rule_settings(decision_of(model)) | {"knockouts": model.knockouts}
    for name in ("sensitive", "legitimate"):
        values[name] = tuple(data.sets.variables(values.get(name, ())))
    sensitive = values["sensitive"] = tuple(data.codebook.attributes(values["sensitive"]))
    for name in BY_ATTRIBUTE:
        values[name] = _only(values.get(name, {}), sensitive)
    fixed = (*sensitive, *data.sensitive, values["target"], *probabilities)
    usual = [name for name in data.actionable if name in data.frame and name not in fixed]
    actions = values["actionable"] = _over_variables(values.get("actionable", usual), data)
    values["costs"] = _only(values.get("costs", {}), [action.name for action in actions])
    values.setdefault("monotone", _stated_directions(actions, data, fixed))
    return values


def searched_attributes(models: Iterable[Model | None], data: Dataset) -> tuple[str, ...]:
    """The sensitive attributes of the data that any of these models was searched with."""
    varied = (each.variants for each in _candidates(models) if not each.variants.swap)
    names = dict.fromkeys(name for variants in varied for name in variants.columns)
    return tuple(name for name in names if name in data.collapsed.frame)


def level_orders(actions: Iterable[Action], data: Dataset) -> dict[str, tuple[Level, ...]]:
    """Each column's levels from low to high, by its action or else its usual limits."""
    usual = {name: limits.order for name, limits in data.codebook.limits.items() if limits.order}
    return usual | {action.name: tuple(action.order) for action in actions if action.order}


def _candidates(models: Iterable[Model | None]) -> list[SearchedModel]:
    """Those that are candidates of a study, each without any wrapping."""
    unwrapped = (getattr(each, "estimator", each) for each in models)
    return [each for each in unwrapped if isinstance(each, SearchedModel)]


def _study_settings(search: Search) -> dict[str, Any]:
    """What the study was run with. A search for alternatives states more than one for a front."""
    spec = search.spec
    values: dict[str, Any] = {"sensitive": spec.sensitive, "proxy": spec.proxy or {}}
    values |= {name: getattr(spec, name, {}) for name in ("bands", "reference")}
    values["weights"] = getattr(spec, "weights", None)
    if spec.recourse is not None:
        values["actionable"] = spec.recourse.actions
        values |= {name: getattr(spec.recourse, name) for name in REQUEST[1:]}
    if monotone := getattr(spec, "monotone", None):
        values["monotone"] = monotone
    return values


def _only(entries: Mapping[Any, T], names: Iterable[Any]) -> dict[Any, T]:
    return {name: entry for name, entry in entries.items() if name in names}


def _stated_directions(
    actions: Collection[Action], data: Dataset, fixed: Collection[Any]
) -> dict[str, str]:
    """The columns that may only go up or only down, by their action or else their usual limits."""
    directions = {name: limits.direction for name, limits in data.codebook.limits.items()}
    directions |= {action.name: action.direction for action in actions if action.direction}
    orders = level_orders(actions, data)
    columns = arrays_of(data.frame, [name for name in directions if name in data.frame])
    return {
        name: direction
        for name, direction in directions.items()
        if direction in ("up", "down")
        and name in columns
        and (name in orders or kind_of(columns[name]) != "nominal")
        and name not in fixed
        and name not in data.codebook.derived
    }


def _over_variables(actionable: Iterable[str | Action], data: Dataset) -> tuple[Action, ...]:
    """The codebook may since have put a column in a one-hot set, or made it a derived one."""
    actions: dict[str, Action] = {}
    for action in as_actions(actionable, data.codebook):
        (name,) = data.sets.variables([action.name])
        if name not in data.codebook.derived:
            actions[name] = action if name == action.name else actions.get(name, Action(name))
    return tuple(actions.values())
