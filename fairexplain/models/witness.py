"""A few of a model's answers, stored with it, which show whether an upgrade has changed it."""

from __future__ import annotations

import numpy as np
import pandas as pd

from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model

_ROWS = 200


def record_answers(model: Model, frame: pd.DataFrame) -> list[str]:
    """Its answers for some of these rows, as text. Empty if it fails on them."""
    model, rows = model.without_policy, frame.iloc[:: len(frame) // _ROWS + 1]
    try:
        if model.rule is not None:
            answers = model.scores(rows)
        else:
            answers = model.predict_proba(rows)[:, -1] if model.has_proba else model.predict(rows)
    except FairexplainError:
        return []
    return [f"{each:.9g}" if isinstance(each, float) else str(each) for each in answers.tolist()]


def gives_again(model: Model, frame: pd.DataFrame, recorded: list[str]) -> bool:
    """Whether it answers as it did for the same rows, but for rounding."""
    now = record_answers(model, frame)
    if not recorded or len(now) != len(recorded):
        return False
    try:
        first, second = np.array([recorded, now]).astype(float)
    except ValueError:
        return now == recorded
    return bool(np.allclose(first, second, rtol=1e-6, atol=1e-9))
