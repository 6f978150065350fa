"""Putting a model that was made elsewhere into the workspace, with its data."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from fairexplain.case.case import Case
from fairexplain.case.checks import require_applicable, require_forward
from fairexplain.case.evidence import decide
from fairexplain.case.knockouts import require_usable_knockouts
from fairexplain.case.matching import require_own_model
from fairexplain.case.settings import ASKING, RULE
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.holdout import inherited_review, read_like
from fairexplain.errors import FairexplainError, listing
from fairexplain.models.base import Model, model_itself, spelled
from fairexplain.models.files import ModelFile, model_to_bytes
from fairexplain.models.one_hot import OverSets
from fairexplain.models.points import PointsTable
from fairexplain.models.searched import SearchedModel
from fairexplain.models.stating import wrap
from fairexplain.models.witness import record_answers
from fairexplain.models.wrapped import WrappedModel, as_model, name_of, to_model
from fairexplain.workspace import datasets, models, settings
from fairexplain.workspace.frames import frame_to_bytes
from fairexplain.workspace.pickles import to_pickle
from fairexplain.workspace.store import Workspace, put_blob


def new_case(
    model: Any, data: Dataset, *, name: str | None = None, holdout: Any = None, **stated: Any
) -> Case:
    """A model with its data, ready to be looked at and then stored. ``None`` is not stated."""
    data, model = data.expanded, to_model(model)
    if dropped := dropped_but_read(model.without_policy, data):
        raise FairexplainError(
            f"The model reads {listing(dropped)}, which the data's review dropped. Keep it in the "
            "review, and add the model again."
        )
    stated = {setting: value for setting, value in stated.items() if value is not None}
    people = None
    if holdout is not None:
        identifier = stated.get("identifier") or None
        keep = [identifier, stated.get("recorded_score"), stated.get("date")]
        people = read_like(data, holdout, keep=keep, identifier=identifier)
        data.sets.collapsed(people.frame)  # refuses rows that cannot exist
    case = Case("", (name or "").strip() or name_of(model), model, data, people).changed(**stated)
    require_applicable(case, stated)
    return case


def store_model(case: Case, *, file: ModelFile | None = None, key: str | None = None) -> str:
    """Try the model on its people, and store the case. ``file`` is the one that it came from.

    An upload is stored as that file, so that nothing from a browser is ever unpickled. A ``key``
    that is taken already keeps its model.
    """
    model, data, holdout = _tried(case), case.dataset, case.holdout
    require_forward(case)
    if data.target is None:  # a stored dataset has a favorable value only with a target
        data = replace(data, favorable=None)
    about: dict[str, Any] = {"holdout": None, "wrap": None}
    if holdout is not None:
        about["holdout"] = {"rows": len(holdout.frame), **described_rows(holdout)}
    if isinstance(model, WrappedModel):
        model = _without_answers(model, case)
        has_numbered = any(not isinstance(name, str) for name in model.features or ())
        features = model.features if has_numbered else model.input_names
        about["wrap"] = model.arguments | {"features": features}
        about["answers"] = record_answers(model, data.frame)
    if digest := file.sha256 if file else getattr(case.added, "file_sha256", None):
        about["sha256"] = digest
    content, kind = _content(model, file)
    # A wrapper's rule is stored with it, as the one that it had at first. A candidate's file holds
    # only its own, so another one stays a setting.
    in_model = (*RULE, "knockouts") if isinstance(model, WrappedModel) else ()
    stated = case.stated.changed(dict.fromkeys([*in_model, "holdout"]))
    with Workspace.open().write() as db:
        if key and any(stored.id == key for stored in models.listed(db)):
            return key
        snapshot, name = datasets.put(db, data), case.added_name
        key = models.put(
            db, content, name=name, dataset=snapshot, format=kind, about=about, key=key
        )
        if holdout is not None:
            put_blob(db, models.holdout_of(key), frame_to_bytes(holdout.frame))
        if stated.model_fields_set:
            settings.put(db, key, stated.to_json())
    return key


def store_dataset(data: Dataset, *, as_decisions: bool = False) -> str:
    """``as_decisions`` keeps it even when the last study or model that needs it goes."""
    with Workspace.open().write() as db:
        key = datasets.put(db, data)
        if as_decisions:
            settings.put(db, key, settings.get(db, key) or "{}")
    return key


def described_rows(holdout: Dataset) -> dict[str, Any]:
    """What is stored of a holdout besides its rows."""
    return {"name": holdout.name, "notes": holdout.notes, "reading": holdout._reading}


def dropped_but_read(model: Any, data: Dataset) -> list[str]:
    """The columns that the model needs, and that the data had before its review."""
    read = getattr(model_itself(model), "feature_names_in_", None)
    if read is None:
        return []
    dropped = inherited_review(data).drop
    return [n for n in spelled(list(read), dropped) if n in dropped and n not in data.frame]


def _tried(case: Case) -> Model:
    """The model, knowing its columns and its favorable decision. A mismatch comes out here."""
    require_usable_knockouts(case)
    data, target = case.whole.expanded, case.settings.target
    inputs = [n for n in data.features if n not in (target, case.settings.recorded_score)]
    model = as_model(case.require_model(), inputs)
    read = [] if model.feature_names_in_ is None else model.feature_names_in_.tolist()
    if target in read:
        raise FairexplainError(
            f"The model reads {target!r}, which is the data's target. Choose another target."
        )
    if data.identifier in read and data.identifier not in data.frame:
        raise FairexplainError(
            f"The model reads {data.identifier!r}, so that column cannot be the identifier. Load "
            "the data again with another one, or with none."
        )
    require_own_model(case)
    if data.is_regression or not isinstance(model, WrappedModel):
        model.predict(data.sets.expanded(case.people))
        return model
    decided = decide(case, case.people)
    assert decided.answers is not None
    asked = decided.answers.model
    asked = asked.inner if isinstance(asked, OverSets) else asked
    if isinstance(asked, WrappedModel) and asked.sensitive != model.sensitive:
        model = model.changed(sensitive=asked.sensitive)  # it found the column of its groups
    return model if model.rule else wrap(model, favorable=decided.decision)


def _without_answers(model: WrappedModel, case: Case) -> WrappedModel:
    """What the settings say of how it is asked stays a setting, so that it can be taken back."""
    if case.stated.model_fields_set.isdisjoint(ASKING) or not isinstance(case.added, WrappedModel):
        return model
    added = case.added.arguments
    return model.changed(**{n: added[n] for n in ("unrecorded", "given_as", "filled", "cells")})


def _content(model: Model, file: ModelFile | None) -> tuple[bytes, str]:
    """What to store, and its format, which is "skops" for every kind of file that is no pickle."""
    estimator = model.estimator if isinstance(model, WrappedModel) else model
    if file is not None and file.content is not None:
        return file.content, "skops"
    if isinstance(estimator, SearchedModel):
        return model_to_bytes(estimator), "skops"
    if isinstance(estimator, PointsTable):
        return estimator.to_bytes(), "skops"
    return to_pickle(estimator), "pickle"
