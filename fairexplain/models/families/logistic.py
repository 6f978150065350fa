"""Logistic regression with an L2 penalty."""

from __future__ import annotations

from fairexplain.models.families.family import (
    CLASS_WEIGHT,
    Family,
    Params,
    Range,
    Training,
    class_weight,
)
from fairexplain.models.scorers import Linear


def fit(rows: Training, params: Params, seed: int) -> Linear:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=params["C"], class_weight=class_weight(params), max_iter=1000)
    model.fit(rows.x, rows.y)
    return Linear(model.coef_[0].astype(float), float(model.intercept_[0]))


FAMILY = Family(
    "Logistic regression",
    fit,
    wide={"C": Range("Inverse penalty", 1e-3, 100.0, 0.1, log=True), **CLASS_WEIGHT},
)
