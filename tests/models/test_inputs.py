"""Whatever form the data has now, a model scores it as it scores the rows that it was fitted on."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import fairexplain as fx
from fairexplain import api
from fairexplain.models.wrapped import as_model
from tests.models.borrowers import DEFAULT, ROWS

NUMBERS = ["net income", "cards", "grade", "postcode"]
CODED = ROWS.astype(
    {
        "grade": pd.CategoricalDtype([30, 20, 10], ordered=True),
        "home": pd.CategoricalDtype(["rent", "own", "free"]),
        "sex": "category",
    }
)
FORMS = {
    "plain": ROWS,
    "loaded": fx.load(ROWS).frame,
    "ordinal": ROWS.astype(dict.fromkeys(NUMBERS, pd.CategoricalDtype(ordered=True))),
    "nominal": ROWS.astype("category"),
    "nullable": ROWS.convert_dtypes(),
    "floats": ROWS.astype(dict.fromkeys([*NUMBERS, "phone"], float)),
    "text": ROWS.astype(str).assign(postcode=ROWS["postcode"].map("{:05}".format)),
}


def light():
    return lightgbm.LGBMClassifier(n_estimators=8, min_child_samples=3, verbose=-1, n_jobs=1)


def extreme():
    return xgboost.XGBClassifier(n_estimators=8, enable_categorical=True, n_jobs=1)


def encoded(*steps, last=None):
    encoder = make_pipeline(*steps, OneHotEncoder(handle_unknown="ignore", sparse_output=False))
    columns = make_column_transformer(
        (encoder, ["postcode", "home", "phone"]),
        (make_pipeline(FunctionTransformer(np.log1p), StandardScaler()), ["net income"]),
        (SimpleImputer(strategy="constant", fill_value=0.5), ["grade"]),
        ("passthrough", ["cards"]),
    )
    return make_pipeline(columns, last or LogisticRegression())


def passing(last):
    passed = make_column_transformer(("drop", ["sex"]), remainder="passthrough")
    return make_pipeline(passed.set_output(transform="pandas"), last)


MODELS = {
    "lightgbm on numbers": (light(), ROWS[NUMBERS]),
    "lightgbm on categories": (light(), CODED),
    "lightgbm in a pipeline": (make_pipeline(light()), CODED),
    "lightgbm behind a step": (passing(light()), CODED),
    "lightgbm beside another": (
        VotingClassifier([("a", light()), ("b", encoded())], voting="soft"),
        CODED.astype({"grade": float}),
    ),
    "xgboost on numbers": (extreme(), ROWS[NUMBERS]),
    "xgboost on categories": (extreme(), CODED),
    "histogram": (
        HistGradientBoostingClassifier(max_iter=5),
        CODED.astype({"postcode": "category"}),
    ),
    "encoder": (encoded(), ROWS.astype({"grade": float})),
    "encoder on text": (encoded(), FORMS["text"].astype({"net income": int, "grade": float})),
    "imputer and encoder in a search": (
        GridSearchCV(encoded(SimpleImputer(strategy="most_frequent")), {}, cv=2),
        ROWS.astype({"grade": float}),
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gets_the_dtypes_that_it_was_fitted_on(name):
    estimator, rows = MODELS[name]
    expected, model = estimator.fit(rows, DEFAULT).predict_proba(rows), fx.wrap(estimator)
    for form, frame in FORMS.items():
        if (name, form) != ("encoder on text", "floats"):
            scores = model.predict_proba(frame.iloc[:, ::-1])
            np.testing.assert_allclose(scores, expected, err_msg=form)
            np.testing.assert_allclose(model.predict_proba(frame[7:8]), expected[7:8], err_msg=form)
            assert model.cautions_for(frame) == []
    given = model.inputs(FORMS["nominal"])
    np.testing.assert_allclose(estimator.predict_proba(given), expected)


def test_categories_that_xgboost_garbles_are_left_as_they_are():
    rows = ROWS[["home"]].replace("free", "möbliert").astype("category")
    estimator = extreme().fit(rows, DEFAULT)
    assert (fx.wrap(estimator).predict_proba(rows) == estimator.predict_proba(rows)).all()


def test_lightgbm_is_not_given_a_guess_at_which_column_was_a_category():
    grade = CODED["grade"].cat.rename_categories([3, 2, 1])
    model = fx.wrap(light().fit(ROWS[["cards"]].assign(grade=grade), DEFAULT))
    rows = pd.DataFrame({"cards": [1], "grade": [2]})
    with pytest.raises(fx.FairexplainError, match="which of 'cards', 'grade'"):
        model.predict(rows)


def test_text_where_numbers_were_fitted_is_refused():
    model = fx.wrap(extreme().fit(ROWS[["grade"]], DEFAULT))
    with pytest.raises(fx.FairexplainError, match="numbers in 'grade', and the data has 'own'"):
        model.predict(pd.DataFrame({"grade": pd.Categorical(["own"])}))


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost", "scikit-learn", "function"])
def test_integer_column_names_survive_loading_and_storing(kind):
    rows = ROWS[["net income", "cards"]].set_axis([0, 1], axis=1)
    if kind == "function":
        model = lambda rows: (rows[0] < 40).astype(int)  # noqa: E731
        expected = model(rows)
    else:
        estimator = {"lightgbm": light, "xgboost": extreme, "scikit-learn": LogisticRegression}[
            kind
        ]
        expected = (fitted := estimator().fit(rows, DEFAULT)).predict(rows)
        model = fx.wrap(fitted, features=[0, 1] if kind == "scikit-learn" else None)
    table = pd.concat([ROWS["sex"].rename(2), rows, DEFAULT], axis=1)
    subject = api.open_case(fx.add_model(model, table, target="default", favorable=0))
    assert (subject.model.predict(subject.people) == expected).all()
    assert {"0", "1"} <= set(subject.model.feature_names_in_)


def test_a_function_that_needs_numbers_gets_them_whatever_the_review():
    def decide(rows):
        return rows["grade"] * rows["home"].map({"own": 2}).fillna(1) > 25

    case = api.resolve(decide, {"desired": True}, data=FORMS["nominal"])
    assert (case.model.predict(case.people) == decide(ROWS)).all()


def test_features_rename_or_reorder_but_never_swap():
    estimator = light().fit(ROWS[["net income", "cards"]], DEFAULT)
    expected = estimator.predict(ROWS[["net income", "cards"]])
    assert (fx.wrap(estimator, features=["cards", "net income"]).predict(ROWS) == expected).all()
    renamed = ROWS.rename(columns={"net income": "pay"})
    assert (fx.wrap(estimator, features=["pay", "cards"]).predict(renamed) == expected).all()


def test_a_pipeline_is_not_asked_for_the_columns_that_it_drops():
    estimator = encoded().fit(ROWS.assign(grade=ROWS["grade"] / 1, id="x"), DEFAULT)
    model, blind = as_model(estimator, list(ROWS)), ROWS.drop(columns="sex")
    assert model.feature_names_in_.tolist() == list(blind)
    assert (model.predict(blind) == estimator.predict(blind.astype({"grade": float}))).all()
    with pytest.raises(fx.FairexplainError, match=r"lacks: 'cards'\."):
        model.predict(blind.drop(columns="cards"))


def imputing(**imputer):
    imputer = SimpleImputer(**{"strategy": "most_frequent"} | imputer)
    return make_pipeline(imputer, OneHotEncoder(handle_unknown="ignore"), LogisticRegression())


@pytest.mark.parametrize(
    ("mark", "imputer", "cautions"),
    [(None, {}, 1), (np.nan, {}, 0), (None, {"missing_values": None}, 0)],
)
def test_a_missing_level_is_given_as_it_was_fitted(mark, imputer, cautions):
    rows = pd.DataFrame({"home": ["own", "own", "rent", mark] * 20}, dtype=object)
    estimator = imputing(**imputer).fit(rows, [1, 1, 1, 0] * 20)
    model, loaded = fx.wrap(estimator), fx.load(rows).frame
    for frame in (rows, loaded):
        np.testing.assert_array_equal(model.predict_proba(frame), estimator.predict_proba(rows))
    assert ["two kinds" in each for each in model.cautions_for(loaded)] == [True] * cautions


def test_a_missing_mark_that_the_review_emptied_is_put_back_for_the_imputer():
    rows = ROWS[["net income"]].mask(ROWS["cards"] == 0, -999, axis=0)
    estimator = make_pipeline(SimpleImputer(missing_values=-999), LogisticRegression())
    expected = estimator.fit(rows, DEFAULT).predict_proba(rows)
    np.testing.assert_allclose(fx.wrap(estimator).predict_proba(rows.mask(rows < 0)), expected)


@pytest.mark.parametrize("then", [[], [OneHotEncoder(handle_unknown="ignore")]])
def test_nan_stays_nan_where_an_earlier_imputer_fills_it(then):
    rows = pd.DataFrame({"years": [np.nan, -9, 1, 5, 5, 6] * 10})
    imputers = SimpleImputer(), SimpleImputer(missing_values=-9)
    estimator = make_pipeline(*imputers, *then, LogisticRegression()).fit(rows, [1, 0, 0] * 20)
    np.testing.assert_allclose(
        fx.wrap(estimator).predict_proba(rows), estimator.predict_proba(rows)
    )


def test_a_number_is_not_taken_for_the_category_that_a_person_lacks():
    grade = pd.Categorical(["c", "a", "b"] * 20, ordered=True)
    rows = pd.DataFrame({"share": [0.0, 0.4, 0.7, 1.0] * 15, "grade": grade})
    estimator = light().fit(rows, rows["share"] > 0.5)
    lacking = rows.assign(grade=grade.take([-1] * 60, allow_fill=True))[2:3]
    assert fx.wrap(estimator).predict(lacking).tolist() == [True]


@pytest.mark.parametrize(
    ("estimator", "home", "message"),
    [
        (imputing(), "boat", "not fitted on 'boat' in 'home'"),
        (make_pipeline(FunctionTransformer(lambda x: x), imputing()), "boat", "'boat' in 'home'"),
        (light(), "boat", "not fitted on 'boat' in 'home'"),
        (imputing()[1:], None, "not fitted on missing values in 'home'"),
    ],
)
def test_a_level_that_the_model_would_ignore_is_a_caution(estimator, home, message):
    model = fx.wrap(estimator.fit(CODED[["home"]], DEFAULT))
    (caution,) = model.cautions_for(pd.DataFrame({"home": ["own", home]}))
    assert message in caution


@pytest.mark.parametrize("towns", [["Zürich", "Bern", "Genève"], ["東京", "大阪市", "京都府内"]])
def test_xgboost_gets_its_own_codes_for_levels_beyond_ascii(towns):
    rows = pd.DataFrame({"town": pd.Categorical(towns * 20, towns)})
    model = xgboost.XGBRegressor(n_estimators=3, enable_categorical=True).fit(rows, [1, 5, 9] * 20)
    for given in (fx.load(rows.astype(str)).frame, rows[:1].astype(str)):
        assert fx.wrap(model).predict(given).tolist() == model.predict(rows[: len(given)]).tolist()
