"""Models made elsewhere: checking one against its data, and storing both."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from fairexplain.api.data import store_dataset
from fairexplain.api.pickles import to_pickle
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.holdout import aligned
from fairexplain.datasets.inherited import inherited_review
from fairexplain.datasets.loading import load, open_source
from fairexplain.datasets.outcomes import with_outcomes_of
from fairexplain.datasets.review import Review, as_review
from fairexplain.datasets.schema import Level, levels_in
from fairexplain.errors import FairexplainError, listing
from fairexplain.fairness.labels import favorable_labels
from fairexplain.models.base import Model, bare, spelled
from fairexplain.models.files import ModelFile, model_to_bytes
from fairexplain.models.searched import SearchedModel
from fairexplain.models.settings import settings_of
from fairexplain.models.wrapped import WrappedModel, as_model, wrap
from fairexplain.workspace import datasets, models
from fairexplain.workspace.store import Workspace, put_blob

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
    """Store a model with its data, and return the id that :func:`fairexplain.open_model` takes.

    Args:
        model: Anything with ``predict``, or a function. :func:`fairexplain.wrap` adds a cut-off.
            With ``None``, the data is stored as past decisions.
        data: Rows like those that it decides on. Their outcomes may be unknown.
        favorable: The outcome that people want. The model's own favorable decision may differ:
            :func:`fairexplain.wrap` sets that.
        holdout: The people to examine, if not those of ``data``, which then gives only the
            kinds and ranges. It is read with the review of ``data``. If it spells the outcomes
            differently, load it first with its own ``favorable``.
    """
    dataset = examined_rows(data, target, favorable, sensitive)
    if bare(model) is None:
        if holdout is not None:
            raise FairexplainError("Past decisions have no holdout. Give them as the data.")
        return store_dataset(replace(dataset, name=name or dataset.name), as_decisions=True)
    people = None if holdout is None else holdout_rows(holdout, dataset)
    return store_model(model, dataset, name=name, holdout=people)


def holdout_rows(source: Source, data: Dataset) -> Dataset:
    """Read a holdout with the review of ``data``. Storing it then gives it the same kinds."""
    return open_source(source, inherited_review(data))


def holdout_people(holdout: Dataset, data: Dataset) -> Dataset:
    """A holdout that was read with the review of ``data``, in the terms of ``data``."""
    return aligned(with_outcomes_of(data, holdout), data.expanded)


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
    file: ModelFile | None = None,
    key: str | None = None,
) -> str:
    """Try the model on its rows, and store both. ``file`` is the one that it came from.

    An upload is stored as that file, so that nothing from a browser is ever unpickled. A
    ``key`` that is taken already keeps its model.
    """
    data = data.expanded
    people = data if holdout is None else holdout_people(holdout, data)
    data.sets.collapsed(people.frame)  # refuses a holdout with rows that cannot exist
    if dropped := dropped_but_read(model, data):
        raise FairexplainError(
            f"The model reads {listing(dropped)}, which the data's review dropped. Keep it in the "
            "review, and add the model again."
        )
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
    content, kind = None, "skops"  # for any file: earlier versions would unpickle another kind
    if file is not None:
        content, about["sha256"] = file.content, file.sha256
    if content is None and isinstance(estimator, SearchedModel):
        content = model_to_bytes(estimator)
    if content is None:
        content, kind = to_pickle(estimator), "pickle"
    name = (name or "").strip() or getattr(estimator, "__name__", type(estimator).__name__)
    with Workspace.open().write() as db:
        if key and any(stored.id == key for stored in models.listed(db)):
            return key
        snapshot = datasets.put(db, data)
        key = models.put(
            db, content, name=name, dataset=snapshot, format=kind, about=about, key=key
        )
        if holdout is not None:
            put_blob(db, holdout_of(key), datasets.frame_to_bytes(people.frame))
    return key


def dropped_but_read(model: Any, data: Dataset) -> list[str]:
    """The columns that the model needs, and that the data had before its review."""
    read, dropped = getattr(bare(model), "feature_names_in_", None), inherited_review(data).drop
    return (
        []
        if read is None
        else [n for n in spelled(list(read), dropped) if n in dropped and n not in data.frame]
    )


def holdout_of(key: str) -> str:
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
