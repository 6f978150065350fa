"""Asking the champion about a study's rows, or a copy of it that is fitted on the study's own."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from fairexplain.api.studies.alternatives import ranked_sample
from fairexplain.case.case import Case
from fairexplain.case.evidence import decide
from fairexplain.datasets.dataset import Dataset, Outcome
from fairexplain.datasets.splits import Split
from fairexplain.errors import FairexplainError
from fairexplain.models.adapters.adapter import library_of
from fairexplain.models.decision import DecisionRule
from fairexplain.models.forms import library_name
from fairexplain.models.parts import parts_of
from fairexplain.models.wrapped import WrappedModel, as_model
from fairexplain.search.alternatives.champion import Champion
from fairexplain.search.alternatives.scoring import threshold_for


def champion_of(case: Case, data: Dataset) -> Champion:
    sample = ranked_sample(case, data.collapsed.frame)
    return Champion(sample.scores.astype(float), sample.decisions)


def refitted(case: Case, data: Dataset, split: Split, rate: float) -> Champion:
    """Each validation and test row is scored by a copy that was fitted without it."""
    model = as_model(case.require_model(), data.features)
    estimator = model.estimator if isinstance(model, WrappedModel) else None
    classes = [] if model.classes_ is None else model.classes_.tolist()
    is_classifier = hasattr(estimator, "fit") and hasattr(estimator, "predict_proba")
    if not (isinstance(model, WrappedModel) and is_classifier and len(classes) == 2):
        raise FairexplainError(
            "Only a scikit-learn classifier of two classes, or one with its interface, can be "
            "fitted again: a bare booster or a function has no recipe. Give a holdout instead."
        )
    outcome, place = Outcome.of(data), classes.index(decide(case, data.collapsed.frame).decision)
    labels = np.array(classes)[np.where(outcome.truth(data.frame), place, 1 - place)]
    known = outcome.known(data.frame)

    def scores(fitted: np.ndarray, scored: Any) -> np.ndarray:
        fitted = fitted[known[fitted]]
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
    return Champion(found, DecisionRule(threshold).approves(found))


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
