"""Fitted scorers: encoded rows in, one additive score a row out.

A scorer is a ``Linear``, a ``Network``, or a fitted scikit-learn classifier. A classifier's score
is its ``decision_function``, which must be in log-odds, or else its probability. Linear models and
networks are kept as plain arrays, so that predicting needs neither their library nor a pickle.

Users download scorers. So one must hold only types that ``models/trust.py`` allows, and should not
hold training rows, as nearest neighbors and kernel machines do.
"""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import expit

from fairexplain.models.forms import library_name

_ACTIVATIONS = {"relu": lambda x: np.maximum(x, 0), "tanh": np.tanh, "logistic": expit}
_ROWS_AT_ONCE = 4096  # keeps a layer's output in the processor's cache


@dataclass(frozen=True, eq=False)
class Linear:
    """Log-odds ``x @ coefficients + intercept``."""

    coefficients: np.ndarray
    intercept: float

    def decision_function(self, x: np.ndarray) -> np.ndarray:
        return x @ self.coefficients.astype(float) + self.intercept


@dataclass(frozen=True, eq=False)
class Network:
    """A feed-forward network whose last layer gives log-odds."""

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]
    activation: str

    def decision_function(self, x: np.ndarray) -> np.ndarray:
        chunks = np.array_split(x, len(x) // _ROWS_AT_ONCE + 1)
        return np.concatenate([self._forward(chunk) for chunk in chunks])

    def _forward(self, x: np.ndarray) -> np.ndarray:
        x = x.astype(float)  # in float32, a row's score would depend visibly on its batch
        for weights, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            x = _ACTIVATIONS[self.activation](x @ weights + bias)
        return (x @ self.weights[-1] + self.biases[-1])[:, 0]


def gives_log_odds(scorer: Any) -> bool:
    return hasattr(scorer, "decision_function")


def additive_score(scorer: Any, x: np.ndarray) -> np.ndarray:
    """The score on the scale where averaging keeps a linear model linear, and trees a sum."""
    if not len(x):
        return np.empty(0)
    return scorer.decision_function(x) if gives_log_odds(scorer) else scorer.predict_proba(x)[:, 1]


def is_plain_booster(scorer: Any) -> bool:
    """Whether it is histogram boosting with no preprocessor, which would reorder the inputs."""
    return library_name(scorer) == "HistGradientBoostingClassifier" and scorer._preprocessor is None


def parted(scorer: Any, inputs: frozenset[int]) -> tuple[Any | None, Any]:
    """The scorer as a sum of two: a part that reads none of ``inputs``, if any, and the rest.

    Many of a booster's trees never split on a sensitive input, and need scoring only once.
    """
    if not is_plain_booster(scorer):
        return None, scorer
    return _parted(scorer, tuple(stage[0] for stage in scorer._predictors), inputs)


@lru_cache(maxsize=8)
def _parted(scorer: Any, trees: tuple[Any, ...], inputs: frozenset[int]) -> tuple[Any, Any]:
    """The ``trees`` are part of the key, because a refit makes new ones."""
    fixed, varying = copy(scorer), copy(scorer)
    fixed._predictors, varying._predictors = [], []
    for tree in trees:
        splits = tree.nodes[tree.nodes["is_leaf"] == 0]
        is_read = not inputs.isdisjoint(splits["feature_idx"].tolist())
        (varying if is_read else fixed)._predictors.append([tree])
    varying._baseline_prediction = np.zeros_like(scorer._baseline_prediction)
    return fixed, varying
