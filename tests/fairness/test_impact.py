"""Bands, references, weights and tests of impact, against SciPy, statsmodels and Fairlearn."""

import re

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep

import fairexplain as fx
from fairexplain.present.terminal import as_text
from tests.fairness.applicants import ASKED, MODEL, POLICY, SCORES, applicants, scored, status

ROWS = applicants(1500)
ROWS = scored(ROWS.assign(income=ROWS["income"] - 0.5 * (ROWS["age"] < 25)))
APPROVED = ROWS["pd"] <= 0.3
BAND = pd.cut(
    ROWS["age"], [0, 25, 62, 99], right=False, labels=["under 25", "25 to under 62", "62 and over"]
)


def by_age(audit):
    return audit.groups.query("attribute == 'age'").set_index("group")


def test_ratios_tests_and_differences_match_statsmodels_and_scipy():
    table, base = by_age(fx.audit(MODEL, ROWS, **ASKED, **POLICY)), BAND == "25 to under 62"
    assert table.index.tolist() == BAND.cat.categories.tolist()
    assert table["is_reference"].tolist() == [False, True, False]
    fisher, welch = [], []
    for group, row in table[~table["is_reference"]].iterrows():
        own = group == BAND
        counts = APPROVED[own].sum(), own.sum(), APPROVED[base].sum(), base.sum()
        ends = confint_proportions_2indep(
            *counts, method="score", compare="ratio", correction=False
        )
        assert row[["impact_ratio_low", "impact_ratio_high"]].tolist() == pytest.approx(
            ends, rel=1e-4
        )
        assert row["impact_ratio"] == pytest.approx(APPROVED[own].mean() / APPROVED[base].mean())
        fisher.append(stats.fisher_exact(pd.crosstab(own[own | base], APPROVED)).pvalue)
        one, other = 1 - ROWS["pd"][own], 1 - ROWS["pd"][base]
        pooled_t = stats.ttest_ind(one, other).statistic
        assert row["score_smd"] == pytest.approx(pooled_t * np.sqrt(1 / len(one) + 1 / len(other)))
        welch.append(stats.ttest_ind(one, other, equal_var=False).pvalue)
    for column, plain in (("p_value", fisher), ("score_p_value", welch)):
        assert table[column].dropna().tolist() == pytest.approx(
            multipletests(plain, method="holm")[1]
        )


def test_weighted_rates_match_fairlearn_and_counts_stay_counts():
    audit = fx.audit(MODEL, ROWS, **ASKED, **POLICY, weights="weight")
    good, weights = ROWS["default"] == 0, {"sample_weight": ROWS["weight"]}
    measures = {
        "selection_rate": fairlearn.selection_rate,
        "false_negative_rate": fairlearn.false_negative_rate,
        "balanced_accuracy": balanced_accuracy_score,
    }
    expected = fairlearn.MetricFrame(
        metrics=measures,
        y_true=good,
        y_pred=APPROVED,
        sensitive_features=BAND.astype(str),
        sample_params=dict.fromkeys(measures, weights),
    ).by_group
    table = by_age(audit).loc[expected.index]
    assert table[list(measures)].to_numpy() == pytest.approx(expected.to_numpy())
    assert table["people"].to_dict() == BAND.value_counts().to_dict()
    assert audit.auc == pytest.approx(roc_auc_score(good, -ROWS["pd"], **weights))
    plain = fx.audit(MODEL, ROWS, **ASKED, **POLICY)
    assert plain.ks == pytest.approx(stats.ks_2samp(ROWS["pd"][good], ROWS["pd"][~good]).statistic)
    # Unequal weights tell less than as many equal ones.
    widths = [
        (each.summary["high"] - each.summary["low"])[["selection_rate", "auc"]]
        for each in (audit, plain)
    ]
    assert (widths[0] / widths[1]).between(1.1, 1.4).all()


def test_whole_weights_give_every_rate_of_repeated_rows_and_equal_ones_change_nothing():
    some = ROWS.head(400).assign(weight=np.arange(400) % 3 + 1)
    asked = ASKED | POLICY | SCORES | {"baseline": ROWS.tail(300).drop(columns="weight")}
    weighted = fx.audit(None, some, weights="weight", **asked)
    repeated = fx.audit(
        None, some.loc[some.index.repeat(some["weight"])].drop(columns="weight"), **asked
    )
    for name, columns in {
        "summary": ["value"],
        "calibration": ["mean_score", "base_rate"],
        "cutoffs": ["threshold", "approval_rate", "impact_ratio", "bad_rate"],
        "stability": ["psi"],
    }.items():
        found, expected = (
            getattr(each, name)[columns].drop(like_gaps(each, name))
            for each in (weighted, repeated)
        )
        assert found.to_numpy() == pytest.approx(
            expected.to_numpy(), abs=0.02 * (name == "stability") + 1e-9
        )
    equal = fx.audit(None, some.assign(weight=7.5), weights="weight", **asked)
    plain = fx.audit(None, some.drop(columns="weight"), **asked)
    for name in ("summary", "groups", "slices"):
        pd.testing.assert_frame_equal(getattr(equal, name), getattr(plain, name))


def like_gaps(audit, name):
    """They leave out small groups, which go by rows."""
    return audit.summary.filter(like="_gap", axis=0).index if name == "summary" else []


