"""A table of people: each gets the answer that they get alone, from calls that they share."""

from itertools import count

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import fairexplain as fx
from fairexplain.recourse import budget, tasks

NUMBERS = ["income", "debt"]


def borrowers(rows=600):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"income": random.lognormal(3.5, 0.5, rows), "debt": random.integers(1, 90_000, rows)}
    )
    return table, table.income / 30 - table.debt / 40_000 + random.normal(0, 0.3, rows) > 0.3


@pytest.mark.parametrize("steps", [(), (StandardScaler(),), (FunctionTransformer(np.log),)])
def test_a_split_is_found_on_everyones_own_steps(steps):
    """Long axes are never listed. With a step of 0.003 or 7, no two people share their values."""
    table, repaid = borrowers()
    trees = LGBMClassifier(n_estimators=8, verbose=-1) if steps else DecisionTreeClassifier()
    model = make_pipeline(*steps, trees).fit(table, repaid)
    people = table[~model.predict(table)].head(12)
    for name, step, side in (("income", 0.003, 1), ("debt", 7, -1)):
        action = fx.Action(name, step=step, direction="up" if side > 0 else "down")
        found = fx.explain_all(model, people, data=table, desired=True, actionable=[action]).people
        ordered = np.sort(table[name])
        for (_, person), effort in zip(people.iterrows(), found.least_effort, strict=True):
            values = np.arange(person[name], ordered[-1 if side > 0 else 0], side * step)
            accepted = model.predict(pd.DataFrame({**person, name: values}))
            least = step * accepted.argmax() if accepted.any() else np.nan
            assert effort * (ordered[-7] - ordered[6]) == pytest.approx(least, nan_ok=True)


def test_a_black_box_is_asked_about_many_people_in_each_call():
    table, _ = borrowers()
    calls = []

    def model(rows):
        calls.append(len(rows))
        return (rows.income * 1000 > rows.debt).to_numpy()

    people = table[~model(table)].head(100)
    actions = [fx.Action("income", step=20), fx.Action("debt", step=20_000)]
    asked = {"data": table, "desired": True, "actionable": actions}
    calls.clear()
    found = fx.explain_all(model, people, workers=1, **asked).people
    assert len(calls) < len(people) / 2
    alone = [fx.explain(model, people[k : k + 1], **asked) for k in range(5)]
    assert [(each.status, each.sentence(0)) for each in alone] == [
        *zip(found.status[:5], found.advice[:5], strict=True)
    ]


def test_one_persons_trouble_changes_nobody_elses_answer():
    table, repaid = borrowers()
    model = LogisticRegression().fit(table, repaid)
    people = table[~model.predict(table)].head(40).reset_index(drop=True)
    asked = {"data": table, "desired": True, "actionable": NUMBERS, "distance": "weighted"}
    usual = fx.explain_all(model, people, **asked).people
    people.loc[[3, 20, 30], "income"] = np.nan, np.inf, -1e30  # the model, the type, the steps
    found = fx.explain_all(model, people, **asked).people
    assert found.index[found.error != ""].tolist() == [3, 20, 30]
    pd.testing.assert_frame_equal(found.drop([3, 20, 30]), usual.drop([3, 20, 30]))


@pytest.mark.parametrize("is_read", [True, False], ids=["trees", "black box"])
def test_a_slow_machine_changes_no_answer(is_read, monkeypatch):
    table, repaid = borrowers()
    trees = LGBMClassifier(n_estimators=30, verbose=-1).fit(table, repaid)
    person = table[~trees.predict(table)][:1]
    model = trees if is_read else lambda rows: trees.predict(rows)
    asked = {"data": table, "desired": True, "actionable": NUMBERS, "work": 8000}
    quick = fx.explain(model, person, **asked)
    advice, hours = quick.advice(0), count(step=3600)
    for module in (budget, tasks):
        monkeypatch.setattr(module, "monotonic", lambda: next(hours))
    slow = fx.explain(model, person, **asked)
    assert slow.rows.equals(quick.rows) and slow.advice(0) == advice and not slow.cut_short
    assert fx.explain(model, person, **asked, seconds=5).cut_short


def test_one_rich_applicant_sets_neither_the_span_nor_the_step():
    table, repaid = borrowers()
    model = LogisticRegression().fit(table, repaid)
    person = table[~model.predict(table)][:1]
    rich = table.assign(income=table.income.mask(table.income == table.income.max(), 1e9))
    asked = {"desired": True, "actionable": NUMBERS, "distance": "weighted"}
    usual, other = (fx.explain(model, person, data=each, **asked) for each in (table, rich))
    assert other.spans == usual.spans
    assert other.least_bound == pytest.approx(usual.least_bound, abs=0.01)
