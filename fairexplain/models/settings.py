"""What is stored beside a user's estimator, to wrap it again in the same way."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from fairexplain.models.base import Model
from fairexplain.models.wrapped import WrappedModel, wrap


def settings_of(model: WrappedModel) -> dict[str, Any]:
    """Plain values, which JSON can hold."""
    names = model.feature_names_in_
    return {
        "favorable": model.favorable,
        "threshold": None if model.threshold is None else float(model.threshold),
        "features": None if names is None else names.tolist(),
    }


def restored(estimator: Any, settings: Mapping[str, Any]) -> Model:
    return wrap(estimator, **settings)
