"""Random forest. The paper's space is its Table 2."""

from __future__ import annotations

from typing import Any

from fairexplain.models.families.family import (
    CLASS_WEIGHT,
    Choice,
    Family,
    Params,
    Range,
    Space,
    Training,
    class_weight,
)


def fit(rows: Training, params: Params, seed: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    settings = {**params, "class_weight": class_weight(params)}
    if settings["max_features"] == "all":
        settings["max_features"] = None
    return RandomForestClassifier(**settings, random_state=seed).fit(rows.x, rows.y)


_PAPER: Space = {
    "n_estimators": Range("Trees", 10, 200, 60),
    "max_depth": Range("Depth", 3, 20, 14),
    "min_samples_split": Range("Least rows to split", 2, 20, 10),
    "min_samples_leaf": Range("Least rows in a leaf", 1, 10, 3),
    "criterion": Choice("Split criterion", {"gini": "Gini", "entropy": "Entropy"}),
    "max_features": Choice(
        "Inputs a split", {"sqrt": "Square root", "log2": "Logarithm", "all": "All"}
    ),
}


def _effort(params: Params) -> float:
    per_split = 5 if params["max_features"] == "all" else 1
    return params["n_estimators"] * params["max_depth"] ** 0.5 * per_split


FAMILY = Family("Random forest", fit, {**_PAPER, **CLASS_WEIGHT}, _PAPER, effort=_effort)
