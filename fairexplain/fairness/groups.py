"""How each sensitive group fares, and the gaps between groups."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from fairexplain.datasets.groups import SMALL_GROUP, mark_compared
from fairexplain.datasets.policy import Grouping
from fairexplain.fairness.evidence import Evidence, analysis, by_attribute
from fairexplain.fairness.impact import impact_tests, reference_of
from fairexplain.metrics import METRICS
from fairexplain.metrics.impact_ratio import group_sizes
from fairexplain.metrics.metric import Sample


@analysis
def groups(evidence: Evidence) -> pd.DataFrame:
    """Tabulate the rates of each attribute's groups, and then of their intersections."""
    sample = replace(evidence.sample, groupings=())
    return by_attribute({name: _rates(by, sample) for name, by in evidence.groupings.items()})


@analysis
def gaps(evidence: Evidence) -> pd.DataFrame:
    """How far apart the groups lie: one row an attribute, and then one for intersections."""
    rows = []
    for name, grouping in evidence.groupings.items():
        codes = grouping.codes
        sample = replace(evidence.decided, groupings=[codes], references=[grouping.reference])
        compared = mark_compared(group_sizes(sample, codes, len(grouping.names)))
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


@analysis
def references(evidence: Evidence) -> dict[str, str]:
    """Each attribute's reference group: the stated one, or else the most often favored."""
    groupings = {name: evidence.groupings[name] for name in evidence.sensitive}
    return {name: by.names[reference_of(by, evidence.decided)] for name, by in groupings.items()}


@analysis
def impact(evidence: Evidence) -> pd.DataFrame:
    """The first columns of ``groups``, for the attributes alone, at a fraction of the cost."""
    groupings = {name: evidence.groupings[name] for name in evidence.sensitive}
    return by_attribute({name: _impact(by, evidence.scored) for name, by in groupings.items()})


@analysis
def wrong_refusals(evidence: Evidence) -> pd.DataFrame | None:
    """Each group's share refused among those with the favorable outcome, and its test."""
    sample, tables = evidence.decided, {}
    good = sample.known & sample.outcomes
    if not good.any():
        return None
    for name in evidence.sensitive:
        whole = evidence.groupings[name]
        table = _impact(Grouping(whole.groups[good], whole.reference), sample.among(good))
        table["false_negative_rate"] = 1 - table["selection_rate"]
        tables[name] = table[
            ["group", "people", "small", "is_reference", "false_negative_rate", "p_value"]
        ]
    return by_attribute(tables)


def _impact(grouping: Grouping, sample: Sample) -> pd.DataFrame:
    codes, count = grouping.codes, len(grouping.names)
    table = pd.DataFrame(
        {
            "group": grouping.names,
            "people": np.bincount(codes, minlength=count),
            "small": group_sizes(sample, codes, count) < SMALL_GROUP,
            "favored": np.bincount(codes[sample.decisions], minlength=count),
        }
    )
    return table.join(impact_tests(grouping, sample))


def _rates(grouping: Grouping, sample: Sample) -> pd.DataFrame:
    """Each group's impact tests and metrics. A rate with nobody to measure it on is NaN, not 0."""
    table, codes = _impact(grouping, sample), grouping.codes
    members = [
        sample.among(rows) for _, rows in sorted(pd.Series(codes).groupby(codes).indices.items())
    ]
    if sample.has("outcomes"):
        table["with_outcome"] = [group.known.sum() for group in members]
    for metric in METRICS.values():
        if metric.per_group and metric.applies_to(sample) and metric.name not in table:
            table[metric.name] = [
                metric.compute(group) if metric.applies_to(group) else np.nan for group in members
            ]
    return table
