"""Applicants with nothing to find, unless a test plants it."""

import numpy as np
import pandas as pd
from scipy.special import expit

import fairexplain as fx

ASKED = {"target": "default", "favorable": 0, "sensitive": ["sex", "age"]}
POLICY = {"bands": {"age": [25, 62]}, "reference": {"sex": "male", "age": 40}}
SCORES = {"score": "pd", "threshold": 0.3, "favorable_side": "below"}


def repays(rows):
    return expit(1.3 + 1.4 * rows["income"] - 0.8 * rows["debt"]).to_numpy()


MODEL = fx.wrap(repays, favorable=0, threshold=0.7, features=["income", "debt", "tenure"])


def applicants(count, seed=0):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.normal(size=(count, 3)), columns=["income", "debt", "tenure"])
    rows["sex"] = random.choice(["female", "male"], count)
    rows["age"] = random.integers(18, 75, count)
    rows["region"] = random.choice(["north", "south", "east"], count)
    rows["weight"] = random.gamma(2, size=count)
    return scored(rows, seed)


def scored(rows, seed=0):
    """With outcomes that follow the model's own chances."""
    chance = 1 - repays(rows)
    luck = np.random.default_rng([1, seed]).random(len(rows))
    return rows.assign(pd=chance, default=(luck < chance) * 1)


def status(audit, finding):
    return audit.findings.set_index("finding").loc[finding, "status"]
