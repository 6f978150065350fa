"""``fairexplain.audit``"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from fairexplain.api.audits.evidence import gather, record_evidence
from fairexplain.api.audits.result import Audit
from fairexplain.api.records.arguments import as_record
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError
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
) -> Audit:
    """Measure how a model, or a record of past decisions, treats people and groups.

    Args:
        model: Anything with ``predict``, a function, or ``None`` for past decisions. A saved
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
        seed: For the intervals and the proxy strengths.
        threshold: In place of the model's own cut-off, as for :func:`fairexplain.wrap`.
    """
    stated: dict[str, Any] = {
        "target": target,
        "favorable": favorable,
        "sensitive": sensitive,
        "proxy": proxy,
        "values": values,
        "decision": decision,
        "favorable_decision": favorable_decision,
        "seed": seed,
    }
    if threshold is not None and bare(model) is None:
        raise FairexplainError("Past decisions have no probability to put a threshold on.")
    if data is None:
        record = as_record(model)
        record = record if threshold is None else record.changed(threshold=threshold)
        return Audit(record_evidence(record, **stated))
    if threshold is not None:
        model = wrap(model, favorable=favorable_decision, threshold=threshold)
    return Audit(gather(bare(model), data, **stated))
