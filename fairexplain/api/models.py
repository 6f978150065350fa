"""Models made elsewhere: handing one in with its data, and opening it again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from fairexplain.api.cohorts.removal import delete_cohorts_of
from fairexplain.api.pickles import from_record, to_record
from fairexplain.api.subject import Subject
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.holdout import aligned
from fairexplain.datasets.inherited import inherited_review
from fairexplain.datasets.loading import load, open_source
from fairexplain.datasets.review import Review, as_review
from fairexplain.datasets.schema import Level, levels_in
from fairexplain.errors import FairexplainError
from fairexplain.fairness.labels import favorable_labels
from fairexplain.models.base import Model
from fairexplain.models.files import model_from_bytes, model_to_bytes
from fairexplain.models.searched import SearchedModel
from fairexplain.models.settings import restored, settings_of
from fairexplain.models.wrapped import WrappedModel, as_model, wrap
from fairexplain.workspace import datasets, models
from fairexplain.workspace.faults import decoding
from fairexplain.workspace.store import Workspace, delete_blob, get_blob, put_blob

Source: TypeAlias = str | Path | pd.DataFrame | Dataset


def add_model(
    model: Any,
    data: Source,
    *,
    name: str | None = None,
    target: str | None = None,
    favorable: Level | None = None,
    sensitive: Sequence[str] | None = None,
    holdout: Source | None = None,
) -> str:
    """Store a model with its data, so that the dashboard can open it, and return its id.

    Args:
        model: Anything with ``predict``, or a function. :func:`fairexplain.wrap` adds a cut-off.
        data: Rows like those that it decides on. Their outcomes may be unknown.
        favorable: The outcome that people want. The model's own favorable decision may differ:
            :func:`fairexplain.wrap` sets that.
        holdout: The people to examine, if not those of ``data``, which then gives only the
            kinds and ranges. It is read with the review of ``data``.
    """
    dataset = examined_rows(data, target, favorable, sensitive)
    people = None if holdout is None else holdout_rows(holdout, dataset)
    return store_model(model, dataset, name=name, holdout=people)


def holdout_rows(source: Source, data: Dataset) -> Dataset:
    """Read a holdout with the review of ``data``. Storing it then gives it the same kinds."""
    return open_source(source, inherited_review(data))


def examined_rows(
    source: Source,
    target: str | None = None,
    favorable: Level | None = None,
    sensitive: Sequence[str] | None = None,
    review: Review | None = None,
) -> Dataset:
    """Load rows for a model to decide on. Their outcomes may be unknown, some or all.

    With no target, ``favorable`` is the model's own label for what people want.
    """
    kept = as_review(review).changed(unknown_outcomes="keep")
    data = load(source, target=target, sensitive=sensitive, review=kept)
    if favorable is None:
        return data
    if data.target is None:
        return replace(data, favorable=favorable)
    return load(data, favorable=favorable, review={"unknown_outcomes": "keep"})


def store_model(
    model: Any,
    data: Dataset,
    *,
    name: str | None = None,
    holdout: Dataset | None = None,
    skops: bytes | None = None,
) -> str:
    """Try the model on its rows, and store both. ``skops`` is the file that it came from.

    An upload is stored as that file, so that nothing from a browser is ever unpickled.
    """
    people = data if holdout is None else aligned(holdout, data)
    model = as_model(model, data.features)
    if data.favorable is None and data.target is not None and model.favorable is not None:
        data = examined_rows(data, favorable=model.favorable)
    model = _tried(model, data, people.frame)
    if data.target is None:  # a stored dataset has a favorable value only with a target
        data = replace(data, favorable=None)
    about: dict[str, Any] = {"holdout": None, "wrap": None}
    if holdout is not None:
        about["holdout"] = {"name": people.name, "rows": len(people.frame), "notes": people.notes}
    estimator = model.estimator if isinstance(model, WrappedModel) else model
    if isinstance(model, WrappedModel) and model.feature_names_in_ is not None:
        about["wrap"] = settings_of(model)
    if skops is None and isinstance(estimator, SearchedModel):
        skops = model_to_bytes(estimator)
    content, kind = (to_record(estimator), "pickle") if skops is None else (skops, "skops")
    name = (name or "").strip() or getattr(estimator, "__name__", type(estimator).__name__)
    with Workspace.open().write() as db:
        snapshot = datasets.put(db, data)
        key = models.put(db, content, name=name, dataset=snapshot, format=kind, about=about)
        if holdout is not None:
            put_blob(db, _holdout_of(key), datasets.frame_to_bytes(people.frame))
    return key


def list_models() -> list[models.ModelRecord]:
    with Workspace.open().read() as db:
        return models.listed(db)


def model_subject(key: str) -> Subject:
    with Workspace.open().read() as db:
        record, content = models.get(db, key), models.content(db, key)
        data, holdout = datasets.get(db, record.dataset), get_blob(db, _holdout_of(key))
        with decoding():
            people = datasets.frame_from_bytes(holdout) if holdout else data.frame
    model = model_from_bytes(content) if record.format == "skops" else from_record(content)
    if record.about["wrap"]:
        model = restored(model, record.about["wrap"])
    cautions = tuple(model.cautions_for(people))
    if data.target not in people:  # with no outcomes, only the model's label says what is good
        data = replace(
            data, frame=data.frame[data.features], target=None, favorable=model.favorable
        )
    notes = tuple(record.about["holdout"]["notes"]) if holdout else None
    return Subject(key, record.name, model, data, people, cautions=cautions, holdout_notes=notes)


def delete_model(key: str) -> None:
    """Delete a model with its holdout, and its data once no other record needs that."""
    workspace = Workspace.open()
    delete_cohorts_of(workspace, key)
    with workspace.write() as db:
        record = models.get(db, key)
        models.delete(db, key)
        delete_blob(db, _holdout_of(key))
        datasets.delete_if_unused(db, record.dataset)
    workspace.scrub()


def _holdout_of(key: str) -> str:
    return f"{key}-holdout"


def _tried(model: Model, data: Dataset, people: pd.DataFrame) -> Model:
    """The model, knowing its favorable decision. A mismatch comes out now, and not on a page."""
    if data.target in (() if model.feature_names_in_ is None else model.feature_names_in_.tolist()):
        raise FairexplainError(
            f"The model reads {data.target!r}, which is the data's target. Choose another target."
        )
    decisions = pd.Series(model.predict(people))
    if data.is_regression or not isinstance(model, WrappedModel):
        return model
    outcomes = () if data.target is None else levels_in(data.frame[data.target])
    favorable = model.favorable if data.favorable is None else data.favorable
    wanted, _ = favorable_labels(model, decisions, outcomes, favorable, model.favorable)
    return wrap(model, favorable=wanted)
