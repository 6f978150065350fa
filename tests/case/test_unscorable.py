"""People who are knocked out before scoring, and whom the model could not score."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import fairexplain as fx

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "income": np.where(RANDOM.random(500) < 0.1, np.nan, RANDOM.integers(20, 90, 500)),
        "debt": RANDOM.integers(0, 40, 500),
        "home": RANDOM.choice(["own", "rent", "none"], 500, p=[0.45, 0.45, 0.1]),
        "fraud": RANDOM.random(500) < 0.1,
        "sex": RANDOM.choice(["f", "m"], 500),
    }
)
ODDS = ROWS["debt"] / 8 - ROWS["income"].fillna(50) / 15 + (ROWS["home"] == "rent")
ROWS["default"] = (ODDS + RANDOM.logistic(size=500) > 0).astype(int)
ROLES = {"target": "default", "favorable": 0, "sensitive": ["sex"]}
READ = ["income", "debt", "home"]
IS_SCORED = ROWS["income"].notna() & (ROWS["home"] != "none")
SCORED = ROWS[IS_SCORED]
FITTED = make_pipeline(
    make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough"),
    LogisticRegression(max_iter=500),
).fit(SCORED[READ], SCORED["default"])
RISK = pd.Series(FITTED.predict_proba(SCORED[READ])[:, 1], SCORED.index).reindex(ROWS.index)
KNOCKOUTS = [
    fx.Knockout("income is missing", "No income"),
    fx.Knockout("home == 'none'", "No address"),
    fx.Knockout("fraud", "Fraud"),
]
MODEL = fx.wrap(FITTED, threshold=0.3, favorable_side="below", knockouts=KNOCKOUTS)
APPROVED = (RISK <= 0.3) & ~ROWS["fraud"]


@pytest.fixture
def saved():
    return fx.open_model(fx.add_model(MODEL, ROWS, **ROLES))


def test_they_are_refused_and_anyone_else_who_cannot_be_scored_is_still_an_error():
    assert (MODEL.predict(ROWS) == 0).tolist() == APPROVED.tolist()
    np.testing.assert_allclose(MODEL.scores(ROWS), RISK)
    own_rule = fx.wrap(FITTED, favorable=0, knockouts=KNOCKOUTS)
    assert (own_rule.predict(ROWS) == 0).tolist() == ((RISK < 0.5) & ~ROWS["fraud"]).tolist()
    with pytest.raises(fx.FairexplainError, match="NaN"):
        fx.wrap(MODEL, knockouts=KNOCKOUTS[1:]).predict(ROWS)


def test_the_scores_figures_are_those_of_the_people_who_have_one(saved):
    audit = fx.audit(saved)
    alone = fx.audit(MODEL.without_policy, SCORED.drop(columns="fraud"), **ROLES)
    assert audit.selection_rate == APPROVED.mean()
    assert audit.auc == pytest.approx(roc_auc_score(SCORED["default"], RISK[IS_SCORED]))
    pd.testing.assert_frame_equal(audit.calibration, alone.calibration)
    pd.testing.assert_frame_equal(audit.soundness, alone.soundness)
    own, other = (each.drivers.set_index("column")["contribution"].abs() for each in (audit, alone))
    assert own.to_dict() == pytest.approx(other.to_dict())
    assert f"refuses {(~IS_SCORED).sum()} people with no score" in fx.report(saved)
    with pytest.raises(fx.FairexplainError, match="reversed"):
        saved.update(threshold=0.3, favorable_side="above")


def test_they_are_given_the_knockout_alone_and_others_their_scores_reasons_too(saved):
    codes = fx.reason_codes(saved, ROWS)
    no_income = ROWS["income"].isna() & ~ROWS["fraud"] & (ROWS["home"] != "none")
    assert set(codes["text 1"][no_income]) == {"No income"}
    assert codes["text 2"][no_income].isna().all()
    assert codes["text 2"][ROWS["fraud"] & (RISK > 0.3)].notna().all()
    assert fx.reasons(saved, ROWS[no_income].iloc[0]).codes["text"].tolist() == ["No income"]


@pytest.mark.parametrize("home", ["none", "rent"])
def test_a_level_that_the_model_lacks_leaves_the_proof_to_its_structure(saved, home):
    is_open = (ROWS["home"] == home) & ROWS["income"].between(40, 60) & ~ROWS["fraud"]
    person = ROWS[is_open & (ROWS["debt"] > 30)].iloc[0]
    answer = fx.explain(saved, person, actionable=["debt", "home"])
    grid = pd.DataFrame(product(range(40), ["own", "rent"]), columns=["debt", "home"])
    valid = grid[FITTED.predict_proba(grid.assign(income=person["income"]))[:, 1] <= 0.3]
    most = valid.groupby("home")["debt"].max()
    expected = most if home == "rent" else most[[most.idxmax()]]
    assert (answer.status, answer.route) == ("complete", "branch and bound")
    assert dict(zip(answer.rows["home"], answer.rows["debt"], strict=True)) == expected.to_dict()
