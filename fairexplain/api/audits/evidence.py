"""From an audit's arguments to its evidence: checked, with each default settled."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.api.options.arguments import several
from fairexplain.api.records.record import Record
from fairexplain.datasets.corrections import dropped_missing_notes, dropped_outcome_notes
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.frames import column_named, frame_of
from fairexplain.datasets.groups import group_codes
from fairexplain.datasets.schema import Level, kind_of
from fairexplain.datasets.variants import MOST_COMBINATIONS, Variants, require_sensitive
from fairexplain.errors import FairexplainError, listing, require_known
from fairexplain.fairness.decisions import Decisions
from fairexplain.fairness.direction import SET_FOR_A_MODEL, SET_FOR_PAST_DECISIONS, Direction
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.labels import classes_in, favorable_labels
from fairexplain.fairness.notes import audit_notes
from fairexplain.metrics.metric import Sample
from fairexplain.models.base import Model
from fairexplain.models.searched import SearchedModel
from fairexplain.models.wrapped import as_model

_REFITTED = (
    "The study was cross-validated, so this model was fitted on these rows too, and scores better "
    "on them than the study lists. Choose the candidate to audit it on the test rows."
)


def record_evidence(record: Record, **overrides: Any) -> Evidence:
    """``overrides`` are arguments of :func:`fairexplain.audit`, where ``None`` is the record's."""
    settings, model = record.settings, record.model
    given = {name: value for name, value in overrides.items() if value is not None}
    sensitive = several(given.get("sensitive", settings.sensitive))
    own: dict[str, Any] = {
        "sensitive": sensitive,
        "proxy": settings.proxy or None,
        "values": {n: v for n, v in settings.values.items() if n in sensitive} or None,
    }
    if own["proxy"] or given.get("proxy"):
        own["values"] = None
    if model is None and "decision" not in given:
        own["decision"] = None if settings.decision == settings.target else settings.decision
        own["favorable_decision"] = settings.favorable_decision
    data = replace(record.data, frame=record.people, notes=())  # the record knows its dropped rows
    found = gather(model, data, **own | given)
    is_refitted = record.study is not None and record.study.spec.folds and settings.rows != "test"
    return replace(
        found,
        cautions=(*dict.fromkeys([*record.cautions, *found.cautions]), *record.dropped_rows),
        notes=(_REFITTED, *found.notes) if is_refitted else found.notes,
        direction=replace(
            found.direction, remedy=SET_FOR_A_MODEL if model else SET_FOR_PAST_DECISIONS
        ),
    )


def gather(
    model: Any,
    data: Dataset | pd.DataFrame,
    *,
    target: str | None = None,
    favorable: Level | None = None,
    sensitive: Sequence[str] | None = None,
    proxy: Mapping[str, Sequence[Level]] | None = None,
    values: Mapping[str, Sequence[Level]] | None = None,
    decision: str | None = None,
    favorable_decision: Level | None = None,
    seed: int = 0,
) -> Evidence:
    frame = frame_of(data).copy(deep=False)  # later edits must not reach the lazy parts
    if isinstance(model, SearchedModel):  # a search turned the names into text
        frame = frame.rename(columns=str)
    is_stated = favorable is not None
    target, favorable, attributes = _defaults(model, data, frame, target, favorable, sensitive)
    decision = column_named(decision, frame)
    proxy, values = _by_column(proxy, frame), _by_column(values, frame)
    overrules = is_stated and favorable_decision is None and _names_decisions(model, target)
    favorable_decision = favorable if overrules else favorable_decision
    if model is None and decision is None:
        decision, target = target, None
    results = tuple(name for name in (target, decision) if name is not None)
    _require_sound(frame, results, attributes, proxy, seed)
    outcomes = () if target is None else classes_in(frame[target], f"The target {target!r}")

    rows, asked = len(frame), None
    stated = outcomes, favorable, favorable_decision
    if model is None:
        _require_no_variants(decision, proxy or values)
        frame = _decided_rows(frame, decision)
        wanted, good = favorable_labels(None, frame[decision], *stated)
        favored = frame[decision].isin([wanted]).to_numpy()
    elif decision is not None:
        raise FairexplainError("Give a model or a column of past decisions, not both.")
    else:
        model = as_model(model, [name for name in frame.columns if name != target])
        variants = variants_to_try(model, frame, attributes, proxy, values)
        labels = model.predict(frame) if model.classes_ is None else model.classes_
        wanted, good = favorable_labels(model, pd.Series(labels), *stated)
        decisions = Decisions(model, frame, wanted)
        asked, favored = (decisions, variants), decisions.favored

    sample = Sample.of(favored, None if target is None else frame[target], good)
    notes = audit_notes(
        sample,
        _group_sizes(frame, attributes),
        asked,
        undecided=rows - len(frame),
        unknown=0 if target is None else int((~sample.known).sum()),
    )
    cautions: tuple[str, ...] = ()
    if isinstance(data, Dataset):
        cautions += (*dropped_outcome_notes(data.notes), *dropped_missing_notes(data, data.notes))
    cautions += () if model is None else tuple(model.cautions_for(frame))
    if overrules and wanted != model.favorable:
        cautions += (
            f"The rates count {wanted!r} as the favorable decision, since `favorable` says so, "
            f"where the model's own is {model.favorable!r}. Leave it out to use the model's.",
        )
    direction = Direction(wanted, target, good)
    return Evidence(frame, attributes, seed, sample, direction, results, asked, cautions, (*notes,))


