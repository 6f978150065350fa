import numpy as np
import pandas as pd
import pytest

import fairexplain as fx


def test_each_spoiler_is_flagged_and_sound_columns_are_not():
    random, rows = np.random.default_rng(0), 300
    approved = random.random(rows) < 0.6
    frame = pd.DataFrame(
        {
            "row": random.permutation(rows),
            "account": [f"A-{k}" for k in range(rows)],
            "customerId": random.integers(0, 100, rows),
            "remark": [f"called on day {k} about the loan" for k in range(rows)],
            "opened": pd.date_range("2024-01-01", periods=rows),
            "currency": "EUR",
            "unused": np.nan,
            "rate": np.where(approved, random.random(rows), np.nan),
            "letter": np.where(approved, "welcome", "regret"),
            "income": random.integers(0, 10**7, rows),
            "paid": random.integers(0, 50, rows),
            "sex": ["X"] * 5 + ["F", "M"] * 147 + ["F"],
            "status": [None, *np.where(approved, "yes", "no")[1:]],
        }
    )
    data = fx.load(frame, target="status", sensitive=["sex"], review={"unknown_outcomes": "keep"})
    assert {flag.column: flag.problem for flag in fx.check_data(data)} == {
        "row": "identifier",
        "account": "identifier",
        "customerId": "identifier",
        "remark": "free text",
        "opened": "dates",
        "currency": "constant",
        "unused": "empty",
        "rate": "gives the target away",
        "letter": "gives the target away",
        "status": "missing outcomes",
        "sex": "groups too small to judge",
    }


@pytest.mark.parametrize("example", ["adult", "loans", "heart"])
def test_the_examples_raise_no_false_alarm(example):
    assert fx.check_data(fx.load(example)) == []
