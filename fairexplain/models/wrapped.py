"""A model made elsewhere, behind the one interface."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import Level, find_level, plain
from fairexplain.errors import FairexplainError
from fairexplain.models.adapters import adapter_for
from fairexplain.models.adapters.fairlearn import Thresholder
from fairexplain.models.answers import answers_to, require_probability
from fairexplain.models.base import Model, as_pandas, bare, require_features, spelled
from fairexplain.models.cautions import code_cautions, failure, level_cautions
from fairexplain.models.inputs import Inputs

#: With the estimator, all that makes a wrapped model.
_SETTINGS = (
    "favorable",
    "threshold",
    "features",
    "scores_other",
    "sensitive",
    "saved_with",
    "labels",
    "trained_with",
)


class WrappedModel(Model):
    """Anything with ``predict``, or a plain function, with an optional cut-off of its own.

    Stored models are rebuilt from these arguments, so a new one's default must keep their meaning.
    """

    def __init__(
        self,
        estimator: Any,
        favorable: Level | None,
        threshold: float | None,
        features: Sequence[Any] | None,
        scores_other: bool = False,
        sensitive: Sequence[Any] | None = None,
        saved_with: str | None = None,
        labels: Sequence[Level] | None = None,
        trained_with: Sequence[str] = (),
    ) -> None:
        self.estimator, self.favorable, self.threshold = estimator, favorable, threshold
        self.features = None if features is None else [plain(name) for name in features]
        #: Whether the estimator's one number is the chance of the outcome that is not favorable.
        self.scores_other = scores_other
        #: The columns that tell Fairlearn's ``ThresholdOptimizer`` each person's group.
        self.sensitive = None if sensitive is None else [plain(name) for name in sensitive]
        self.saved_with = saved_with
        #: For an estimator that gives the chance of class 1, the names of classes 0 and 1.
        self.labels = None if labels is None else [*map(plain, labels)]
        self.trained_with = tuple(trained_with)
        self._adapter = adapter = adapter_for(estimator)
        self._inputs = Inputs(adapter, self.features)
        self.classes_, self.is_randomized = adapter.classes, adapter.is_randomized
        #: Whether a threshold takes the estimator's one number as the chance of class 1.
        self.gives_chance, self.gives_margin = adapter.gives_chance, adapter.gives_margin
        may_score = adapter.gives_chance or not hasattr(estimator, "predict")
        self._gives_scores = threshold is not None and adapter.classes is None and may_score
        if self._gives_scores and self.labels:
            self.classes_ = pd.Index(self.labels).to_numpy()
        elif self._gives_scores:
            pair = [_opposite(favorable), favorable]
            self.classes_ = np.array(pair[::-1] if scores_other else pair, dtype=object)
        self.name_features(())

    def __getstate__(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in ("estimator", *_SETTINGS)}
        return state | {"features": self.input_names if self.features is None else self.features}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = {"features": state.get("feature_names_in_"), **state}  # as version 0.1 pickled it
        known = {name: state[name] for name in _SETTINGS if name in state}
        WrappedModel.__init__(self, state["estimator"], **known)

    def changed(self, **settings: Any) -> WrappedModel:
        return WrappedModel(**self.__getstate__() | settings)

    def name_features(self, columns: Collection[Any]) -> None:
        """Spell the columns that it reads as ``columns`` does."""
        read, sources = self._inputs.read_among(columns), self._inputs.sources
        if read is not None and isinstance(self._adapter, Thresholder):
            groups = spelled(self.sensitive or list(columns), columns)  # until known, any column
            read = list(dict.fromkeys([*read, *groups])) if groups else None
        self.feature_names_in_ = None if read is None else np.array(read, dtype=object)
        self.input_names = None if sources is None else spelled(sources, columns)

    @property
    def fitted_names(self) -> list[Any]:
        inner = self.estimator.fitted_names if isinstance(self.estimator, Model) else []
        return [*super().fitted_names, *inner]

    @property
    def has_proba(self) -> bool:
        return self._gives_scores or (self.classes_ is not None and self._adapter.has_proba)

    def inputs(self, frame: pd.DataFrame) -> Any:
        """Exactly what the estimator is given for these rows: a frame, or else an array."""
        return self._adapter.prepared(self._inputs.of(frame))

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        frame = as_pandas(frame)
        if self.threshold is None or self.classes_ is None:
            return self._outputs(frame)
        wanted = self.classes_.tolist().index(self.favorable)
        scores = self.predict_proba(frame)
        best_other = np.where(np.arange(scores.shape[1]) == wanted, -1, scores).argmax(axis=1)
        return self.classes_[np.where(scores[:, wanted] >= self.threshold, wanted, best_other)]

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        frame = as_pandas(frame)
        if self._gives_scores:
            score = self._adapter.chance(self._outputs(frame))
            require_probability(score)
            return np.column_stack([1.0 - score, score])
        if not self._adapter.has_proba:
            raise FairexplainError("This model gives decisions but no probabilities. Use predict.")
        if not len(frame) and self.classes_ is not None:
            return np.empty((0, len(self.classes_)))
        return self._ask(self._adapter.predict_proba, frame)

    def cautions_for(self, frame: pd.DataFrame) -> list[str]:
        types = self._inputs.types_in(frame)
        read = self._inputs.read_among(frame.columns) or frame.columns
        return [
            *self.cautions,
            *level_cautions(self.estimator, frame, types),
            *code_cautions(frame, [name for name in read if name not in types]),
        ]

    def _outputs(self, frame: pd.DataFrame) -> np.ndarray:
        if not len(frame):  # scikit-learn refuses an empty batch
            return np.empty(0) if self.classes_ is None or self._gives_scores else self.classes_[:0]
        outputs = self._ask(partial(self._adapter.predict, **self._groups(frame)), frame)
        if outputs.size != len(frame):
            raise FairexplainError(
                f"The model returned {outputs.size // len(frame)} values a row. It must return "
                "one decision a row: wrap it in a function that picks one."
            )
        return outputs.reshape(len(frame))

    def _groups(self, frame: pd.DataFrame) -> dict[str, Any]:
        if not isinstance(self._adapter, Thresholder):
            return {}
        require_features(frame, ())
        if self.sensitive is None:  # found once, since a few rows may fit several columns
            self.sensitive = [self._adapter.group_column(frame)]
            self.name_features(frame.columns)
        names = spelled(self.sensitive, frame.columns)
        columns = [require_features(frame, names)[name] for name in names]
        return {"sensitive_features": self._adapter.groups_in(columns)}

    def _ask(self, method: Callable[[Any], Any], frame: pd.DataFrame) -> np.ndarray:
        return answers_to(partial(self._answer, method), frame, self.classes_)

    def _answer(self, method: Callable[[Any], Any], frame: pd.DataFrame) -> Any:
        errors = []
        for rows in self._inputs.forms_of(frame):
            given = self._adapter.prepared(rows)
            try:
                answer = method(given)
                return (
                    answer if isinstance(answer, pd.Series | pd.DataFrame) else np.asarray(answer)
                )
            except FairexplainError:
                raise
            except Exception as error:  # someone else's code, which may raise anything
                errors.append(error)
        hints = self.cautions_for(frame) if isinstance(frame, pd.DataFrame) else []
        message = failure(self.estimator, self._inputs.of(frame), errors[0], hints)
        raise FairexplainError(message) from errors[0]


def wrap(
    estimator: Any,
    *,
    favorable: Level | None = None,
    threshold: float | None = None,
    features: Sequence[str] | None = None,
    sensitive: Sequence[str] | None = None,
) -> Model:
    """Give a model its real cut-off: ``favorable`` where its probability reaches ``threshold``.

    With a threshold, a plain function is taken to return that probability. A bare LightGBM or
    XGBoost booster and statsmodels results give the chance of class 1: for them ``favorable=0``
    or ``False`` means class 0, and any other label names class 1.

    Args:
        features: The columns, in order, of a model that does not name its own.
        sensitive: For Fairlearn's ``ThresholdOptimizer``, the columns of its sensitive features.
    """
    estimator = bare(estimator)
    if isinstance(estimator, type) or not (hasattr(estimator, "predict") or callable(estimator)):
        raise FairexplainError(
            "A model must be a fitted object with a predict method, or a function; got "
            f"{type(estimator).__name__}. Read a model file with fairexplain.load_model."
        )
    before = estimator
    if not isinstance(before, WrappedModel):
        saved_with = before.saved_with if isinstance(before, Model) else None
        before = WrappedModel(estimator, None, None, None, saved_with=saved_with)
    favorable = before.favorable if favorable is None else plain(favorable)
    threshold = before.threshold if threshold is None else threshold
    _require_sound(before, favorable, threshold, sensitive)
    scores_other, is_unlabeled = False, before.gives_chance and not before.labels
    if is_unlabeled and before.threshold is not None and _is_same(favorable, before):
        favorable, scores_other = before.favorable, before.scores_other  # a stored meaning stays
    elif is_unlabeled and threshold is not None and before._adapter.is_class_0(favorable):
        typed: dict[Any, Level] = {"0": 0, "0.0": 0, "False": False, "false": False}
        favorable, scores_other = typed.get(favorable, favorable), True
    named = {
        key: [names] if isinstance(names, str) else names
        for key, names in (("features", features), ("sensitive", sensitive))
        if names is not None
    }
    model = before.changed(
        favorable=favorable, threshold=threshold, scores_other=scores_other, **named
    )
    if favorable is not None and model.classes_ is not None:
        model.favorable = find_level(favorable, model.classes_.tolist(), "the model's classes")
    if threshold is not None and not model.has_proba:
        raise FairexplainError(
            "A threshold needs a fitted classifier with predict_proba and classes_, which this "
            f"{type(model.estimator).__name__} lacks. Calibrate it, or leave the threshold out."
        )
    return model


def as_model(estimator: Any, columns: Sequence[str]) -> Model:
    """Any model as a ``Model`` that names its features: its own, or else ``columns``."""
    estimator = bare(estimator)
    model = estimator if isinstance(estimator, Model) else wrap(estimator)
    if not isinstance(model, WrappedModel):
        return model
    if model.feature_names_in_ is None or not set(model.feature_names_in_) <= set(columns):
        model = model.changed(features=columns) if model.input_names is None else model.changed()
        model.name_features(columns)
    return model


def require_threshold(threshold: Any) -> None:
    if not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise FairexplainError(f"A threshold is a probability from 0 to 1, not {threshold!r}.")


def _require_sound(
    model: WrappedModel, favorable: Any, threshold: float | None, sensitive: Any
) -> None:
    if threshold is not None:
        require_threshold(threshold)
    if threshold is not None and favorable is None:
        raise FairexplainError(
            "A threshold needs `favorable`: the outcome whose probability must reach it."
        )
    if sensitive is not None and not isinstance(model._adapter, Thresholder):
        raise FairexplainError(
            "Only a fitted Fairlearn ThresholdOptimizer is wrapped with `sensitive`. For other "
            "models, name the sensitive columns in the audit or the data."
        )


def _is_same(favorable: Any, model: WrappedModel) -> bool:
    return favorable == model.favorable or str(favorable) == str(model.favorable)


def _opposite(favorable: Level | None) -> Level:
    if isinstance(favorable, bool):
        return not favorable
    return 1 - int(favorable or 0) if favorable in (0, 1) else f"not {favorable}"
