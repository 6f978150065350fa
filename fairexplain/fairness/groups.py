"""How each sensitive group fares, and the gaps between groups."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from fairexplain.datasets.estimated import EstimatedGroups, is_plainly_probability
from fairexplain.datasets.groups import SMALL_GROUP, mark_compared
from fairexplain.datasets.policy import Grouping
from fairexplain.fairness.estimated import with_estimated
from fairexplain.fairness.evidence import Evidence, analysis, by_attribute
from fairexplain.fairness.impact import estimated_tests, impact_tests, reference_of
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
    """Tabulate the rates of each attribute's groups, their intersections, and estimated groups."""
    sample = replace(evidence.sample, groupings=(), estimated=())
    tables = {
        name: _rates(by, sample).assign(**_shares_decided(evidence, by))
        for name, by in evidence.groupings.items()
    }
    for name, table in tables.items():
        if not _has_reference(evidence, name):
            _clear_comparisons(table)
    estimated = {
        name: _estimated_rates(by, evidence.scored).assign(**_shares_decided(evidence, by))
        for name, by in evidence.estimated.items()
    }
    return with_estimated(by_attribute(tables), estimated)


def groups_among(evidence: Evidence, rows: np.ndarray) -> pd.DataFrame:
    """The attributes' rows of ``groups`` for some of the people, with the same reference groups.

    Where a reference group is too small among them to serve, nobody is compared with another.
    """
    sample, tables = replace(evidence.sample, groupings=(), estimated=()).among(rows), {}
    for name, reference in references(evidence).items():
        grouping: Grouping | EstimatedGroups
        if name in evidence.estimated:
            grouping = evidence.estimated[name].among(rows).against(reference, name)
            table = _estimated_rates(grouping, sample)
        else:
            own = evidence.groupings[name].groups[rows].remove_unused_categories()
            grouping = Grouping(own, tuple(np.flatnonzero(own.categories == reference).tolist()))
            table = _rates(grouping, sample)
        tables[name] = table = table.assign(**_shares_decided(evidence, grouping, rows))
        if reference_of(grouping, sample) not in grouping.stated:
            _clear_comparisons(table)
    estimated = {name: tables.pop(name) for name in evidence.estimated}
    return with_estimated(by_attribute(tables), estimated)


def _clear_comparisons(table: pd.DataFrame) -> None:
    table["is_reference"] = False
    table[table.filter(regex="^(impact|adverse|weighted)_ratio|p_value$|^score_smd").columns] = (
        np.nan
    )


@analysis
def gaps(evidence: Evidence) -> pd.DataFrame:
    """How far apart the groups lie: one row an attribute, and then one for intersections."""
    rows = []
    for name, grouping in {**evidence.groupings, **evidence.groups.each}.items():
        sample, base = evidence.decided, reference_of(grouping, evidence.decided)
        if isinstance(grouping, EstimatedGroups):
            sample = replace(sample, estimated=[grouping])
            compared = mark_compared(sample.estimate(grouping, sample.decisions).sizes)
        else:
            sample = replace(sample, groupings=[grouping.codes], references=[base])
            compared = mark_compared(group_sizes(sample, grouping.codes, len(grouping.names)))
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
    groupings = evidence.groups.each
    return {name: by.names[reference_of(by, evidence.decided)] for name, by in groupings.items()}


@analysis
def displaced_references(evidence: Evidence) -> dict[str, str]:
    """A sentence for each grouping whose stated reference group is too small to serve."""
    said = {}
    for name, grouping in {**evidence.groupings, **evidence.groups.each}.items():
        base = reference_of(grouping, evidence.decided)
        is_crossed = name not in evidence.attributes
        is_stated = grouping.stated or (is_crossed and evidence.groups.reference)
        if is_stated and base not in grouping.stated and _has_reference(evidence, name):
            said[name] = (
                f"By {evidence.label(name)}, the stated reference group has under {SMALL_GROUP} "
                f'people, which is too few to compare with. "{grouping.names[base]}" stands in.'
            )
    return said


