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


def test_only_what_a_function_reads_is_compared_and_all_of_that():
    before, after = (applicants(500, k).assign(applied=f"2024-0{k}-15") for k in (1, 4))
    audit = fx.audit(fx.wrap(repays, favorable=0, threshold=0.7), after, **ASKED, baseline=before)
    assert set(audit.stability["column"]) == {"income", "debt"}
    assert status(audit, "stability") == "passed"
    lacking = fx.audit(MODEL, after, **ASKED, baseline=before.drop(columns="debt"))
    assert status(lacking, "stability") == "inconclusive"
