import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.ensemble import HistGradientBoostingClassifier

import fairexplain as fx

CONTROLS = ["income", "debt", "region"]
BOUNDS = ["odds_ratio", "odds_ratio_low", "odds_ratio_high"]
FORMULA = "refused ~ C(race) + income + debt + C(region)"


def applicants(effect=0.6, seed=0, count=3000):
    """Group b earns less, and `effect` is its further log-odds of a refusal."""
    generator = np.random.default_rng(seed)
    race = generator.choice(["a", "b", "c"], count, p=[0.5, 0.3, 0.2])
    rows = pd.DataFrame(
        {
            "race": race,
            "income": generator.normal(50_000 - 9_000 * (race == "b"), 12_000),
            "debt": generator.gamma(2, 0.1, count),
            "region": generator.choice(["north", "south", "west"], count),
        }
    )
    log_odds = 1.5 - rows["income"] / 15_000 + 3 * rows["debt"] + effect * (race == "b")
    return rows.assign(refused=(generator.logistic(size=count) < log_odds).astype(int))


def audited(rows, **settings):
    settings = {"legitimate": CONTROLS, "reference": {"race": "a"}} | settings
    return fx.audit(None, rows, target="refused", favorable=0, sensitive=["race"], **settings)


def finding(audit, name="adjusted_odds"):
    return audit.findings.set_index("finding").loc[name]


def odds_ratios(fitted):
    terms = ["C(race)[T.b]", "C(race)[T.c]"]
    return np.exp(np.column_stack([fitted.params[terms], fitted.conf_int().loc[terms]]))


@pytest.mark.parametrize("seed", range(3))
def test_odds_ratios_equal_those_of_statsmodels(seed):
    rows = applicants(seed=seed)
    audit = audited(rows)
    expected = odds_ratios(smf.logit(FORMULA, rows).fit(disp=0))
    np.testing.assert_allclose(audit.adjusted[BOUNDS], expected, rtol=1e-6)
    raw = odds_ratios(smf.logit("refused ~ C(race)", rows).fit(disp=0))
    np.testing.assert_allclose(audit.adjusted["raw_odds_ratio"], raw[:, 0], rtol=1e-6)
    assert audit.adjusted["group"].tolist() == ["b", "c"]
    assert finding(audit)["status"] == "flagged"


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_weights_give_the_robust_interval():
    rows = applicants().assign(weight=np.random.default_rng(1).uniform(0.2, 5, 3000))
    model = smf.glm(FORMULA, rows, family=sm.families.Binomial(), var_weights=rows["weight"])
    found = audited(rows, weights="weight").adjusted[BOUNDS]
    np.testing.assert_allclose(found, odds_ratios(model.fit(cov_type="HC0")), rtol=1e-6)


def test_missing_values_repeated_controls_and_a_level_that_settles_the_decision():
    rows = applicants()
    rows.loc[::7, "income"] = np.nan
    rows.loc[::11, ["region", "refused"]] = "abroad", 1
    found = audited(rows.assign(cents=rows["debt"] * 100), legitimate=[*CONTROLS, "cents"])
    rest = rows.query("region != 'abroad'")
    rest = rest.assign(unknown=rest["income"].isna(), income=rest["income"].fillna(0))
    expected = odds_ratios(smf.logit(f"{FORMULA} + unknown", rest).fit(disp=0))
    np.testing.assert_allclose(found.adjusted[BOUNDS], expected, rtol=1e-6)


def test_a_gap_that_the_controls_account_for_passes():
    audit = audited(applicants(effect=0, count=20_000))
    assert audit.adjusted["raw_odds_ratio"].iloc[0] > 1.5
    assert finding(audit)["status"] == "passed"


@pytest.mark.parametrize(
    "rule", ["income - 60_000 * debt < 30_000", "income < 35_000 or debt > 0.4"]
)
def test_controls_that_explain_every_decision_give_no_number(rule):
    rows = applicants()
    audit = audited(rows.assign(refused=rows.eval(rule).astype(int)))
    assert audit.adjusted is None
    assert finding(audit)["status"] == "not applicable"
    assert "explain every decision" in finding(audit)["words"]


