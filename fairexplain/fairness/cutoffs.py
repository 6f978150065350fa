"""What other cut-offs on the model's score would do."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.metrics import METRICS

_STEPS = 20


@analysis
def cutoffs(evidence: Evidence) -> pd.DataFrame | None:
    """One row a threshold: the model's own, and the score at each twentieth of the people.

    ``impact_ratio`` is the lowest over the groupings of the headline gaps.
    """
    sample = evidence.scored
    if evidence.asked is None or not sample.has("scores") or evidence.is_random:
        return None
    # A model with no cut-off of its own may still decide as one would.
    tried = [evidence.asked[0].model.threshold, 0.5, sample.scores[sample.decisions].min(initial=1)]
    own = [t for t in tried if t is not None and ((sample.scores >= t) == sample.decisions).all()][
        :1
    ]
    spread = np.quantile(sample.scores, np.arange(1, _STEPS) / _STEPS, method="higher")
    rows = []
    for threshold in np.unique([*spread, *own]):
        cut = replace(sample, decisions=sample.scores >= threshold)
        rows.append(
            {
                "threshold": threshold,
                "approval_rate": cut.decisions.mean(),
                "impact_ratio": METRICS["impact_ratio"].compute(cut),
                "balanced_accuracy": METRICS["balanced_accuracy"].compute(cut),
                "in_use": threshold in own,
            }
        )
    return pd.DataFrame(rows).dropna(axis=1, how="all")
