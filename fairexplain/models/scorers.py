"""Fitted scorers: encoded rows in, one additive score a row out.

A scorer is a ``Linear``, a ``Network``, ``Trees``, or a fitted scikit-learn classifier. A
classifier's score is its ``decision_function``, which must be in log-odds, or else its probability.
The others are plain arrays, so that predicting needs neither their library nor a pickle.

Users download scorers. So one must hold only types that ``models/trust.py`` allows, and should not
hold training rows, as nearest neighbors and kernel machines do.
"""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from fairexplain.models.forms import Layers, TreeSum, library_name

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
        layers = Layers(self.weights, self.biases, self.activation)
        return np.concatenate([layers.scores(chunk)[:, 0] for chunk in chunks])


@dataclass(frozen=True, eq=False)
class Trees:
    """A forest or a booster that another version of scikit-learn fitted. See ``TreeSum``."""

    inputs: int
    #: A booster's log-odds before its first tree. A forest has none, and averages probabilities.
    base: float | None
    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    missing_goes_left: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray

    def __post_init__(self) -> None:
        """The arrays come from a file, and compiled code will take them as indices."""
        by_node = self.feature, self.threshold, self.missing_goes_left, self.left, self.right
        kinds = "".join(each.dtype.kind for each in (self.roots, *by_node, self.value))
        shapes = {each.shape for each in (*by_node, self.value)}
        if kinds != "iifbiif" or shapes != {(len(self.value),)}:
            raise ValueError("its parts differ in size or type")
        bounds = np.append(self.roots, len(self.value))
        if bounds[0] != 0 or np.diff(bounds).min() < 1:
            raise ValueError("a tree points outside itself")
        splits, ends = np.flatnonzero(self.feature >= 0), np.repeat(bounds[1:], np.diff(bounds))
        children = np.array([self.left[splits], self.right[splits]])
        is_onward = (children > splits) & (children < ends[splits])
        if not is_onward.all() or self.feature.max() >= self.inputs:
            raise ValueError("a tree points outside itself")

    def score(self, x: np.ndarray) -> np.ndarray:
        """To the last digit as scikit-learn has it, which divides only after it has added."""
        total = self.as_sum(self.value).scores(x)[:, 0]
        return total / len(self.roots) if self.base is None else total

    def as_sum(self, value: np.ndarray) -> TreeSum:
        """Its trees, with these values at their nodes."""
        return TreeSum(
            inputs=self.inputs,
            dtype=np.float32 if self.base is None else np.float64,
            base=np.array([self.base or 0.0]),
            roots=self.roots,
            feature=self.feature,
            threshold=self.threshold,
            missing_goes_left=self.missing_goes_left,
            left=self.left,
            right=self.right,
            value=value[:, None],
            code_set=np.broadcast_to(-1, len(value)),
            left_codes=np.zeros((0, 1), dtype=bool),
        )


def gives_log_odds(scorer: Any) -> bool:
    if type(scorer) is Trees:
        return scorer.base is not None
    return hasattr(scorer, "decision_function")


def additive_score(scorer: Any, x: np.ndarray) -> np.ndarray:
    """The score on the scale where averaging keeps a linear model linear, and trees a sum."""
    if not len(x):
        return np.empty(0)
    if type(scorer) is Trees:
        return scorer.score(x)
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