def test_a_model_that_reads_only_the_controls_gives_no_number():
    rows = applicants()
    model = HistGradientBoostingClassifier(max_iter=30).fit(rows[CONTROLS[:2]], rows["refused"])
    roles = {"target": "refused", "favorable": 0, "sensitive": ["race"]}
    assert "explain it wholly" in finding(fx.audit(model, rows, legitimate=CONTROLS, **roles)).words
    assert fx.audit(model, rows, legitimate=["debt"], **roles).adjusted is not None


def test_a_stricter_cut_off_for_one_group_is_flagged_though_no_estimate_is_finite():
    rows = applicants()
    rows["refused"] = (rows["income"] < 40_000 + 5_000 * (rows["race"] == "b")).astype(int)
    audit = audited(rows)
    assert audit.adjusted["odds_ratio"].iloc[0] == np.inf
    assert finding(audit)["status"] == "flagged"
    assert '"b" are refused and "a" are not' in finding(audit)["words"]


def test_a_control_that_gives_the_group_away_cannot_pass():
    rows = applicants()
    audit = audited(rows.assign(region=rows["race"].map(str.upper)))
    assert audit.adjusted["odds_ratio"].isna().all()
    assert finding(audit)["status"] == "inconclusive"


def test_the_most_favored_group_is_judged_where_the_controls_turn_the_gap():
    rows = applicants(effect=-0.45, count=20_000).query("race != 'c'")
    audit = audited(rows, reference={})
    assert audit.adjusted["raw_odds_ratio"].item() > 1 > audit.adjusted["odds_ratio"].item()
    assert finding(audit)["status"] == "flagged"
    assert 'odds of a refusal for "a"' in finding(audit)["words"]


def test_nothing_is_estimated_without_controls():
    audit = audited(applicants(), legitimate=[])
    assert audit.adjusted is None
    assert finding(audit)["status"] == "not applicable"


def stops(searched):
    """2,000 people a group, of whom so many were searched."""
    refused = [np.arange(2000) < count for count in searched]
    return pd.DataFrame({"race": np.repeat(["a", "b"], 2000), "refused": np.hstack(refused) * 1})


def test_rare_refusals_lead_although_the_impact_ratio_passes():
    audit = audited(stops([160, 400]), legitimate=[])
    group = audit.groups.iloc[1]
    assert (group["impact_ratio"], group["adverse_ratio"]) == pytest.approx((0.8 / 0.92, 2.5))
    expected = sm.stats.confint_proportions_2indep(
        400, 2000, 160, 2000, "score", "ratio", correction=False
    )
    assert (group["adverse_ratio_low"], group["adverse_ratio_high"]) == pytest.approx(expected)
    assert finding(audit, "impact_ratio")["status"] == "passed"
    assert audit.findings.loc[0, ["finding", "status"]].tolist() == ["adverse_ratio", "flagged"]
    opening = next(block for block in audit.sections()[0].blocks() if isinstance(block, str))
    assert opening.startswith('By race, 20.0% of "b" are refused, against 8.0% of "a": 2.50 times')
    lenient = audited(stops([160, 400]), legitimate=[], criteria={"adverse_ratio": 3})
    assert finding(lenient, "adverse_ratio")["status"] == "passed"


def test_common_refusals_leave_the_impact_ratio_first():
    assert audited(stops([500, 1200]), legitimate=[]).findings.loc[0, "finding"] == "impact_ratio"


def test_a_reference_group_with_no_refusal_does_not_pass_the_others():
    found = finding(audited(stops([0, 60]), legitimate=[]), "adverse_ratio")
    assert (found["status"], found["figure"]) == ("flagged", np.inf)


def test_the_referred_are_not_refused():
    risk = np.hstack([np.repeat([0.1, 0.5, 0.9], each) for each in ([80, 10, 10], [40, 45, 15])])
    rows = pd.DataFrame({"race": np.repeat(["a", "b"], 100), "risk": risk})
    rule = {"score": "risk", "threshold": 0.2, "favorable_side": "below", "refer": 0.7}
    groups = fx.audit(None, rows, sensitive=["race"], **rule).groups
    assert groups["adverse_ratio"].tolist() == pytest.approx([1, 1.5])
