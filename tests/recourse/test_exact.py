"""Where a tolerance or a misread model would make a false proof, with answers known by hand."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, impute, linear_model, preprocessing, tree
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline

import fairexplain as fx
from fairexplain.recourse.exact import as_written, stepped


def scorecard(data, *weights, kind=linear_model.LinearRegression):
    model = kind().fit(data, np.arange(1, len(data) + 1))
    model.coef_, model.intercept_ = np.array(weights, dtype=float), 0.0
    return model


def options(model, person, data, desired=True, actionable=None, **settings):
    """The proved set, as sorted rows."""
    actionable = actionable or list(data)
    answer = fx.explain(
        model, person, data=data, desired=desired, actionable=actionable, **settings
    )
    assert answer.status == ("complete" if len(answer.rows) else "impossible"), answer.reason
    return sorted(answer.rows.itertuples(index=False, name=None))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_float_as_written_rounds_back_to_itself_and_keeps_its_order(dtype):
    random = np.random.default_rng(0)
    drawn = (random.normal(size=300) * 10.0 ** random.integers(-30, 30, 300)).astype(dtype)
    floats = np.unique([drawn, np.nextafter(drawn, np.inf)])
    written = [as_written(number) for number in floats]
    assert written == sorted(set(written))
    assert np.array(written, dtype=float).astype(dtype).tolist() == floats.tolist()


def test_steps_that_floats_skip_are_rounded_toward_the_person():
    values = stepped(2**24 + 2, 1, 1, np.arange(-4, 4), np.dtype("float32"))
    assert (values - 2**24).tolist() == [-2, -1, 0, 2, 2, 2, 4, 4]


@pytest.mark.parametrize("low", [None, 2550, 3000 * 0.85, np.nextafter(2550, 0)])
@pytest.mark.parametrize("high", [3450, 3000 * 1.15])
def test_a_limit_from_float_arithmetic_moves_no_step(low, high):
    data = pd.DataFrame({"pay": [500, 3000, 5000]})
    action = fx.Action("pay", low=low, high=high)
    assert options(scorecard(data, 1), {"pay": 3000}, data, (3300, None), [action]) == [(3300,)]


def test_a_limit_just_short_of_a_step_is_kept_and_pointed_out():
    data = pd.DataFrame({"pay": [500, 3000, 5000]})
    action = fx.Action("pay", high=3000 * 1.15)
    answer = fx.explain(lambda r: r.pay >= 3450, data[1:2], data=data, desired=1, actionable=action)
    assert answer.status == "impossible"
    assert "3449.9999999999995 of pay just leaves out 3,450" in answer.notes[0]


@pytest.mark.parametrize("start", [0, 1_700_000_000_000, 1_700_000_000_000_000_001])
def test_rules_hold_to_the_unit_at_any_size(start):
    data = pd.DataFrame({"level": [0, 1], "paid": [start, start + 10], "due": start + 5})
    later = [fx.IfThen("level", "up", "paid", "up", by=2)]
    found = options(lambda rows: rows.level > 0, data[:1], data, rules=later)
    assert found == [(1, start + 2, start + 5)]
    in_time = [fx.AtMost("paid", "due")]
    assert options(lambda rows: rows.paid > start + 5, data[:1], data, rules=in_time) == []


def test_a_rule_means_the_third_or_the_tenths_that_were_written():
    data = pd.DataFrame({"loan": [0.1, 1000.0], "pay": [3000, 3000], "cap": 0.1 + 0.2})
    third, capped = fx.AtMost("loan", "pay", times=1 / 3), fx.AtMost("loan", "cap")
    assert options(lambda r: r.loan >= 1000, data[:1], data, rules=[third])[0][0] == 1000
    assert options(lambda r: r.loan >= 0.3, data[:1], data, rules=[capped])[0][0] == 0.3


@pytest.mark.parametrize(
    ("dtype", "prices"),
    [
        ("float64", [10_000_000.2, 10_000_000.3, 10_000_000.4]),
        ("float64", [1e-20, 2e-20, 3e-20]),
        ("float32", [0.2, 0.3, 0.4]),
        ("float32", [200_000.25, 200_000.5, 200_000.75]),
        ("int64", [2**60, 2**60 + 1, 2**60 + 2]),
    ],
)
@pytest.mark.parametrize("is_missing", [False, True])
def test_both_sides_of_a_tie_are_kept(dtype, prices, is_missing):
    data = pd.DataFrame({"price": prices}, dtype=dtype.capitalize() if is_missing else dtype)
    ends, person = data.price[[0, 2]], {"price": None if is_missing else data.price[1]}
    for action in (fx.Action("price"), fx.Action("price", allowed=data.price.tolist())):
        found = options(lambda rows: rows.price.isin(ends), person, data, actionable=[action])
        assert [price for (price,) in found] == ends.tolist()


def test_totals_are_compared_beyond_what_floats_tell_apart():
    data = pd.DataFrame({"cars": [0, 1], "cents": [0, 10**15]})
    cents = fx.Action("cents", high=3)
    found = options(
        lambda rows: rows.cars > 0, data[:1], data, True, ["cars", cents], distance="weighted"
    )
    assert found == [(1, 0)]


def test_a_tie_that_a_rule_or_another_model_rejects_hides_nothing():
    data = pd.DataFrame({"degree": [1, 2, 3, 4], "age": [20, 60, 30, 40]})
    model, person = scorecard(data, 10, 0), {"degree": 1, "age": 30}
    takes_time = [fx.IfThen("degree", "up", "age", "up", by=2)]
    assert options(model, person, data, (40, None), rules=takes_time) == [(4, 32)]
    both = [model, lambda rows: 1.0 * rows.age + 8]
    assert options(both, person, data, (40, None)) == [(4, 32)]


def test_a_poisson_prediction_that_underflows_is_still_at_most_0():
    data = pd.DataFrame({"x": [0, -2000]})
    model = scorecard(data, 1, kind=linear_model.PoissonRegressor)
    first = next(x for x in range(0, -2000, -1) if np.exp(x) == 0)
    assert options(model, data[:1], data, (None, 0)) == [(first,)]


def test_a_missing_value_in_a_native_category_takes_its_own_side():
    rows = itertools.product(["u", "v", "w", None], [0, 69, 70, 71, 72, 4000])
    data = pd.DataFrame([*rows] * 25, columns=["job", "x"]).astype({"job": "category"})
    model = ensemble.HistGradientBoostingClassifier(max_iter=20)
    model.fit(data, (data.job != "u") & data.x.between(70, 71))
    assert [x for _, x in options(model, {"job": None, "x": 0}, data, actionable=["x"])] == [70]


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_function_that_makes_missing_values_for_an_imputer():
    data = pd.DataFrame({"balance": [-900, 59, 60, 61, 62, 2500, 3000, 6000]})
    bent = preprocessing.FunctionTransformer(np.sqrt)
    model = make_pipeline(bent, impute.SimpleImputer(), tree.DecisionTreeClassifier())
    model.fit(data, data.balance.between(60, 61))
    assert options(model, {"balance": 3000}, data) == [(61,)]


@pytest.mark.parametrize("size", [1e60, 1e-60])
def test_leaves_beyond_float32(size):
    data = pd.DataFrame(itertools.product(range(30), repeat=2), columns=["a", "b"])
    model = tree.DecisionTreeRegressor().fit(data, 1.0 * ((data.a == 17) & (data.b == 12)))
    model.tree_.value[:] *= size
    assert options(model, data[:1], data, (size / 2, None)) == [(17, 12)]


def test_a_pipeline_that_drops_a_column_is_still_read():
    data = pd.DataFrame({"note": ["p", "q"], "pay": [0, 10**7]})
    model = make_pipeline(
        make_column_transformer(("passthrough", ["pay"])), tree.DecisionTreeClassifier()
    )
    model.fit(data, [False, True])
    assert options(model, {"pay": 0}, data, actionable=["pay"]) == [(5_000_001,)]


def test_large_numbers_are_shown_in_full():
    data = pd.DataFrame({"due": [1_700_000_000_000, 1_700_000_000_001]})
    answer = fx.explain(lambda r: r.due % 2, data[:1], data=data, desired=1, actionable="due")
    assert answer.sentence(0) == "Raise due from 1,700,000,000,000 to 1,700,000,000,001."


def test_a_missing_value_filled_in_coarser_steps_says_so():
    data = pd.DataFrame({"pay": [0, 50_000, None]})
    answer = fx.explain(lambda r: r.pay > 9, data[2:], data=data, desired=True, actionable="pay")
    assert answer.notes == ("The missing pay was filled in only at steps of 50.",)