@pytest.mark.parametrize(
    ("side", "scale"), [("below", 1), ("above", -1), ("above", -400), ("below", 400)]
)
def test_a_file_of_scores_gives_its_models_audit(side, scale):
    file = ROWS.assign(pd=(scale < 0) + scale * ROWS["pd"])
    asked = {"score": "pd", "threshold": (scale < 0) + scale * 0.3, "favorable_side": side}
    audit, of_model = (
        fx.audit(None, file, **ASKED, **POLICY, **asked),
        fx.audit(MODEL, ROWS, **ASKED, **POLICY),
    )
    columns = ["selection_rate", "impact_ratio", "p_value", "score_smd", "auc", "ks"]
    pd.testing.assert_frame_equal(audit.groups[columns], of_model.groups[columns])
    assert (audit.calibration is None) == (abs(scale) > 1)
    assert audit.drivers is audit.dependence is None
    for row in audit.cutoffs.itertuples():
        favored = file["pd"] <= row.threshold if side == "below" else file["pd"] >= row.threshold
        assert row.approval_rate == pytest.approx(favored.mean())
    assert audit.cutoffs.query("in_use")["impact_ratio"].tolist() == [audit.impact_ratio]


def test_a_score_at_the_cut_off_is_favored_in_either_precision():
    for dtype in ("float64", "float32"):
        file = pd.DataFrame({"pd": np.array([0.1, 0.2, 0.3, np.nan], dtype), "sex": list("ffmm")})
        for side, favored in (("below", [1, 1, 0]), ("above", [0, 1, 1])):
            audit = fx.audit(
                None, file, score="pd", threshold=0.2, favorable_side=side, sensitive="sex"
            )
            assert audit.people["favored"].tolist() == favored
    assert "Left out 1 person with no decision." in audit.notes


def test_the_wrong_side_is_refused():
    with pytest.raises(fx.FairexplainError, match=r"reversed.*Approved where pd is at least"):
        fx.audit(None, ROWS, **ASKED, **SCORES | {"favorable_side": "above"})


def test_awkward_groups_get_empty_cells_and_every_section():
    rows = ROWS.head(300).copy()
    rows.loc[0, "sex"] = "one person"
    rows.loc[1:40, ["sex", "default"]] = "one outcome", 0
    rows.loc[41:80, ["sex", "weight"]] = "no weight", 0
    audit = fx.audit(MODEL, rows, **ASKED | {"sensitive": "sex"}, weights="weight", baseline=ROWS)
    table = audit.groups.set_index("group")
    assert table.loc["no weight", ["people", "small"]].tolist() == [40, True]
    assert table.loc["no weight", ["selection_rate", "impact_ratio", "p_value", "auc"]].isna().all()
    assert table.loc["one outcome", ["auc", "ks", "false_positive_rate"]].isna().all()
    assert table.loc["one person", "small"] and table.loc["one person", "p_value"] == 1
    for people in (rows, rows.head(1), rows[rows["default"] == 0], rows[rows["pd"] > 0.3]):
        for model, more in ((None, SCORES), (MODEL, {}))[: len(people)]:
            found = fx.audit(model, people, **ASKED, **more, weights="weight", baseline=ROWS)
            said = as_text(block for each in found.sections() for block in each.blocks())
            assert not re.search(r"\bnan\b|\binf\b", said)


def test_practical_and_statistical_significance_are_two_findings():
    slight = applicants(20_000).eval("pd = pd + 0.03 * (sex == 'female')")
    asked = ASKED | SCORES | {"sensitive": "sex", "target": None, "favorable": None}
    columns = ["pd", "sex"]
    audit = fx.audit(None, slight[columns], **asked)
    assert (status(audit, "significance"), status(audit, "impact_ratio")) == ("flagged", "passed")
    strict = fx.audit(None, slight[columns], **asked, criteria={"impact_ratio": 0.99})
    assert strict.findings.iloc[0][["finding", "status", "threshold"]].tolist() == [
        "impact_ratio",
        "flagged",
        0.99,
    ]
    few = pd.DataFrame(
        {"sex": ["f"] * 30 + ["m"] * 30, "pd": [0] * 14 + [1] * 16 + [0] * 20 + [1] * 10}
    )
    doubtful = fx.audit(None, few, **asked).findings.set_index("finding").loc["impact_ratio"]
    assert doubtful["status"] == "inconclusive" and "too few" in doubtful["words"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"reference": {"sex": "Male"}}, "'Male' does not occur in the groups of 'sex'"),
        ({"bands": {"age": [25, 99]}, "reference": {"age": 100}}, "'99 and over' does not occur"),
        ({"bands": {"age": [62, 25]}}, "rising numbers"),
        ({"bands": {"age": ["young"]}}, "are numbers"),
        ({"bands": {"income": [0]}}, "Unknown sensitive attribute in `bands`"),
        ({"weights": "income"}, "A weight is a finite number from 0 up"),
        ({"weights": "region"}, "Weights are numbers"),
        ({"weights": "zero"}, "Every weight"),
        ({"weights": ROWS["weight"]}, "name of a column"),
        ({"favorable_side": None}, "which side of the cut-off"),
        ({"threshold": None}, "Give either the cut-off"),
        ({"score": "region"}, "Scores are numbers"),
        ({"legitimate": ["sex"]}, "Unknown legitimate column"),
        ({"criteria": {"impact": 0.9}}, "Did you mean 'impact_ratio'"),
        ({"criteria": {"impact_ratio": 80}}, "from 0 to 1"),
        ({"baseline": ROWS.add_prefix("old_")}, "under the data's column names"),
        ({"baseline": ROWS.assign(income="high")}, "numbers in only one"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(changes, message):
    with pytest.raises(fx.FairexplainError, match=message):
        fx.audit(None, ROWS.assign(zero=0), **ASKED | SCORES | changes)