@analysis
def doubtful_estimates(evidence: Evidence) -> dict[str, str]:
    """A sentence for each attribute of probabilities on which no check can be passed."""
    said, sample = {}, evidence.decided
    read = () if evidence.asked is None else evidence.asked[0].features
    for name, each in evidence.estimated.items():
        if untold := [*each.names[np.isnan(sample.estimate(each, sample.decisions).means)]]:
            said[name] = (
                f'By {evidence.label(name)}, the probabilities do not tell "{untold[0]}" from the '
                "other groups, so it has no figure."
            )
        if name in evidence.codebook.attributes(read):
            said[name] = (
                f"The model reads the probabilities of {evidence.label(name)}, so they tell about "
                "a decision beyond the group, and every estimate is biased."
            )
    for name in evidence.sensitive:
        if is_plainly_probability(evidence.frame, name, evidence.codebook):
            said[name] = (
                f"{evidence.label(name)} looks like the probability of being in a group, whose "
                "bands hide most of a gap between the real groups."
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
    estimated = {
        name: estimated_tests(by, evidence.scored).assign(**_shares_decided(evidence, by))
        for name, by in evidence.estimated.items()
    }
    return with_estimated(by_attribute(tables), estimated)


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
    for name, whole in evidence.groups.each.items():
        if isinstance(whole, EstimatedGroups):
            table = estimated_tests(whole, sample, good)
            scaled = _scaled_estimate(whole, sample)
        else:
            table = _impact(whole.among(good), sample.among(good))
            scaled = _scaled_wrong_refusals(whole, sample)
        table["false_negative_rate"], table["scaled_rate"] = 1 - table["selection_rate"], scaled
        table.loc[table["scaled_rate"].isna(), ["false_negative_rate", "p_value"]] = np.nan
        shown = ["group", "people", "small", "is_reference", "false_negative_rate", "p_value"]
        tables[name] = table.filter([*shown, "scaled_rate", "effective_size"])
    estimated = {name: tables.pop(name) for name in evidence.estimated}
    return with_estimated(by_attribute(tables), estimated)


@analysis
def wrong_refusal_groups(evidence: Evidence) -> Mapping[str, EstimatedGroups]:
    """The estimated groups of ``wrong_refusals``, which a report pools apart from the others."""
    return evidence.estimated


def mark_decided(sample: Sample) -> dict[str, np.ndarray]:
    """Who is approved, who is referred and who is refused."""
    referred = ~(sample.decisions | sample.refused)
    return {"approved": sample.decisions, "referred": referred, "refused": sample.refused}


def _shares_decided(
    evidence: Evidence, grouping: Grouping | EstimatedGroups, rows: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """Each group's share with each decision, where more than a cut-off decides."""
    sample = evidence.decided if rows is None else evidence.decided.among(rows)
    if not sample.has_band and evidence.knocked_out is None:
        return {}
    if isinstance(grouping, EstimatedGroups):
        return {
            n: sample.estimate(grouping, each).means for n, each in mark_decided(sample).items()
        }
    return {
        name: Moments.of(marked, sample.person_weights, grouping.codes, len(grouping.names)).mean
        for name, marked in mark_decided(sample).items()
    }


def _has_reference(evidence: Evidence, name: str) -> bool:
    """Intersections have none where all are small, since the luckiest of many would be it."""
    if name in evidence.attributes:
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


def _scaled_estimate(groups: EstimatedGroups, sample: Sample) -> np.ndarray:
    """Each known outcome stands for its share of all who got that decision, in whatever group."""
    stands_for, everyone = np.zeros(len(sample.known)), np.zeros(len(sample.known), dtype=int)
    is_unknown = mark_unseen_refusals(sample, everyone, 1)[0]
    for decided in mark_decided(sample).values():
        share = sample.mean(sample.known, decided)
        is_unknown |= share == 0
        stands_for[decided] = 1 / share if share > 0 else 0
    rates = sample.estimate(groups, ~sample.decisions, stands_for * sample.outcomes).means
    return np.where(is_unknown, np.nan, rates)


def _estimated_rates(groups: EstimatedGroups, sample: Sample) -> pd.DataFrame:
    """As ``_rates``, with the metrics that are means. The others need each person's own group."""
    table = estimated_tests(groups, sample)
    if not sample.has("outcomes"):
        return table
    good, bad = sample.known & sample.outcomes, sample.known & ~sample.outcomes
    means = {
        "accuracy": (sample.decisions == sample.outcomes, sample.known),
        "base_rate": (sample.outcomes, sample.known),
        "false_positive_rate": (sample.decisions, bad),
        "false_negative_rate": (~sample.decisions, good),
    }
    rates = {name: sample.estimate(groups, *each).means for name, each in means.items()}
    errors = rates["false_positive_rate"] + rates["false_negative_rate"]
    return table.assign(**rates, balanced_accuracy=1 - errors / 2)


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
