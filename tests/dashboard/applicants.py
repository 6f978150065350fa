"""Applicants with identifiers, and three ways to decide on them whose answers are known."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import fairexplain as fx

READ = ["debt", "income"]


def applicants(count=200, first=70_000, seed=0):
    """Debt is high from the age of 70, so only fine bands of age show a gap."""
    random = np.random.default_rng(seed)
    age = random.integers(20, 80, count)
    rows = pd.DataFrame(
        {
            "application": [f"APP-{first + 7 * k}" for k in range(count)],
            "debt": random.integers(0, 20, count) + np.select([age >= 70, age >= 50], [12, -3]),
            "income": random.integers(10, 30, count),
            "home": random.choice(["o", "r"], count),
            "age": age,
        }
    )
    risk = rows["debt"] - rows["income"] / 2 + random.normal(0, 3, count)
    grade = pd.cut(risk, [-np.inf, -4, 4, np.inf], labels=["early", "on time", "late"])
    return rows.assign(default=(risk > 4) * 1, repaid=grade.astype(str))


_ALL = applicants()
ROWS, GRADED = _ALL.drop(columns="repaid"), _ALL.drop(columns="default")
RISK = LogisticRegression().fit(ROWS[READ], ROWS["default"])
CHANCE = RISK.predict_proba(ROWS[READ])[:, 1]
GRADES = LogisticRegression(max_iter=1000).fit(GRADED[READ], GRADED["repaid"])
#: The row of someone whom every model here refuses, and who has a way out.
REFUSED = int(np.abs(CHANCE - 0.8).argmin())


def points(rows):
    return 560 - 10 * rows["debt"] + 5 * rows["income"]


def _saved(model, rows, **roles):
    saved = fx.open_model(fx.add_model(model, rows, sensitive=["age"], **roles))
    saved.update(actionable=READ)
    return saved


def by_chance(rows=ROWS, **more):
    """Approves up to a 20% chance of default."""
    model = fx.wrap(RISK, threshold=0.2, favorable_side="below")
    return _saved(model, rows, target="default", favorable=0, **more)


def by_points():
    """Approves from 530 points."""
    model = fx.wrap(points, threshold=530, favorable_side="above", features=READ)
    return _saved(model, ROWS, target="default", favorable=0)


def by_grade():
    """Approves those whom it expects to repay early or on time."""
    return _saved(GRADES, GRADED, target="repaid", favorable=["early", "on time"])
