"""A lender's table with a one-hot set, a ratio and a special code, and a booster fitted on it."""

import html
import re

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import fairexplain as fx

_random, _COUNT = np.random.default_rng(0), 900
HOMES = ["h_own", "h_rent", "h_free"]
ROWS = pd.DataFrame(
    {
        "bill": _random.integers(0, 3000, _COUNT),
        "limit": 1000 * _random.integers(3, 20, _COUNT),
        "clean_months": np.where(_random.random(_COUNT) < 0.2, -9, _random.integers(0, 24, _COUNT)),
        **dict(zip(HOMES, np.eye(3, dtype=int)[_random.integers(0, 3, _COUNT)].T, strict=True)),
        "sex": _random.choice(["f", "m"], _COUNT),
    }
)
ROWS["used"] = ROWS["bill"] / ROWS["limit"]
_MONTHS = ROWS["clean_months"].replace(-9, 40)
_RISK = 8 * ROWS["used"] - 1.5 * ROWS["h_own"] - _MONTHS / 12 + _random.normal(0, 0.5, _COUNT)
ROWS["default"] = (_RISK > 0) * 1
READ = [name for name in ROWS if name not in ("sex", "default")]
BOOSTER = LGBMClassifier(n_estimators=25, num_leaves=6, verbose=-1, n_jobs=1)
BOOSTER.fit(ROWS[READ], ROWS["default"])
MODEL = fx.wrap(BOOSTER, favorable=0, threshold=0.6)
REVIEW = {
    "one_hot": {"housing": HOMES},
    "derived": {"used": "bill / limit"},
    "special": {"clean_months": [-9]},
    "labels": {"bill": "card balance", "used": "share of the limit used"},
    "reasons": {"R1": {"text": "High use of credit", "columns": ["bill", "limit", "used"]}},
}
ACTIONS = [
    fx.Action("bill", direction="down", multiple=100),
    fx.Action("clean_months", direction="either"),
    fx.Action("housing", allowed=["own", "rent", "free"]),
]
REFUSED = ROWS[(MODEL.predict(ROWS) == 1) & (ROWS["clean_months"] >= 0)]


def loaded(**changes):
    roles = {"target": "default", "favorable": 0, "sensitive": ["sex"]}
    return fx.load(ROWS, **roles, review=REVIEW | changes)


def saved(holdout=None):
    model = fx.open_model(fx.add_model(MODEL, loaded(), holdout=holdout))
    model.update(actionable=ACTIONS)
    return model


def can_exist(rows):
    is_ratio = np.isclose(rows["used"], rows["bill"] / rows["limit"])
    return bool(((rows[HOMES].sum(axis=1) == 1) & is_ratio).all())


def text_of(page):
    body = page.partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())
