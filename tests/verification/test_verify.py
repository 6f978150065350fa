"""``fx.verify`` on what the random cases do not draw, against closed forms and brute force."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from tests.proofs import verifying

VALUES = {"sex": range(2), "age": range(20, 32), "income": range(15), "debts": range(10)}
EVERYONE = pd.DataFrame(product(*VALUES.values()), columns=[*VALUES])
SHAPE = [len(each) for each in VALUES.values()]
ROWS = EVERYONE.sample(900, random_state=0)
_NOISE = np.random.default_rng(0).logistic(size=len(ROWS))
REPAID = 1 * (ROWS["income"] / 3 - ROWS["debts"] / 2 + ROWS["sex"] / 2 + _NOISE > 0)


def booster(**settings):
    return LGBMClassifier(n_estimators=30, min_child_samples=5, n_jobs=1, verbose=-1, **settings)


def log_odds(model):
    return logit(model.predict_proba(EVERYONE)[:, 1]).reshape(SHAPE)


@pytest.fixture(scope="module")
def model():
    return fx.wrap(booster().fit(ROWS, REPAID), favorable=1, threshold=0.5)


def test_both_extremes_of_an_attribute_with_two_values_are_those_of_everyone(model):
    found = fx.verify(model, ROWS, sensitive=["sex"]).sensitive.loc["sex"]
    moves = np.diff(log_odds(model), axis=0)
    lesser, greater = sorted([moves.max(), -moves.min()])
    assert found["proved"] and lesser > 0
    assert found[["largest_change", "bound"]].tolist() == pytest.approx([greater] * 2)
    assert found[["reverse_change", "reverse_bound"]].tolist() == pytest.approx([lesser] * 2)
    example = found["example"]
    assert model.predict_proba(example[[*VALUES]])[:, 1] == pytest.approx(example["score"])


def test_out_of_budget_there_is_an_example_and_a_bound_and_no_claim(model):
    (found,) = fx.verify(model, ROWS, sensitive=["age"], budget=1e-6).influences
    assert not found.proved and found.example is not None
    assert 0 < found.largest_change <= np.ptp(log_odds(model), axis=1).max() + 1e-9 < found.bound

    kept = booster(monotone_constraints=[0, 0, 1, 0]).fit(ROWS, REPAID)
    for budget, status in ((1e-6, "unknown"), (1, "proved")):
        checked = fx.verify(kept, ROWS, favorable=1, monotone={"income": "up"}, budget=budget)
        assert checked.monotone["status"].tolist() == [status]


@pytest.mark.parametrize(("method", "favorable"), [("sigmoid", 1), ("isotonic", 0)])
def test_a_calibrated_model_counts_everyone_on_a_budget_too_small_to_try_each_value(
    method, favorable
):
    fitted = CalibratedClassifierCV(booster(), method=method, cv=3)
    fitted.fit(ROWS, REPAID if favorable else 1 - REPAID)
    model = fx.wrap(fitted, favorable=favorable, threshold=0.55)
    checked = fx.verify(model, ROWS, sensitive=["age"], monotone={"income": "up"}, budget=1e-3)
    is_approved = model.predict(ROWS) == favorable
    for found, column in ((checked.influences[0], "age"), (checked.monotonicities[0], "income")):
        changes = np.array(
            [model.predict(ROWS.assign(**{column: v})) == favorable for v in VALUES[column]]
        )
        changes = changes != is_approved
        if column == "income":
            changes &= is_approved & (np.array(VALUES[column])[:, None] > ROWS[column].to_numpy())
        assert found.is_count_exact and found.people
        assert found.affected.tolist() == changes.any(axis=0).tolist()


def test_people_who_are_knocked_out_unscored_do_not_make_a_black_box():
    fitted = LogisticRegression().fit(ROWS, REPAID)
    knockout = fx.Knockout("income is missing", reason="No income is stated", confirmed=True)
    model = fx.wrap(fitted, favorable=1, threshold=0.5, knockouts=[knockout])
    rows = ROWS.assign(income=ROWS["income"].mask(np.arange(len(ROWS)) % 20 == 0))
    checked = fx.verify(model, rows, sensitive=["sex"], monotone={"income": "up", "debts": "up"})
    (found,) = checked.influences
    assert found.proved and found.largest_change == pytest.approx(abs(fitted.coef_[0, 0]))
    other = model.predict(rows.assign(sex=1 - rows["sex"]))
    assert found.affected.tolist() == (other != model.predict(rows)).tolist()
    assert checked.monotone["status"].tolist() == ["proved", "violated"]


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({}, "nothing to verify"),
        ({"monotone": {"income": "more"}}, "up"),
        ({"monotone": {"wage": "up"}}, "wage"),
        ({"sensitive": ["sex"], "budget": 0}, "above 0"),
    ],
)
def test_what_cannot_be_meant_is_refused(model, asked, words):
    with pytest.raises(fx.FairexplainError, match=words):
        fx.verify(model, ROWS, **asked)


def test_the_oracle_notices_each_kind_of_false_claim(monkeypatch):
    verify = fx.verify

    def overclaim(*arguments, **named):
        checked = verify(*arguments, **named)
        checked.influences = [replace(each, bound=each.bound / 2) for each in checked.influences]
        first, *others = checked.monotonicities
        checked.monotonicities = [
            replace(first, affected=np.zeros_like(first.affected)),
            *(replace(each, status="proved") for each in others),
        ]
        return checked

    monkeypatch.setattr(fx, "verify", overclaim)
    unseen = {"false bound", "false proof", "missed a person"}
    for seed in range(12):
        unseen -= {fault for *_, fault in verifying.check_model(seed)}
        if not unseen:
            break
    assert not unseen
