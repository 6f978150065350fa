"""What a booster was fitted with, where its file does not say and its owner must."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import Level, plain
from fairexplain.errors import FairexplainError, listing, require_type
from fairexplain.models.extras import LIBRARIES
from fairexplain.models.onnx.model import OnnxModel
from fairexplain.models.parts import library_of, parts_of

_LARGEST = float(np.finfo(np.float32).max)
#: The attribute of a bare XGBoost booster which says that it stops at its best iteration.
_STOPS = "stops_at_best_iteration"
_NOT_TAKEN = {
    "levels": "Levels are stated only for a model of LightGBM, XGBoost or ONNX, which reads them "
    "as codes. This model takes them by name, so leave them out.",
    "iterations": "The rounds to use are stated only for a model with one booster of trees, from "
    "LightGBM, XGBoost or CatBoost. Leave them out for this one.",
    "missing": "A number that means missing is stated only for a model of XGBoost, whose file "
    "loses it. Leave it out for this one.",
}


@dataclass(frozen=True)
class Unrecorded:
    """Each field is checked, and then holds plain values."""

    #: For each column that the booster reads as categories, their names in the order of its codes.
    levels: Mapping[str, tuple[Level, ...]] = field(default_factory=dict)
    #: How many rounds of boosting it predicts with.
    iterations: int | None = None
    #: The number that it takes for a missing value. NaN, also as text, says that no number is.
    missing: float | None = None

    def __post_init__(self) -> None:
        require_type(self.levels, Mapping, "`levels` must be a dict by column")
        levels = {str(name): _check_levels(name, each) for name, each in self.levels.items()}
        object.__setattr__(self, "levels", levels)
        if self.iterations is not None:
            object.__setattr__(self, "iterations", _check_rounds(plain(self.iterations)))
        if self.missing is not None:
            object.__setattr__(self, "missing", _check_mark(plain(self.missing)))

    @property
    def stated(self) -> dict[str, Any]:
        """The fields that say something, as JSON can hold them. It has no NaN."""
        is_nan = self.missing is not None and math.isnan(self.missing)
        fields = {
            "levels": {name: list(each) for name, each in self.levels.items()} or None,
            "iterations": self.iterations,
            "missing": "nan" if is_nan else self.missing,
        }
        return {name: value for name, value in fields.items() if value is not None}


def _check_levels(column: Any, given: Any) -> tuple[Level, ...]:
    if isinstance(given, str | set | frozenset | Mapping) or not isinstance(given, Iterable):
        raise FairexplainError(f"The levels of {column!r} must be a list, in the model's order.")
    levels = tuple(map(plain, given))
    if not levels or not all(isinstance(x, str | int | float) and not pd.isna(x) for x in levels):
        raise FairexplainError(
            f"The levels of {column!r} must be one or more names or numbers. A missing value is "
            "no level."
        )
    if len(set(levels)) < len(levels):
        twice = pd.Index(levels)[pd.Index(levels).duplicated()]
        raise FairexplainError(f"The levels of {column!r} name {listing(twice.unique())} twice.")
    return levels


def _check_rounds(given: Any) -> int:
    if type(given) is not int or given < 1:
        raise FairexplainError(
            f"The rounds to use must be a whole number from 1 up, not {listing([given])}."
        )
    return given


def _check_mark(given: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(given, bool) and not abs(mark := float(given)) > _LARGEST:
            return mark
    raise FairexplainError(
        f"The mark for a missing value must be a number, or NaN for none, not {listing([given])}."
    )


def how_to_answer(keywords: str, flags: str) -> str:
    """How a question about a model is answered in Python and in a command."""
    return (
        f"In Python, answer with {keywords} in fx.wrap or a saved model's update. The commands "
        f"add-model and update take {flags}, and the others then take the saved model."
    )


def complete(estimator: Any, unrecorded: Unrecorded) -> Any:
    """The estimator, or a copy that stops at the stated round and knows the stated missing mark.

    Predictions, proofs and Shapley values all come from that copy, so that they cannot disagree.
    """
    stated = unrecorded.stated
    if not stated:
        return estimator
    if idle := [name for name in stated if name not in settings_taken(estimator)]:
        raise FairexplainError(_NOT_TAKEN[idle[0]])
    if stated.keys() == {"levels"}:
        return estimator
    estimator = deepcopy(estimator)
    if unrecorded.iterations is not None:
        stop_after(boosters_in(estimator)[0], unrecorded.iterations)
    if unrecorded.missing is not None:
        for booster in boosters_in(estimator):
            if library_of(booster) == "xgboost":
                record_missing_mark(booster, unrecorded.missing)
    return estimator


def settings_taken(estimator: Any) -> list[str]:
    """The fields of ``Unrecorded`` that can be stated for this estimator."""
    boosters = boosters_in(estimator)
    libraries = {*map(library_of, boosters)}
    takes = {
        "levels": bool(libraries & {"lightgbm", "xgboost"}) or isinstance(estimator, OnnxModel),
        "iterations": len(boosters) == 1 and count_rounds(boosters[0]) > 0,
        "missing": "xgboost" in libraries,
    }
    return [name for name, is_taken in takes.items() if is_taken]


def boosters_in(estimator: Any) -> list[Any]:
    """The fitted boosters that an estimator is, or holds as steps."""
    if type(estimator).__name__ == "Booster" and library_of(estimator) in LIBRARIES:
        return [estimator]
    steps = (x for x in parts_of(estimator) if library_of(x) in LIBRARIES and hasattr(x, "fit"))
    return [x for x in steps if (getattr(x, "is_fitted", None) or x.__sklearn_is_fitted__)()]


def bare_booster(model: Any) -> Any:
    """The booster in one of LightGBM's or XGBoost's scikit-learn classes, or else the model."""
    if hasattr(model, "get_booster"):
        return model.get_booster()
    return getattr(model, "booster_", model)


def count_rounds(model: Any) -> int:
    """How many rounds of trees a booster holds."""
    booster = bare_booster(model)
    if library_of(booster) == "lightgbm":
        return booster.current_iteration()
    if library_of(booster) == "catboost":
        return booster.tree_count_
    kind = json.loads(booster.save_config())["learner"]["gradient_booster"]["name"]
    return 0 if kind == "gblinear" else booster.num_boosted_rounds()


def stop_after(model: Any, rounds: int) -> None:
    """Make a booster predict with only its first rounds."""
    if rounds > (held := count_rounds(model)):
        raise FairexplainError(f"The model has {held:,} rounds, so it cannot use {rounds:,}.")
    booster = bare_booster(model)
    if library_of(model) == "lightgbm":
        booster.best_iteration = rounds
    elif library_of(model) == "catboost":
        booster.shrink(rounds)
    else:  # a slice of XGBoost's booster would lose the names of its levels
        booster.set_attr(best_iteration=str(rounds - 1), **{_STOPS: "yes"})


def rounds_used(model: Any) -> int | None:
    """The round after which a model of XGBoost stops, if any. A bare one must have been told to."""
    booster = bare_booster(model)
    best = booster.attr("best_iteration")
    if best is None or (model is booster and booster.attr(_STOPS) is None):
        return None
    return int(best) + 1


def missing_mark(model: Any) -> float | None:
    """The number that a model of XGBoost takes as missing: NaN for none, ``None`` if it is lost."""
    booster = bare_booster(model)
    recorded = json.loads(booster.attr("scikit_learn") or "{}").get("missing")
    if model is booster:
        return None if recorded is None else float(recorded)
    own = math.nan if model.missing is None else float(model.missing)
    # Loading a file sets these two parameters, and fitting does not.
    is_from_file = model.booster is not None and model.base_score is not None
    return None if math.isnan(own) and is_from_file and recorded is None else own


def record_missing_mark(model: Any, mark: float) -> None:
    """Keep the mark in the attribute in which XGBoost itself did up to version 1.7."""
    booster = bare_booster(model)
    booster.set_attr(scikit_learn=json.dumps({"missing": mark}))
    if model is not booster:
        model.missing = mark
