import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import fairexplain as fx
from fairexplain.models.wrapped import as_model

_random = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "net income": _random.normal(size=200),
        "age": _random.integers(18, 70, 200),
        "home": pd.Categorical(_random.choice(["own", "rent"], 200)),
    }
)
NUMBERS = ["net income", "age"]
GOOD = (ROWS["net income"] + _random.normal(size=200) > 0).astype(int)
SHUFFLED = ROWS.assign(extra=1).iloc[:, ::-1]


def pipeline():
    encoder = make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough")
    return make_pipeline(encoder, LogisticRegression())


@pytest.mark.parametrize(
    "estimator",
    [
        pipeline(),
        lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1),
        xgboost.XGBClassifier(n_estimators=5, enable_categorical=True, n_jobs=1),
    ],
    ids=["pipeline", "lightgbm", "xgboost"],
)
def test_a_model_gets_its_own_columns_and_the_cut_off(estimator):
    expected = estimator.fit(ROWS, GOOD).predict_proba(ROWS)[:, 1] >= 0.62
    model = fx.wrap(estimator, favorable="1", threshold=0.62)
    assert ((model.predict(SHUFFLED) == 1) == expected).all()
    assert (expected != estimator.predict(ROWS)).any()
    assert as_model(model, SHUFFLED.columns).feature_names_in_.tolist() == list(ROWS)
    assert model.predict(ROWS[:0]).shape == (0,)


def test_bare_boosters_give_probabilities_to_cut():
    light = lightgbm.train(
        {"objective": "binary", "verbose": -1, "num_threads": 1}, lightgbm.Dataset(ROWS, GOOD), 5
    )
    matrix = xgboost.DMatrix(ROWS, GOOD, enable_categorical=True)
    extreme = xgboost.train({"objective": "binary:logistic", "nthread": 1}, matrix, 5)
    for booster, scores in [(light, light.predict(ROWS)), (extreme, extreme.predict(matrix))]:
        model = fx.wrap(booster, favorable=1, threshold=0.55)
        assert model.predict(SHUFFLED).tolist() == (scores >= 0.55).astype(int).tolist()


@pytest.mark.filterwarnings("error")
def test_an_estimator_fitted_on_an_array_is_given_one():
    array = ROWS[NUMBERS].to_numpy()
    estimator = LogisticRegression().fit(array, GOOD)
    assert (as_model(estimator, NUMBERS).predict(SHUFFLED) == estimator.predict(array)).all()
    with pytest.raises(fx.FairexplainError, match=r"2 unnamed columns.*'home'"):
        as_model(estimator, list(ROWS)).predict(ROWS)


def test_a_function_gets_the_dtypes_of_the_data():
    given = []

    def decide(rows):
        given.append(rows.dtypes)
        return rows[["age"]] > 40

    assert as_model(decide, list(ROWS)).predict(SHUFFLED).tolist() == (ROWS["age"] > 40).tolist()
    pd.testing.assert_series_equal(given[0], ROWS.dtypes)


def test_a_function_with_a_threshold_gives_a_probability():
    model = fx.wrap(lambda rows: rows["age"] / 100, favorable="approved", threshold=0.4)
    assert ((model.predict(ROWS) == "approved") == (ROWS["age"] >= 40)).all()
    with pytest.raises(fx.FairexplainError, match="leave the threshold out"):
        fx.wrap(lambda rows: rows["home"], favorable="own", threshold=0.4).predict(ROWS)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS.drop(columns="age"), "lacks: 'age'"),
        (ROWS.assign(home="Own"), "not fitted on 'Own' in 'home'"),
        (ROWS.assign(age=np.nan), "missing values in 'age'"),
    ],
)
def test_a_mismatch_names_the_column(rows, message):
    with pytest.raises(fx.FairexplainError, match=message):
        fx.wrap(pipeline().fit(ROWS, GOOD)).predict(rows)


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        ("model.skops", {}, "load_model"),
        (LogisticRegression, {}, "fitted object"),
        (LogisticRegression(), {}, "NotFittedError"),
        (lambda rows: "yes", {}, "one answer a row"),
        (lambda rows: np.ones((len(rows), 2)), {}, "2 values a row"),
        (len, {"favorable": 1, "threshold": 62}, "from 0 to 1"),
        (len, {"threshold": 0.5}, "needs `favorable_side`"),
        (pipeline().fit(ROWS, GOOD), {"favorable": "good"}, "Choose from 0, 1"),
        (
            LinearSVC().fit(ROWS[NUMBERS], GOOD),
            {"favorable": 1, "threshold": 0.6},
            "LinearSVC lacks",
        ),
    ],
)
def test_mistakes_name_their_remedy(estimator, options, message):
    with pytest.raises(fx.FairexplainError, match=message):
        fx.wrap(estimator, **options).predict(ROWS)
