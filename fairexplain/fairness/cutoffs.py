"""What other cut-offs on the score would do."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.metrics import METRICS
from fairexplain.metrics.intervals import weighted_quantile

_STEPS = 20


@analysis
def cutoffs(evidence: Evidence) -> pd.DataFrame | None:
    """One row a threshold: the one in use, and the score at each twentieth of the people."""
    sample, scores = evidence.by_attribute, evidence.scores
    if scores is None or evidence.is_random:
        return None
    # A model with no cut-off of its own may still decide as one would, and so may a file.
    approved = scores.values[sample.decisions]
    tried = [scores.threshold, 0.5, *([approved.min(), approved.max()] if len(approved) else [1])]
    fitting = (
        t for t in tried if t is not None and (evidence.approved_at(t) == sample.decisions).all()
    )
    in_use = list(islice(fitting, 1))
    shares = np.arange(1, _STEPS) / _STEPS
    is_scored = ~np.isnan(scores.values)
    spread = weighted_quantile(scores.values[is_scored], shares, sample.person_weights[is_scored])
    rows = []
    for threshold in np.unique([*spread, *in_use]):
        cut = replace(sample, decisions=evidence.approved_at(threshold))
        rows.append(
            {
                "threshold": threshold,
                "approval_rate": cut.mean(cut.decisions),
                "impact_ratio": METRICS["impact_ratio"].compute(cut),
                "balanced_accuracy": METRICS["balanced_accuracy"].compute(cut),
                "bad_rate": cut.mean(~cut.outcomes, cut.known & cut.decisions),
                "in_use": threshold in in_use,
            }
        )
    table = pd.DataFrame(rows)
    return (
        table if sample.has("outcomes") else table.drop(columns=["balanced_accuracy", "bad_rate"])
    )
