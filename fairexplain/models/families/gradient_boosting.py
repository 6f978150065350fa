"""Histogram gradient boosting."""

from __future__ import annotations

from typing import Any

from fairexplain.models.families.family import (
    CLASS_WEIGHT,
    Family,
    Params,
    Range,
    Training,
    class_weight,
)


def fit(rows: Training, params: Params, seed: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    settings = {**params, "class_weight": class_weight(params)}
    if settings.pop("monotone", None) == "stated":
        settings["monotonic_cst"] = [rows.directions.get(k, 0) for k in range(rows.x.shape[1])]
    model = HistGradientBoostingClassifier(**settings, early_stopping=False, random_state=seed)
    return model.fit(rows.x, rows.y)


FAMILY = Family(
    "Gradient boosting",
    fit,
    wide={
        "max_iter": Range("Trees", 30, 400, 100, log=True),
        "learning_rate": Range("Learning rate", 0.02, 0.3, 0.1, log=True),
        "max_leaf_nodes": Range("Leaves a tree", 4, 64, 16, log=True),
        "min_samples_leaf": Range("Least rows in a leaf", 5, 100, 20, log=True),
        "l2_regularization": Range("Penalty", 1e-3, 30.0, 1.0, log=True),
        **CLASS_WEIGHT,
    },
    effort=lambda params: params["max_iter"] * params["max_leaf_nodes"] ** 0.5,
    can_be_monotone=True,
)
