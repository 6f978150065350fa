"""Tests of impact: each group's rate and mean score, against those of its reference group."""

from __future__ import annotations

from math import comb

import numpy as np
import pandas as pd

from fairexplain.datasets.policy import Grouping
from fairexplain.metrics.impact_ratio import reference_among, reference_sizes, selection_rates
from fairexplain.metrics.inference import (
    Moments,
    fisher_p,
    holm,
    ratio_interval,
    standardized_difference,
    welch_p,
)
from fairexplain.metrics.metric import Sample


def reference_of(grouping: Grouping, sample: Sample) -> int:
    codes, count = grouping.codes, len(grouping.names)
    people = reference_sizes(sample, codes, count, grouping.stated)
    people[grouping.is_mixture] = 0
    return reference_among(selection_rates(sample, codes, count), people, grouping.stated)


def impact_tests(grouping: Grouping, sample: Sample) -> pd.DataFrame:
    """Test each group's selection rate, refusals and mean score against the reference group's."""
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


def mean_tests(means: Moments, grouping: Grouping, base: int) -> tuple[np.ndarray, np.ndarray]:
    """Each group's standardized difference from the group ``base``, and its p-value."""
    p_values = adjusted(welch_p(means, means[base]), grouping, base)
    return standardized_difference(means, means[base]), p_values


def adjusted(p_values: np.ndarray, grouping: Grouping, base: int) -> np.ndarray:
    """Adjust p-values by Holm's method, for every pair if the reference is just the best off."""
    others = np.where(np.arange(len(p_values)) == base, np.nan, p_values)
    every_pair = comb(1 + np.count_nonzero(~np.isnan(others)), 2)
    return holm(others, None if grouping.stated == (base,) else every_pair)
