"""The base adapter, for a plain function or any object with scikit-learn's interface."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError, Unstated, listing
from fairexplain.models.dtypes import Fitted
from fairexplain.models.ranges import Range, recorded_ranges


class Doubt(NamedTuple):
    """A question that its owner settles by confirming some columns, with that answer in words."""

    question: str
    answer: str
    columns: list[str]


class Adapter:
    """A model of no known library. It reads every column, with the dtypes of the data."""

    #: Whether ``names`` can be relied on to be all that it reads.
    is_known = False
    #: Whether ``predict`` gives the probability of class 1, and no decision.
    gives_chance = False
    #: With ``gives_chance``: whether it gives that probability's logit, which ``chance`` undoes.
    gives_margin = False
    #: Whether it is known to decide some people by lot.
    is_randomized = False
    #: Whether it is a classifier that gives a raw score in place of any probability or class.
    gives_raw_score = False
    #: Whether it reads a frame by position where it was fitted on an array.
    takes_frames = False
    #: Whether its owner must name its columns, so that a table's own order is never taken for them.
    needs_features = False
    #: Whether it gives ``points`` besides what it predicts.
    has_points = False
    #: For some columns, the levels in the order of their codes, as its owner states them.
    levels: Mapping[str, Sequence[Level]] = MappingProxyType({})

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        #: The columns that it was fitted on, as it records them.
        self.names = recorded(getattr(estimator, "feature_names_in_", None))
        #: Set if it was fitted on a bare array, and so must be given that many columns.
        self.array_width: int | None = None
        if self.names is None and hasattr(estimator, "get_params"):
            self.array_width = getattr(estimator, "n_features_in_", None)
        classes = getattr(estimator, "classes_", None)
        # CatBoost's regressor has an empty list of classes.
        self.classes = None if classes is None or not np.size(classes) else np.asarray(classes)
        self.has_proba = hasattr(estimator, "predict_proba")

    def dropped(self) -> set[int]:
        """The positions of the columns that it was fitted on and does not read."""
        return set()

    def fitted_types(self, columns: Sequence[Any]) -> dict[int, Fitted]:
        """What each of these columns was fitted as, by position, where that is known."""
        return {}

    def fitted_ranges(self, width: int) -> dict[int, Range]:
        """Where the numbers of its ``width`` inputs lay, by position, if it records that."""
        if self.array_width not in (None, width):
            return {}
        return {p: each for p, each in recorded_ranges(self.estimator).items() if p < width}

    def questions(self, columns: Sequence[pd.Series]) -> Iterator[Unstated]:
        """What the model does not record, and what would change its answers for these inputs."""
        return iter(())

    def find_doubt(self, columns: Sequence[pd.Series], confirmed: Collection[str]) -> Doubt | None:
        """What its file leaves open about those of its inputs that are not ``confirmed``."""
        return None

    def cautions(self) -> Iterator[str]:
        """Warnings about the model itself, whatever its rows."""
        return iter(())

    def points(self, rows: Any) -> Any:
        """With ``has_points``: each row's total."""
        raise NotImplementedError

    def points_range(self) -> tuple[float, float]:
        """With ``has_points``: the lowest total that it can give, and the highest."""
        raise NotImplementedError

    def is_class_0(self, label: Any) -> bool:
        """With ``gives_chance``: whether a label names the class whose chance is not given."""
        return bool(re.fullmatch(r"0+(\.0+)?|false", str(label).lower()))

    def prepared(self, rows: pd.DataFrame) -> Any:
        """The rows in the container that the model takes."""
        if self.array_width is None:
            return rows
        if self.array_width != np.shape(rows)[-1]:
            raise FairexplainError(
                f"The model was fitted on {self.array_width} unnamed columns, and is given "
                f"{np.shape(rows)[-1]}: {listing(getattr(rows, 'columns', ()))}. Name its columns, "
                "in order, as its features."
            )
        return rows if self.takes_frames else np.asarray(rows)

    def predict(self, rows: Any, **groups: Any) -> Any:
        return getattr(self.estimator, "predict", self.estimator)(rows, **groups)

    def predict_proba(self, rows: Any) -> Any:
        return self.estimator.predict_proba(rows)

    def chance(self, outputs: np.ndarray) -> np.ndarray:
        """What ``predict`` gave, as a probability."""
        return outputs


def recorded(names: Sequence[str] | None) -> list[str] | None:
    """The feature names, or ``None`` for those that LightGBM and an EBM give a bare array."""
    if names is None:
        return None
    for placeholder in ("Column_{}", "feature_{:04}"):
        if list(names) == [*map(placeholder.format, range(len(names)))]:
            return None
    return [str(name) if isinstance(name, str) else name for name in names]
