"""Fitting a model again on other rows, by the recipe that it records.

A recipe is its steps and their settings. Whatever its owner gave ``fit``, such as weights or rows
to stop early on, is not recorded, so a booster gets as many rounds as it ended with.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import redirect_stdout
from copy import copy
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.concurrency import Lock, ignore_warnings
from fairexplain.datasets.schema import Labels, is_among
from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model
from fairexplain.models.forms import library_name
from fairexplain.models.parts import library_of
from fairexplain.models.wrapped import WrappedModel

#: LightGBM's settings that name a file, a machine or a device, or that need rows to stop on.
_LIGHTGBM_LOCAL = (
    *("config", "task", "data", "valid", "input_model", "output_model", "output_result"),
    *("save_binary", "snapshot_freq", "parser_config_file"),
    *("forcedsplits_filename", "forcedbins_filename"),
    *("tree_learner", "num_machines", "machines", "machine_list_filename"),
    *("device_type", "num_threads", "early_stopping_round"),
)
_LIGHTGBM_STOPPING = (
    *("early_stopping", "early_stopping_round", "early_stopping_rounds", "n_iter_no_change"),
    *("num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees", "num_round"),
    *("num_rounds", "nrounds", "num_boost_round", "max_iter"),
)
#: The same of CatBoost's settings, by their beginnings, and what it prints.
_CATBOOST_LOCAL = (
    *("train_dir", "save_snapshot", "snapshot_", "input_borders", "output_borders"),
    *("task_type", "devices", "gpu_", "node_", "file_with_hosts", "thread_count"),
    *("od_", "early_stopping_rounds", "use_best_model", "best_model_min_trees"),
    *("verbose", "silent", "logging_level", "metric_period"),
)
#: Two threads that redirected it at once could leave it redirected.
_STANDARD_OUTPUT = Lock()


class CannotRefit(FairexplainError):
    """The model records no recipe, or its recipe failed. The ``reason`` quotes none of the data."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail

    def __str__(self) -> str:
        return f"The model cannot be refitted, since {self.reason}. {self.detail}".strip()


def refit(
    model: Model,
    rows: pd.DataFrame,
    labels: np.ndarray,
    weights: np.ndarray | None = None,
    seed: int = 0,
) -> WrappedModel:
    """A copy of the model that is fitted on these rows alone, under the same decision rule.

    Args:
        labels: Each row's class, as among ``model.classes_``, or a regressor's number.
        seed: For any step that has none of its own.
    """
    model = require_recipe(model)
    unrecorded = dict(model.unrecorded)
    rounds, estimator = unrecorded.pop("iterations", None), model.estimator
    try:
        with ignore_warnings(), _STANDARD_OUTPUT.held(), redirect_stdout(StringIO()):
            if library_name(estimator, "lightgbm") == "Booster":
                assert model.classes_ is not None
                is_second = labels == model.classes_[-1]
                fitted = _train_lightgbm(estimator, model.inputs(rows), is_second, weights, rounds)
            else:
                fitted = _unfitted(estimator, seed)
                fitted.fit(model.inputs(rows), labels, **_fit_arguments(estimator, weights))
    except FairexplainError:
        raise
    except Exception as error:  # someone else's code, which may raise anything
        reason = f"fitting it ended in an error ({type(error).__name__})"
        raise CannotRefit(reason, str(error)) from error
    arguments = model.arguments | {
        "saved_with": None,
        "file_sha256": None,
        "unrecorded": unrecorded,
    }
    return WrappedModel.from_arguments(fitted, arguments)


def require_recipe(model: Model) -> WrappedModel:
    """The model, if it may record a recipe for the outcomes of its data. Only a fit can tell."""
    if isinstance(model, WrappedModel) and not model.trained_with:
        estimator = model.estimator
        if library_name(estimator, "lightgbm") == "Booster" and model.classes_ is not None:
            return model
        # A number that a rule cuts was fitted to something else than the rule's decisions.
        is_classifier = hasattr(estimator, "predict_proba") and model.classes_ is not None
        if hasattr(estimator, "get_params") and (is_classifier or model.rule is None):
            _require_settings(estimator)
            return model
    raise CannotRefit("it does not record how it was fitted")


def outcomes_as_classes(
    model: Model, favorable: Labels | None, outcomes: pd.Series, is_good: np.ndarray | None
) -> np.ndarray:
    """Each row's outcome as one of the model's classes. Where there is none, it is any of them.

    Of two classes, the ``favorable`` decision stands for the outcomes that ``is_good`` marks.
    """
    classes = np.empty(0) if model.classes_ is None else model.classes_
    if len(classes) == 2 and favorable is not None and is_good is not None:
        place = is_among(classes, favorable).argmax()
        return classes[np.where(is_good, place, 1 - place)]
    places = pd.Index(classes).get_indexer(outcomes.astype(object))
    if (places[outcomes.notna()] < 0).any():
        raise CannotRefit("its classes are not the outcomes of these rows")
    return classes[places]


