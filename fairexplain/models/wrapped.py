"""A model made elsewhere, behind the one interface."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import Level, find_level
from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model, select_features


class WrappedModel(Model):
    """Anything with ``predict``, or a plain function, with an optional cut-off of its own."""

    def __init__(
        self,
        estimator: Any,
        favorable: Level | None,
        threshold: float | None,
        features: Sequence[str] | None,
    ) -> None:
        self.estimator = estimator
        self.favorable = favorable
        self.threshold = threshold
        names = getattr(estimator, "feature_names_in_", None) if features is None else features
        self.feature_names_in_ = None if names is None else np.array(list(names), dtype=object)
        classes = getattr(estimator, "classes_", None)
        self.classes_ = None if classes is None else np.asarray(classes)

    @property
    def has_proba(self) -> bool:
        return self.classes_ is not None and hasattr(self.estimator, "predict_proba")

    def inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        """What the estimator is given for these rows."""
        names = self.feature_names_in_
        return frame if names is None else select_features(frame, names.tolist())

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        if self.threshold is None or self.classes_ is None:
            decide = getattr(self.estimator, "predict", self.estimator)
            return np.asarray(decide(self.inputs(frame)))
        wanted = self.classes_.tolist().index(self.favorable)
        scores = self.predict_proba(frame)
        best_other = np.where(np.arange(scores.shape[1]) == wanted, -1, scores).argmax(axis=1)
        return self.classes_[np.where(scores[:, wanted] >= self.threshold, wanted, best_other)]

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.estimator.predict_proba(self.inputs(frame)))


def wrap(
    estimator: Any,
    *,
    favorable: Level | None = None,
    threshold: float | None = None,
    features: Sequence[str] | None = None,
) -> Model:
    """Give a model its real cut-off: ``favorable`` where its probability reaches ``threshold``."""
    if not hasattr(estimator, "predict") and not callable(estimator):
        raise FairexplainError(
            f"A model needs a predict method or must be a function; got {type(estimator).__name__}."
        )
    model = WrappedModel(estimator, favorable, threshold, features)
    if favorable is not None and model.classes_ is not None:
        model.favorable = find_level(favorable, model.classes_.tolist(), "the model's classes")
    if threshold is not None and (favorable is None or not model.has_proba):
        raise FairexplainError("A threshold needs `favorable`, and a model with predict_proba.")
    return model


def as_model(estimator: Any, columns: Sequence[str]) -> Model:
    """Any model as a ``Model`` that names its features: its own, or else ``columns``."""
    model = estimator if isinstance(estimator, Model) else wrap(estimator)
    if isinstance(model, WrappedModel) and model.feature_names_in_ is None:
        return WrappedModel(model.estimator, model.favorable, model.threshold, columns)
    return model
