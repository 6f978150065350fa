"""``fairexplain.audit``"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import pandas as pd

from fairexplain.api.audits.arguments import Arguments
from fairexplain.api.audits.evidence import gather, record_evidence
from fairexplain.api.audits.result import Audit
from fairexplain.api.records.adding import Source
from fairexplain.api.records.arguments import as_record
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.scores import Side
from fairexplain.models.base import bare
from fairexplain.models.wrapped import wrap


def audit(
    model: Any,
    data: Dataset | pd.DataFrame | None = None,
    *,
    target: str | None = None,
    favorable: Level | None = None,
    sensitive: Sequence[str] | None = None,
    proxy: Mapping[str, Sequence[Level]] | None = None,
    values: Mapping[str, Sequence[Level]] | None = None,
    decision: str | None = None,
    favorable_decision: Level | None = None,
    seed: int = 0,
    threshold: float | None = None,
    score: str | None = None,
    favorable_side: Side | None = None,
    weights: str | None = None,
    bands: Mapping[str, Sequence[float]] | None = None,
    reference: Mapping[str, Level] | None = None,
    baseline: Source | None = None,
    legitimate: Sequence[str] | None = None,
    criteria: Mapping[str, float] | None = None,
) -> Audit:
    """Measure how a model, or a file of scores or past decisions, treats people and groups.

    Args:
        model: Anything with ``predict``, a function, or ``None`` for a file. A saved
            model needs no other argument, and any that is given holds for this call only.
        data: One row a person. A ``Dataset`` supplies the next three arguments, and so does a
            study's model.
        target: The column of true outcomes, some of which may be missing.
        favorable: The outcome that people want. Every other one counts as its opposite.
        sensitive: The columns that decisions should not depend on.
        proxy: One column and two of its levels, to swap in place of the sensitive values.
        values: For a sensitive column, the values to try in place of its levels or quintiles.
        decision: With no model, the column of past decisions. By default it is the target,
            which leaves no true outcome.
        favorable_decision: The decision that people want, such as "approved" where the outcome
            is "repaid". By default it is the model's own, or else the same as ``favorable``.
        seed: For the intervals, and for every part that draws people.
        threshold: In place of the model's own cut-off, as for :func:`fairexplain.wrap`. Or the
            cut-off on ``score``.
        score: With no model, a column of scores on any scale.
        favorable_side: Whether a score at or "below" the threshold is favored, or at or "above".
        weights: A column of sample weights, for every rate. Counts stay counts of rows.
        bands: Where a numeric attribute's bands begin: {"age": [25, 62]} gives under 25, 25 to
            under 62, and 62 and over. By default they are fifths of the people.
        reference: Each attribute's reference group, as a level or any value in its band. By
            default it is the group with the highest selection rate.
        baseline: Earlier rows, for stability. A saved model with a holdout has its own data.
        legitimate: The columns by which two people are comparable. By default it is every input,
            under a distance that ignores the directions which reveal the attribute.
        criteria: The findings' thresholds by name, such as {"impact_ratio": 0.9}.
    """
    given = locals()
    stated = {each.name: given[each.name] for each in fields(Arguments)}
    return Audit(evidence_of(model, data, stated))


def evidence_of(
    model: Any, data: Dataset | pd.DataFrame | None, stated: dict[str, Any]
) -> Evidence:
    """``stated`` are arguments of :func:`fairexplain.audit`."""
    record = as_record(model) if data is None else None
    threshold, has_model = stated.get("threshold"), bare(model) is not None
    has_scores = stated.get("score") is not None or (record and record.settings.score)
    if threshold is not None and not (has_model or has_scores):
        raise FairexplainError(
            "Past decisions have no probability to put a threshold on. Name a column of scores."
        )
    if threshold is not None and has_model:
        stated = stated | {"threshold": None}
        if record is None:
            model = wrap(model, favorable=stated.get("favorable_decision"), threshold=threshold)
        else:
            record = record.changed(threshold=threshold)
    if record is not None:
        return record_evidence(record, **stated)
    return gather(bare(model), data, Arguments(**stated))
