"""From an audit's arguments, or from a record, to its evidence."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.api.audits.arguments import Arguments
from fairexplain.api.audits.baseline import baseline_rows
from fairexplain.api.audits.sources import Source, source_of
from fairexplain.api.audits.variants import variants_to_try
from fairexplain.api.options.arguments import several
from fairexplain.api.records.record import Record
from fairexplain.api.records.settings import BY_ATTRIBUTE
from fairexplain.datasets.corrections import dropped_missing_notes, dropped_outcome_notes
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.frames import frame_of
from fairexplain.datasets.groups import group_codes
from fairexplain.datasets.policy import Groups, Policy
from fairexplain.datasets.variants import MOST_COMBINATIONS
from fairexplain.errors import FairexplainError
from fairexplain.fairness.criteria import criteria_of
from fairexplain.fairness.direction import (
    SET_FOR_A_MODEL,
    SET_FOR_PAST_DECISIONS,
    SET_FOR_SCORES,
    SET_IN_PYTHON,
    Direction,
)
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.notes import audit_notes
from fairexplain.metrics.metric import Sample
from fairexplain.models.base import Model
from fairexplain.models.one_hot import collapsed_for
from fairexplain.models.searched import SearchedModel

_REFITTED = (
    "The study was cross-validated, so this model was fitted on these rows too, and scores better "
    "on them than the study lists. Choose the candidate to audit it on the test rows."
)


def record_evidence(record: Record, **overrides: Any) -> Evidence:
    """``overrides`` are arguments of :func:`fairexplain.audit`, where ``None`` is the record's."""
    settings, model = record.settings, record.model
    given = {name: value for name, value in overrides.items() if value is not None}
    sensitive = several(given.get("sensitive", settings.sensitive))
    own = {each.name: getattr(settings, each.name) for each in fields(Arguments)}
    own |= {n: {k: v for k, v in own[n].items() if k in sensitive} or None for n in BY_ATTRIBUTE}
    own |= dict.fromkeys(["target", "favorable"]) | {"seed": 0, "baseline": record.baseline}
    own["legitimate"] = [name for name in settings.legitimate if name not in sensitive]
    own["proxy"] = settings.proxy or None
    if settings.proxy or given.get("proxy"):
        own["values"] = None
    if model is not None or "decision" in given:
        own |= dict.fromkeys(["decision", "favorable_decision", "threshold"])
    elif settings.decision == settings.target or (given.get("threshold") is not None):
        own["decision"] = None
    data = replace(record.data, frame=record.people, notes=())  # the record knows its dropped rows
    found = gather(model, data, Arguments(**own | given))
    is_refitted = record.study is not None and record.study.spec.folds and settings.rows != "test"
    remedy = SET_FOR_A_MODEL if model else SET_FOR_PAST_DECISIONS
    return replace(
        found,
        cautions=(*dict.fromkeys([*record.cautions, *found.cautions]), *record.dropped_rows),
        notes=(_REFITTED, *found.notes) if is_refitted else found.notes,
        direction=found.direction
        if found.score_column
        else replace(found.direction, remedy=remedy),
    )


def gather(model: Any, data: Dataset | pd.DataFrame, stated: Arguments) -> Evidence:
    frame = frame_of(data).copy(deep=False)  # later edits must not reach the lazy parts
    if isinstance(model, SearchedModel):  # a search turned the names into text
        frame = frame.rename(columns=str)
    known = replace(data, frame=frame) if isinstance(data, Dataset) else Dataset(frame)
    known = collapsed_for(known, [model])
    frame, data = known.frame, known if isinstance(data, Dataset) else known.frame
    policy = Policy.of(frame, stated.bands, stated.reference, stated.weights)
    asked = stated.settled(model, data, frame)
    overrules = stated.favorable is not None and _names_decisions(model, asked)
    if overrules:
        asked = replace(asked, favorable_decision=asked.favorable)
    source = source_of(model, known, asked)
    people, sensitive = source.frame, asked.sensitive or ()
    groups = policy.groups(people, sensitive, known.codebook)
    outcomes = None if asked.target is None else people[asked.target]
    sample = replace(Sample.of(source.favored, outcomes, source.good), weights=groups.weights)

    tried = None
    cautions = [*dropped_outcome_notes(known.notes), *dropped_missing_notes(known, known.notes)]
    if source.answers is not None:
        model = source.answers.model
        varied = sensitive, asked.proxy, asked.values, policy.bands
        tried = source.answers, variants_to_try(model, replace(known, frame=people), *varied)
        cautions += model.cautions_for(people)
    if overrules and source.wanted != model.favorable:
        cautions.append(
            f"The rates count {source.wanted!r} as the favorable decision, since `favorable` says "
            f"so, where the model's own is {model.favorable!r}. Leave it out to use the model's."
        )
    unknown = 0 if outcomes is None else int((~sample.known).sum())
    undecided = len(frame) - len(people)
    return Evidence(
        data=replace(known, frame=people),
        groups=groups,
        seed=asked.seed,
        decided=sample,
        direction=_direction(source, asked, known),
        results=asked.results,
        weights=policy.weights,
        asked=tried,
        score_column=source.score_column,
        baseline=None if asked.baseline is None else baseline_rows(asked.baseline, known),
        legitimate=tuple(asked.legitimate or ()),
        criteria=criteria_of(asked.criteria),
        cautions=tuple(cautions),
        notes=(*audit_notes(sample, _sizes(groups), tried, undecided=undecided, unknown=unknown),),
    )


def _names_decisions(model: Any, asked: Arguments) -> bool:
    """Whether a stated ``favorable`` overrules the model's own: there are no outcomes for it to
    speak of, or they are those that a study's model was fitted on."""
    if asked.favorable_decision is not None:
        return False
    if isinstance(model, SearchedModel):
        return asked.target is None or str(asked.target) == model.outcome.target
    return asked.target is None and isinstance(model, Model) and model.favorable is not None


def _direction(source: Source, asked: Arguments, data: Dataset) -> Direction:
    scores, codebook = source.score_column, data.codebook
    is_cut = scores is not None and scores.threshold is not None
    return Direction(
        source.wanted,
        asked.target,
        source.good,
        SET_IN_PYTHON if scores is None else SET_FOR_SCORES,
        codebook,
        rule=scores.rule(codebook.label(scores.name)) if scores and is_cut else "",
        column=asked.decision,
    )


def _sizes(groups: Groups) -> np.ndarray:
    sizes = np.bincount(group_codes(groups.labels))
    if len(sizes) > (most := 4 * MOST_COMBINATIONS):  # room for the groups of missing values
        raise FairexplainError(
            f"The sensitive values make {len(sizes):,} groups, and the limit is {most:,}. Choose "
            "fewer attributes, or merge rare categories."
        )
    return sizes
