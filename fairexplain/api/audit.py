"""``fairexplain.audit``: check what the user gave, and hand it to the measures."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.api.options.arguments import several
from fairexplain.datasets.corrections import dropped_missing_notes, dropped_outcome_notes
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.frames import column_named, frame_of
from fairexplain.datasets.groups import group_codes
from fairexplain.datasets.schema import Level, kind_of
from fairexplain.datasets.variants import MOST_COMBINATIONS, Variants, require_sensitive
from fairexplain.errors import FairexplainError, listing, require_known
from fairexplain.fairness.audit import Audit
from fairexplain.fairness.decisions import Decisions
from fairexplain.fairness.direction import Direction
from fairexplain.fairness.groups import Cases
from fairexplain.fairness.labels import classes_in, favorable_labels
from fairexplain.fairness.notes import audit_notes
from fairexplain.models.base import Model
from fairexplain.models.searched import SearchedModel
from fairexplain.models.wrapped import as_model


def audit(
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
) -> Audit:
    """Measure how a model, or a record of past decisions, treats people and groups.

    Args:
        model: Anything with ``predict``, a function, or ``None`` for past decisions.
        data: One row a person. A ``Dataset`` supplies the next three arguments, and so does a
            study's model.
        target: The column of true outcomes, which may have gaps.
        favorable: The outcome that people want. Every other one counts as its opposite.
        sensitive: The columns that decisions should not depend on.
        proxy: One column and two of its levels, to swap in place of the sensitive values.
        values: For a sensitive column, the values to try in place of its levels or quintiles.
        decision: With no model, the column of past decisions. By default it is the target,
            which leaves no true outcome.
        favorable_decision: The decision that people want, such as "approved" where the outcome
            is "repaid". By default it is the model's own, or else the same as ``favorable``.
        seed: For the intervals and the proxy strengths.
    """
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

    cases = Cases.of(favored, None if target is None else frame[target], good)
    notes = audit_notes(
        cases,
        _group_sizes(frame, attributes),
        asked,
        undecided=rows - len(frame),
        unknown=0 if target is None else int((~cases.known).sum()),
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
    return Audit(frame, attributes, seed, cautions, tuple(notes), cases, direction, results, asked)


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
