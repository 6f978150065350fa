"""A model made elsewhere, behind the one interface."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import Level, find_level, kind_of, plain
from fairexplain.errors import FairexplainError, listing
from fairexplain.models.base import Model, select_features
from fairexplain.models.parts import unseen_levels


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
        own_names = _own_features(estimator)
        names = own_names if features is None else features
        self.feature_names_in_ = None if names is None else np.array(list(names), dtype=object)
        classes = getattr(estimator, "classes_", None)
        self.classes_ = None if classes is None else np.asarray(classes)
        #: Set for an estimator that was fitted on a bare array, and so must be given one.
        self._array_width: int | None = None
        if own_names is None and hasattr(estimator, "get_params"):
            self._array_width = getattr(estimator, "n_features_in_", None)
        self._gives_scores = threshold is not None and classes is None and _may_score(estimator)
        if self._gives_scores:
            self.classes_ = np.array([_opposite(favorable), favorable], dtype=object)

    @property
    def has_proba(self) -> bool:
        has_method = hasattr(self.estimator, "predict_proba")
        return self._gives_scores or (self.classes_ is not None and has_method)

    def inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        """What the estimator is given for these rows."""
        if self.feature_names_in_ is None:
            return frame
        return select_features(frame, self.features_among(getattr(frame, "columns", ())))

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        if self.threshold is None or self.classes_ is None:
            return self._outputs(frame)
        wanted = self.classes_.tolist().index(self.favorable)
        scores = self.predict_proba(frame)
        best_other = np.where(np.arange(scores.shape[1]) == wanted, -1, scores).argmax(axis=1)
        return self.classes_[np.where(scores[:, wanted] >= self.threshold, wanted, best_other)]

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        if self._gives_scores:
            score = self._outputs(frame)
            if score.dtype.kind not in "biuf" or not ((score >= 0) & (score <= 1)).all():
                raise FairexplainError(
                    "With a threshold, the model must return the probability of the favorable "
                    f"outcome, from 0 to 1, and it returned {listing(pd.unique(score).tolist(), 3)}"
                    ". If it returns decisions, leave the threshold out."
                )
            return np.column_stack([1.0 - score, score])
        if not hasattr(self.estimator, "predict_proba"):
            raise FairexplainError("This model gives decisions but no probabilities. Use predict.")
        if not len(frame) and self.classes_ is not None:
            return np.empty((0, len(self.classes_)))
        return self._ask(self.estimator.predict_proba, frame)

    def features_among(self, columns: Iterable[str]) -> list[str]:
        """The features as the data spells them: LightGBM records "a b" as "a_b"."""
        names = [] if self.feature_names_in_ is None else self.feature_names_in_.tolist()
        if not type(self.estimator).__module__.startswith("lightgbm"):
            return names
        spelled = {str(c).replace(" ", "_"): c for c in columns} | {c: c for c in columns}
        return [spelled.get(name, name) for name in names]

    def _outputs(self, frame: pd.DataFrame) -> np.ndarray:
        if not len(frame):  # scikit-learn refuses an empty batch
            return np.empty(0) if self.classes_ is None else self.classes_[:0]
        # An XGBoost booster's own predict takes only its own matrix type.
        in_place = getattr(self.estimator, "inplace_predict", None)
        outputs = self._ask(in_place or getattr(self.estimator, "predict", self.estimator), frame)
        if outputs.size != len(frame):
            raise FairexplainError(
                f"The model returned {outputs.size // len(frame)} values a row. It must return "
                "one decision a row: wrap it in a function that picks one."
            )
        return outputs.reshape(len(frame))

    def _ask(self, method: Callable[[Any], Any], frame: pd.DataFrame) -> np.ndarray:
        rows = self.inputs(frame)
        if self._array_width not in (None, np.shape(rows)[-1]):
            raise FairexplainError(
                f"The model was fitted on {self._array_width} unnamed columns, and is given "
                f"{np.shape(rows)[-1]}: {listing(getattr(rows, 'columns', ()))}. Name its columns, "
                "in order, as its features."
            )
        try:
            answer = np.asarray(method(rows if self._array_width is None else np.asarray(rows)))
        except FairexplainError:
            raise
        except Exception as error:  # someone else's code, which may raise anything
            raise FairexplainError(_failure(self.estimator, rows, error)) from error
        if answer.shape[:1] != (len(rows),):
            raise FairexplainError(
                f"The model was given {len(rows):,} rows and answered with the shape "
                f"{answer.shape}. It must take a DataFrame and return one answer a row."
            )
        return answer


def wrap(
    estimator: Any,
    *,
    favorable: Level | None = None,
    threshold: float | None = None,
    features: Sequence[str] | None = None,
) -> Model:
    """Give a model its real cut-off: ``favorable`` where its probability reaches ``threshold``.

    With a threshold, a plain function or a bare LightGBM or XGBoost booster is taken to return
    that probability. ``features`` names the columns of a model that does not name its own.
    """
    if isinstance(estimator, WrappedModel):
        favorable = estimator.favorable if favorable is None else favorable
        threshold = estimator.threshold if threshold is None else threshold
        if features is None and estimator.feature_names_in_ is not None:
            features = estimator.feature_names_in_.tolist()
        estimator = estimator.estimator
    if isinstance(estimator, type) or not (hasattr(estimator, "predict") or callable(estimator)):
        raise FairexplainError(
            "A model must be a fitted object with a predict method, or a function; got "
            f"{type(estimator).__name__}. Read a model file with fairexplain.load_model."
        )
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise FairexplainError(f"A threshold is a probability from 0 to 1, not {threshold!r}.")
    if threshold is not None and favorable is None:
        raise FairexplainError(
            "A threshold needs `favorable`: the outcome whose probability must reach it."
        )
    names = [features] if isinstance(features, str) else features
    model = WrappedModel(estimator, plain(favorable), threshold, names)
    if favorable is not None and model.classes_ is not None:
        model.favorable = find_level(favorable, model.classes_.tolist(), "the model's classes")
    if threshold is not None and not model.has_proba:
        raise FairexplainError(
            "A threshold needs a fitted classifier with predict_proba and classes_, which this "
            f"{type(estimator).__name__} lacks. Calibrate it, or leave the threshold out."
        )
    return model


def as_model(estimator: Any, columns: Sequence[str]) -> Model:
    """Any model as a ``Model`` that names its features: its own, or else ``columns``."""
    model = estimator if isinstance(estimator, Model) else wrap(estimator)
    if not isinstance(model, WrappedModel):
        return model
    names = columns if model.feature_names_in_ is None else model.features_among(columns)
    if model.feature_names_in_ is not None and names == model.feature_names_in_.tolist():
        return model
    return WrappedModel(model.estimator, model.favorable, model.threshold, names)


def _own_features(estimator: Any) -> Sequence[str] | None:
    names = getattr(estimator, "feature_names_in_", None)
    if _is_booster(estimator):
        is_lightgbm = hasattr(estimator, "feature_name")
        names = estimator.feature_name() if is_lightgbm else estimator.feature_names
    if names is None or list(names) == [f"Column_{place}" for place in range(len(names))]:
        return None  # LightGBM makes up such names for a bare array
    return list(names)


def _is_booster(estimator: Any) -> bool:
    kind = type(estimator)
    return kind.__name__ == "Booster" and kind.__module__.startswith(("lightgbm", "xgboost"))


def _may_score(estimator: Any) -> bool:
    return _is_booster(estimator) or not hasattr(estimator, "predict")


def _opposite(favorable: Level | None) -> Level:
    if isinstance(favorable, bool):
        return not favorable
    return 1 - int(favorable or 0) if favorable in (0, 1) else f"not {favorable}"


def _failure(estimator: Any, rows: pd.DataFrame, error: Exception) -> str:
    """Libraries seldom say which column they choked on, so the likely ones are named."""
    reason = str(error).strip().partition("\n")[0][:300].rstrip(".")
    sentences = [f"The model failed on these rows ({type(error).__name__}: {reason})."]
    if isinstance(rows, pd.DataFrame):
        for name, levels in unseen_levels(estimator, rows).items():
            sentences.append(f"It was not fitted on {listing(levels, 5)} in {name!r}.")
        if gaps := [name for name in rows if rows[name].isna().any()]:
            sentences.append(f"There are gaps in {listing(gaps)}.")
        text = [name for name in rows if kind_of(rows[name]) != "numeric"]
        if text and len(sentences) == 1:
            sentences.append(f"It was given categories in {listing(text)}.")
        elif len(sentences) == 1:
            sentences.append(f"It was given {listing(rows.columns)}.")
    return " ".join([*sentences, "Give it columns like those that it was fitted on."])
