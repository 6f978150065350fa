"""The model interface: rows in the user's terms go in, decisions come out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError, listing


class Model(ABC):
    """What audits and recourse need of a model. Columns that it does not read ride along."""

    #: The columns that it reads, in order. ``None`` where the model does not say.
    feature_names_in_: np.ndarray | None = None
    #: The labels, in the order of ``predict_proba``. ``None`` for a regressor or where unknown.
    classes_: np.ndarray | None = None
    favorable: Level | None = None
    #: If set, the decision is ``favorable`` exactly where its probability is at least this.
    threshold: float | None = None

    @abstractmethod
    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """The decision for each row, in the user's own labels."""

    @abstractmethod
    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        """One column a class. It is not shifted by ``threshold``: never take its argmax."""

    @property
    def has_proba(self) -> bool:
        """Whether ``predict_proba`` may be called."""
        return True


def select_features(frame: pd.DataFrame, features: Sequence[str]) -> pd.DataFrame:
    """A model's own columns, in its own order."""
    return require_features(frame, features)[list(features)]


def require_features(frame: pd.DataFrame, features: Sequence[str]) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise FairexplainError(f"A model takes a pandas DataFrame, not {type(frame).__name__}.")
    if absent := [name for name in features if name not in frame.columns]:
        raise FairexplainError(
            f"The model needs columns that the data lacks: {listing(absent)}. "
            f"The data has {listing(frame.columns)}."
        )
    return frame
