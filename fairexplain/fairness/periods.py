"""An audit's figures in each month, quarter or year."""

from __future__ import annotations

import numpy as np
import pandas as pd

from fairexplain.datasets.disclosure import index_by_person
from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.fairness.groups import groups_among
from fairexplain.fairness.stability import shifts_by_period
from fairexplain.metrics import METRICS


@analysis
def periods(evidence: Evidence) -> pd.DataFrame | None:
    """The rows of ``groups`` in each period, for each attribute alone.

    Every period has the reference groups of the whole audit, so its ratios may lie above 1.
    """
    if evidence.periods is None or not evidence.periods.names:
        return None
    tables = {
        period: groups_among(evidence, rows) for period, rows in period_rows(evidence).items()
    }
    return pd.concat(tables, names=["period"]).reset_index(level=0).reset_index(drop=True)


@analysis
def trend(evidence: Evidence) -> pd.DataFrame | None:
    """One row a period, over everyone: the share approved, the AUC, and the stability indexes.

    ``column`` is the input that has moved most, and ``psi`` is its index.
    """
    if evidence.periods is None or not evidence.periods.names:
        return None
    sample, auc, rows = evidence.scored, METRICS["auc"], []
    for period, places in period_rows(evidence).items():
        own = sample.among(places)
        row = {"period": period, "people": len(places), "selection_rate": own.mean(own.decisions)}
        if auc.applies_to(sample):
            row["auc"] = auc.compute(own) if auc.applies_to(own) else np.nan
        rows.append(row)
    table, shifts = pd.DataFrame(rows), shifts_by_period(evidence)
    is_score = shifts["column"].isna()
    if is_score.any():
        table["score_psi"] = table["period"].map(shifts[is_score].set_index("period")["psi"])
    if not is_score.all():
        worst = shifts[~is_score].sort_values("psi", ascending=False).drop_duplicates("period")
        table = table.merge(worst[["period", "column", "psi"]], on="period", how="left")
    return table


@analysis
def persons(evidence: Evidence) -> pd.Index:
    """Whom each row is of."""
    read = () if evidence.asked is None else evidence.inputs
    lasting = [*evidence.sensitive, *evidence.codebook.probability_columns]
    return index_by_person(evidence.frame, lasting, [*read, *evidence.results]).index


def period_rows(evidence: Evidence) -> dict[str, np.ndarray]:
    """The positions of each period's people, the earliest period first."""
    assert evidence.periods is not None
    codes = evidence.periods.codes
    rows = pd.Series(codes).groupby(codes).indices
    return {name: rows[place] for place, name in enumerate(evidence.periods.names)}
