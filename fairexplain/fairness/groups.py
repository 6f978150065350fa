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
from fairexplain.metrics.impact_ratio import effective_sizes, group_sizes
from fairexplain.metrics.inference import Moments
from fairexplain.metrics.metric import Sample

#: The refused are unseen if their share with an outcome is at most this part of the approved's.
_HARDLY_KNOWN = 0.2
#: Where less of the reference group is refused, an impact ratio hides gaps in refusals.
RARE_REFUSALS = 0.2


@analysis
def groups(evidence: Evidence) -> pd.DataFrame:
    """Tabulate the rates of each attribute's groups, and then of their intersections."""
    sample = replace(evidence.sample, groupings=())
    tables = {
        name: _rates(by, sample).assign(**_shares_decided(evidence, by))
        for name, by in evidence.groupings.items()
    }
    for name, table in tables.items():
        if not _has_reference(evidence, name):
            _clear_comparisons(table)
    return by_attribute(tables)


def groups_among(evidence: Evidence, rows: np.ndarray) -> pd.DataFrame:
    """The attributes' rows of ``groups`` for some of the people, with the same reference groups.

    Where a reference group is too small among them to serve, nobody is compared with another.
    """
    sample, tables = replace(evidence.sample, groupings=()).among(rows), {}
    for name, reference in references(evidence).items():
        own = evidence.groupings[name].groups[rows].remove_unused_categories()
        grouping = Grouping(own, tuple(np.flatnonzero(own.categories == reference).tolist()))
        shares = _shares_decided(evidence, grouping, rows)
        tables[name] = table = _rates(grouping, sample).assign(**shares)
        if reference_of(grouping, sample) not in grouping.stated:
            _clear_comparisons(table)
    return by_attribute(tables)


def _clear_comparisons(table: pd.DataFrame) -> None:
    table["is_reference"] = False
    table[table.filter(regex="^(impact|adverse)_ratio|p_value$|^score_smd").columns] = np.nan


@analysis
def gaps(evidence: Evidence) -> pd.DataFrame:
    """How far apart the groups lie: one row an attribute, and then one for intersections."""
    rows = []
    for name, grouping in evidence.groupings.items():
        codes, base = grouping.codes, reference_of(grouping, evidence.decided)
        sample = replace(evidence.decided, groupings=[codes], references=[base])
        compared = mark_compared(group_sizes(sample, codes, len(grouping.names)))
        metrics = [m for m in METRICS.values() if m.name.endswith("_gap") and m.applies_to(sample)]
        lowest = METRICS["impact_ratio"].compute(sample)
        rows.append(
            {
                "attribute": name,
                **{metric.name: metric.compute(sample) for metric in metrics},
                "lowest_impact_ratio": lowest if _has_reference(evidence, name) else np.nan,
                "compared": int(compared.sum()),
                "left_out": int((~compared).sum()),
                "in_headline": name == evidence.headline_attribute,
            }
        )
    return pd.DataFrame(rows)


@analysis
def references(evidence: Evidence) -> dict[str, str]:
    """Each attribute's reference group: the stated one, or else the most often favored."""
    groupings = {name: evidence.groupings[name] for name in evidence.sensitive}
    return {name: by.names[reference_of(by, evidence.decided)] for name, by in groupings.items()}


@analysis
def displaced_references(evidence: Evidence) -> dict[str, str]:
    """A sentence for each grouping whose stated reference group is too small to serve."""
    said = {}
    for name, grouping in evidence.groupings.items():
        base = reference_of(grouping, evidence.decided)
        is_crossed = name not in evidence.sensitive
        is_stated = grouping.stated or (is_crossed and evidence.groups.reference)
        if is_stated and base not in grouping.stated and _has_reference(evidence, name):
            said[name] = (
                f"By {evidence.label(name)}, the stated reference group has under {SMALL_GROUP} "
                f'people, which is too few to compare with. "{grouping.names[base]}" stands in.'
            )
    return said


