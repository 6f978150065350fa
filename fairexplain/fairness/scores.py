"""A column of scores with its cut-off, which stands in for a model that cannot be asked."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import kind_of, levels_in
from fairexplain.errors import FairexplainError, listing
from fairexplain.metrics.metric import Sample

Side = Literal["above", "below"]


@dataclass(frozen=True)
class ScoreColumn:
    name: str
    #: The side of the cut-off that is favorable. A score at the cut-off is on it.
    side: Side
    #: ``None`` where the decisions have a column of their own.
    threshold: float | None

    @classmethod
    def checked(cls, values: pd.Series, side: Any, threshold: Any) -> ScoreColumn:
        if kind_of(values) != "numeric":
            raise FairexplainError(
                f"Scores are numbers, and {values.name!r} holds {listing(levels_in(values), 3)}."
            )
        if np.isinf(values.to_numpy(float, na_value=0)).any():
            raise FairexplainError(f"{values.name!r} holds an infinite score. Correct or empty it.")
        if side not in ("above", "below"):
            raise FairexplainError(
                f"Say which side of the cut-off is favorable for {values.name!r}: 'below' for a "
                "risk, such as the chance of default, or 'above' for a score of merit."
            )
        if threshold is not None and not (
            isinstance(threshold, Real) and np.isfinite(float(threshold))
        ):
            raise FairexplainError(f"A cut-off is a number, not {threshold!r}.")
        return cls(values.name, side, None if threshold is None else float(threshold))

    def values(self, frame: pd.DataFrame) -> np.ndarray:
        return frame[self.name].to_numpy(float, na_value=np.nan)

    def favored(self, frame: pd.DataFrame, threshold: float) -> np.ndarray:
        """In the column's own precision, where 0.2 is at a cut-off of 0.2."""
        values, dtype = self.values(frame), frame[self.name].dtype
        cut = float(np.float32(threshold)) if str(dtype).lower() == "float32" else threshold
        return values <= cut if self.side == "below" else values >= cut

    def added_to(self, sample: Sample, frame: pd.DataFrame) -> Sample:
        """Turned so that higher is better. Scores from 0 to 1 are taken for probabilities."""
        values = self.values(frame)
        is_probability = bool(((values >= 0) & (values <= 1)).all())
        scores = is_probability - values if self.side == "below" else values
        return replace(sample, scores=scores, is_probability=is_probability)

    def rule(self, label: str) -> str:
        return f"given where {label} is at or {self.side} {self.threshold:,.10g}"
