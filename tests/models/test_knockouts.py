"""Conditions beside SQLite's own reading of them, and a model's policy beside plain NumPy."""

import pickle
import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fairexplain as fx

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "late": RANDOM.choice([0, 1, 2, 3, np.nan], 400),
        "debt": RANDOM.integers(0, 90, 400).astype(float),
        "net income": RANDOM.integers(20, 120, 400).astype(float),
        "home": pd.Categorical(RANDOM.choice(["own", "rent", "a # b", None], 400)),
        "fraud": RANDOM.random(400) < 0.1,
        "sex": RANDOM.choice(["f", "m"], 400),
    }
)
ROWS["default"] = (ROWS["debt"] + RANDOM.normal(0, 20, 400) > 60).astype(int)
SCORED = ROWS[["debt", "net income"]]
FITTED = LogisticRegression().fit(SCORED, ROWS["default"])
CHANCE = FITTED.predict_proba(SCORED)[:, 1]
LATE = fx.Knockout("late > 1", reason="Late payments")
RULE = {"threshold": 0.2, "favorable_side": "below"}


@pytest.mark.parametrize(
    "typed",
    [
        "late > 1",
        "1 <= late",
        "late = 2 OR home <> 'own'",
        "NOT (late >= 2 AND home = 'rent')",
        "not (late < 1 or debt / `net income` > 0.6)",
        "home not in ('own', 'a # b') and late is not null",
        "late in (0, 3) or home is NULL",
        "not fraud and debt > `net income` - 30",
        "fraud = true or late != -1",
    ],
)
def test_a_condition_refuses_those_whom_sql_selects(typed):
    with sqlite3.connect(":memory:") as database:
        ROWS.to_sql("people", database)
        selected = pd.read_sql(f"select `index` from people where {typed}", database)["index"]
    model = fx.wrap(
        FITTED, threshold=1, favorable_side="below", knockouts=[fx.Knockout(typed, "No")]
    )
    assert np.flatnonzero(model.predict(ROWS)).tolist() == selected.tolist()


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("__import__('os').getcwd() > 0", "Cannot read"),
        ("late.real > 0", "Cannot read"),
        ("late > 1 # or debt > 0", "Cannot read"),
        ("1 > 0", "Cannot read"),
        ("late > 1 / 0", "Cannot read"),
        ("applied > 2024-01-01", "Only numbers have an order"),
        ("debt > 45%", "without the sign"),
        ("debt > 10,000", "thousands separator"),
        ("debt > 0,5", "decimal point"),
        ("late > 0 or " * 200 + "fraud", "2,000 characters"),
    ],
)
def test_whatever_else_is_typed_is_refused_with_its_cause(typed, said):
    with pytest.raises(fx.FairexplainError, match=said):
        fx.Knockout(typed, reason="No")


@pytest.mark.parametrize(
    "typed",
    [
        "a / b > 0.6",
        "0.6 >= a / b",
        "(a - 1) / (b + c) < c",
        "2 / b != 1",
        "-2 / b > 0",
        "a / 2 > 0",
    ],
)
def test_a_ratio_over_zero_is_infinite_as_in_pandas(typed):
    rows = pd.DataFrame(RANDOM.integers(-2, 3, (400, 3)), columns=[*"abc"]).join(SCORED)
    model = fx.wrap(FITTED, favorable=0, knockouts=[fx.Knockout(typed, "No")])
    assert model.knocked_out(rows)[:, 0].tolist() == rows.eval(typed).tolist()


def test_a_division_by_zero_within_a_formula_raises_a_question():
    model = fx.wrap(FITTED, **RULE, knockouts=[fx.Knockout("debt / late * 2 > 150", "No")])
    count = ((ROWS["late"] == 0) & (ROWS["debt"] > 0)).sum()
    with pytest.raises(fx.FairexplainError, match=f"divides by zero for {count} rows"):
        fx.add_model(model, ROWS, target="default", favorable=0)


def test_a_limit_on_single_precision_numbers_is_met_as_it_was_written():
    rows = SCORED[:2].assign(ratio=np.float32([0.3, 0.31]))
    model = fx.wrap(FITTED, favorable=0, knockouts=[fx.Knockout("ratio > 0.3", "No")])
    assert model.knocked_out(rows).tolist() == [[False], [True]]


def test_a_band_refers_and_a_knockout_refuses_whatever_the_score():
    refer = float(np.sort(CHANCE)[250])  # somebody is on the band's end
    model = fx.wrap(FITTED, **RULE, refer=refer, knockouts=[LATE])
    expected = [
        1 if late > 1 or chance > refer else "referred" if chance > 0.2 else 0
        for late, chance in zip(ROWS["late"], CHANCE, strict=True)
    ]
    assert set(expected) == {0, 1, "referred"}
    saved = fx.open_model(fx.add_model(model, ROWS, target="default", favorable=0))
    for each in (model, pickle.loads(pickle.dumps(model)), saved):
        assert each.predict(ROWS).tolist() == expected
    assert model.without_policy.predict(ROWS).tolist() == (CHANCE > 0.2).tolist()


def test_a_saved_models_policy_can_be_changed_removed_and_taken_back():
    model = fx.wrap(FITTED, **RULE, refer=0.5, knockouts=[LATE])
    saved = fx.open_model(fx.add_model(model, ROWS, target="default", favorable=0))
    saved.update(threshold=0.3)
    assert (saved.settings.refer, saved.settings.knockouts) == (0.5, (LATE,))
    saved.update(refer=False, knockouts=[])
    assert saved.predict(ROWS).tolist() == (CHANCE > 0.3).tolist()
    saved.update(threshold=None, refer=None, knockouts=None)
    assert saved.predict(ROWS).tolist() == model.predict(ROWS).tolist()


@pytest.mark.parametrize(
    ("stated", "said"),
    [
        ({**RULE, "refer": 0.1}, "must end above"),
        ({**RULE, "refer": 30}, "from 0 to 1"),
        ({"favorable": 0, "refer": 0.3}, "needs a cut-off"),
        ({"knockouts": ["late > 1"]}, "a condition and a reason"),
    ],
)
def test_a_policy_that_cannot_be_meant_is_refused(stated, said):
    with pytest.raises(fx.FairexplainError, match=said):
        fx.wrap(FITTED, **stated)