@analysis
def impact(evidence: Evidence) -> pd.DataFrame:
    """The columns of ``groups`` on impact, for the attributes alone, at a fraction of the cost."""
    tables = {}
    for name in evidence.sensitive:
        grouping = evidence.groupings[name]
        shares = _shares_decided(evidence, grouping)
        tables[name] = _impact(grouping, evidence.scored).assign(**shares)
    return by_attribute(tables)


@analysis
def wrong_refusals(evidence: Evidence) -> pd.DataFrame | None:
    """Each group's share not approved among those with the favorable outcome, and its test.

    It is NaN for a group hardly any of whose refused, or none of whose approved, has an outcome.
    ``scaled_rate`` takes those with no outcome to be like the others who got their decision.
    """
    sample, tables = evidence.decided, {}
    good = sample.known & sample.outcomes
    if not good.any():
        return None
    for name in evidence.sensitive:
        whole = evidence.groupings[name]
        table = _impact(whole.among(good), sample.among(good))
        table["false_negative_rate"] = 1 - table["selection_rate"]
        table["scaled_rate"] = _scaled_wrong_refusals(whole, sample)
        table.loc[table["scaled_rate"].isna(), ["false_negative_rate", "p_value"]] = np.nan
        shown = ["group", "people", "small", "is_reference", "false_negative_rate", "p_value"]
        tables[name] = table.filter([*shown, "scaled_rate", "effective_size"])
    return by_attribute(tables)


def mark_decided(sample: Sample) -> dict[str, np.ndarray]:
    """Who is approved, who is referred and who is refused."""
    referred = ~(sample.decisions | sample.refused)
    return {"approved": sample.decisions, "referred": referred, "refused": sample.refused}


def _shares_decided(
    evidence: Evidence, grouping: Grouping, rows: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """Each group's share with each decision, where more than a cut-off decides."""
    sample = evidence.decided if rows is None else evidence.decided.among(rows)
    if not sample.has_band and evidence.knocked_out is None:
        return {}
    return {
        name: Moments.of(marked, sample.person_weights, grouping.codes, len(grouping.names)).mean
        for name, marked in mark_decided(sample).items()
    }


def _has_reference(evidence: Evidence, name: str) -> bool:
    """Intersections have none where all are small, since the luckiest of many would be it."""
    if name in evidence.sensitive:
        return True
    grouping = evidence.groupings[name]
    people = group_sizes(evidence.decided, grouping.codes, len(grouping.names))
    return bool((people[~grouping.is_mixture] >= SMALL_GROUP).any())


def mark_unseen_refusals(sample: Sample, codes: np.ndarray, count: int) -> np.ndarray:
    """Mark the groups whose refused people have no outcomes, or hardly any beside the approved."""
    with np.errstate(invalid="ignore"):
        refused, approved = (
            np.bincount(codes, decided & sample.known, count) / np.bincount(codes, decided, count)
            for decided in (sample.refused, sample.decisions)
        )
    return refused <= _HARDLY_KNOWN * np.nan_to_num(approved)


def _scaled_wrong_refusals(grouping: Grouping, sample: Sample) -> np.ndarray:
    codes, count, good = grouping.codes, len(grouping.names), {}
    with np.errstate(invalid="ignore", divide="ignore"):
        for name, decided in mark_decided(sample).items():
            people, known, seen = (
                np.bincount(codes, sample.person_weights * decided * mask, count)
                for mask in (True, sample.known, sample.known & sample.outcomes)
            )
            good[name] = np.where(people > 0, seen * (people / known), 0)
        rates = (good["refused"] + good["referred"]) / sum(good.values())
        return np.where(mark_unseen_refusals(sample, codes, count), np.nan, rates)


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
    if len(sample.weights) and np.ptp(sample.weights):
        table["effective_size"] = effective_sizes(sample, codes, count)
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
