"""A model from elsewhere, scored exactly as a study scored its own candidates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from fairexplain.datasets.groups import gap_groupings, group_labels
from fairexplain.datasets.schema import levels_in
from fairexplain.datasets.variants import with_derived
from fairexplain.fairness.decisions import RANDOM, Decisions
from fairexplain.fairness.direction import SET_FOR_A_MODEL, Direction
from fairexplain.fairness.labels import favorable_labels
from fairexplain.metrics import METRICS
from fairexplain.models.one_hot import over_variables
from fairexplain.search.evaluator import Evaluator
from fairexplain.search.spec import Spec


@dataclass(frozen=True, eq=False)
class ModelScores:
    #: By the names of a candidate's scores. One that cannot be measured is NaN.
    scores: pd.Series
    rows: int
    warnings: tuple[str, ...]
    #: The candidates that are as good on both objectives and better on one.
    beaten_by: pd.DataFrame = field(repr=False)

    @classmethod
    def among(
        cls,
        candidates: pd.DataFrame,
        spec: Spec,
        scores: pd.Series,
        rows: int,
        warnings: Sequence[str],
    ) -> ModelScores:
        lead = candidates[spec.axes] - scores[spec.axes]
        better = (lead >= 0).all(axis=1) & (lead > 0).any(axis=1) & ~candidates["trivial"]
        return cls(scores, rows, tuple(warnings), candidates[better])


def score_model(model: Any, evaluator: Evaluator, candidates: pd.DataFrame) -> ModelScores:
    data, spec, outcome = evaluator.data, evaluator.spec, evaluator.outcome
    model, rows = (
        over_variables(model, data.features, data.sets),
        data.frame[evaluator.split.fold >= 0],
    )
    labels, outcomes = pd.Series(model.predict(rows)), levels_in(data.frame[outcome.target])
    wanted, good = favorable_labels(model, labels, outcomes, outcome.favorable, None)
    decisions, variants = Decisions(model, rows, wanted), with_derived(evaluator.variants, data)
    groupings = list(gap_groupings(group_labels(rows, spec.sensitive)).values())
    sample = replace(decisions.sample(rows[outcome.target], good), groupings=groupings)
    if not decisions.is_random:
        sample = replace(
            sample, agreement=decisions.agreement(variants), affected=variants.affected(rows)
        )
    metrics = [metric for metric in METRICS.values() if metric.per_candidate]
    scores = pd.Series(
        {m.name: m.compute(sample) if m.applies_to(sample) else None for m in metrics}, dtype=float
    )
    second = spec.metrics[1]
    scores["fairness"] = second.gain(scores[second.name])
    warnings = Direction(wanted, outcome.target, good, SET_FOR_A_MODEL).reversal_notes(sample)
    if not second.applies_to(sample):
        lacks = f"The model gives no probabilities, so it has no {second.noun}."
        warnings.append(RANDOM if "agreement" in second.needs else lacks)
    return ModelScores.among(candidates, spec, scores, len(rows), warnings)
