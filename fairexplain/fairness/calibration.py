"""Calibration: whether a probability means the same in each group."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from fairexplain.fairness.evidence import Evidence, analysis, by_attribute
from fairexplain.metrics.calibration_error import bins_of
from fairexplain.metrics.metric import Sample


@analysis
def calibration(evidence: Evidence) -> pd.DataFrame | None:
    """Mean probability against observed rate, for each group and tenth of the scale."""
    sample, tables = evidence.scored, {}
    if not (sample.has("outcomes") and sample.has("probabilities")):
        return None
    known = sample.with_outcome
    weights, bins = known.person_weights, bins_of(known.scores)
    sums = {"mean_score": weights * known.scores, "base_rate": weights * known.outcomes}
    people = pd.DataFrame({"people": 1, **sums, "weight": weights})
    for name in evidence.sensitive:
        grouped = people.assign(group=evidence.groupings[name].groups[sample.known])
        table = grouped.groupby(["group", bins], observed=True).sum().query("weight > 0")
        table[[*sums]] = table[[*sums]].div(table.pop("weight"), axis=0)
        tables[name] = table.droplevel(1).reset_index().astype({"group": str})
    return by_attribute(tables)


def calibration_p(known: Sample) -> float:
    """Hosmer and Lemeshow's test, for rows that the model was not fitted on."""
    bins, weights, chances = bins_of(known.scores), known.person_weights, known.scores
    excess = np.bincount(bins, weights * (known.outcomes - chances))
    variance = np.bincount(bins, weights**2 * np.maximum(chances * (1 - chances), 1e-4))
    is_used = variance > 0
    return float(chdtrc(is_used.sum(), (excess[is_used] ** 2 / variance[is_used]).sum()))
