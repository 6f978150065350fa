"""InterpretML's explainable boosting machines (EBMs): what they record of their columns."""

from __future__ import annotations

from typing import Any

import numpy as np

from fairexplain.models.dtypes import meant
from fairexplain.models.forms import library_name

EBM_CLASSES = (
    *("ExplainableBoostingClassifier", "ExplainableBoostingRegressor"),
    *("DPExplainableBoostingClassifier", "DPExplainableBoostingRegressor"),
)
#: From here on, an EBM spells a whole number in one way as an integer and in another as a float.
_LEAST_SPELLED_APART = 1e15


def is_ebm(step: Any) -> bool:
    return library_name(step, "interpret") in EBM_CLASSES


def ebm_columns(model: Any) -> set[int]:
    """The positions of the columns that its terms read."""
    return {feature for features in model.term_features_ for feature in features}


def ebm_categories(model: Any) -> dict[int, list[str]]:
    """The levels of each nominal or ordinal column that it reads. It knows them by their text."""
    return {
        feature: list(dict.fromkeys(str(level) for each in model.bins_[feature] for level in each))
        for feature in sorted(ebm_columns(model))
        if model.feature_types_in_[feature] != "continuous"
    }


def ebm_levels(model: Any) -> dict[int, np.ndarray]:
    """Those levels as an encoder lists them: with NaN if it saw gaps, and numbers as numbers."""
    with_gaps = {
        feature
        for features, weights in zip(model.term_features_, model.bin_weights_, strict=True)
        for axis, feature in enumerate(features)
        if weights.take(0, axis).any()
    }
    levels = {}
    for feature, texts in ebm_categories(model).items():
        gaps = [np.nan] * (feature in with_gaps)
        if all(map(_is_own_spelling_of_number, texts)):
            levels[feature] = np.array([*map(meant, texts), *gaps])
        else:
            levels[feature] = np.array([*texts, *gaps], dtype=object)
    return levels


def _is_own_spelling_of_number(text: str) -> bool:
    """Whether an EBM turns some number into this text. It gives "1" for 1, for 1.0 and for True."""
    number = meant(text)
    if isinstance(number, str | bool) or not abs(number) < _LEAST_SPELLED_APART:
        return False
    return text == str(number).removesuffix(".0")
