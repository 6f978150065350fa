"""Asking the champion about a study's rows, or a copy of it that is fitted on the study's own."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.dataset import Dataset, Outcome
from fairexplain.datasets.schema import Level, levels_in
from fairexplain.datasets.splits import Split
from fairexplain.errors import FairexplainError
from fairexplain.fairness.decisions import Decisions
from fairexplain.fairness.direction import SET_FOR_A_MODEL, Direction
from fairexplain.fairness.labels import favorable_labels
from fairexplain.metrics.metric import Sample
from fairexplain.models.adapters.adapter import library_of
from fairexplain.models.base import Model
from fairexplain.models.parts import parts_of
from fairexplain.models.structure.forms import library_name
from fairexplain.models.wrapped import WrappedModel
from fairexplain.search.alternatives.champion import Champion
from fairexplain.search.alternatives.people import threshold_for


def favorable_sample(model: Model, rows: pd.DataFrame, data: Dataset) -> Sample:
    """The model's favorable decisions and their probabilities, beside the outcomes."""
    if not model.has_proba:
        raise FairexplainError(
            "The model gives decisions but no probabilities, so it has no AUC to compare. Give one "
            "with predict_proba or, if it returns a probability, state its cut-off."
        )
    outcome = Outcome.of(data)
    decisions = Decisions(model, rows, _wanted(model, data))
    return decisions.sample(rows[outcome.target], outcome.favorable)


def champion_of(model: Model, data: Dataset, split: Split) -> Champion:
    sample = favorable_sample(model, data.frame, data)
    direction = Direction(_wanted(model, data), data.target, data.favorable, SET_FOR_A_MODEL)
    if reversal := direction.reversal_notes(sample.among(split.scored())):
        raise FairexplainError(reversal[0])  # every candidate would seem far better
    return Champion(sample.scores.astype(float), sample.decisions)


def refitted(model: Model, data: Dataset, split: Split, rate: float) -> Champion:
    """Each validation and test row is scored by a copy that was fitted without it."""
    estimator = model.estimator if isinstance(model, WrappedModel) else None
    classes = [] if model.classes_ is None else model.classes_.tolist()
    if not (isinstance(model, WrappedModel) and hasattr(estimator, "fit") and len(classes) == 2):
        raise FairexplainError(
            "Only a scikit-learn classifier of two classes, or one with its interface, can be "
            "fitted again: a bare booster or a function has no recipe. Give a holdout instead."
        )
    place = classes.index(_wanted(model, data))
    labels = np.array(classes)[np.where(Outcome.of(data).truth(data.frame), place, 1 - place)]

    def scores(fitted: np.ndarray, scored: Any) -> np.ndarray:
        copy = _fitted(estimator, model.inputs(data.frame.iloc[fitted]), labels[fitted])
        return copy.predict_proba(model.inputs(data.frame.iloc[scored]))[:, place].astype(float)

    found = scores(split.fitted_finally(), slice(None))
    for fold in range(split.folds if split.folds > 1 else 0):
        found[split.scored_in(fold)] = scores(split.fitted_for(fold), split.scored_in(fold))
    if (threshold := threshold_for(found[split.scored()], rate)) is None:
        raise FairexplainError(
            "The refitted champion's scores tie too often to give its approval rate. Give a "
            "holdout instead."
        )
    return Champion(found, found >= threshold)


def _fitted(estimator: Any, rows: Any, labels: np.ndarray) -> Any:
    from sklearn.base import clone

    try:
        # CatBoost copies its list of categories, which clone takes for a change.
        is_catboost = library_of(estimator) == "catboost"
        copy = type(estimator)(**estimator.get_params()) if is_catboost else clone(estimator)
        if any(library_name(part) == "FrozenEstimator" for part in parts_of(copy)):
            raise TypeError("a part of it is frozen, and would stay as it was fitted")
        with warnings.catch_warnings(action="ignore"):
            return copy.fit(rows, labels)
    except Exception as error:  # someone else's code, which may raise anything
        raise FairexplainError(
            f"The champion could not be fitted again ({type(error).__name__}: {error}). Give a "
            "holdout instead."
        ) from error


def _wanted(model: Model, data: Dataset) -> Level:
    """The favorable one of its classes."""
    outcomes = levels_in(data.frame[data.target])
    return favorable_labels(model, pd.Series(model.classes_), outcomes, data.favorable, None)[0]
