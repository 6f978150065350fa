"""Applicants with an application number, and one model of default for them."""

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import expit

import fairexplain as fx

READ = ["income", "debt"]
ROLES = {"target": "default", "favorable": 0, "sensitive": ["sex", "age"]}


def applicants(size=400, seed=0):
    random = np.random.default_rng(seed)
    sex = random.choice(["f", "m"], size)
    table = pd.DataFrame(
        {
            "application": [f"APP-{70000 + 1000 * seed + 7 * k}" for k in range(size)],
            "income": random.integers(30, 100, size) - 12 * (sex == "f"),
            "debt": random.integers(0, 40, size),
            "age": random.integers(20, 70, size),
            "sex": sex,
            "weight": random.integers(1, 4, size),
        }
    )
    odds = (table["debt"] - 20) / 10 - (table["income"] - 50) / 20
    return table.assign(default=(random.random(size) < expit(odds)).astype(int))


ROWS, LATER = applicants(), applicants(150, seed=1)
CLASSIFIER = lightgbm.LGBMClassifier(n_estimators=15, num_leaves=6, verbose=-1, n_jobs=1)
CLASSIFIER.fit(ROWS[READ], ROWS["default"])
BELOW = {"threshold": 0.3, "favorable_side": "below"}
MODEL = fx.wrap(CLASSIFIER, **BELOW)
DOWN, UP = fx.Action("debt", direction="down"), fx.Action("income", direction="up")


def risk(rows):
    return CLASSIFIER.predict_proba(rows[READ])[:, 1]


def saved(model=MODEL, rows=ROWS, **more):
    return fx.open_model(fx.add_model(model, rows, **ROLES | more))
