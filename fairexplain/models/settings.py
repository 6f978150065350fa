"""What is stored beside a user's estimator, to wrap it again in the same way."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from fairexplain.models.base import Model
from fairexplain.models.wrapped import WrappedModel


def settings_of(model: WrappedModel) -> dict[str, Any]:
    """Plain values, which JSON can hold. Beyond the first three, only those that are set."""
    has_numbered = any(not isinstance(name, str) for name in model.features or ())
    more = {
        "scores_other": model.scores_other,
        "sensitive": model.sensitive,
        "saved_with": model.saved_with,
        "labels": model.labels,
        "trained_with": model.trained_with,
    }
    return {
        "favorable": model.favorable,
        "threshold": None if model.threshold is None else float(model.threshold),
        "features": model.features if has_numbered else model.input_names,
    } | {name: value for name, value in more.items() if value}


def restored(estimator: Any, settings: Mapping[str, Any]) -> Model:
    """Not through ``wrap``: what a stored label means was settled when it was stored."""
    saved_with = estimator.saved_with if isinstance(estimator, Model) else None
    inner = estimator.estimator if isinstance(estimator, WrappedModel) else estimator
    model = WrappedModel(inner, **{"saved_with": saved_with, **settings})
    if model.feature_names_in_ is not None:  # a stored table's names are text
        model.name_features([str(name) for name in model.feature_names_in_])
    return model
