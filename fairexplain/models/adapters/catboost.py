"""CatBoost: its classifier, its regressor, and the bare class that may be either."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.models.adapters.adapter import Adapter
from fairexplain.models.dtypes import NO_LEVEL, Fitted, Hashed, Numbers, hashable

#: A level is tried on a few rows, since a split may combine it with other columns.
_FEWEST_ROWS, _MOST_ROWS, _CELLS_TRIED = 4, 32, 4000


class CatBoostModel(Adapter):
    """A bare model that was fitted on classes is asked as a classifier, not for its margin."""

    is_known = takes_frames = True

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.names = catboost_names(model)
        # A model from a file has no `n_features_in_`, and CatBoost ignores any further columns.
        self.array_width = None if self.names else len(model.feature_names_ or ()) or None
        self.classes = catboost_classes(model)
        self.has_proba = self.classes is not None

    def fitted_types(self, columns: Sequence[Any]) -> dict[int, Fitted]:
        return catboost_types(self.estimator, columns)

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
    """Of a category's levels, CatBoost keeps just hashes."""
    if len(columns) != len(model.feature_names_ or ()):
        return {}
    others = {*model.get_text_feature_indices(), *model.get_embedding_feature_indices()}
    types: dict[int, Fitted] = {k: Numbers() for k in range(len(columns)) if k not in others}
    for place in model.get_cat_feature_indices():
        known_among = partial(_known_among, model, columns, place)
        types[place] = Hashed(known_among, partial(_is_read, model, place))
    return types


def has_lost_tables(document: dict[str, Any]) -> bool:
    """Whether a model's JSON may lack some tables of target statistics.

    It holds one table for a type and some columns, though each way of binning the target has one.
    """
    settings = document.get("model_info", {}).get("params", {}).get("cat_feature_params", {})
    lists = [settings.get("simple_ctrs", []), settings.get("combinations_ctrs", [])]
    for own in (*lists, *(settings.get("per_feature_ctrs") or {}).values()):
        binnings = {(each["ctr_type"], str(each.get("target_binarization"))) for each in own}
        if len(binnings) > len({kind for kind, _ in binnings}):
            return bool(document.get("ctr_data"))
    return False


def _known_among(model: Any, columns: Sequence[Any], place: int, cells: Sequence[Any]) -> set[Any]:
    """The cells that it scores unlike a level which it has never seen."""
    from catboost import CatBoostError

    count = int(np.clip(_CELLS_TRIED // len(cells), _FEWEST_ROWS, _MOST_ROWS))
    coded, numbers = model.get_cat_feature_indices(), catboost_types(model, columns)
    rows = np.zeros((count, len(columns)), dtype=object)
    rows[:, [*coded, *model.get_text_feature_indices()]] = NO_LEVEL
    for k, column in enumerate(columns):
        if column is None or not len(column):
            continue
        some = np.asarray(column.array.take(np.arange(count) * len(column) // count), dtype=object)
        if k in coded:
            rows[:, k] = [NO_LEVEL if pd.isna(value) else hashable(value) for value in some]
        else:
            rows[:, k] = pd.to_numeric(some, errors="coerce") if k in numbers else some
    tried = np.tile(rows, (len(cells) + 1, 1))
    tried[:, place] = np.array([NO_LEVEL, *map(hashable, cells)], dtype=object).repeat(count)
    try:
        scores = model.predict(tried, prediction_type="RawFormulaVal", thread_count=1)
    except CatBoostError:  # it says the same where it is asked
        return set()
    unknown, *each = np.reshape(scores, (len(cells) + 1, -1))
    return {cell for cell, own in zip(cells, each, strict=True) if (own != unknown).any()}


def _is_read(model: Any, place: int) -> bool:
    from catboost import CatBoostError

    try:
        return bool(model.get_feature_importance(type="PredictionValuesChange")[place] > 0)
    except CatBoostError:  # it has no weights in its leaves
        return False
