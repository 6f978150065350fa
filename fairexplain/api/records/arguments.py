"""How a verb takes a saved model in place of its data and its settings."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from fairexplain.api.options.arguments import several
from fairexplain.api.records.record import Record
from fairexplain.api.records.saved import SavedModel
from fairexplain.errors import FairexplainError
from fairexplain.models.base import bare
from fairexplain.recourse.actions import Action, as_actions

P = ParamSpec("P")
T = TypeVar("T")


def as_record(model: Any) -> Record:
    if isinstance(model, SavedModel | Record):
        return model._record if isinstance(model, SavedModel) else model
    raise FairexplainError(
        "Give `data`, or a saved model, which has its own: see fairexplain.open_model."
    )


def takes_record(verb: Callable[P, T]) -> Callable[P, T]:
    """Without ``data``, a saved model gives that and each setting that the call leaves out.

    The verb then gets a ``Record`` as its model. With ``data``, it gets the model alone.
    """
    signature = inspect.signature(verb)

    @wraps(verb)
    def called(*args: Any, **kwargs: Any) -> T:
        given = signature.bind(*args, **kwargs).arguments
        if given.get("data") is not None:
            return verb(**given | {"model": bare(given["model"])})  # type: ignore[call-arg]
        record = as_record(given["model"])
        own = _arguments(record, given)
        known = {name: value for name, value in own.items() if name in signature.parameters}
        return verb(**known)  # type: ignore[call-arg]

    return called


def with_limits(record: Record, actionable: Any) -> tuple[Action, ...]:
    """A name picks the variable with the limits that are on record, and an action replaces them."""
    recorded = {action.name: action for action in record.settings.actionable}
    given = [actionable] if isinstance(actionable, str | Action) else actionable
    if isinstance(given, list | tuple):
        given = [recorded.get(each, each) if isinstance(each, str) else each for each in given]
    return as_actions(given, record.data.codebook)


def _arguments(record: Record, given: dict[str, Any]) -> dict[str, Any]:
    record.require_model()
    own: dict[str, Any] = dict(record.settings) | {"target": None, "others": None}
    if given.get("actionable") is not None:
        own["actionable"] = with_limits(record, given["actionable"])
    names = [action.name for action in own["actionable"]]
    own["costs"] = {name: cost for name, cost in own["costs"].items() if name in names}
    if given.get("sensitive") is not None:
        own |= vars(record.policy.of_only(several(given["sensitive"])))
    own |= {"tolerance": None} if "desired" in given else {}
    return own | given | {"model": record, "data": record.data, "actionable": own["actionable"]}
