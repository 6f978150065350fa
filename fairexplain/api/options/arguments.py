"""From the arguments that ``explain`` and its kin share, to a Dataset and a Request."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import pandas as pd

from fairexplain.datasets.arrays import listed
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.frames import column_named, frame_of, is_frame
from fairexplain.datasets.schema import plain
from fairexplain.errors import require_known, require_type
from fairexplain.models.base import bare
from fairexplain.models.one_hot import collapsed_for
from fairexplain.models.searched import SearchedModel
from fairexplain.recourse.actions import Action, as_actions
from fairexplain.recourse.person import Person, values_of
from fairexplain.recourse.request import Request
from fairexplain.recourse.rules import Rule


def request_of(
    data: Dataset,
    *,
    actionable: Iterable[str | Action] | None = None,
    free_sensitive: bool = False,
    **settings: Any,
) -> Request:
    """``settings`` are fields of ``Request``, as loosely typed as users give them."""
    fields = {name: plain(value) for name, value in settings.items()}
    if isinstance(desired := fields.get("desired"), list | tuple):
        fields["desired"] = tuple(map(plain, desired))
    require_type(fields.get("costs"), Mapping | None, "`costs` must be a dict by variable")
    costs = fields.get("costs") or {}
    fields["costs"] = {column_named(name, data.frame): cost for name, cost in costs.items()}
    fields |= {name: several(fields.get(name, ())) for name in ("rules", "objectives")}
    fields["rules"] = tuple(_rule_on(data.frame, rule) for rule in fields["rules"])
    return Request(actions_for(data, actionable, free_sensitive=free_sensitive), **fields)


def dataset_of(
    data: Dataset | pd.DataFrame | None,
    model: Any = None,
    *,
    target: str | None = None,
    sensitive: Sequence[str] = (),
) -> Dataset:
    """``data``, collapsed, knowing its target and every sensitive attribute. No dtype changes."""
    frame, models = frame_of(data), bare(model if isinstance(model, list | tuple) else [model])
    searched = [each for each in models if isinstance(each, SearchedModel)]
    if searched:  # a study knows its columns by the text that load makes of their names
        frame = frame.rename(columns=str)
    known = replace(data, frame=frame) if isinstance(data, Dataset) else Dataset(frame)
    known = collapsed_for(known, models)
    names = [column_named(name, frame) for name in several(sensitive)]
    target = column_named(target, frame)
    require_known(names, known.frame.columns, "sensitive column")
    if target not in (None, known.target):
        require_known([target], known.frame.columns, "target column")
        known = replace(known, target=target, favorable=None)
    for each in searched:
        names += [] if each.variants.swap else each.variants.columns
        if known.target is None and each.outcome.target in frame:
            known = replace(known, target=each.outcome.target)
    return replace(known, sensitive=tuple(dict.fromkeys([*known.sensitive, *names])))


def person_of(person: Person, data: Dataset) -> dict[str, Any]:
    """A person's values, under the data's own column names."""
    values = values_of(frame_of(person) if is_frame(person) else person)
    known = set(listed(data.frame.columns))
    return {n if n in known else column_named(n, data.frame): v for n, v in values.items()}


def people_of(people: Dataset | pd.DataFrame | None, data: Dataset) -> pd.DataFrame:
    """People's rows, under the data's own column names."""
    named = frame_of(people).rename(columns=lambda name: column_named(name, data.frame))
    return data.sets.collapsed(named)


def actions_for(
    data: Dataset, actionable: Iterable[str | Action] | None, *, free_sensitive: bool = False
) -> tuple[Action, ...]:
    """The actions asked for or else the data's usual ones, and any freed attributes."""
    fixed = (*data.sensitive, *data.codebook.derived)
    usual = [n for n in data.actionable if n not in fixed and n in data.features]
    if isinstance(actionable, Integral):
        actionable = several(actionable)
    actions = tuple(
        replace(action, name=column_named(action.name, data.frame))
        for action in as_actions(usual if actionable is None else actionable, data.codebook)
    )
    named = [action.name for action in actions]
    freed = [name for name in data.sensitive if free_sensitive and name not in named]
    return actions + as_actions(freed)


def several(given: Any) -> tuple[Any, ...]:
    """A list of things, where one thing alone will do too."""
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def _rule_on(frame: pd.DataFrame, rule: Any) -> Any:
    if not isinstance(rule, Rule):
        return rule  # for Request to refuse
    return replace(rule, name=column_named(rule.name, frame), other=column_named(rule.other, frame))
