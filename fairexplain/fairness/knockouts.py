"""What each knock-out adds to the gap in approval between a group and its reference group.

A knock-out *turns* someone whom the score alone would approve. A person whom several rules refuse
is shared equally among them, which is each rule's Shapley value. So the rules' parts and the
score's own gap add up to the whole gap, in whatever order the rules are listed.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.datasets.policy import Grouping
from fairexplain.fairness.decisions import KnockedOut
from fairexplain.fairness.evidence import Evidence, analysis, by_attribute
from fairexplain.fairness.impact import reference_of
from fairexplain.metrics.estimates import REGRESSION
from fairexplain.metrics.metric import Sample

#: The columns whose figures rest on the people whom a rule refuses.
OF_A_RULE = [
    *("refused", "turned_alone", "turned", "contribution"),
    *("gap_without", "impact_ratio_without", "gap_by_score", "impact_ratio_by_score"),
]


@analysis
def knockouts(evidence: Evidence) -> pd.DataFrame | None:
    """One row for each group and rule. Rules are numbered from 1, and every share is weighted.

    A ``gap`` is the group's share approved, less the reference group's. It equals ``gap_by_score``
    plus the ``contribution`` of every rule. The reference group stays the audit's throughout. What
    a rule turns is NaN in a group where it refuses someone who has no score.
    """
    if evidence.knocked_out is None:
        return None
    return by_attribute(
        {
            name: _tabulate(evidence.knocked_out, grouping, evidence.decided)
            for name, grouping in evidence.groups.each.items()
        }
    )


def _tabulate(
    knocked_out: KnockedOut, grouping: Grouping | EstimatedGroups, sample: Sample
) -> pd.DataFrame:
    count, base, weights = (
        len(grouping.names),
        reference_of(grouping, sample),
        sample.person_weights,
    )

    def shares(values: np.ndarray) -> np.ndarray:
        """Unlike a mean that skips them, it is NaN where anyone who counts has NaN."""
        values = np.where(weights > 0, values, 0)
        if isinstance(grouping, EstimatedGroups):  # the parts add up only if none is clipped
            found = sample.estimate(grouping, values).both[REGRESSION]
            return np.where(np.isnan(values).any(), np.nan, found)
        sums, totals = (np.bincount(grouping.codes, weights * x, count) for x in (values, 1))
        return sums / np.where(totals > 0, totals, np.nan)

    def compared(rates: np.ndarray, suffix: str) -> dict[str, np.ndarray]:
        ratios = rates / (rates[base] or np.nan)
        return {f"gap{suffix}": rates - rates[base], f"impact_ratio{suffix}": ratios}

    approved, by_score = shares(sample.decisions), shares(knocked_out.by_score)
    rules_met, tables = knocked_out.met.sum(axis=1), []
    for place, rule in enumerate(knocked_out.rules):
        is_met = knocked_out.met[:, place]
        alone = shares(np.where(is_met & (rules_met == 1), knocked_out.by_score, 0))
        turned = shares(np.where(is_met, knocked_out.by_score / rules_met.clip(min=1), 0))
        columns = {
            "group": grouping.names,
            "people": grouping.people,
            "is_reference": np.arange(count) == base,
            "knockout": place + 1,
            "condition": rule.condition,
            "reason": rule.reason,
            "refused": shares(is_met).clip(0, 1),
            "turned_alone": alone.clip(0, 1),
            "turned": turned,
            "contribution": turned[base] - turned,
            **compared(approved, ""),
            **compared(approved + alone, "_without"),
            **compared(by_score, "_by_score"),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables).sort_index(kind="stable")
