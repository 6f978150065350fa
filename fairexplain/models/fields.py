"""What a form can ask of a booster's owner: the settings of ``Unrecorded`` that apply to it."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import pandas as pd

from fairexplain.errors import FairexplainError
from fairexplain.models.adapters.boosters import UnstatedLevels
from fairexplain.models.base import Model
from fairexplain.models.parts import library_of
from fairexplain.models.unrecorded import boosters_in, count_rounds, missing_mark, settings_taken
from fairexplain.models.wrapped import WrappedModel, as_model


def fields_for(model: Model, frame: pd.DataFrame) -> dict[str, Any]:
    """Only the keys that apply to this model and these rows.

    ``levels`` has the columns whose levels are stated or asked for, ``iterations`` the number of
    rounds that the model holds, and ``missing`` is true.
    """
    if not isinstance(model, WrappedModel) or not (taken := settings_taken(model.estimator)):
        return {}
    boosters, fields = boosters_in(model.estimator), dict[str, Any]()
    if "levels" in taken:
        columns = [*model.unrecorded.get("levels", ()), *_columns_in_question(model, frame)]
        if columns:
            fields["levels"] = list(dict.fromkeys(columns))
    if "iterations" in taken:
        fields["iterations"] = count_rounds(boosters[0])
    is_lost = any(library_of(x) == "xgboost" and missing_mark(x) is None for x in boosters)
    if "missing" in model.unrecorded or is_lost:
        fields["missing"] = True
    return fields


def _columns_in_question(model: Model, frame: pd.DataFrame) -> list[str]:
    columns: list[str] = []
    with suppress(FairexplainError):  # any other fault is told where the model is tried
        try:
            for question in as_model(model, list(frame)).questions_about(frame, list(frame)):
                columns += question.columns if isinstance(question, UnstatedLevels) else ()
        except UnstatedLevels as question:
            columns += question.columns
    return columns
