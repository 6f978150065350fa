"""scikit-learn's estimators: following each column through a pipeline to the step that reads it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.models.adapters.adapter import Adapter, library_of
from fairexplain.models.adapters.boosters import lightgbm_types, xgboost_types
from fairexplain.models.adapters.catboost import catboost_names, catboost_types
from fairexplain.models.dtypes import Fitted, Levels, Numbers, is_nan
from fairexplain.models.forms import library_name


@dataclass(frozen=True)
class _Column:
    """An input column on its way through a pipeline, so far unchanged but for imputation."""

    position: int
    #: The marks for a missing value that imputers have filled.
    imputed: tuple[Any, ...] = ()

    def filled(self, mark: Any) -> _Column:
        """After one more imputer. Once NaN is filled, a number such as -999 is no mark for it."""
        if any(map(is_nan, self.imputed)) and not pd.isna(mark):
            return self
        return replace(self, imputed=(*self.imputed, mark))


#: What a step is given or gives. None stands for a computed column.
_Columns = list[_Column | None]


class Estimator(Adapter):
    """An estimator of scikit-learn, LightGBM or XGBoost. ``fitted`` are those that it asks."""

    is_known = True

    def __init__(self, estimator: Any, fitted: Sequence[Any] = ()) -> None:
        super().__init__(estimator)
        if fitted:
            inner = Adapter(fitted[0])
            self.names, self.array_width = inner.names, inner.array_width
        if self.names is None and (names := _inner_catboost_names(estimator)):
            self.names, self.array_width = names, None
        self._width = len(self.names) if self.names else self.array_width or 0
        self._readers: list[tuple[Any, _Columns]] = []
        columns: _Columns = [_Column(position) for position in range(self._width)]
        try:
            for each in fitted or [estimator]:
                self._read(None, self._follow(each, columns))
        except AttributeError:  # an unfitted step, or one from another version
            self._readers = [(None, columns)]

    def dropped(self) -> set[int]:
        read = {column.position for _, given in self._readers for column in given if column}
        return set(range(self._width)) - read

    def fitted_types(self, columns: Sequence[Any]) -> dict[int, Fitted]:
        types: dict[int, Fitted] = {}
        for step, given in self._readers if len(columns) == self._width else ():
            own = [None if each is None else columns[each.position] for each in given]
            for place, fitted in _types(step, given, own).items():
                if column := given[place]:
                    earlier = types.get(column.position, fitted)
                    types[column.position] = max(earlier, fitted, key=_detail)
        return types

    def _read(self, step: Any, given: _Columns) -> None:
        if any(given):
            self._readers.append((step, given))

    def _follow(self, step: Any, given: _Columns) -> _Columns:
        """Note what reads ``given``, and return the step's outputs: none if all are computed."""
        name = library_name(step)
        if step is None or isinstance(step, str):
            return [] if step == "drop" else given
        if not any(given):
            return []
        if name == "Pipeline":
            for _, part in step.steps:
                given = self._follow(part, given)
            return given
        if name == "ColumnTransformer":
            return self._side_by_side(step, given)
        if name == "FunctionTransformer" and step.func is None:
            return given
        if parts := _inner(step):
            for part in parts:
                self._read(None, self._follow(part, given))
            return []
        self._read(step, given)
        if name != "SimpleImputer":
            return []
        kept = np.flatnonzero(~pd.isna(step.statistics_) | step.keep_empty_features)
        filled = [c and c.filled(step.missing_values) for c in given]
        marks = len(step.indicator_.features_) if step.add_indicator else 0
        return [*(filled[place] for place in kept), *[None] * marks]

    def _side_by_side(self, step: Any, given: _Columns) -> _Columns:
        outputs: _Columns = []
        for name, part, _ in step.transformers_:
            chosen = [given[place] for place in step._transformer_to_input_indices[name]]
            place = step.output_indices_[name]
            outputs += self._follow(part, chosen) or [None] * (place.stop - place.start)
        return outputs


