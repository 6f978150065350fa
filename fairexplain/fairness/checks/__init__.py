"""An audit's checks, the weightiest first. Each reads its figures and its words from one table."""

from __future__ import annotations

import pandas as pd

from fairexplain.fairness.changes import measure_changes
from fairexplain.fairness.checks.groups import (
    find_leading_refusals,
    measure_adjusted_odds,
    measure_adverse_ratios,
    measure_impact,
    measure_intersections,
    measure_proxies,
    measure_score_gaps,
    measure_significance,
    measure_wrong_refusals,
)
from fairexplain.fairness.checks.individuals import (
    measure_consistency,
    measure_influence,
    measure_monotonicity,
)
from fairexplain.fairness.checks.soundness import (
    doubt_ranking,
    doubt_training_rows,
    measure_auc,
    measure_calibration,
    measure_slices,
    measure_stability,
)
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.findings import Check, tabulate_findings

CHECKS: list[Check[Evidence]] = [
    Check("impact_ratio", "Impact ratio", "impact_ratio", "impact", measure_impact),
    Check("adverse_ratio", "Ratio of refusals", "adverse_ratio", "impact", measure_adverse_ratios),
    Check("adjusted_odds", "Gap after controls", "odds_ratio", "adjusted", measure_adjusted_odds),
    Check("significance", "Test of equal rates", "significance", "impact", measure_significance),
    Check(
        "intersections",
        "Impact on intersections",
        "impact_ratio",
        "intersections",
        measure_intersections,
    ),
    Check("consistency", "Consistency", "consistency", "consistency", measure_consistency),
    Check(
        "influence",
        "Any other sensitive value",
        "decided_otherwise",
        "consistency",
        measure_influence,
    ),
    Check("monotone", "Doing better", "hurt", "monotone", measure_monotonicity),
    Check(
        "wrong_refusals",
        "Wrong refusals",
        "refusal_gap",
        "wrong-refusals",
        measure_wrong_refusals,
        doubt_training_rows,
    ),
    Check("score_smd", "Gap in mean score", "score_smd", "impact", measure_score_gaps),
    Check("proxies", "Proxies", "proxy_strength", "proxies", measure_proxies),
    Check("auc", "Ranking power", "auc", "soundness", measure_auc, doubt_ranking),
    Check("change", "Change over time", "change", "periods", measure_changes),
    Check("stability", "Stability", "psi", "stability", measure_stability),
    Check(
        "calibration",
        "Calibration",
        "calibration_error",
        "soundness",
        measure_calibration,
        doubt_training_rows,
    ),
    Check(
        "slices",
        "Slices with more errors",
        "slice_lift",
        "slices",
        measure_slices,
        doubt_training_rows,
    ),
]


def findings(evidence: Evidence) -> pd.DataFrame:
    """Run every check, and give one row for each, the flagged and inconclusive ones first."""
    return tabulate_findings(
        check.finding(evidence, evidence.criteria) for check in order_checks(evidence)
    )


def order_checks(evidence: Evidence) -> list[Check[Evidence]]:
    """The checks, led by that on refusals where those are rare."""
    if find_leading_refusals(evidence) is None:
        return CHECKS
    return sorted(CHECKS, key=lambda check: check.name != "adverse_ratio")
