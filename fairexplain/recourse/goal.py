"""The desired outcome: a label, or an interval for a regression."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.dataset import MOST_CLASSES
from fairexplain.datasets.schema import (
    Labels,
    Level,
    as_tuple,
    find_labels,
    find_level,
    is_among,
    levels_in,
    plain,
)
from fairexplain.errors import FairexplainError, listing
from fairexplain.models.base import Model
from fairexplain.models.decision import REFERRED, favorable_decision
from fairexplain.models.knockouts import Knockout
from fairexplain.recourse.actions import is_number
from fairexplain.recourse.features import Features
from fairexplain.recourse.sentences import format_number

_ROWS_TO_SEE_LABELS = 32
_ROWS_TO_SEE_RARE_LABELS = 5000


@dataclass(frozen=True)
class Goal:
    """A desired ``label``, any of several, or a prediction from ``low`` to ``high`` inclusive."""

    label: Labels | None = None
    low: float = -math.inf
    high: float = math.inf
    #: The label in the owner's words, if it has any.
    words: str = field(default="", compare=False)

    def met(self, model: Model, rows: pd.DataFrame) -> np.ndarray:
        """The model's own decision on each row. It has the last word everywhere."""
        return self.holds(model.predict(rows)) if len(rows) else np.zeros(0, dtype=bool)

    def holds(self, predicted: np.ndarray) -> np.ndarray:
        if isinstance(self.label, tuple):
            return is_among(predicted, self.label)
        if self.label is not None:
            return np.asarray(predicted == self.label, dtype=bool)
        numbers = predicted.astype(float)
        return (numbers >= self.low) & (numbers <= self.high)

    def is_approval(self, model: Model) -> bool:
        """Whether it is a favorable decision of the model, which a knock-out rules out."""
        if self.label is None or model.favorable is None:
            return False
        return set(as_tuple(self.label)) <= set(as_tuple(model.favorable))

    def knockouts(self, model: Model) -> tuple[Knockout, ...]:
        """The model's knock-outs, if they stand in the way of this goal."""
        return model.knockouts if model.knockouts and self.is_approval(model) else ()

    def knockout_reasons(self, model: Model, rows: pd.DataFrame) -> list[tuple[str, ...]]:
        """For each row, the reasons of the knock-outs that keep it from this goal."""
        reasons = [knockout.reason for knockout in self.knockouts(model)]
        if not reasons:
            return [()] * len(rows)
        return [tuple(dict.fromkeys(compress(reasons, row))) for row in model.knocked_out(rows)]

    def may_refer(self, model: Model) -> bool:
        """Whether someone can miss this goal by a referral, and so without being refused."""
        return model.rule is not None and model.rule.refer is not None and self.is_approval(model)

    def referred(self, model: Model, rows: pd.DataFrame) -> np.ndarray:
        """Who is referred in place of being approved."""
        if not (self.may_refer(model) and len(rows)):
            return np.zeros(len(rows), dtype=bool)
        return is_among(model.predict(rows), REFERRED)

    def refused(self, model: Model, rows: pd.DataFrame) -> np.ndarray:
        """Who misses the goal, and is not referred either."""
        if not (self.may_refer(model) and len(rows)):
            return ~self.met(model, rows)
        return ~is_among(model.predict(rows), (*as_tuple(self.label), REFERRED))

    def score(self, model: Model, rows: pd.DataFrame) -> np.ndarray | None:
        """The predicted number, or a score that rises toward the label, if the model has one."""
        if self.label is None:
            return model.predict(rows).astype(float)
        return model.merit_for(self.label, rows)

    def shortfall(self, model: Model, rows: pd.DataFrame) -> np.ndarray:
        """How far each row is from the goal, as a guide for searches: lower is nearer."""
        score = self.score(model, rows)
        if score is None:
            return 1.0 - self.met(model, rows)
        if self.knockouts(model):  # no gain in the score makes up for one
            return model.knocked_out(rows).sum(axis=1) - np.arctan(score) / np.pi
        if self.label is not None:
            return 1.0 - score  # any score will do, since only the order counts
        return np.maximum(np.maximum(self.low - score, score - self.high), 0.0)

    def __str__(self) -> str:
        if self.label is not None:
            return "the outcome " + " or ".join(map(repr, as_tuple(self.words or self.label)))
        if math.isinf(self.low):
            return f"a prediction of at most {format_number(self.high)}"
        if math.isinf(self.high):
            return f"a prediction of at least {format_number(self.low)}"
        return f"a prediction from {format_number(self.low)} to {format_number(self.high)}"


