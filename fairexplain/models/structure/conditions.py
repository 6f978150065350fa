"""A desired outcome as conditions on a model's scores, through its link function."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from fairexplain.models.forms import Form, Link, TreeSum
from fairexplain.models.structure.columns import Opaque

_LEAST_EXPONENTIAL = 1e-30  # much below this, a prediction is decided by where floats underflow
_LEAST_SINGLE = 1e-6  # a float32 probability any nearer to 1 is decided by its rounding
_MOST_LOGIT = 30  # near this, sigmoids round to the same number


@dataclass(frozen=True, eq=False)
class Condition:
    """``scores @ direction >= level``. At equality, only the model itself can say."""

    direction: np.ndarray
    level: float
    #: How far the level moves for a relative error in the model's own last step.
    leverage: float
    #: Within this of the level too, only the model can say.
    doubt: float = 0.0


@dataclass(frozen=True, eq=False)
class MeanCondition:
    """That the mean of several folds' calibrated probabilities is on one side of a cut-off."""

    #: For each fold, its score as a margin: turned and scaled to follow its share of the mean.
    scores: tuple[Condition, ...]
    #: For each fold, rows of that margin and of the least and the most that it then adds. All three
    #: rise, in straight lines between the rows. The condition holds where the sum is above 0.
    tables: tuple[np.ndarray, ...]

    @property
    def linear(self) -> list[Condition]:
        """Each fold's score, and then their sum."""
        direction = np.sum([each.direction for each in self.scores], axis=0)
        return [*self.scores, Condition(direction, 0.0, float(np.abs(direction).sum()))]


def highest(form: Form, link: Link, wanted: int) -> list[Condition]:
    """That one class's score is the highest."""
    leverage = 1.0
    if link == "one_vs_rest" and isinstance(form, TreeSum):
        # Two classes tie where both of their sigmoids are near 1, or all are near 0.
        most = np.sort(np.maximum.reduceat(form.value, form.roots).sum(axis=0))[-2]
        least = np.minimum.reduceat(form.value, form.roots).sum(axis=0).max()
        if most > _MOST_LOGIT or least < math.log(_LEAST_EXPONENTIAL):
            raise Opaque("its one-against-the-rest probabilities may round to a tie")
        leverage += math.exp(most)
    each = np.eye(form.outputs)
    return [Condition(each[wanted] - row, 0.0, leverage) for row in np.delete(each, wanted, 0)]


def beyond(form: Form, link: Link, cut: float, sign: float) -> Condition:
    """That the second of two classes has a probability above ``cut``, or for -1 below it."""
    if link == "identity":
        return Condition(np.array([sign]), sign * cut, 1.0)
    if min(cut, 1 - cut) <= _LEAST_SINGLE * _is_single(form):
        raise Opaque("its threshold is so near 0 or 1 that rounding decides")
    logit = math.log(cut / (1 - cut)) / (2 if link == "half_logit" else 1)
    direction = np.array([-sign, sign] if link == "softmax" else [sign])
    return Condition(direction, sign * logit, 1 / (cut * (1 - cut)))


def within(form: Form, link: Link, low: float, high: float) -> list[Condition]:
    """That a predicted number is from ``low`` to ``high``."""
    least = 0 if link in ("log", "logit") else -math.inf
    most = 1 if link == "logit" else math.inf
    ends = ((1.0, low, low > least), (-1.0, high, high < most))
    return [_at_end(form, link, sign, end) for sign, end, binds in ends if binds]


def _at_end(form: Form, link: Link, sign: float, end: float) -> Condition:
    is_single = _is_single(form)
    underflows = link in ("log", "logit") and end < _LEAST_EXPONENTIAL
    saturates = link == "logit" and end >= 1 - _LEAST_SINGLE * is_single
    if underflows or saturates or (is_single and abs(end) > 1 / _LEAST_EXPONENTIAL):
        raise Opaque("the desired range ends where its predictions are decided by rounding")
    score, leverage = end, 1.0
    if link == "log":
        score = math.log(end)
    elif link == "logit":
        score, leverage = math.log(end / (1 - end)), 1 / (1 - end)
    elif link == "signed_root":
        score = math.copysign(math.sqrt(abs(end)), end)
    return Condition(np.array([sign]), sign * score, leverage + abs(score))


def _is_single(form: Form) -> bool:
    return isinstance(form, TreeSum) and form.sum_dtype is np.float32