def _inner(step: Any) -> list[Any]:
    """The fitted estimators to which a step hands its rows as they are."""
    match library_name(step):
        case (
            "GridSearchCV" | "RandomizedSearchCV" | "HalvingGridSearchCV" | "HalvingRandomSearchCV"
        ):
            return [step.best_estimator_]
        case "CalibratedClassifierCV":
            return [each.estimator for each in step.calibrated_classifiers_]
        case "FixedThresholdClassifier" | "TunedThresholdClassifierCV":
            return [getattr(step, "estimator_", step.estimator)]
        case "FrozenEstimator":
            return [step.estimator]
        case "TransformedTargetRegressor":
            return [step.regressor_]
        case "VotingClassifier" | "VotingRegressor" | "OneVsRestClassifier":
            return list(step.estimators_)
        case "StackingClassifier" | "StackingRegressor":
            return [*step.estimators_, "passthrough" if step.passthrough else "drop"]
        case "FeatureUnion":
            return [part for _, part in step.transformer_list]
    return []


def _inner_catboost_names(step: Any) -> list[str] | None:
    """CatBoost has no ``feature_names_in_`` for the estimators around it to pass on."""
    with suppress(AttributeError, IndexError):
        while library_of(step) != "catboost":
            step = step[0] if library_name(step) == "Pipeline" else _inner(step)[0]
        return catboost_names(step)
    return None


def _types(step: Any, given: _Columns, columns: Sequence[Any]) -> dict[int, Fitted]:
    """What one step was fitted on, by its own inputs."""
    if library_of(step) == "lightgbm":
        return lightgbm_types(step.booster_, columns)
    if library_of(step) == "xgboost":
        return xgboost_types(step.get_booster(), columns)
    if library_of(step) == "catboost":
        return catboost_types(step, columns)
    name, places = library_name(step), range(len(given))
    if name is None or not hasattr(step, "n_features_in_"):
        return {}
    if name == "SimpleImputer":
        kind = step._fit_dtype.kind
        if kind == "O":
            return {}
        # Its other strategies make floats of whole numbers themselves.
        floats = step.strategy in ("constant", "most_frequent") and kind == "f"
        filled = {k: column.filled(step.missing_values) for k, column in enumerate(given) if column}
        return {place: Numbers(column.imputed[0], floats) for place, column in filled.items()}
    types: dict[int, Fitted] = dict.fromkeys(places, Numbers()) if _takes_numbers(step) else {}
    encoder, encoded = step, list(places)
    if getattr(step, "_preprocessor", None) is not None:  # histogram boosting with categories
        encoder = step._preprocessor.named_transformers_["encoder"]
        encoded = np.flatnonzero(step.is_categorical_).tolist()
    for place, known in zip(encoded, getattr(encoder, "categories_", ()), strict=False):
        if (column := given[place]) and known.dtype.kind in "fiubOU":
            types[place] = _levels(known, column.imputed)
    return types


def _takes_numbers(step: Any) -> bool:
    name, inner = type(step).__name__, getattr(step, "estimator", None)
    if name == "FunctionTransformer":
        return isinstance(step.func, np.ufunc)
    if name.endswith("Encoder") or name.startswith("Dummy") or name == "MissingIndicator":
        return False
    return inner is None or type(inner).__module__.startswith("sklearn.tree")


def _levels(known: np.ndarray, imputed: tuple[Any, ...]) -> Levels:
    """An encoder's levels and missing marks. An imputer of NaN leaves None as a level."""
    is_missing = pd.isna(known)
    marks = [np.nan if mark is pd.NA else mark for mark in (*known[is_missing], *imputed)]
    return Levels(known[~is_missing], tuple(sorted(marks, key=is_nan)))


def _detail(fitted: Fitted) -> int:
    """How specific a fitted type is. Of the steps that read a column, the most specific wins."""
    if isinstance(fitted, Numbers):
        return int(fitted.floats or not pd.isna(fitted.missing))
    return 2 if isinstance(fitted, Levels) else 3
