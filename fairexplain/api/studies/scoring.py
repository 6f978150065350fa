"""A model from elsewhere, scored exactly as a study scored its own candidates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from fairexplain.case.case import Case
from fairexplain.case.evidence import decide
from fairexplain.case.resolve import resolve, saved_case
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.policy import Groups
from fairexplain.datasets.variants import with_derived
from fairexplain.fairness.decisions import RANDOM
from fairexplain.metrics import METRICS
from fairexplain.models.base import model_itself
from fairexplain.pareto import ROUNDING
from fairexplain.present.lockouts import describe_lockouts
from fairexplain.search.evaluator import Evaluator
from fairexplain.search.scoring import measure_impact_ratio
from fairexplain.search.spec import Spec


@dataclass(frozen=True, eq=False)
class ModelScores:
    #: By the names of a candidate's scores. One that cannot be measured is NaN.
    scores: pd.Series
    rows: int
    warnings: tuple[str, ...]
    #: The candidates that are as good on every objective and better on one.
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
        lead = candidates[list(spec.objectives)] - scores[list(spec.objectives)]
        better = (lead >= -ROUNDING).all(axis=1) & (lead > ROUNDING).any(axis=1)
        return cls(scores, rows, tuple(warnings), candidates[better & ~candidates["trivial"]])


def on_rows_of(model: Any, data: Dataset) -> Case:
    """Any model, saved or not, under its own rule and with a study's outcomes."""
    saved = saved_case(model)
    arguments = {"identifier": False, "allow_reversed": saved and saved.settings.allow_reversed}
    return resolve(model_itself(model), arguments, data=data)


def score_model(model: Any, evaluator: Evaluator, candidates: pd.DataFrame) -> ModelScores:
    data, spec = evaluator.data, evaluator.spec
    case = on_rows_of(model, data)
    decided = decide(case, data.frame[evaluator.split.fold >= 0])
    rows, decisions, variants = (
        decided.frame,
        decided.answers,
        with_derived(evaluator.variants, data),
    )
    assert decisions is not None
    sample = replace(decided.scored, groupings=evaluator.groupings(rows))
    if not decisions.is_random:
        sample = replace(
            sample, agreement=decisions.agreement(variants), affected=variants.affected(rows)
        )
    metrics = [metric for metric in METRICS.values() if metric.per_candidate]
    scores = pd.Series(
        {m.name: m.compute(sample) if m.applies_to(sample) else None for m in metrics}, dtype=float
    )
    scores["impact_ratio"] = measure_impact_ratio(sample, Groups(evaluator.group_labels(rows)))
    second = spec.metrics[1]
    scores["fairness"] = second.gain(scores[second.name])
    warnings = []
    if spec.weighs_recourse:
        survey = evaluator.lockout
        for name, score in survey.measure(survey.settle(case.require_model())).items():
            scores[name] = score
        scores["approval_rate"] = METRICS["selection_rate"].compute(sample)
        scores["recourse"] = 1 - scores["locked_out"]
        if scores["unsettled"]:
            warnings.append(describe_lockouts(scores))
    if not second.applies_to(sample):
        lacks = f"The model gives no probabilities, so it has no {second.noun}."
        warnings.append(RANDOM if "agreement" in second.needs else lacks)
    return ModelScores.among(candidates, spec, scores, len(rows), warnings)
