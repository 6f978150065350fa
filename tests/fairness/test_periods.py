"""Figures by period, and the tests for a change."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import xlogy
from scipy.stats import chi2, chi2_contingency
from sklearn.metrics import roc_auc_score

import fairexplain as fx
from fairexplain.metrics.windows import design_effect, equal_ratios_p
from tests.fairness.monthly import ASKED, STRICTEST, catches_ratio, months, over_time, raises_alarm


def test_each_period_has_the_groups_of_an_audit_of_its_rows_alone():
    rows = months([0.9] * 3 + [1.2] * 3 + [0.7] * 3, 400, seed=0)
    audit = fx.audit(None, rows, **ASKED, period="quarter")
    assert list(audit.periods) == ["period", *audit.groups]
    for place, (period, found) in enumerate(audit.periods.groupby("period")):
        own = rows[1200 * place : 1200 * (place + 1)]
        expected = fx.audit(None, own, **ASKED, reference={"group": "a"}).groups
        assert period == f"2024-Q{place + 1}"
        pd.testing.assert_frame_equal(found.drop(columns="period").reset_index(drop=True), expected)
        overall = audit.trend.iloc[place]
        assert overall["selection_rate"] == pytest.approx((own["score"] >= 0).mean())
        assert overall["auc"] == pytest.approx(roc_auc_score(own["repaid"], own["score"]))
    assert audit.periods["impact_ratio"].max() > 1.1  # the reference stays, though it is behind


def test_a_periods_index_is_that_of_its_rows_against_the_baseline():
    rows, earlier = months([0.9, 0.5], 600, seed=1), months([0.9], 800, seed=2)
    found = fx.audit(None, rows, **ASKED, baseline=earlier).trend["score_psi"]
    alone = fx.audit(None, rows[600:], **ASKED, baseline=earlier).soundness
    assert found[1] == pytest.approx(alone.loc["score_psi", "value"])


def test_the_likelihood_ratio_test_equals_a_numerical_fit():
    some, sizes = np.array([90.0, 60, 200, 260]), np.array([150.0, 140, 300, 380])
    x, rest = some + 0.25, sizes - some + 0.25

    def deviance(logs):
        p = np.exp([*logs, logs[1] + logs[2] - logs[0]])
        return 2 * (xlogy(x, x / (x + rest) / p) + xlogy(rest, rest / (x + rest) / (1 - p))).sum()

    least = minimize(deviance, np.log([0.5] * 3), method="Nelder-Mead", tol=1e-10).fun
    found = equal_ratios_p(some / sizes, sizes, np.array([1, -1, -1, 1]))
    assert found == pytest.approx(chi2.sf(least, 1), rel=1e-6)
    table = chi2_contingency([x[:2], rest[:2]], correction=False, lambda_="log-likelihood")
    found = equal_ratios_p((some / sizes)[:2], sizes[:2], np.array([1, -1]))
    assert found == pytest.approx(table.pvalue, rel=1e-6)


def test_people_who_are_there_twice_count_once():
    errors = np.tile(np.random.default_rng(0).normal(size=50), 2)
    periods, persons = np.repeat([0, 1], 50), np.tile(np.arange(50), 2)
    assert design_effect(errors, periods, persons, np.array([[1, 1], [1, -1]])) == pytest.approx(
        [2, 1]
    )


def test_twelve_unchanged_periods_seldom_raise_an_alarm():
    alarms = [raises_alarm(months([0.9] * 12, 300, seed), criteria=STRICTEST) for seed in range(20)]
    assert sum(alarms) <= 1


def test_a_fall_is_caught_within_two_periods():
    caught = [catches_ratio(months([0.9] * 3 + [0.75] * 2, 5000, seed)) for seed in range(20)]
    assert sum(caught) >= 18


def test_each_kind_of_change_is_named_with_its_time():
    rows = months([0.9] * 6, 3000, seed=3)
    found = over_time(rows)
    assert {each.status for each in found.values()} == {"passed"}
    is_late = np.arange(len(rows)) >= 12_000
    fallen = over_time(months([0.9] * 4 + [0.6] * 2, 3000, seed=3))["change"]
    assert fallen.status == "flagged"
    assert 'the impact ratio of "b" to "a"' in fallen.words
    assert fallen.words.startswith("From 2024-05 to 2024-06")
    shuffled = np.where(is_late, rows["repaid"].to_numpy()[::-1], rows["repaid"])
    assert "the AUC is 0.5" in over_time(rows.assign(repaid=shuffled))["change"].words
    shifted = over_time(rows.assign(score=rows["score"] + 0.6 * is_late))
    assert "the share with the favorable decision" in shifted["change"].words
    assert shifted["stability"].status == "flagged"
    assert "the index of the score" in shifted["stability"].words


def test_a_rise_in_rare_refusals_is_flagged_though_the_impact_ratio_hardly_moves():
    found = over_time(months([0.99] * 3 + [0.955] * 3, 6000, seed=0, rate=0.98))["change"]
    assert (found.status, "the ratio of refusals" in found.words) == ("flagged", True)


def test_without_two_periods_or_enough_people_nothing_passes():
    rows = months([0.9] * 2, 500, seed=0)
    assert over_time(rows[:500])["change"].status == "not applicable"
    assert over_time(rows[::25])["change"].status == "inconclusive"
    assert over_time(months([0.9] * 2, 5000, 0, share=0.002))["change"].status == "inconclusive"
    undated = fx.audit(None, rows, **ASKED | {"date": None})
    assert undated.periods is None
    with pytest.raises(fx.FairexplainError, match="A period needs dates"):
        fx.audit(None, rows, **ASKED | {"date": None}, period="month")


def test_other_dates_and_running_numbers_are_no_shift():
    rows = months([0.9] * 4, 1500, seed=0)
    rows = rows.assign(closed=rows["applied"], serial=3 * np.arange(len(rows)))
    assert over_time(rows)["stability"].status == "passed"


def test_the_chart_and_the_audit_survive_gaps_and_tiny_periods():
    rows = months([0.9] * 3, 300, seed=0)[:602].astype({"applied": object})
    rows.iloc[:5, 0] = None
    audit = fx.audit(None, rows, **ASKED)
    assert audit.trend["people"].tolist() == [295, 300, 2]
    assert any("no date for 5 people" in note for note in audit.notes)
    assert all(np.isnan(line.y[2]) for line in audit.plot_periods().data)
    titles = [
        section.title for section in fx.audit(None, rows, **ASKED | {"date": None}).sections()
    ]
    assert [section.title for section in audit.sections()] == titles
