"""statsmodels, Fairlearn and torch, against their own answers."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import DemographicParity, ExponentiatedGradient, GridSearch
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain import api
from tests.models.borrowers import DEFAULT, ROWS

X, TABLE = ROWS[["net income", "cards"]], ROWS.assign(default=DEFAULT)
REVIEW = {"kinds": {"cards": "nominal", "grade": "ordinal"}}
DATA = fx.load(TABLE, target="default", favorable=0, sensitive=["sex"], review=REVIEW)
FORMULA = "default ~ np.log(Q('net income')) + cards + C(grade) + home + phone"


def stored(model):
    return api.open_case(fx.add_model(model, DATA)).model


@pytest.mark.parametrize(
    ("fit", "features"),
    [
        (lambda: smf.logit(FORMULA, TABLE).fit(disp=0), None),
        (lambda: smf.glm(FORMULA, DATA.frame, family=sm.families.Binomial()).fit(), None),
        (lambda: sm.Logit(DEFAULT, sm.add_constant(X)).fit(disp=0), None),
        (lambda: sm.Probit(DEFAULT, X).fit(disp=0), None),
        (lambda: sm.Logit(DEFAULT, sm.add_constant(X.to_numpy(), False)).fit(disp=0), list(X)),
    ],
    ids=["formula", "formula on categories", "constant", "no constant", "array"],
)
def test_statsmodels_results_give_the_chance_of_class_1(fit, features):
    results = fit()
    model = fx.wrap(results, favorable=0, threshold=0.6, features=features)
    expected = np.where(1 - results.predict() >= 0.6, 0, 1)
    for each, rows in ((model, ROWS.drop(columns="sex")), (stored(model), DATA.frame)):
        assert each.predict(rows).tolist() == expected.tolist()
        assert each.predict(rows[5:6]).tolist() == [expected[5]]


@pytest.mark.parametrize(("outcomes", "favorable"), [(["good", "bad"], "good"), ([False, True], 0)])
def test_a_glm_on_labels_scores_the_first_of_them(outcomes, favorable):
    table = ROWS.assign(result=np.array(outcomes)[DEFAULT])
    results = smf.glm("result ~ cards + home", table, family=sm.families.Binomial()).fit()
    model = fx.wrap(results, favorable=favorable, threshold=0.5)
    expected = smf.logit("default ~ cards + home", TABLE).fit(disp=0).predict() <= 0.5
    assert ((model.predict(ROWS) == favorable) == expected).all()


def test_results_saved_without_their_data_are_told_their_columns():
    results = sm.Logit(DEFAULT, sm.add_constant(X)).fit(disp=0)
    expected = results.predict()
    results.remove_data()
    np.testing.assert_allclose(fx.wrap(results, features=list(X)).predict(ROWS), expected)
    with pytest.raises(fx.FairexplainError, match="2 unnamed columns, and is given 3"):
        fx.wrap(results).predict(X.assign(grade=10))


def test_a_row_that_a_formula_leaves_out_is_no_decision():
    model = fx.wrap(smf.logit(FORMULA, TABLE).fit(disp=0), favorable=0, threshold=0.6)
    with pytest.raises(fx.FairexplainError, match="no probability or score for 1 of 300 rows"):
        model.predict(ROWS.assign(cards=ROWS["cards"].mask(ROWS.index == 3)))


@pytest.mark.parametrize(
    ("columns", "named"), [(["sex"], None), (["cards"], "cards"), (["sex", "cards"],) * 2]
)
def test_a_threshold_optimizer_is_told_each_persons_group(columns, named):
    optimizer = ThresholdOptimizer(estimator=LogisticRegression(), grid_size=20)
    optimizer.fit(X, DEFAULT, sensitive_features=ROWS[columns])
    chance = optimizer._pmf_predict(X, sensitive_features=ROWS[columns])[:, 1]
    model = stored(fx.wrap(optimizer, favorable=0, sensitive=named))
    assert set(model.feature_names_in_) == {*X, *columns}
    assert model.is_randomized
    sure, by_lot = np.isin(chance, (0, 1)), np.abs(chance - 0.5).argmin()
    assert (model.predict(DATA.frame)[sure] == chance[sure]).all()
    assert model.predict(DATA.frame[sure][:1]) == chance[sure][0]
    again = DATA.frame.take([by_lot] * 2000)
    assert (model.predict(again) != model.predict(again)).any()


def test_a_threshold_optimizer_is_not_left_to_guess():
    optimizer = ThresholdOptimizer(estimator=LogisticRegression(), grid_size=20)
    optimizer.fit(X, DEFAULT, sensitive_features=ROWS["cards"])
    with pytest.raises(fx.FairexplainError, match="Name those as `sensitive`"):
        fx.wrap(optimizer).predict(ROWS)
    with pytest.raises(fx.FairexplainError, match=r"none for '[fm]', '[fm]' in 'sex'"):
        fx.wrap(optimizer, sensitive=["sex"]).predict(ROWS)


@pytest.mark.filterwarnings("ignore:::fairlearn")
def test_reductions_read_their_estimators_columns():
    search = GridSearch(LogisticRegression(), DemographicParity(), grid_size=3)
    search.fit(X, DEFAULT, sensitive_features=ROWS["sex"])
    model = fx.wrap(search, favorable=0, threshold=0.6)
    assert ((model.predict(DATA.frame) == 0) == (search.predict_proba(X)[:, 0] >= 0.6)).all()
    assert not model.is_randomized

    mixture = ExponentiatedGradient(LogisticRegression(), DemographicParity(), max_iter=3)
    mixture.fit(X, DEFAULT, sensitive_features=ROWS["grade"])
    chance, model = mixture._pmf_predict(X)[:, 1], stored(fx.wrap(mixture))
    sure = np.isclose(chance, chance.round())
    assert (model.predict(DATA.frame)[sure] == chance[sure].round()).all()
    assert model.is_randomized


def test_a_torch_module_gets_a_function_that_works():
    torch = pytest.importorskip("torch")
    module = torch.nn.Linear(2, 1)
    with pytest.raises(fx.FairexplainError, match="takes a tensor") as refusal:
        fx.wrap(module).predict(X)
    names = {"module": module, "torch": torch}
    exec(str(refusal.value).split("`")[1], names)
    assert fx.wrap(names["score"], favorable=1, threshold=0.5).predict(X).shape == (300,)


def test_an_offset_is_not_silently_left_out():
    results = smf.glm("default ~ home", TABLE, family=sm.families.Binomial(), offset=X.cards).fit()
    with pytest.raises(fx.FairexplainError, match="fitted with an offset"):
        fx.wrap(results, favorable=0, threshold=0.5).predict(ROWS)
