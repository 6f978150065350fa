"""A linear support vector classifier, calibrated so that it has probabilities."""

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
    from sklearn.model_selection import cross_val_predict
    from sklearn.svm import LinearSVC

    weights = class_weight(params)
    machine = LinearSVC(C=params["C"], class_weight=weights, dual=False, random_state=seed)
    machine.fit(rows.x, rows.y)
    # Platt scaling on held-out margins. It is linear in the margin, so it folds into the weights.
    margins = cross_val_predict(machine, rows.x, rows.y, cv=3, method="decision_function")
    platt = LogisticRegression(C=1e4, class_weight=weights).fit(margins[:, None], rows.y)
    slope, shift = float(platt.coef_[0, 0]), float(platt.intercept_[0])
    return Linear(slope * machine.coef_[0], slope * float(machine.intercept_[0]) + shift)


FAMILY = Family(
    "Linear SVC",
    fit,
    wide={"C": Range("Inverse penalty", 1e-4, 10.0, 0.02, log=True), **CLASS_WEIGHT},
)
