"""Paired intervals, against SciPy's bootstrap and by their coverage."""

import numpy as np
import pytest
from scipy.stats import bootstrap
from sklearn.metrics import roc_auc_score

from fairexplain.fairness.paired import paired_differences
from fairexplain.metrics.metric import Sample


def two_models(count, seed, small=0.3):
    random = np.random.default_rng(seed)
    merit, luck, one, other = random.normal(size=(4, count))
    groups, outcomes = (random.random(count) < small) * 1, merit + luck > 0
    scores = merit - 0.6 * groups + 0.3 * one, merit - 0.4 * groups + 0.3 * other
    known = np.ones(count, dtype=bool)
    return [
        Sample(s > -0.5, outcomes, known, s, groupings=[groups], references=[0]) for s in scores
    ]


def test_the_intervals_agree_with_a_plain_bootstrap_of_people():
    first, second = two_models(1500, 0)

    def figures(sample, rows):
        approved, good, group = sample.decisions[rows], sample.outcomes[rows], sample.groupings[0]
        ratio = approved[group[rows] == 1].mean() / approved[group[rows] == 0].mean()
        balanced = (approved[good].mean() + 1 - approved[~good].mean()) / 2
        return np.array(
            [ratio, roc_auc_score(good, sample.scores[rows]), balanced, approved.mean()]
        )

    def differences(rows):
        return figures(second, rows) - figures(first, rows)

    everyone, table = np.arange(1500), paired_differences(first, second)
    plain = bootstrap([everyone], differences, n_resamples=300, method="percentile", random_state=0)
    assert table["difference"].to_numpy() == pytest.approx(differences(everyone))
    for end, expected in zip(("low", "high"), plain.confidence_interval, strict=True):
        assert (np.abs(table[end] - expected) < 0.15 * (table["high"] - table["low"])).all()


def test_the_ratios_interval_covers_the_truth_in_a_group_of_forty():
    truth = paired_differences(*two_models(300_000, 0, 0.1)).loc["impact_ratio", "difference"]
    found = [paired_differences(*two_models(400, seed, 0.1)).iloc[0] for seed in range(100)]
    assert sum(row["low"] <= truth <= row["high"] for row in found) >= 90
