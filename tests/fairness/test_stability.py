"""Stability notices new values, in the columns that decide."""

import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from tests.fairness.applicants import ASKED, MODEL, applicants, repays, status

RANDOM = np.random.default_rng(0)
FEW, MANY = RANDOM.choice([0, 2, 4], 1000, p=[0.8, 0.15, 0.05]), RANDOM.exponential(size=1000)


@pytest.mark.parametrize(
    ("before", "new"),
    [
        (FEW, -9),
        (FEW, 1),
        (FEW, np.nan),
        (MANY, 0.7),
        (MANY, -1),
        (MANY * (FEW > 0), -MANY[:80]),
        (FEW.astype(str), "other"),
        (RANDOM.integers(0, 200, 1000).astype(str), "other"),
    ],
)
def test_a_new_value_is_noticed(before, new):
    earlier = pd.DataFrame({"x": before, "sex": ["f", "m"] * 500, "approved": [1, 1, 0, 0] * 250})
    later = earlier.astype({"x": object if isinstance(new, str) else float})
    later.loc[:79, "x"] = new
    asked = {"target": "approved", "favorable": 1, "sensitive": ["sex"], "baseline": earlier}
    row = fx.audit(None, later, **asked).stability.iloc[0]
    assert (row["column"], row["new"]) == ("x", pytest.approx(0.08))
    assert row["psi"] > 0.25 and row["p_value"] < 0.01


@pytest.mark.parametrize("audited", [60, 200, 1000, 6000, 11_000, 11_900])
def test_one_population_is_stable_however_it_is_split(audited):
    random, size = np.random.default_rng(audited), 12_000
    amounts = random.lognormal(10, 0.5, size)
    rows = pd.DataFrame(
        {
            "continuous": amounts,
            "whole": amounts.round(),
            "rounded": amounts.round(-2),
            "mostly zero": amounts * (random.random(size) < 0.1),
            "count": random.poisson(1, size),
            "branch": random.integers(0, 200, size).astype(str),
            "trade": random.zipf(1.5, size).astype(str),
            "sex": ["f", "m"] * (size // 2),
            "approved": random.integers(0, 2, size),
        }
    )
    later, asked = rows[:audited], {"target": "approved", "favorable": 1, "sensitive": ["sex"]}
    table = fx.audit(None, later, **asked, baseline=rows[audited:]).stability
    assert table.query("psi > 0.1 and p_value < 0.025").empty
    if audited <= 11_000:
        moved = later.assign(rounded=later["rounded"].mask(later.index % 5 == 0, 22_222))
        worst = fx.audit(None, moved, **asked, baseline=rows[audited:]).stability
        worst = worst.set_index("column").loc["rounded"]
        assert worst["new"] == pytest.approx(0.2) and worst["p_value"] < 0.001


def test_only_what_a_function_reads_is_compared_and_all_of_that():
    before, after = (applicants(500, k).assign(applied=f"2024-0{k}-15") for k in (1, 4))
    audit = fx.audit(fx.wrap(repays, favorable=0, threshold=0.7), after, **ASKED, baseline=before)
    assert set(audit.stability["column"]) == {"income", "debt"}
    assert status(audit, "stability") == "passed"
    lacking = fx.audit(MODEL, after, **ASKED, baseline=before.drop(columns="debt"))
    assert status(lacking, "stability") == "inconclusive"
