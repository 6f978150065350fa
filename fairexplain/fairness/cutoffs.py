"""What other cut-offs on the score would do."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.metrics import METRICS

_STEPS = 20


@analysis
def cutoffs(evidence: Evidence) -> pd.DataFrame | None:
    """One row a threshold: the one in use, and the score at each twentieth of the people."""
    sample, column = evidence.by_attribute, evidence.score_column
    if not sample.has("scores") or evidence.is_random:
        return None
    scores = sample.scores if column is None else column.values(evidence.frame)

    def favored(threshold: float) -> np.ndarray:
        return scores >= threshold if column is None else column.favored(evidence.frame, threshold)

    # A model with no cut-off of its own may still decide as one would, and so may a file.
    stated = column.threshold if column else evidence.asked and evidence.asked[0].model.threshold
    approved = scores[sample.decisions]
    tried = [stated, 0.5, *([approved.min(), approved.max()] if len(approved) else [1])]
    own = [t for t in tried if t is not None and (favored(t) == sample.decisions).all()][:1]
    shares = np.arange(1, _STEPS) / _STEPS
    spread = np.quantile(scores, shares, weights=sample.person_weights, method="inverted_cdf")
    rows = []
    for threshold in np.unique([*spread, *own]):
        cut = replace(sample, decisions=favored(threshold))
        rows.append(
            {
                "threshold": threshold,
                "approval_rate": cut.mean(cut.decisions),
                "impact_ratio": METRICS["impact_ratio"].compute(cut),
                "balanced_accuracy": METRICS["balanced_accuracy"].compute(cut),
                "bad_rate": cut.mean(~cut.outcomes, cut.known & cut.decisions),
                "in_use": threshold in own,
            }
        )
    table = pd.DataFrame(rows)
    return (
        table if sample.has("outcomes") else table.drop(columns=["balanced_accuracy", "bad_rate"])
    )
