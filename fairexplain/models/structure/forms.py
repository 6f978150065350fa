"""The functional forms of a model's score on encoded rows: layers, or a sum of trees."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

_METHODS = {"transform", "predict", "predict_proba", "decision_function"}


@dataclass(frozen=True, eq=False)
class Layers:
    """A feed-forward network, one output a score. With one layer, it is a linear form."""

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]
    activation: str = "relu"

    @property
    def inputs(self) -> int:
        return len(self.weights[0])

    @property
    def outputs(self) -> int:
        return self.weights[-1].shape[1]


@dataclass(frozen=True, eq=False)
class TreeSum:
    """``base`` plus the value of one leaf in each tree. The nodes of all trees share the arrays.

    A number goes left if it is at most the threshold. Two nodes of a tree may share a child.
    """

    inputs: int
    #: The precision in which inputs meet thresholds.
    dtype: type[np.floating]
    base: np.ndarray
    roots: np.ndarray
    #: -1 at a leaf.
    feature: np.ndarray
    threshold: np.ndarray
    missing_goes_left: np.ndarray
    left: np.ndarray
    right: np.ndarray
    #: One column a score.
    value: np.ndarray
    #: For a split on categories, its row of ``left_codes``; else -1. The code is the input without
    #: its decimals, and one that has no column there goes right.
    code_set: np.ndarray
    left_codes: np.ndarray
    #: The precision in which the model itself adds up the leaves and applies its link.
    sum_dtype: type[np.floating] = np.float64

    @property
    def outputs(self) -> int:
        return len(self.base)

    def goes_left(self, nodes: np.ndarray, x: np.ndarray) -> np.ndarray:
        """One row a node, and in it values of that node's feature."""
        left = x <= self.threshold[nodes, None]
        if len(by_code := np.flatnonzero(self.code_set[nodes] >= 0)):
            codes = np.nan_to_num(x[by_code]).clip(-1, self.left_codes.shape[1]).astype(int)
            padded = np.pad(self.left_codes, ((0, 0), (0, 1)))
            left[by_code] = padded[self.code_set[nodes[by_code], None], codes]
        return np.where(np.isnan(x), self.missing_goes_left[nodes, None], left)


Form = Layers | TreeSum


def library_name(thing: Any) -> str | None:
    """The class's name, if this is an unpatched object of a class that scikit-learn defines."""
    kind = type(thing)
    is_plain = kind.__module__.startswith("sklearn.") and not _METHODS & vars(thing).keys()
    return kind.__name__ if is_plain else None
