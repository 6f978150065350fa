"""CatBoost: its classifier, its regressor, and the bare class that may be either."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.models.adapters.adapter import Adapter
from fairexplain.models.dtypes import Fitted, Numbers


class CatBoostModel(Adapter):
    """A bare model that was fitted on classes is asked as a classifier, not for its margin."""

    is_known = True

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        # A model from a file has no `n_features_in_`, and any model takes a frame by position.
        self.names, self.array_width = catboost_names(model), None
        self.classes = catboost_classes(model)
        self.has_proba = self.classes is not None

    def fitted_types(self, columns: Sequence[Any]) -> dict[int, Fitted]:
        return catboost_types(self.estimator, columns)

    def prepared(self, rows: pd.DataFrame) -> Any:
        """CatBoost refuses a float as a category, so one that is whole was fitted as an integer."""
        if not isinstance(rows, pd.DataFrame):
            return rows
        rows = rows.copy(deep=False)
        for place in self.estimator.get_cat_feature_indices():
            if place < rows.shape[1]:
                column = rows.iloc[:, place]
                levels = getattr(column.dtype, "categories", column)
                if levels.dtype.kind == "f" and (np.asarray(column, dtype=float) % 1 == 0).all():
                    rows.isetitem(place, np.asarray(column, dtype=np.int64))
        return rows

    def predict(self, rows: Any, **groups: Any) -> Any:
        if self.classes is None:
            return self.estimator.predict(rows)
        return self.estimator.predict(rows, prediction_type="Class")

    def predict_proba(self, rows: Any) -> Any:
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(rows)
        return self.estimator.predict(rows, prediction_type="Probability")


def catboost_names(model: Any) -> list[str] | None:
    """The feature names, or ``None`` for the numbers that CatBoost gives a bare array."""
    names = model.feature_names_
    return None if names is None or names == [*map(str, range(len(names)))] else names


def catboost_classes(model: Any) -> np.ndarray | None:
    """A classifier that was fitted on probabilities records no classes, and predicts 0 or 1."""
    if type(model).__name__ not in ("CatBoost", "CatBoostClassifier") or not model.is_fitted():
        return None
    if len(classes := np.asarray(model.classes_)):
        return classes
    return np.arange(2) if hasattr(model, "predict_proba") else None


def catboost_types(model: Any, columns: Sequence[Any]) -> dict[int, Fitted]:
    """Only the numbers' types are known: of a category's levels, CatBoost keeps just hashes."""
    if len(columns) != len(model.feature_names_ or ()):
        return {}
    others = {
        *model.get_cat_feature_indices(),
        *model.get_text_feature_indices(),
        *model.get_embedding_feature_indices(),
    }
    return {place: Numbers() for place in range(len(columns)) if place not in others}
