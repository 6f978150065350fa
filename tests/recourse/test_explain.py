"""The answer as users read it, the request as jobs store it, and users' mistakes."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain.datasets.dataset import Dataset
from fairexplain.recourse.actions import as_actions
from fairexplain.recourse.explainer import Explainer
from fairexplain.recourse.fronts import dominated
from fairexplain.recourse.request import Request
from tests.recourse.support import (
    ACTIONABLE,
    applicants,
    as_set,
    assert_guarantees,
    gives,
    pipeline,
    refused,
    searched,
)

X, MERIT, DECISION = applicants()
MODEL = pipeline(LogisticRegression())
PERSON = {"income": 14, "debt": 0.7, "savings": "low", "home": "rent", "years": 5, "sex": "f"}
DATA = Dataset(
    X.assign(loan=DECISION),
    target="loan",
    favorable="yes",
    sensitive=("sex",),
    actionable=(*ACTIONABLE, "sex"),
    units={"income": "k$"},
)


def either(rows):
    return np.where((rows.income >= 20) | (rows.home == "own") | (rows.sex == "m"), "yes", "no")


def test_options_read_as_sentences_and_rank_by_costs():
    answer = fx.explain(either, PERSON, data=DATA)
    assert [answer.sentence(option) for option in answer.rows.index] == [
        "Raise income from 14 to 20 k$.",
        'Change home from "rent" to "own".',
    ]
    assert answer.effort().tolist() == pytest.approx([6 / 15, 1])
    assert answer.ranked({"income": 3}).index.tolist() == [1, 0]
    assert pickle.loads(pickle.dumps(answer)).rows.equals(answer.rows)


def test_a_diverse_few_begin_with_the_least_effort_and_change_different_things():
    answer = fx.explain(MODEL, PERSON, data=DATA)
    few = answer.diverse(3)
    assert few[0] == answer.effort().idxmin()
    assert len(answer.changed.loc[few].drop_duplicates()) == 3


def test_sensitive_attributes_stay_frozen_until_freed():
    assert set(fx.explain(either, PERSON, data=DATA).rows.sex) == {"f"}
    for freed in ({"free_sensitive": True}, {"actionable": ["sex"]}):
        answer = fx.explain(either, PERSON, data=DATA, **freed)
        assert "m" in set(answer.rows.sex)
        assert "probe the model for bias" in answer.notes[0]


def test_a_studys_model_brings_its_own_outcome_and_sensitive_attributes():
    model = searched("logistic", {"C": 1}, 0.5, 0.0)
    answer = fx.explain(model, PERSON, data=DATA.frame, actionable=["income"], free_sensitive=True)
    assert list(answer.distances) == ["income", "sex"]
    assert set(model.predict(answer.rows)) == {"yes"}


def test_already_met():
    answer = fx.explain(either, PERSON | {"income": 22}, data=DATA)
    assert (answer.status, len(answer.rows), list(answer.distances)) == (
        "already_met",
        0,
        ACTIONABLE,
    )


def test_a_regression_value_with_its_tolerance():
    answer = fx.explain(
        lambda rows: rows.income / 3, PERSON, data=X, desired=7, tolerance=0.4, actionable="income"
    )
    assert answer.rows.income.tolist() == [20]


def test_a_large_set_is_thinned_but_keeps_its_extremes_and_single_changes():
    whole = fx.explain(MODEL, PERSON, data=DATA)
    thin = fx.explain(MODEL, PERSON, data=DATA, max_options=12)
    assert (whole.status, thin.status, len(thin.rows)) == ("complete", "partial", 12)
    singles = whole.rows[whole.changed.sum(axis=1) == 1]
    assert set() < as_set(singles) < as_set(thin.rows) < as_set(whole.rows)
    assert thin.distances.max().equals(whole.distances.max())


def test_fifteen_variables_of_a_black_box():
    data = pd.DataFrame(np.random.default_rng(1).normal(size=(99, 15)).round(2)).add_prefix("x")

    def model(rows):
        x = rows.to_numpy()
        return np.tanh(x).sum(axis=1) + x[:, 0] * x[:, 1] > 4

    [person] = refused(model, 1, data)
    options = {"data": data, "desired": True, "actionable": list(data)}
    answer = fx.explain(model, person, **options)
    assert answer.status == "partial"
    assert_guarantees(answer, model, person, list(data), dict.fromkeys(data, 0.01))
    assert fx.explain(model, person, **options).rows.equals(answer.rows)


def test_an_explainer_gives_each_person_what_explain_gives():
    explainer = Explainer(MODEL, DATA, Request(as_actions(ACTIONABLE)))
    for person in refused(gives(MODEL, "yes"), 3):
        alone, shared = fx.explain(MODEL, person, data=DATA), explainer.explain(person)
        assert alone.status == shared.status
        assert alone.rows.equals(shared.rows)


def test_a_request_survives_json():
    matrix = {"own": {"own": 0, "rent": 2}, "rent": {"own": 2, "rent": 0}}
    request = Request(
        (
            fx.Action("income", low=np.int64(5), step=0.5, direction="up"),
            fx.Action("home", distances=matrix, allowed=["own"]),
            fx.Action("flag", order=[False, True]),
        ),
        desired=(3.5, None),
        rules=(fx.AtMost("a", "b", times=2), fx.IfThen("a", "up", "b", "down", by=1)),
        costs={"income": 2.0},
    )
    again = Request.from_json(TypeAdapter(Request).dump_json(request).decode())
    assert again == request
    assert again.actions[2].order[0] is False
    with pytest.raises(fx.FairexplainError, match="actions"):
        Request.from_json("{}")


@pytest.mark.parametrize("or_equal", [False, True])
def test_dominance_by_bit_sets_agrees_with_pairwise_comparison(or_equal):
    points, front = np.split(
        np.random.default_rng(0).integers(0, 9, (2400, 7)).astype(float), [300]
    )
    no_worse = (front <= points[:, None]).all(axis=2)
    expected = (no_worse & (or_equal | (front < points[:, None]).any(axis=2))).any(axis=1)
    assert (dominated(points, front, or_equal=or_equal) == expected).all()


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ({"actionable": []}, "Nothing is actionable"),
        ({"actionable": ["incme"]}, "Did you mean 'income'"),
        ({"actionable": ["loan"]}, "the outcome itself"),
        ({"actionable": ["debt", "debt"]}, "actionable twice"),
        ({"actionable": [fx.Action("income", low=9, high=3)]}, "above its high end"),
        ({"actionable": [fx.Action("income", low="few")]}, "takes finite numbers"),
        ({"actionable": [fx.Action("home", direction="up")]}, "has no order"),
        ({"actionable": [fx.Action("home", order=["own", "rent"])]}, "leaves out 'free'"),
        ({"actionable": [fx.Action("home", allowed=["boat"])]}, "'boat' does not occur"),
        ({"actionable": [fx.Action("home", distances=[[0, 1], [1, 0]])]}, "a row and a column"),
        ({"rules": ["income < debt"]}, "never text or code"),
        ({"rules": [fx.AtMost("home", "income")]}, "needs an order for 'home'"),
        ({"desired": "maybe"}, "'maybe' does not occur"),
        ({"desired": "maybe", "model": either}, "'maybe' does not occur"),
        ({"desired": (1, 2)}, "is a classifier"),
        ({"desired": 3.5, "model": lambda rows: rows.debt}, "tolerance"),
        ({"desired": (None, None), "model": lambda rows: rows.debt}, "one may be None"),
        ({"person": {"income": 3}}, "no value for 'debt'"),
        ({"person": PERSON | {"debt": "much"}}, "must be a number"),
        ({"person": PERSON | {"home": "boat"}}, "boat"),
        ({"person": X}, "one row"),
        ({"data": X.drop(columns="years"), "actionable": ["debt"]}, "lacks: 'years'"),
        ({"model": []}, "empty"),
        ({"seconds": 0}, "`seconds` must be"),
        ({"costs": {"debt": -1}}, "cost of 'debt'"),
        ({"method": "dice"}, "Unknown method"),
        ({"method": "nsga3", "partitions": 40}, "population of at least"),
    ],
)
def test_a_mistake_names_its_cause(mistake, words):
    arguments = {"model": MODEL, "person": PERSON, "data": DATA, **mistake}
    with pytest.raises(fx.FairexplainError, match=words):
        fx.explain(**arguments)


@pytest.mark.parametrize(
    "limits",
    [{"step": 0}, {"direction": "left"}, {"allowed": "own"}, {"distances": [[0, 1], [2, 0]]}],
)
def test_a_wrong_action_is_refused_at_once(limits):
    with pytest.raises(fx.FairexplainError, match="'home'"):
        fx.Action("home", **limits)
