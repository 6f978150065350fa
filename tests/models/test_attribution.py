"""Shapley values against shap, and against every coalition."""

from itertools import product
from math import comb

import numpy as np
import pandas as pd
import pytest
import shap
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from scipy.special import logit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

import fairexplain as fx
from fairexplain.models.attribution.shapley import Shapley, background_of
from fairexplain.models.forms import Layers
from fairexplain.models.wrapped import as_model

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(RANDOM.normal(size=(400, 3)).round(2), columns=["income", "debt", "tenure"])
ROWS["job"] = pd.Categorical(RANDOM.choice(list("abcde"), 400))
COLUMNS = list(ROWS)
RISK = ROWS["debt"] * ROWS["tenure"] - ROWS["income"] + ROWS["job"].isin(["a", "d"])
ROWS["default"] = (RISK + RANDOM.normal(size=400) > 0.5) * 1
ROWS["sex"] = np.where(ROWS["income"] + RANDOM.normal(size=400) > 0, "male", "female")
GAPPY = ROWS.assign(debt=ROWS["debt"].mask(RANDOM.random(400) < 0.15))


def enumerated(score, people, background):
    """By the definition, from the mean score of each coalition over the background."""
    columns, worth = list(people), {}
    mixed = people.iloc[np.repeat(range(len(people)), len(background))].reset_index(drop=True)
    others = (
        background[columns]
        .iloc[np.tile(range(len(background)), len(people))]
        .reset_index(drop=True)
    )
    for members in product([False, True], repeat=len(columns)):
        rows = pd.DataFrame(
            {n: (mixed if own else others)[n] for n, own in zip(columns, members, strict=True)}
        )
        worth[members] = score(rows).reshape(len(people), -1).mean(axis=1)
    values = np.zeros(people.shape)
    for members, place in product(worth, range(len(columns))):
        if not members[place]:
            gain = worth[(*members[:place], True, *members[place + 1 :])] - worth[members]
            values[:, place] += gain / (len(columns) * comb(len(columns) - 1, sum(members)))
    return values


def encoded(last):
    steps = make_column_transformer(
        (OneHotEncoder(sparse_output=False), ["job"]), remainder="passthrough"
    )
    return make_pipeline(steps, last)


LIGHTGBM = {
    "n_estimators": 15,
    "min_data_per_group": 5,
    "cat_smooth": 1,
    "verbose": -1,
    "n_jobs": 1,
}
MODELS = {
    "lightgbm": (LGBMClassifier(**LIGHTGBM), GAPPY, logit),
    "xgboost": (
        XGBClassifier(n_estimators=10, enable_categorical=True, max_cat_to_onehot=1, n_jobs=1),
        GAPPY,
        logit,
    ),
    "catboost": (
        CatBoostClassifier(
            10, cat_features=["job"], one_hot_max_size=9, verbose=0, allow_writing_files=False
        ),
        GAPPY,
        logit,
    ),
    "forest": (encoded(RandomForestClassifier(4, random_state=0)), ROWS, np.asarray),
    "linear": (encoded(LogisticRegression()), ROWS, logit),
}


@pytest.mark.parametrize("name", MODELS)
def test_exact_values_are_those_of_every_coalition(name):
    estimator, rows, link = MODELS[name]
    estimator.fit(rows[COLUMNS], rows["default"])
    people, background = rows[COLUMNS].head(12), rows.tail(70)
    shapley = Shapley(as_model(estimator, COLUMNS), 0, COLUMNS, background)
    expected = enumerated(
        lambda x: link(estimator.predict_proba(x)[:, 0].astype(float)), people, background
    )
    assert shapley.exact(people) == pytest.approx(expected, abs=1e-5)

    people, donors = rows[COLUMNS].head(300), rows[COLUMNS].tail(300)
    swapped = [people, *(people.assign(**{column: donors[column].array}) for column in COLUMNS)]
    asked = np.array([link(estimator.predict_proba(x)[:, 0].astype(float)) for x in swapped]).T
    own, changes = shapley.swap_effects(people, donors)
    assert own - own[0] == pytest.approx(asked[:, 0] - asked[0, 0], abs=1e-5)
    assert changes == pytest.approx(asked[:, 1:] - asked[:, :1], abs=1e-5)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_network_that_is_read_has_the_drivers_of_one_that_is_asked():
    network = encoded(MLPClassifier((8, 4), max_iter=30, random_state=0))
    network.fit(ROWS[COLUMNS], ROWS["default"])
    assert Shapley(as_model(network, COLUMNS), 0, COLUMNS, ROWS).can_swap

    def hidden(rows):
        return network.predict_proba(rows)[:, 0]

    roles = {"target": "default", "favorable": 0, "sensitive": "sex", "allow_reversed": True}
    black_box = fx.wrap(hidden, favorable=0, threshold=0.5, features=COLUMNS)
    read, asked = (fx.audit(model, ROWS, **roles).drivers for model in (network, black_box))
    pd.testing.assert_frame_equal(read, asked, atol=1e-9)


