"""From the arguments that ``explain`` and its kin share, to a Dataset and a Request."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.frames import frame_of
from fairexplain.datasets.schema import plain
from fairexplain.errors import require_known, require_type
from fairexplain.models.searched import SearchedModel
from fairexplain.recourse.actions import Action, as_actions
from fairexplain.recourse.request import Request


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
    fields["costs"] = dict(fields.get("costs") or {})
    fields |= {name: several(fields.get(name, ())) for name in ("rules", "objectives")}
    return Request(actions_for(data, actionable, free_sensitive=free_sensitive), **fields)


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


def several(given: Any) -> tuple[Any, ...]:
    """A list of things, where one thing alone will do too."""
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
