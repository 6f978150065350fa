"""Opening a case from the workspace, with its settings as they are now."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd

from fairexplain.case.case import Case
from fairexplain.case.examples import EXAMPLE_MODELS, example_id
from fairexplain.case.searches import Search
from fairexplain.case.settings import Settings
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.examples import EXAMPLES
from fairexplain.errors import FairexplainError, require_type
from fairexplain.models.base import Model
from fairexplain.models.files import stored_model
from fairexplain.models.witness import gives_again
from fairexplain.models.wrapped import WrappedModel
from fairexplain.present.study import candidate_labels
from fairexplain.workspace import datasets, models, settings, studies
from fairexplain.workspace.faults import decoding
from fairexplain.workspace.frames import frame_from_bytes
from fairexplain.workspace.pickles import from_pickle
from fairexplain.workspace.store import Connection, Workspace, get_blob, read_stamp

_ID = re.compile(r"s-[0-9a-f]+(-\d+)?|[md]-[\w-]+")
#: The workspace's stamp just before each case was last found to be current.
_read_at: WeakKeyDictionary[Case, object] = WeakKeyDictionary()


def is_case_id(key: str) -> bool:
    return key in EXAMPLE_MODELS or bool(_ID.fullmatch(key))


def open_case(key: str, candidate: int | None = None) -> Case:
    """For a study's id, ``candidate`` is by default the chosen one, or else the knee."""
    require_type(key, str, "Give the id of a model or a study, as text")
    key = example_id(key) if key in EXAMPLE_MODELS else key
    if key.startswith(("m-", "d-")):
        if candidate is not None:
            raise FairexplainError("A brought model has no candidates. Leave the candidate out.")
        return current(_brought(key) if key.startswith("m-") else _past_decisions(key))
    if key in EXAMPLES:
        raise FairexplainError(
            f"The example {key!r} has no model. Search it, or try {', '.join(EXAMPLE_MODELS)}."
        )
    if candidate is None and (named := re.fullmatch(r"(s-\w+)-(\d+)", key)):
        key, candidate = named[1], int(named[2])
    search = Search(Workspace.open(), key)
    return candidate_case(search, search.choice if candidate is None else candidate)


def candidate_case(search: Search, candidate: int | None) -> Case:
    """A candidate of a search, by default the recommended one."""
    listed = search.listing_of(search.recommended() if candidate is None else candidate)
    number, (model, cautions) = listed["candidate"], search.model(listed)
    label = candidate_labels(pd.DataFrame([listed], [number]))[number]
    origin: Any = {"search": search, "candidate": number, "cautions": cautions}
    return current(Case(f"{search.id}-{number}", label, model, search.data, **origin))


def open_dataset(key: str) -> Dataset:
    """An example by its name, or a stored table by its id. A key is never a path."""
    if key in EXAMPLES:
        return EXAMPLES[key]()
    with Workspace.open().read() as db:
        return datasets.get(db, key)


def decisions_id(dataset: str) -> str:
    """The id of the case that reads a dataset as past decisions."""
    return f"d-{dataset.removeprefix('d-')}"


def current(case: Case) -> Case:
    """The case with its settings as the workspace has them now."""
    stamp = read_stamp(None if case.search is None else case.search.workspace.home)
    if stamp is None or stamp != _read_at.get(case):
        with workspace_of(case).read() as db:
            case = read_current(db, case)
        _read_at[case] = stamp
    return case


def workspace_of(case: Case) -> Workspace:
    return Workspace.open() if case.search is None else case.search.workspace


def read_current(db: Connection, case: Case) -> Case:
    """As ``current``, within a transaction. It raises if the model has been deleted."""
    is_chosen = False
    if case.search is not None:
        studies.get(db, case.owner)
        is_chosen = any(r["candidate"] == case.candidate for r in studies.looks(db, case.owner))
    elif case.added is not None:
        models.get(db, case.id)
    with decoding():
        stated = Settings.model_validate_json(settings.get(db, case.owner) or "{}")
        if (case.stated.stated, case.is_chosen) == (stated.stated, is_chosen):
            return case  # with all that it has worked out
        earlier, holdout = case.earlier, case.new_holdout
        if stated.baseline != case.stated.baseline:
            content = settings.rows(db, case.owner, "baseline")
            earlier = frame_from_bytes(content) if content else None
        if stated.holdout and stated.holdout != case.stated.holdout:
            about = json.loads(settings.rows(db, case.owner, "new-holdout-about"))
            holdout = _holdout(settings.rows(db, case.owner, "new-holdout"), about)
    return replace(case, stated=stated, is_chosen=is_chosen, earlier=earlier, new_holdout=holdout)


def _brought(key: str) -> Case:
    with Workspace.open().read() as db:
        stored, content = models.get(db, key), models.content(db, key)
        data, holdout = datasets.get(db, stored.dataset), None
        if stored.about["holdout"]:
            with decoding():
                holdout = _holdout(get_blob(db, models.holdout_of(key)), stored.about["holdout"])
    model = from_pickle(content) if stored.format == "pickle" else stored_model(content)
    if stored.about["wrap"]:
        model = _wrapped_again(model, stored.about["wrap"])
    if model.saved_with and gives_again(model, data.frame, stored.about.get("answers", [])):
        model.saved_with = None  # the upgrade of scikit-learn has not changed it
    return Case(key, stored.name, model, data, holdout)


def _holdout(content: bytes, about: Mapping[str, Any]) -> Dataset:
    frame, notes = frame_from_bytes(content), tuple(about["notes"])
    return Dataset(frame, about["name"], notes=notes, _reading=about["reading"])


def _wrapped_again(loaded: Any, arguments: Mapping[str, Any]) -> Model:
    saved_with = arguments.get("saved_with") or getattr(loaded, "saved_with", None)
    estimator = loaded.estimator if isinstance(loaded, WrappedModel) else loaded
    model = WrappedModel.from_arguments(estimator, {**arguments, "saved_with": saved_with})
    if model.feature_names_in_ is not None:  # a stored table's names are text
        model.name_features([str(name) for name in model.feature_names_in_])
    return model


def _past_decisions(key: str) -> Case:
    name = key.removeprefix("d-")
    data = open_dataset(name if name in EXAMPLES else key)
    return Case(key, f"The outcomes recorded in {data.name}", None, data)
