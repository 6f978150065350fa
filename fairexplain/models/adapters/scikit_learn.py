"""scikit-learn's estimators: following each column through a pipeline to the step that reads it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from fairexplain.errors import Unstated
from fairexplain.models.adapters.adapter import Adapter, recorded
from fairexplain.models.adapters.catboost import catboost_names, catboost_types
from fairexplain.models.adapters.interpret import ebm_columns, ebm_levels, is_ebm
from fairexplain.models.adapters.lightgbm import lightgbm_questions, lightgbm_types, limit_threads
from fairexplain.models.adapters.xgboost import xgboost_questions, xgboost_types
from fairexplain.models.binning import is_binning_process, read_bins
from fairexplain.models.dtypes import Fitted, Levels, Numbers, is_nan
from fairexplain.models.forms import library_name
from fairexplain.models.parts import library_of, places_read
from fairexplain.models.points import find_ranges
from fairexplain.models.ranges import Range, recorded_ranges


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
    """An estimator of a library whose steps are known. ``fitted`` are those that it asks."""

    is_known = True

    def __init__(self, estimator: Any, fitted: Sequence[Any] = ()) -> None:
        super().__init__(estimator)
        if fitted:
            inner = Adapter(fitted[0])
            self.names, self.array_width = inner.names, inner.array_width
        if self.names is None and (names := _inner_booster_names(estimator)):
            self.names, self.array_width = names, None
        if self.names is None and (names := _binned_names(estimator)):
            self.names, self.array_width = names, None
        last = _last_step(estimator)
        objective = getattr(last, "objective", None)
        is_classifier = self.classes is not None and self.has_proba
        self._is_logit_raw = is_classifier and objective == "binary:logitraw"
        if is_classifier and library_of(last) == "lightgbm" and callable(objective):
            self.gives_raw_score, self.classes, self.has_proba = True, None, False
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
        for step, given, own in self._steps_reading(columns):
            for place, fitted in _types(step, given, own, self.levels).items():
                if column := given[place]:
                    earlier = types.get(column.position, fitted)
                    types[column.position] = max(earlier, fitted, key=_detail)
        return types

    def fitted_ranges(self, width: int) -> dict[int, Range]:
        ranges: dict[int, Range] = {}
        for step, given in self._readers if width == self._width else ():
            is_binned = is_binning_process(step)
            own = find_ranges(read_bins(step) or {}) if is_binned else recorded_ranges(step)
            for place, each in own.items():
                if place < len(given) and (column := given[place]):
                    ranges[column.position] = ranges.get(column.position, each).joined(each)
        return ranges

    def questions(self, columns: Sequence[pd.Series]) -> Iterator[Unstated]:
        for step, _, own in self._steps_reading(columns):
            if library_of(step) == "xgboost":
                yield from xgboost_questions(step, own, self.levels)
            elif library_of(step) == "lightgbm":
                yield from lightgbm_questions(step.booster_, own, self.levels)

    def predict(self, rows: Any, **groups: Any) -> Any:
        return super().predict(rows, **groups, **limit_threads(self.estimator, rows))

    def predict_proba(self, rows: Any) -> Any:
        chances = self.estimator.predict_proba(rows, **limit_threads(self.estimator, rows))
        if self._is_logit_raw:  # its second column is the margin, and its first is 1 minus that
            return expit(np.asarray(chances)[:, 1:].astype(float) * [-1, 1])
        return chances

    def _steps_reading(self, columns: Sequence[Any]) -> Iterator[tuple[Any, _Columns, list[Any]]]:
        """Each step that reads inputs, with its own among ``columns``: None for a computed one."""
        for step, given in self._readers if len(columns) == self._width else ():
            yield step, given, [None if each is None else columns[each.position] for each in given]

    def _read(self, step: Any, given: _Columns) -> None:
        if any(given):
            self._readers.append((step, given))

    def _follow(self, step: Any, given: _Columns) -> _Columns:
        """Note what reads ``given``, and return the step's outputs: none if all are computed."""
        name = _name(step)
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
        if hasattr(step, "fit_resample") and not hasattr(step, "transform"):
            return given  # a sampler acts only in fitting
        if library_of(step) == "category_encoders" and hasattr(step, "cols"):
            return self._around_encoder(step, given)
        if is_ebm(step):
            read = ebm_columns(step)
            given = [column if place in read else None for place, column in enumerate(given)]
        if is_binning_process(step):
            return self._through_bins(step, given)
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

    def _around_encoder(self, step: Any, given: _Columns) -> _Columns:
        """An encoder of category_encoders reads some columns, and passes on the others by name."""
        named = dict(zip(step.feature_names_in_, given, strict=False))
        self._read(step, [column if name in step.cols else None for name, column in named.items()])
        return [None if name in step.cols else named.get(name) for name in step.feature_names_out_]

    def _through_bins(self, step: Any, given: _Columns) -> _Columns:
        """optbinning reads its selected variables, and finds those of a frame by name."""
        named = {self.names[each.position]: each for each in given if each and self.names}
        if named.keys() >= set(step.variable_names):
            given = [named[name] for name in step.variable_names]
        pairs = zip(given, step.get_support(), strict=False)
        self._read(step, [column if is_selected else None for column, is_selected in pairs])
        return []

    def _side_by_side(self, step: Any, given: _Columns) -> _Columns:
        outputs: _Columns = []
        for name, part, columns in step.transformers_:
            chosen = [given[place] for place in places_read(step, columns)]
            place = step.output_indices_[name]
            outputs += self._follow(part, chosen) or [None] * (place.stop - place.start)
        return outputs