def test_a_blended_candidate_is_exact_too(loans_study):
    table = loans_study.candidates.query("0 < blend < 1 and model == 'gradient_boosting'")
    model, rows = loans_study.model(table.index[0]).model, loans_study.rows("train")
    columns = model.encoder.features
    # People who differ from the background in three columns alone have only those to share.
    varied, background = ["age", "duration", "status"], rows.head(1)
    people = background.iloc[[0] * 5].assign(**{n: rows[n].array[5:10] for n in varied})
    shapley = Shapley(model, "good", columns, background)

    def score(some):
        whole = background.iloc[[0] * len(some)].reset_index(drop=True).assign(**some)
        return logit(model.predict_proba(whole)[:, model.classes_.tolist().index("good")])

    found = pd.DataFrame(shapley.exact(people), columns=columns)
    assert found[varied].to_numpy() == pytest.approx(
        enumerated(score, people[varied], background), abs=1e-5
    )
    assert (found.drop(columns=varied) == 0).all(axis=None)
    changes = pd.DataFrame(shapley.swap_effects(people, people[::-1])[1], columns=columns)
    for name in varied:
        swapped = people[varied].reset_index(drop=True).assign(**{name: people[name].array[::-1]})
        expected = score(swapped) - score(people[varied].reset_index(drop=True))
        assert changes[name].to_numpy() == pytest.approx(expected, abs=1e-5)


def test_drivers_match_shap_and_sum_to_the_gap_in_log_odds():
    numbers = COLUMNS[:3]
    estimator = LGBMClassifier(**LIGHTGBM).fit(ROWS[numbers], ROWS["default"])
    asked = {"target": "default", "favorable": 0, "sensitive": "sex", "reference": {"sex": "male"}}
    background = shap.maskers.Independent(background_of(ROWS)[numbers], max_samples=1000)
    of_default = shap.TreeExplainer(estimator, background).shap_values(
        ROWS[numbers], check_additivity=False
    )
    means = pd.DataFrame(-of_default, columns=numbers).groupby(ROWS["sex"]).mean()
    gap = pd.Series(-estimator.predict(ROWS[numbers], raw_score=True)).groupby(ROWS["sex"]).mean()

    def hidden(rows):
        return estimator.predict_proba(rows[numbers])[:, 0]

    black_box = fx.wrap(hidden, favorable=0, threshold=0.5, features=numbers)
    for model, tolerance in ((estimator, 2e-3), (black_box, 0.02)):
        found = fx.audit(model, ROWS, **asked).drivers.set_index("column")
        expected = (means.loc["female"] - means.loc["male"])[found.index]
        assert found["contribution"].to_numpy() == pytest.approx(expected, abs=tolerance)
        assert found["contribution"].sum() == pytest.approx(gap["female"] - gap["male"])
        assert found.index[0] == found["auc_lost"].idxmax() == "income"


def test_a_misreading_gives_neither_a_proof_nor_exact_values(monkeypatch):
    """Scores that are a tenth too large give everyone the right decision."""
    rows = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (80, 2)), columns=["a", "b"])
    model = as_model(LogisticRegression().fit(rows, rows.a > rows.b), ["a", "b"])
    shapley = Shapley(model, True, ["a", "b"], rows)
    assert shapley.exact(rows) is not None
    monkeypatch.setattr(shapley, "_from_structure", lambda people: np.ones((len(people), 2)))
    assert shapley.exact(rows) is None and not shapley.is_exact

    def misread(estimator):
        return Layers((1.1 * estimator.coef_.T,), (1.1 * estimator.intercept_,)), "logit"

    monkeypatch.setattr("fairexplain.models.structure.whole.read", misread)
    assert not Shapley(model, True, ["a", "b"], rows).is_exact
    person = rows[rows.a < rows.b].iloc[0]
    answer = fx.explain(model, person, data=rows, desired=True, actionable=["a"])
    assert "black box, because its scores differ" in answer.reason