def _unfitted(part: Any, seed: int) -> Any:
    """As scikit-learn's ``clone``, but nothing stays frozen, and no fit needs more than rows."""
    from sklearn.base import clone

    if type(part) in (list, tuple):
        return type(part)(_unfitted(each, seed) for each in part)
    if not _holds_estimator(part):
        return part
    if library_name(part) == "FrozenEstimator":
        return _unfitted(part.estimator, seed)
    if hasattr(part, "best_estimator_"):  # a search has settled its hyperparameters
        return _unfitted(part.best_estimator_, seed)
    if library_of(part) == "catboost":
        return _unfitted_catboost(part)
    settings = part.get_params(deep=False)
    inner = {name: each for name, each in settings.items() if _holds_estimator(each)}
    shell = copy(part)  # without its parts, which `clone` would leave frozen or refuse
    vars(shell).update(dict.fromkeys(inner))
    blank = clone(shell)
    vars(blank).update({name: _unfitted(each, seed) for name, each in inner.items()})
    changes = _changed_settings(part, settings)
    if "random_state" in settings and settings["random_state"] is None and "seed" not in settings:
        changes["random_state"] = seed
    if changes:
        blank.set_params(**changes)
    return blank


def _holds_estimator(value: Any) -> bool:
    if type(value) in (list, tuple):
        return any(map(_holds_estimator, value))
    return hasattr(value, "get_params") and not isinstance(value, type)


def _changed_settings(part: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    """What must differ for one estimator to be fitted from nothing, and on fewer rows."""
    name = library_name(part)
    if library_of(part) == "lightgbm" and hasattr(part, "booster_"):
        rounds = part.best_iteration_ or part.booster_.current_iteration()
        return {each: None for each in _LIGHTGBM_STOPPING if each in settings} | {
            "n_estimators": rounds
        }
    if library_of(part) == "xgboost" and hasattr(part, "n_features_in_"):
        _require_settings(part)
        stopping = {"early_stopping_rounds": None, "callbacks": None}
        if hasattr(part, "best_iteration"):
            return stopping | {"n_estimators": part.best_iteration + 1}
        return stopping
    if name == "Pipeline":
        return {"memory": None}
    # A rare level may be in none of these rows.
    if name == "OneHotEncoder" and part.handle_unknown == "error":
        return {"handle_unknown": "ignore"}
    if name == "OrdinalEncoder" and part.handle_unknown == "error":
        return {"handle_unknown": "use_encoded_value", "unknown_value": -2}
    if name in ("CalibratedClassifierCV", "TunedThresholdClassifierCV", "StackingClassifier"):
        is_frozen = library_name(settings.get("estimator")) == "FrozenEstimator"
        if is_frozen or not isinstance(part.cv, int | float | None):  # "prefit", or certain rows
            is_single = name == "CalibratedClassifierCV" and (is_frozen or part.cv == "prefit")
            return {"cv": None, "ensemble": False} if is_single else {"cv": None}
    return {}


def _require_settings(part: Any) -> None:
    """Refuse an XGBoost estimator whose settings are as loading a file leaves them."""
    is_xgboost = library_of(part) == "xgboost" and hasattr(part, "n_features_in_")
    if is_xgboost and part.n_estimators is None and part.base_score is not None:
        raise CannotRefit("XGBoost's files do not record the settings of a fit")


def _unfitted_catboost(model: Any) -> Any:
    settings = model.get_params()
    if model.is_fitted():  # it records what `fit` was given too, and so does its file
        recorded = json.loads(model.get_metadata().get("params", "{}")).get("flat_params")
        if recorded is None:
            raise CannotRefit("it does not record how it was fitted")
        settings = recorded | {
            "iterations": model.tree_count_,
            "learning_rate": model.get_all_params()["learning_rate"],
            "cat_features": tuple(model.get_cat_feature_indices()) or None,
            "text_features": tuple(model.get_text_feature_indices()) or None,
        }
    kept = {name: each for name, each in settings.items() if not name.startswith(_CATBOOST_LOCAL)}
    kept |= {"allow_writing_files": False, "silent": True}
    is_general = library_name(model, "catboost") == "CatBoost"  # which takes them as one dict
    return type(model)(kept) if is_general else type(model)(**kept)


def _fit_arguments(estimator: Any, weights: np.ndarray | None) -> dict[str, Any]:
    """What to give ``fit`` besides rows. A pipeline hands these to its last step."""
    path, estimator = "", getattr(estimator, "best_estimator_", estimator)
    while hasattr(estimator, "steps"):
        name, estimator = estimator.steps[-1]
        path += f"{name}__"
    arguments = {"sample_weight": weights}
    if library_of(estimator) == "lightgbm":
        recorded = _lightgbm_settings(estimator.booster_)
        arguments["categorical_feature"] = recorded.get("categorical_feature") or None
    return {path + name: value for name, value in arguments.items() if value is not None}


def _lightgbm_settings(booster: Any) -> dict[str, Any]:
    """Every setting of its fit, under its main name, as its text records them."""
    from lightgbm import Booster

    with TemporaryDirectory() as folder:  # LightGBM 4.5 reads them from a file, and not from text
        path = Path(folder) / "model.txt"
        booster.save_model(path, num_iteration=1)
        return Booster(model_file=path).params


def _train_lightgbm(
    booster: Any, rows: Any, is_second: np.ndarray, weights: np.ndarray | None, rounds: int | None
) -> Any:
    import lightgbm

    recorded = _lightgbm_settings(booster)
    if recorded.get("objective") not in ("binary", "cross_entropy"):
        raise CannotRefit("it was not fitted by one of LightGBM's objectives for two classes")
    settings = {name: each for name, each in recorded.items() if name not in _LIGHTGBM_LOCAL}
    settings["num_iterations"] = (
        rounds or max(booster.best_iteration, 0) or booster.current_iteration()
    )
    categories: Any = settings.pop("categorical_feature", None) or "auto"
    data = lightgbm.Dataset(
        rows, is_second.astype(float), weight=weights, categorical_feature=categories
    )
    return lightgbm.train(settings | {"verbosity": -1}, data)
