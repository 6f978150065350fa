"""How each sensitive group fares, and the gaps between groups."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from fairexplain.datasets.groups import SMALL_GROUP, judged
from fairexplain.fairness.evidence import Evidence, analysis, by_attribute
from fairexplain.metrics import METRICS
from fairexplain.metrics.metric import Sample


@analysis
def groups(evidence: Evidence) -> pd.DataFrame:
    """One row a group of each attribute, and then one row an intersection."""
    sample = replace(evidence.sample, groupings=())
    return by_attribute({name: _rates(by, sample) for name, by in evidence.groupings.items()})


@analysis
def gaps(evidence: Evidence) -> pd.DataFrame:
    """How far apart the groups lie: one row an attribute, and then one for intersections."""
    rows = []
    for name, grouping in evidence.groupings.items():
        codes = grouping.codes.astype(int)
        sample, compared = replace(evidence.decided, groupings=[codes]), judged(np.bincount(codes))
        metrics = [m for m in METRICS.values() if m.name.endswith("_gap") and m.applies_to(sample)]
        rows.append(
            {
                "attribute": name,
                **{metric.name: metric.compute(sample) for metric in metrics},
                "lowest_impact_ratio": METRICS["impact_ratio"].compute(sample),
                "compared": int(compared.sum()),
                "left_out": int((~compared).sum()),
                "in_headline": str(name) in evidence.headline_groupings,
            }
        )
    return pd.DataFrame(rows)


def _rates(grouping: pd.Categorical, sample: Sample) -> pd.DataFrame:
    """A rate with nobody to measure it on is NaN, and never 0."""
    codes = grouping.codes.astype(int)
    members = [
        sample.among(rows) for _, rows in sorted(pd.Series(codes).groupby(codes).indices.items())
    ]
    metrics = [m for m in METRICS.values() if m.per_group and m.applies_to(sample)]
    rates = pd.DataFrame({m.name: [m.compute(group) for group in members] for m in metrics})
    people, selected = np.bincount(codes), rates.pop("selection_rate")
    table = pd.DataFrame(
        {
            "group": grouping.categories,
            "people": people,
            "small": people < SMALL_GROUP,
            "favored": [group.decisions.sum() for group in members],
            "selection_rate": selected,
            "impact_ratio": selected / (selected[judged(people)].max() or np.nan),
        }
    )
    if sample.has("outcomes"):
        table["with_outcome"] = [group.known.sum() for group in members]
    return table.join(rates)
