"""Tests of impact: each group's rate and mean score, against those of its reference group."""

from __future__ import annotations

from math import comb

import numpy as np
import pandas as pd

from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.policy import Grouping
from fairexplain.metrics.estimates import WEIGHTED, estimate, estimate_moments
from fairexplain.metrics.impact_ratio import (
    estimated_reference,
    reference_among,
    reference_sizes,
    selection_rates,
)
from fairexplain.metrics.inference import (
    Moments,
    fisher_p,
    holm,
    ratio_interval,
    standardized_difference,
    welch_p,
)
from fairexplain.metrics.metric import Sample


def reference_of(grouping: Grouping | EstimatedGroups, sample: Sample) -> int:
    if isinstance(grouping, EstimatedGroups):
        return estimated_reference(grouping, sample.estimate(grouping, sample.decisions))
    codes, count = grouping.codes, len(grouping.names)
    people = reference_sizes(sample, codes, count, grouping.stated)
    people[grouping.is_passed_over] = 0
    return reference_among(selection_rates(sample, codes, count), people, grouping.stated)


def impact_tests(grouping: Grouping | EstimatedGroups, sample: Sample) -> pd.DataFrame:
    """Test each group's selection rate, refusals and mean score against the reference group's."""
    if isinstance(grouping, EstimatedGroups):
        return estimated_tests(grouping, sample)
    codes, count = grouping.codes, len(grouping.names)
    rates = Moments.of(sample.decisions, sample.person_weights, codes, count)
    base = reference_of(grouping, sample)
    is_other, (low, high) = np.arange(count) != base, ratio_interval(rates, rates[base])
    p_values = np.array([fisher_p(rates[k], rates[base]) for k in range(count)])
    table = pd.DataFrame(
        {
            "is_reference": ~is_other,
            "selection_rate": rates.mean,
            "impact_ratio": rates.mean / (rates.mean[base] or np.nan),
            "impact_ratio_low": np.where(is_other, low, np.nan),
            "impact_ratio_high": np.where(is_other, high, np.nan),
            "p_value": adjusted(p_values, grouping, base),
        }
    )
    refusals = Moments.of(sample.refused, sample.person_weights, codes, count)
    low, high = ratio_interval(refusals, refusals[base])
    if sample.has_band:
        p_values = np.array([fisher_p(refusals[k], refusals[base]) for k in range(count)])
    table = table.assign(
        refusal_rate=refusals.mean,
        adverse_ratio=refusals.mean / (refusals.mean[base] or np.nan),
        adverse_ratio_low=np.where(is_other, low, np.nan),
        adverse_ratio_high=np.where(is_other, high, np.nan),
        adverse_p_value=adjusted(p_values, grouping, base),
    )
    if sample.has("scores"):
        scores = Moments.of(sample.scores, sample.person_weights, codes, count)
        table["score_smd"], table["score_p_value"] = mean_tests(scores, grouping, base)
    return table


def estimated_tests(
    groups: EstimatedGroups, sample: Sample, among: np.ndarray | None = None
) -> pd.DataFrame:
    """As ``impact_tests``, of everyone or of those marked, with each group's name and size."""
    rates, refusals = (
        sample.estimate(groups, x, among) for x in (sample.decisions, sample.refused)
    )
    base, counted = estimated_reference(groups, rates), np.ones(len(sample.decisions), dtype=bool)
    counted, is_other = counted if among is None else among, np.arange(len(groups.names)) != base

    def count(marked: np.ndarray) -> np.ndarray:
        shares = np.nan_to_num(estimate(groups, marked, np.empty(0)).means, nan=marked.mean())
        return np.rint(shares * groups.people).astype(int)

    columns = {"group": groups.names, "people": count(counted), "small": rates.sizes < SMALL_GROUP}
    columns |= {"favored": count(counted & sample.decisions), "effective_size": rates.sizes}
    columns["is_reference"] = ~is_other
    for found, rate, ratio, p_value in (
        (rates, "selection_rate", "impact_ratio", "p_value"),
        (refusals, "refusal_rate", "adverse_ratio", "adverse_p_value"),
    ):
        low, high = np.where(is_other, found.ratio_bounds(base), np.nan)
        columns |= {rate: found.means, ratio: found.ratios(base)}
        columns |= {f"{ratio}_low": low, f"{ratio}_high": high}
        columns[p_value] = adjusted(found.p_values(base), groups, base)
    if sample.has("scores") and among is None:
        scores, moments = estimate_moments(groups, sample.scores, sample.weights)
        columns["score_smd"] = standardized_difference(moments, moments[base])
        columns["score_p_value"] = adjusted(scores.p_values(base), groups, base)
    return pd.DataFrame(columns | {"weighted_ratio": rates.ratios(base, WEIGHTED)})


def mean_tests(means: Moments, grouping: Grouping, base: int) -> tuple[np.ndarray, np.ndarray]:
    """Each group's standardized difference from the group ``base``, and its p-value."""
    p_values = adjusted(welch_p(means, means[base]), grouping, base)
    return standardized_difference(means, means[base]), p_values


def adjusted(p_values: np.ndarray, grouping: Grouping | EstimatedGroups, base: int) -> np.ndarray:
    """Adjust p-values by Holm's method, for every pair if the reference is just the best off."""
    others = np.where(np.arange(len(p_values)) == base, np.nan, p_values)
    every_pair = comb(1 + np.count_nonzero(~np.isnan(others)), 2)
    return holm(others, None if grouping.stated == (base,) else every_pair)
