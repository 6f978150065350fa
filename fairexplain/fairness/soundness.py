"""Soundness: whether the score ranks people well, and is calibrated in each group."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from fairexplain.fairness.evidence import Evidence, analysis, by_attribute
from fairexplain.fairness.stability import score_shift
from fairexplain.fairness.summary import summary
from fairexplain.metrics import METRICS
from fairexplain.metrics.calibration_error import bins_of
from fairexplain.metrics.metric import Sample


@analysis
def soundness(evidence: Evidence) -> pd.DataFrame | None:
    """The score's AUC, KS, calibration and stability, with a 95% interval where there is one."""
    rows = {n: tuple(row) for n, row in summary(evidence).iterrows() if n in ("auc", "ks")}
    if evidence.scored.has("scores"):
        known = evidence.scored.with_score_and_outcome
        for name in ("mean_score", "base_rate", "calibration_error"):
            if METRICS[name].applies_to(known):
                rows[name] = METRICS[name].compute(known), np.nan, np.nan
    shift = score_shift(evidence)
    if shift is not None:
        rows["score_psi"] = shift[0], np.nan, np.nan
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["value", "low", "high"])
    table = table.dropna(subset="value")
    return table.rename_axis("figure") if len(table) else None


@analysis
def calibration(evidence: Evidence) -> pd.DataFrame | None:
    """Mean probability against observed rate, for each group and tenth of the scale."""
    sample, tables = evidence.scored, {}
    if not (evidence.sensitive and sample.has("outcomes") and sample.has("probabilities")):
        return None
    known = sample.with_score_and_outcome
    weights, bins = known.person_weights, bins_of(known.scores)
    sums = {"mean_score": weights * known.scores, "base_rate": weights * known.outcomes}
    people = pd.DataFrame({"people": 1, **sums, "weight": weights})
    for name in evidence.sensitive:
        grouped = people.assign(group=evidence.groupings[name].groups[sample.has_score_and_outcome])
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
