"""The one place where a verb's arguments meet a saved model's settings.

An argument comes first, then what is stored, then what the model says, and then the data. An
argument that is ``None`` is not given.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from fairexplain.case.case import Case, CaseHolder
from fairexplain.case.checks import require_applicable, require_reliable, require_reliable_once
from fairexplain.case.opening import open_case
from fairexplain.case.settings import REQUEST, Settings
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.frames import column_named, frame_of, is_frame
from fairexplain.datasets.holdout import read_like
from fairexplain.datasets.loading import load
from fairexplain.datasets.schema import as_tuple
from fairexplain.errors import FairexplainError, listing
from fairexplain.models.base import model_itself
from fairexplain.models.recent import RecentResults
from fairexplain.models.searched import SearchedModel
from fairexplain.models.snapshots import take_snapshot
from fairexplain.models.wrapped import name_of, to_model
from fairexplain.recourse.actions import Action, as_actions

#: The settings of a request on which neither the tables nor the checks of a model depend.
_VARYING = tuple(name for name in REQUEST if name not in ("desired", "tolerance"))
#: A larger table takes longer to compare with its snapshot than to read again.
_MOST_CELLS_COMPARED = 2_000_000
_live_cases: RecentResults[Case] = RecentResults(4)


def resolve(
    model: Any, arguments: Mapping[str, Any], *, data: Any = None, people: Any = None
) -> Case:
    """The checked case that a verb computes with.

    Args:
        model: A saved model or its id, which brings its own data and settings. Or any other
            model, a list of them, or ``None`` for a file of scores or decisions.
        arguments: The verb's keywords. Those that are no settings are passed over.
        data: The rows that give ranges and categories, in place of a saved model's own.
        people: The people to examine, in place of its own.
    """
    case = with_arguments(model, arguments, data=data, people=people)
    require_reliable(case)
    return case


def resolve_on(model: Any, rows: Any, arguments: Mapping[str, Any]) -> Case:
    """For a verb with one table: a saved model's people, and any other model's data as well."""
    saved = saved_case(model)
    if saved is None or (rows is not None and arguments.get("training_rows")):
        return resolve(model, arguments, data=rows)  # rows that it was fitted on are no holdout
    return resolve(saved, arguments, people=rows)


def resolve_for_one(model: Any, arguments: Mapping[str, Any], data: Any) -> Case:
    """For a verb about one person, whose row keeps every column of the ``data`` that is given.

    Such a verb is called in a loop. While nothing has changed, the very same case comes back, with
    all that it has worked out. Cases that differ only in their request share most of that.
    """
    saved, given = saved_case(model), _settings_among(arguments)
    if saved is not None and data is None:
        start = saved
    else:
        start = _on_live_data(model, saved, data)
        roles = {} if saved is None else _roles_of_rows(saved, data)
        given = roles | given | {"identifier": False}
    request = {name: given.pop(name) for name in _VARYING if name in given}
    general = start.reused(given, lambda: _with_settings(start, given)) if given else start

    def ask() -> Case:
        case = _with_settings(general, request, change=Case.asking)
        if data is None:
            require_reliable(case)
        else:
            general.reused("reliable", lambda: require_reliable_once(case, data))
        return case

    return general.reused(request, ask) if request else ask()


def with_arguments(
    model: Any, arguments: Mapping[str, Any], *, data: Any = None, people: Any = None
) -> Case:
    """As ``resolve``, but without the checks of its model, for reading stored results."""
    case, given = saved_case(model), _settings_among(arguments)
    if case is None:
        case = _unsaved(model, data, people)
    else:
        given = _roles_of_rows(case, data if people is None else people) | given
        case = case if data is None else _with_data(case, data)
        if people is not None:
            given["holdout"] = people
    return _with_settings(case, given)


def saved_case(model: Any) -> Case | None:
    """The case that ``model`` stands for, or ``None`` if it is only a model."""
    if isinstance(model, CaseHolder):
        return model._case
    if isinstance(model, str):
        return open_case(model)
    return model if isinstance(model, Case) else None


def with_limits(case: Case, actionable: Any) -> tuple[Action, ...]:
    """A name picks the variable with its stored limits, and an action replaces them."""
    stored = {action.name: action for action in case.stated.actionable}
    if not isinstance(actionable, Mapping):
        actionable = [
            each if isinstance(each, Action) else stored.get(each, each)
            for each in as_tuple(actionable)
        ]
    return as_actions(actionable, case.described.codebook)


def with_directions(
    case: Case,
    actionable: Any,
    up: Sequence[str],
    down: Sequence[str],
    either: Sequence[str] = (),
    allowed: Sequence[tuple[str, str]] = (),
) -> tuple[Action, ...] | None:
    """The ``actionable`` variables, by default the case's own, with some directions stated.

    ``allowed`` pairs a variable with a level that it can change to. Each variable keeps its other
    stored limits. It is ``None`` if nothing is named.
    """
    named: dict[Any, Sequence[str]] = {"up": up, "down": down, "either": either}
    ways = {name: way for way, names in named.items() for name in names}
    if twice := sorted({n for way, names in named.items() for n in names if ways[n] != way}):
        raise FairexplainError(
            f"{listing(twice)} cannot go only up and also only down, or either way. Choose one."
        )
    if not (actionable or ways or allowed):
        return None
    listed = with_limits(case, actionable) if actionable else case.settings.actionable
    actions = {action.name: action for action in listed}
    for action in with_limits(case, list(ways)):
        actions[action.name] = replace(action, direction=ways[action.name])
    for action in with_limits(case, list(dict(allowed))):
        levels = list(dict.fromkeys(level for name, level in allowed if name == action.name))
        actions[action.name] = replace(actions.get(action.name, action), allowed=levels)
    return tuple(actions.values())


def with_sensitive(case: Case, more: Any, *, free: bool | None) -> Case:
    """Add ``more`` sensitive attributes and, if ``free``, make all of them actionable."""
    if more is None and not free:
        return case
    return case.reused(("sensitive", more, free), lambda: _with_sensitive(case, more, free))


def _with_sensitive(case: Case, more: Any, free: bool | None) -> Case:
    if more is not None:
        case = case.changed(sensitive=[*case.settings.sensitive, *as_tuple(more)])
        require_applicable(case, ["sensitive"])
    if not free:
        return case
    actions = case.settings.actionable
    named = {action.name for action in actions}
    freed = [
        Action(name) for name in case.protected if name not in named and name in case.data.frame
    ]
    return case.changed(actionable=[*actions, *freed])


def _settings_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    names = Settings.model_fields
    return {name: value for name, value in arguments.items() if name in names and value is not None}


def _with_settings(
    case: Case, given: Mapping[str, Any], change: Callable[..., Case] = Case.changed
) -> Case:
    if not given:
        return case
    if "actionable" in given:
        given = {**given, "actionable": with_limits(case, given["actionable"])}
    case = change(case, **given)
    require_applicable(case, given)
    return case


def _on_live_data(model: Any, saved: Case | None, data: Any) -> Case:
    """A model on a user's own table. It is the last call's case, if neither has changed since."""

    def make() -> Case:
        return _unsaved(model, data, None) if saved is None else _with_data(saved, data)

    frame = data.frame if isinstance(data, Dataset) else data
    if not isinstance(frame, pd.DataFrame) or frame.size > _MOST_CELLS_COMPARED:
        return make()
    models = [] if saved else model_itself(model if isinstance(model, list | tuple) else [model])
    # A copy of a Dataset has its fields, and nothing that it has worked out from them.
    snapshot = take_snapshot([models, frame if frame is data else replace(data)])
    if snapshot is None:
        return make()
    return _live_cases.get([saved, data] if saved else [*models, data], None, make, snapshot)


def _unsaved(model: Any, data: Any, people: Any) -> Case:
    if data is None:
        raise FairexplainError(
            "Give `data`, or a saved model, which has its own: see fairexplain.open_model."
        )
    if isinstance(model, list | tuple) and not model:
        raise FairexplainError("The list of models is empty. Pass one model or more.")
    given = model if isinstance(model, list | tuple) else [] if model is None else [model]
    models = [to_model(each) for each in given]
    data = load(data) if isinstance(data, str | Path) else data
    frame = frame_of(data).copy(deep=False)  # later edits must not reach what is computed lazily
    if any(isinstance(each, SearchedModel) for each in models):
        frame = frame.rename(columns=str)  # a study knows its columns by their names as text
    dataset = replace(data, frame=frame).expanded if isinstance(data, Dataset) else Dataset(frame)
    if models:
        case = Case("", name_of(models[0]), models[0], dataset, partners=tuple(models[1:]))
    else:
        case = Case("", f"The outcomes recorded in {dataset.name}", None, dataset)
    return case if people is None else case.with_people(Dataset(_named_as(dataset, people)))


def _with_data(case: Case, rows: Any) -> Case:
    """A saved model on other data, with all its settings. A table is taken as it is."""
    if is_frame(rows) or isinstance(rows, Dataset):
        source = rows.expanded if isinstance(rows, Dataset) else Dataset(frame_of(rows))
        frame = _named_as(case.dataset, source)
    else:
        source = read_like(case.described, rows)
        frame = source.frame
    dataset = replace(case.dataset, frame=frame, notes=source.notes, _reading=source._reading)
    of_study = (
        ("sensitive", "proxy", "bands", "reference", "weights") if case.search is not None else ()
    )
    changes = {name: getattr(case.settings, name) for name in of_study}
    stated = case.stated.changed(changes | dict.fromkeys(["holdout", "rows", "training_rows"]))
    return Case(
        "",
        case.title,
        case.added,
        dataset,
        cautions=case.cautions,
        stated=stated,
        earlier=case.earlier,
    )


def _roles_of_rows(case: Case, rows: Any) -> dict[str, Any]:
    """What a Dataset says of itself counts only where the saved model has nothing to say."""
    if not isinstance(rows, Dataset):
        return {}
    settings, roles = case.settings, dict[str, Any]()
    if settings.target not in rows.frame and rows.target is not None:
        roles |= {"target": rows.target, "favorable": rows.favorable}
    if settings.date not in rows.frame and rows.date is not None:
        roles["date"] = rows.date
    if rows.sensitive and not any(name in rows.collapsed.frame for name in settings.sensitive):
        roles["sensitive"] = rows.sensitive
    if rows.actionable and not settings.actionable:
        roles["actionable"] = [name for name in rows.actionable if name not in case.protected]
    return roles | {name: v for name, v in rows._codebook.items() if not getattr(settings, name)}


def _named_as(data: Dataset, rows: Any) -> pd.DataFrame:
    """The rows under the data's own column names: 3 for "3", or "3" for 3."""
    frame = frame_of(rows)
    if frame.columns.equals(data.frame.columns):
        return frame.copy(deep=False)
    return frame.rename(columns=lambda name: column_named(name, data.frame))
