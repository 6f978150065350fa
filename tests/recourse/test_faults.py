"""Kinds of fault that users of other counterfactual tools report, one test each."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain.recourse import budget, tasks
from tests.recourse.support import (
    ACTIONABLE,
    applicants,
    assert_exact,
    assert_guarantees,
    gives,
    pareto_set,
    pipeline,
    refused,
)

X, _, DECISION = applicants()
PERSON = {"income": 12, "debt": 0.7, "savings": "low", "home": "rent", "years": 3, "sex": "f"}


def rich(rows):
    return np.where(rows.income >= 20, "yes", "no")


def explain(model, person=PERSON, *, data=X, desired="yes", actionable=ACTIONABLE, **options):
    return fx.explain(model, person, data=data, desired=desired, actionable=actionable, **options)


def test_frozen_columns_ride_along_unchanged_and_the_model_never_sees_the_target():
    seen = set()

    def model(rows):
        seen.update(rows.columns)
        return rich(rows)

    data = X.assign(account=2**60 + X.index, loan=DECISION)
    answer = explain(model, data.query("income < 20").iloc[[0]], data=data, target="loan")
    assert "loan" not in seen
    assert answer.rows.account.tolist() == [data.query("income < 20").account.iloc[0]]


def test_no_result_leaves_its_range_even_for_a_person_outside_it():
    answer = explain(rich, actionable=[fx.Action("income", low=23, high=30, step=5)])
    assert answer.rows.income.tolist() == [27]
    assert explain(rich, actionable=[fx.Action("income", high=19)]).status == "impossible"


@pytest.mark.parametrize("dtype", ["uint8", "int32", "Int64", "float32"])
def test_numbers_keep_their_dtype_and_are_not_off_by_one(dtype):
    data = X[["income", "debt"]].astype({"income": dtype})
    person = pd.Series({"income": 25.0, "debt": 0.5})  # as `iloc` gives a row of numbers
    answer = explain(
        lambda r: r.income < 14, person, data=data, desired=True, actionable=["income"]
    )
    assert (answer.rows.income.dtype, answer.rows.income.tolist()) == (dtype, [13])
    assert answer.distances.income.tolist() == [12]


def test_a_range_or_step_beyond_the_dtype_widens_it():
    data = X.astype({"income": "uint8"})
    far = [fx.Action("income", high=400, step=0.5)]
    answer = explain(lambda rows: rows.income > 300, data=data, desired=True, actionable=far)
    assert answer.rows.income.tolist() == [300.5]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_rounding_to_the_datas_decimals_cannot_undo_the_decision(dtype):
    data = X.astype({"debt": dtype})
    answer = explain(lambda r: r.debt <= 0.3, data=data, desired=True, actionable=["debt"])
    assert answer.rows.debt.tolist() == [np.dtype(dtype).type(0.3)]
    assert answer.sentence(0) == "Lower debt from 0.7 to 0.3."


def test_float_noise_in_the_data_costs_no_value_at_the_end_of_a_range():
    data = pd.DataFrame({"debt": [0.1 * 3, 0.7 + 0.1]})  # just over 0.3, and just under 0.8
    answer = explain(lambda r: r.debt > 0.75, data[:1], data=data, desired=True, actionable="debt")
    assert answer.distances.debt.tolist() == [0.5]


def test_categories_that_are_numbers_or_booleans():
    data = pd.DataFrame(
        {"region": pd.Categorical([10, 2, 7] * 2), "insured": [True, False] * 3, "plan": [1, 9] * 3}
    )
    answer = explain(
        lambda rows: (rows.region == 10) | rows.insured | (rows.plan > 4),
        {"region": 2, "insured": False, "plan": 1},
        data=data,
        desired=True,
        actionable=["region", "insured", fx.Action("plan", order=[9, 1])],
    )
    assert answer.rows.dtypes.to_dict() == data.dtypes.to_dict()
    assert set(answer.rows.itertuples(index=False)) == {(10, False, 1), (2, True, 1), (2, False, 9)}
    assert answer.distances.sum(axis=1).tolist() == [1, 1, 1]


def test_the_range_stretches_to_a_person_outside_the_data():
    answer = explain(lambda r: r.income < 90, PERSON | {"income": 99}, desired=True)
    assert (answer.status, answer.rows.income.tolist()) == ("complete", [89])


@pytest.mark.parametrize("names", [["income", "savings"], ["debt", "home"]])
def test_a_person_with_missing_values_that_the_model_accepts(names):
    data = X.assign(debt=X.debt.mask(X.index % 5 == 0), home=X.home.mask(X.index % 3 == 0))
    data = data.astype({"home": "category", "sex": "category"})
    model = HistGradientBoostingClassifier(max_iter=15).fit(data, DECISION)
    incomplete = data.assign(debt=np.nan, home=data.home.mask(X.index >= 0))
    nearest = incomplete.iloc[[np.abs(model.predict_proba(incomplete)[:, 1] - 0.45).argmin()]]
    answer = explain(model, nearest, data=data, actionable=names)
    listed = explain(model.predict, nearest, data=data, actionable=names)
    assert (answer.status, answer.route, listed.route) == (
        "complete",
        "branch and bound",
        "enumeration",
    )
    pd.testing.assert_frame_equal(answer.rows, listed.rows)
    assert answer.rows[["debt", "home"]].drop(columns=names, errors="ignore").isna().all(axis=None)
    assert np.isfinite(answer.distances).all(axis=None)
    assert answer.changed.equals(answer.distances > 0)


def test_a_column_with_no_spread():
    answer = explain(rich, data=X.assign(years=3), actionable=["years", "income"])
    assert answer.distances.to_numpy().tolist() == [[0, 8]]
    assert np.isfinite(answer.effort()).all()
    assert answer.notes == ("The limits leave no other value for years.",)


def test_a_threshold_other_than_a_half():
    fitted = pipeline(LogisticRegression())
    answer = explain(fx.wrap(fitted, favorable="yes", threshold=0.8), desired=None)
    assert len(answer.rows)
    assert (fitted.predict_proba(answer.rows)[:, 1] >= 0.8).all()


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_boosting_libraries_get_their_categorical_dtypes(library):
    module = pytest.importorskip(library)
    data = X.astype({"home": pd.CategoricalDtype(["rent", "own", "free"]), "sex": "category"})
    model = (
        module.LGBMClassifier(n_estimators=15, verbose=-1, n_jobs=1)
        if library == "lightgbm"
        else module.XGBClassifier(n_estimators=15, enable_categorical=True, n_jobs=1)
    ).fit(data, (DECISION == "yes").astype(int))
    [person] = refused(gives(model, 1), 1, data)
    answer = explain(model, person.iloc[0].to_dict(), data=data, desired=1)
    assert answer.rows.dtypes.to_dict() == data.dtypes.to_dict()
    assert_exact(answer, pareto_set(gives(model, 1), person, data=data))


@pytest.mark.parametrize("method", ["auto", "nsga3"])
@pytest.mark.parametrize("needed", [1.2005, 99], ids=["reachable", "unreachable"])
def test_a_slow_model_cannot_make_the_search_hang(method, needed, monkeypatch):
    """Time is simulated: a call takes 20 ms, and a row 1 ms."""
    now = [0.0]
    for module in (budget, tasks):
        monkeypatch.setattr(module, "monotonic", lambda: now[0])

    def slow(rows):
        now[0] += 0.02 + 0.001 * len(rows)
        return (rows.sum(axis=1) > needed).to_numpy()

    data = pd.DataFrame(np.random.default_rng(0).random((30, 4)).round(3), columns=[*"abcd"])
    person = pd.DataFrame([[0.1] * 4], columns=data.columns)
    answer = explain(
        slow, person, data=data, desired=True, actionable=[*data], method=method, seconds=3
    )
    assert now[0] <= 3.2
    assert answer.cut_short and "The time limit of 3 s cut the search short" in answer.reason
    assert answer.status == ("partial" if needed < 4 else "not_found")
    if needed < 4:
        assert_guarantees(answer, slow, person, [*data], dict.fromkeys(data, 0.001))


def test_nothing_found_comes_with_a_reason_and_with_what_would_help():
    def model(rows):
        return 2 * rows.income + 5 * rows.years + 100 * (rows.sex == "m")

    limited = [fx.Action("income", high=15)]
    answer = explain(model, desired=(60, None), actionable=limited, sensitive=["sex"])
    assert answer.reason == (
        "Proved: no allowed change to income gives a prediction of at least 60. "
        "The model was asked as a black box, because it is a function."
    )
    diagnosis = answer.diagnose()
    assert (diagnosis.sentence, diagnosis.score_now, diagnosis.score_nearest) == (
        "Raise income from 12 to 15.",
        39,
        45,
    )
    assert {(each.kind, each.action.name) for each in diagnosis.openings} == {
        ("range", "income"),
        ("variable", "years"),
    }


def test_a_variable_that_cannot_move_keeps_its_dtype():
    """Wider, it would take a float32 pipeline to float64, and move a score on the cut-off."""
    frame = pd.DataFrame({"a": np.arange(9, dtype="float32"), "b": np.arange(9, dtype="uint8")})
    actions = ["a", fx.Action("b", step=0.5, direction="down")]
    asked = {"data": frame, "desired": True, "actionable": actions}
    answer = fx.explain(lambda rows: rows["a"] > 3, frame.iloc[[0]], **asked)
    assert answer.rows.dtypes.equals(frame.dtypes) and answer.rows["a"].tolist() == [4]
