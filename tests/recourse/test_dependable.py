"""``or_better`` on models whose answers can be read off. ``tests/proofs`` has the random cases."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import fairexplain as fx

DATA = pd.DataFrame(
    [(income, debt, sex) for income in range(41) for debt in range(11) for sex in (0, 1)],
    columns=["income", "debt", "sex"],
)
PERSON = {"income": 5, "debt": 8, "sex": 0}
INCOME, DEBT = fx.Action("income", direction="up"), fx.Action("debt", direction="down")


def with_a_gap(rows):
    return (rows["income"].between(10, 12) | (rows["income"] >= 30)).astype(int)


def only_a_pocket(rows):
    return rows["income"].between(10, 12).astype(int)


def as_tree(decide):
    return DecisionTreeClassifier(random_state=0).fit(DATA, decide(DATA))


def explain(model, actionable=(INCOME,), **asked):
    asked = {"desired": 1, "or_better": True} | asked
    return fx.explain(model, PERSON, data=DATA, actionable=actionable, **asked)


either_kind = pytest.mark.parametrize("build", [as_tree, lambda f: f], ids=["tree", "black box"])


@either_kind
def test_an_option_lies_beyond_the_last_gap(build):
    model = build(with_a_gap)
    assert explain(model, or_better=False).advice(0).endswith("between 10 and 12.")
    answer = explain(model)
    assert (answer.status, answer.dependable) == ("complete", True)
    assert answer.advice(0) == "Raise income from 5 to at least 30."


@either_kind
def test_a_larger_change_is_kept_where_the_smaller_one_is_not_dependable(build):
    def decide(rows):
        return only_a_pocket(rows) | ((rows["income"] >= 10) & (rows["debt"] <= 3))

    answer = explain(build(decide), [INCOME, DEBT])
    assert answer.rows[["income", "debt"]].to_numpy().tolist() == [[10, 3]]


@either_kind
def test_no_dependable_way_is_not_called_no_way(build):
    answer = explain(build(only_a_pocket))
    assert answer.status == "impossible" and "no dependable way" in answer.reason
    found = answer.diagnose()
    assert found.is_undependable and not found.is_enough
    examples = {opening.kind: opening.example for opening in found.openings}
    assert examples["or_better"] == "Raise income from 5 to between 10 and 12."


@either_kind
def test_nobody_goes_further_than_a_rule_allows(build):
    answer = explain(build(only_a_pocket), rules=[fx.AtMost("income", "debt", plus=4)])
    assert answer.rows["income"].tolist() == [10]


@either_kind
def test_advice_that_holds_does_so_further_on_too(build):
    def decide(rows):
        is_in_gap = (rows["sex"] == 1) & rows["income"].between(20, 24)
        return ((rows["income"] >= 10) & ~is_in_gap).astype(int)

    answer = explain(build(decide), sensitive=["sex"], must_hold=True)
    assert (answer.status, answer.rows["income"].tolist()) == ("complete", [25])


@pytest.mark.parametrize("method", ["auto", "nsga3"])
def test_a_search_says_that_it_only_sampled(method):
    fine = [fx.Action("income", direction="up", step=0.01), fx.Action("debt", step=0.01)]
    answer = explain(with_a_gap, fine, method=method, work=100_000, generations=10)
    assert (answer.status, answer.dependable, answer.least_proved) == ("partial", False, False)
    assert "is not proved" in answer.reason
    assert np.allclose(answer.rows["income"], 30)


def test_refused_far_corners_are_a_proof_on_a_grid_of_any_size():
    fine = [fx.Action("income", step=0.001), fx.Action("debt", step=0.001)]
    answer = explain(only_a_pocket, fine)
    assert (answer.status, answer.route) == ("impossible", "far corners")


def test_a_search_that_runs_out_of_work_claims_no_option_that_it_has_not_checked():
    noise = np.random.default_rng(0).random(len(DATA)) < 0.1
    model = as_tree(lambda rows: (rows["income"] - rows["debt"] > 10) ^ noise)
    asked = {"actionable": [INCOME, DEBT], "desired": True}
    whole = set(explain(model, **asked).rows.itertuples(index=False))
    answers = [explain(model, **asked, work=work) for work in (10, 20, 40, 80, 160, 320)]
    assert {answer.status for answer in answers} - {"complete"}
    for answer in answers:
        assert answer.status != "impossible"
        assert not answer.dependable or set(answer.rows.itertuples(index=False)) <= whole
