import numpy as np
import pytest

from fairexplain.metrics import METRICS, intervals
from fairexplain.metrics.metric import Sample


def test_a_share_gets_about_the_normal_interval():
    values = np.arange(2500) < 500
    bounds = intervals.mean_interval(np.random.default_rng(0), [(values, np.ones(len(values)))])
    assert bounds == pytest.approx((0.2 - 1.96 * 0.008, 0.2 + 1.96 * 0.008), abs=0.002)


def test_balanced_accuracy_gets_about_two_standard_errors_each_way():
    generator = np.random.default_rng(0)
    truth = generator.random(3000) < 0.2
    favored = truth == (generator.random(3000) < 0.8)
    sample = Sample(favored, truth, truth | True)
    value, error = (METRICS[n].compute(sample) for n in ("balanced_accuracy", "standard_error"))
    expected = value + np.array([-1.96, 1.96]) * error
    bounds = METRICS["balanced_accuracy"].interval(sample, generator)
    assert bounds == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("name", ["demographic_parity_gap", "equalized_odds_gap"])
@pytest.mark.parametrize("gap", [0.0, 0.3])
def test_a_gap_interval_covers_the_true_gap_even_when_there_is_none(name, gap):
    generator = np.random.default_rng(0)
    groups = np.repeat(np.arange(5), [600, 400, 200, 60, 40])
    bounds = []
    for _ in range(100):
        truth = generator.random(len(groups)) < 0.4
        favored = generator.random(len(groups)) < 0.3 + gap * (groups == 0)
        sample = Sample(favored, truth, truth | True, groupings=[groups])
        bounds.append(METRICS[name].interval(sample, generator))
    low, high = np.transpose(bounds)
    assert np.mean((low <= gap) & (gap <= high)) >= 0.9
    assert np.mean(low > 0) == pytest.approx(float(gap > 0), abs=0.1)


@pytest.mark.parametrize(
    ("first", "second", "published"),
    [((56, 70), (48, 80), (0.0524, 0.3339)), ((0, 10), (0, 20), (0, 0.2775))],
)
def test_two_groups_get_about_newcombes_interval_even_if_nobody_is_favored(
    first, second, published
):
    """Newcombe 1998, method 10. With no clear order, the gap runs from 0 to the farther bound."""
    counts = np.array(
        [[[people - favored, favored], [0, 0]] for favored, people in (first, second)]
    )
    bounds = intervals.gap_interval(counts, np.random.default_rng(0))
    assert bounds == pytest.approx(published, abs=0.008)