def _name(step: Any) -> str | None:
    """The class of a step of scikit-learn. imbalanced-learn's pipeline predicts as its own does."""
    return "Pipeline" if library_name(step, "imblearn") == "Pipeline" else library_name(step)


def _last_step(step: Any) -> Any:
    """The estimator whose ``predict_proba`` this one passes on."""
    with suppress(AttributeError, IndexError):
        while (name := _name(step) or "") in ("Pipeline", "FrozenEstimator") or "Search" in name:
            step = step[-1] if name == "Pipeline" else _inner(step)[0]
    return step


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


def _inner_booster_names(step: Any) -> list[str] | None:
    """CatBoost, and LightGBM from an older pickle, have no ``feature_names_in_`` to pass on."""
    with suppress(AttributeError, IndexError):
        while library_of(step) not in ("catboost", "lightgbm"):
            step = step[0] if _name(step) == "Pipeline" else _inner(step)[0]
        if library_of(step) == "catboost":
            return catboost_names(step)
        return recorded(step.booster_.feature_name())
    return None


def _binned_names(step: Any) -> list[str] | None:
    """optbinning has no ``feature_names_in_`` to pass on, where it is the first step."""
    with suppress(AttributeError, IndexError):
        while not is_binning_process(step):
            step = step[0] if _name(step) == "Pipeline" else _inner(step)[0]
        return [*map(str, step.variable_names)]
    return None


def _types(
    step: Any, given: _Columns, columns: Sequence[Any], stated: Mapping[str, Any]
) -> dict[int, Fitted]:
    """What one step was fitted on, by its own inputs."""
    if library_of(step) == "lightgbm":
        return lightgbm_types(step.booster_, columns, stated)
    if library_of(step) == "xgboost":
        return xgboost_types(step.get_booster(), columns, stated)
    if library_of(step) == "catboost":
        return catboost_types(step, columns)
    if is_ebm(step):
        return _ebm_types(step, given)
    if library_of(step) == "category_encoders":
        return _encoded_levels(step, given)
    if is_binning_process(step):
        bins = (read_bins(step) or {}).items()
        return {place: each.fitted_type() for place, each in bins if place < len(given)}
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


def _encoded_levels(step: Any, given: _Columns) -> dict[int, Fitted]:
    """Most of category_encoders number their levels. The others key their statistics by them."""
    mapping = getattr(getattr(step, "ordinal_encoder", None) or step, "mapping", None) or {}
    if isinstance(mapping, list):
        mapping = {each["col"]: each["mapping"] for each in mapping}
    types: dict[int, Fitted] = {}
    for place, (name, column) in enumerate(zip(step.feature_names_in_, given, strict=False)):
        if column and isinstance(own := mapping.get(name), pd.Series | pd.DataFrame):
            levels = own.index[own != -2] if isinstance(own, pd.Series) else own.index  # -2: unseen
            known = pd.Index(levels.dropna().tolist()).to_numpy()
            if known.dtype.kind in "fiubO":
                types[place] = _levels(known, (*[np.nan] * levels.hasnans, *column.imputed))
    return types


def _ebm_types(step: Any, given: _Columns) -> dict[int, Fitted]:
    levels = ebm_levels(step)
    return {
        place: _levels(levels[place], column.imputed) if place in levels else Numbers()
        for place, column in enumerate(given)
        if column
    }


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
