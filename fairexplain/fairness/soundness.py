"""Soundness: whether the score ranks people well, and means what it says."""

from __future__ import annotations

import numpy as np
import pandas as pd

from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.fairness.stability import score_shift
from fairexplain.fairness.summary import measured, summary


@analysis
def soundness(evidence: Evidence) -> pd.DataFrame | None:
    """The score's AUC, KS, calibration and stability, with a 95% interval where there is one."""
    rows = {n: tuple(row) for n, row in summary(evidence).iterrows() if n in ("auc", "ks")}
    if evidence.scored.has("scores"):
        for name in ("mean_score", "base_rate", "calibration_error"):
            value = measured(evidence, name)
            if value is not None:
                rows[name] = value, np.nan, np.nan
    shift = score_shift(evidence)
    if shift is not None:
        rows["score_psi"] = shift[0], np.nan, np.nan
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["value", "low", "high"])
    return table.rename_axis("figure") if rows else None