def goal_for(model: Model, table: Features, desired: Any, tolerance: float | None) -> Goal:
    """What is ``desired`` or, by default, the favorable decision. It is in the data's words."""
    data = table.data
    favorable = favorable_decision(model.favorable, data.favorable)
    if isinstance(desired, str) and model.approval_in_words(desired) == REFERRED:
        raise FairexplainError(
            "A referral is no outcome to aim at. Name no desired outcome, and the options aim at "
            "approval, also for someone who is referred."
        )
    if desired is None and isinstance(favorable, tuple):
        classes = favorable if model.classes_ is None else model.classes_.tolist()
        return Goal(find_labels(favorable, classes, "the model's classes"))
    goal = _goal_of(model, favorable if desired is None else desired, tolerance, table.frame)
    words = data.codebook.level(data.target, goal.label)
    if model.labels_outcomes and model.favorable in (None, data.favorable):
        if words is not goal.label:
            return replace(goal, words=words)
        if model.rule is None and not model.has_policy:
            return goal
    # Its labels are not the data's outcomes, so the 1 of an approval could be read as a default.
    approval = None if isinstance(goal.label, str) else model.approval_in_words(goal.label)
    return goal if approval is None else replace(goal, words=approval)


def _goal_of(model: Model, desired: Any, tolerance: float | None, data: pd.DataFrame) -> Goal:
    """Read ``desired`` for one model. ``data`` shows what a model without classes predicts."""
    if desired is None:
        raise FairexplainError(
            "Name the desired outcome: a label, or for a regression an interval (low, high)."
        )
    is_interval = isinstance(desired, tuple) or tolerance is not None
    if model.classes_ is not None:
        if is_interval:
            raise FairexplainError(
                "The model is a classifier, so the desired outcome is one label, without a "
                f"tolerance: one of {listing(model.classes_.tolist())}."
            )
        return Goal(find_level(desired, model.classes_.tolist(), "the model's classes"))
    seen = _predicted(model, data, _ROWS_TO_SEE_LABELS)
    if not is_interval:
        return Goal(_label(model, plain(desired), seen, data))
    if not pd.api.types.is_numeric_dtype(seen.infer_objects()):
        raise FairexplainError(
            f"The model predicts labels such as {listing(levels_in(seen), 3)}. "
            "Name one of them as the desired outcome, without a tolerance."
        )
    return _interval(desired, tolerance)


def _predicted(model: Model, data: pd.DataFrame, rows: int) -> pd.Series:
    sample = data.iloc[:: max(1, len(data) // rows)]
    whole = sample.dropna()  # the data may have missing values that the model does not take
    return pd.Series(model.predict(whole if len(whole) else sample))


def _label(model: Model, desired: Any, seen: pd.Series, data: pd.DataFrame) -> Level:
    labels = levels_in(seen)
    is_fractional = seen.dtype.kind == "f" and bool((seen.dropna() % 1 != 0).any())
    if is_fractional or (seen.dtype.kind == "f" and len(labels) > MOST_CLASSES):
        raise FairexplainError(
            "The model predicts a quantity, which no change will hit exactly. Give the desired "
            "outcome as an interval (low, high), or as a value with a `tolerance`."
        )
    # A model that refuses everyone in sight says nothing of its other label but its kind.
    if len(labels) == 1 and isinstance(desired, str) == isinstance(labels[0], str):
        return desired
    if str(desired) not in map(str, labels) and desired not in labels:
        labels = levels_in(_predicted(model, data, _ROWS_TO_SEE_RARE_LABELS))
    return find_level(desired, labels, "the model's predictions for the data")


def _interval(desired: Any, tolerance: float | None) -> Goal:
    if tolerance is not None:
        if not is_number(desired) or not is_number(tolerance) or tolerance < 0:
            raise FairexplainError(
                "A `tolerance` is a number from 0, and goes with one desired value; "
                f"got {tolerance!r} and {desired!r}."
            )
        return Goal(None, desired - tolerance, desired + tolerance)
    ends = [None if end in (-math.inf, math.inf) else end for end in desired]
    given = [end for end in ends if end is not None]
    if len(ends) != 2 or not given or not all(map(is_number, given)) or given != sorted(given):
        raise FairexplainError(
            f"A desired interval is (low, high), of which one may be None; got {desired!r}."
        )
    low, high = ends
    return Goal(None, -math.inf if low is None else low, math.inf if high is None else high)
