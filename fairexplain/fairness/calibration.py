"""Calibration: whether a probability means the same in each group."""

from __future__ import annotations

import pandas as pd

from fairexplain.fairness.evidence import Evidence, analysis, by_attribute
from fairexplain.metrics.calibration_error import bins_of


@analysis
def calibration(evidence: Evidence) -> pd.DataFrame | None:
    """Mean probability against observed rate, for each group and tenth of the scale."""
    sample, tables = evidence.scored, {}
    if not (sample.has("outcomes") and sample.has("scores")):
        return None
    known = sample.with_outcome
    people = pd.DataFrame({"score": known.scores, "outcome": known.outcomes})
    for name in evidence.sensitive:
        grouped = people.assign(group=evidence.groupings[name][sample.known])
        table = grouped.groupby(["group", bins_of(known.scores)], observed=True).agg(
            people=("score", "size"), mean_score=("score", "mean"), base_rate=("outcome", "mean")
        )
        tables[name] = table.droplevel(1).reset_index().astype({"group": str})
    return by_attribute(tables)
