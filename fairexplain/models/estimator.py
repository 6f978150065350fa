"""What scikit-learn's scorers and inspection tools ask of a fitted model."""

from __future__ import annotations

from typing import Any, Self

import numpy as np


class FittedEstimator:
    """Like scikit-learn's ``FrozenEstimator``, it stays as it is when it is cloned or fitted."""

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {}

    def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, in which a referral is never right, or for a regressor R²."""
        from sklearn.metrics import accuracy_score, r2_score

        predicted = self.predict(X)
        if predicted.dtype == object:  # scikit-learn refuses "referred" among numbers
            return float(np.average(predicted == np.ravel(y).astype(object), weights=sample_weight))
        metric = r2_score if self.classes_ is None else accuracy_score
        return metric(y, predicted, sample_weight=sample_weight)

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self: Any) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        inputs = InputTags(allow_nan=True, categorical=True, string=True)
        if self.classes_ is None:
            return Tags(
                "regressor", TargetTags(True), None, None, RegressorTags(), input_tags=inputs
            )
        return Tags("classifier", TargetTags(True), None, ClassifierTags(), input_tags=inputs)