def _names_decisions(model: Any, target: str | None) -> bool:
    """Whether a stated ``favorable`` overrules the model's own: there are no outcomes for it to
    speak of, or they are those that a study's model was fitted on."""
    if isinstance(model, SearchedModel):
        return target is None or str(target) == model.outcome.target
    return target is None and isinstance(model, Model) and model.favorable is not None


def _defaults(
    model: Any,
    data: Dataset | pd.DataFrame,
    frame: pd.DataFrame,
    target: str | None,
    favorable: Level | None,
    sensitive: Sequence[str] | None,
) -> tuple[str | None, Level | None, tuple[str, ...]]:
    """What was not stated comes from a study's model, then a Dataset, then a wrapped model."""
    target = column_named(target, frame)
    if isinstance(model, SearchedModel):
        if target is None and model.outcome.target in frame:
            target = model.outcome.target
        if favorable is None and target in (None, model.outcome.target):
            favorable = model.favorable
        if sensitive is None and not model.variants.swap:
            sensitive = model.variants.columns
    if isinstance(data, Dataset):
        target = data.target if target is None else target
        if favorable is None and target == data.target:
            favorable = data.favorable
        sensitive = data.sensitive if sensitive is None else sensitive
    if favorable is None and isinstance(model, Model):
        favorable = model.favorable
    names = () if sensitive is None else several(sensitive)
    return target, favorable, tuple(column_named(name, frame) for name in names)


def _by_column(stated: Any, frame: pd.DataFrame) -> Any:
    if not isinstance(stated, Mapping):
        return stated  # for Variants to refuse
    return {column_named(name, frame): levels for name, levels in stated.items()}


def _require_sound(
    frame: pd.DataFrame,
    results: Sequence[str],
    sensitive: Sequence[str],
    proxy: Mapping[str, Sequence[Level]] | None,
    seed: int,
) -> None:
    if not len(frame):
        raise FairexplainError("The data has no rows, so there is nobody to audit.")
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()]
        raise FairexplainError(f"Several columns are named {listing(twice)}. Rename them.")
    require_known(results, frame.columns, "column of outcomes or decisions")
    require_sensitive(frame, sensitive)
    if both := [name for name in results if name in (*sensitive, *(proxy or ()))]:
        raise FairexplainError(
            f"{listing(both)} holds the outcome or the decision, so it cannot also be a sensitive "
            "attribute or a proxy. Choose another column."
        )
    if not (isinstance(seed, Integral) and seed >= 0):
        raise FairexplainError(f"The seed must be a whole number from 0, not {seed!r}.")


def _require_no_variants(decision: str | None, variants: object) -> None:
    if decision is None:
        raise FairexplainError("With no model, name the column of past decisions.")
    if variants:
        raise FairexplainError(
            "Past decisions cannot be asked again with a proxy swapped or other values tried. "
            "Give the model, or leave those out."
        )


def _decided_rows(frame: pd.DataFrame, decision: str | None) -> pd.DataFrame:
    decided = frame[frame[decision].notna().to_numpy()]
    if not len(decided):
        raise FairexplainError(f"{decision!r} is empty. Choose the column with the decisions.")
    return decided


def variants_to_try(
    model: Model,
    frame: pd.DataFrame,
    sensitive: Sequence[str],
    proxy: Mapping[str, Sequence[Level]] | None,
    values: Mapping[str, Sequence[Level]] | None,
) -> Variants:
    """A study's model is tried at the study's own values, so that it scores as it was listed."""
    if isinstance(model, SearchedModel) and not values:
        own = model.variants
        if own.swap and proxy == dict(zip(own.columns, own.values, strict=True)):
            return own
        if not (own.swap or proxy) and set(own.columns) == set(sensitive):
            return own
        values = {
            name: tried
            for name, tried in zip(own.columns, own.values, strict=True)
            if name in sensitive and kind_of(frame[name]) == "numeric"
        }
    return Variants.of(frame, sensitive, proxy=proxy, values=values)


def _group_sizes(frame: pd.DataFrame, sensitive: Sequence[str]) -> np.ndarray:
    sizes = np.bincount(group_codes(frame, sensitive))
    if len(sizes) > (most := 4 * MOST_COMBINATIONS):  # room for the groups of missing values
        raise FairexplainError(
            f"The sensitive values make {len(sizes):,} groups, and the limit is {most:,}. Choose "
            "fewer attributes, or merge rare categories."
        )
    return sizes
