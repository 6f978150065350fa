"""The functional forms of a model's score on encoded rows: layers, or a sum of trees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import expit

from fairexplain.concurrency import cached_property

#: TreeSHAP keeps a set of the distinct columns on a path in one integer, so it takes no more.
MOST_ON_A_PATH = 62
_ACTIVATIONS = {"relu": lambda x: np.maximum(x, 0), "tanh": np.tanh, "logistic": expit}
_WALKS_AT_ONCE = 2**16  # keeps their nodes in the processor's cache
_METHODS = {"transform", "predict", "predict_proba", "decision_function"}

#: What a score is: a probability or a predicted number itself, its logit, half its logit, its
#: logarithm, or its square root with its sign. Or, with one score a class, what goes into a softmax
#: or into that class's own sigmoid. Or a margin of which only the sign is known to mean anything.
#: Or, with one score a fold, what goes into that fold's calibrator.
Link = Literal[
    "identity", "logit", "half_logit", "log", "signed_root", "softmax", "one_vs_rest", "sign",
    "calibrated",
]  # fmt: skip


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

    def scores(self, x: np.ndarray) -> np.ndarray:
        """One row for each encoded row, and one column a score."""
        x = x.astype(float)  # in float32, a row's score would depend visibly on its batch
        return self.finish(x @ self.weights[0] + self.biases[0])

    def finish(self, sums: np.ndarray) -> np.ndarray:
        """The scores that follow from the first layer's sums, which lie along the last axis."""
        for weights, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            sums = self.activate(sums) @ weights + bias
        return sums

    def activate(self, sums: np.ndarray) -> np.ndarray:
        return _ACTIVATIONS[self.activation](sums)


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
    #: The inputs that change only where another input from the same column crosses a threshold.
    stepped: tuple[int, ...] = ()

    @property
    def outputs(self) -> int:
        return len(self.base)

    @cached_property
    def depth(self) -> int:
        depth, nodes = 0, self.roots
        while len(nodes := nodes[self.feature[nodes] >= 0]):
            depth, nodes = depth + 1, np.unique([self.left[nodes], self.right[nodes]])
        return depth

    def scores(self, x: np.ndarray) -> np.ndarray:
        """One row for each encoded row, and one column a score. Trees are added in their order."""
        parts = []
        for rows in np.array_split(x, len(x) * len(self.roots) // _WALKS_AT_ONCE + 1):
            values = self.value[self._leaves(rows.astype(self.dtype))].astype(float)
            values[0] += self.base
            parts.append(values.cumsum(axis=0)[-1])
        return np.concatenate(parts)

    def _leaves(self, x: np.ndarray) -> np.ndarray:
        """One row a tree, and one column for each row of ``x``."""
        nodes = np.repeat(self.roots, len(x))
        walking = np.flatnonzero(self.feature[nodes] >= 0)
        while len(walking):
            at = nodes[walking]
            values = x[walking % len(x), self.feature[at]]
            goes_left = values <= self.threshold[at]
            if len(self.left_codes):
                by_code, width = self.code_set[at] >= 0, self.left_codes.shape[1]
                codes = np.nan_to_num(values[by_code]).clip(-1, width).astype(int)
                is_listed = self.left_codes[self.code_set[at[by_code]], codes % width]
                goes_left[by_code] = is_listed & (codes >= 0) & (codes < width)
            goes_left = np.where(np.isnan(values), self.missing_goes_left[at], goes_left)
            nodes[walking] = at = np.where(goes_left, self.left[at], self.right[at])
            walking = walking[self.feature[at] >= 0]
        return nodes.reshape(len(self.roots), len(x))

    def laid_out(self, layout: Any) -> Any:
        """The arrays that this named tuple has fields for, as compiled code takes them."""
        kinds = {"threshold": float, "missing_goes_left": bool, "left_codes": bool}
        fields = ((getattr(self, name), kinds.get(name, np.int64)) for name in layout._fields)
        return layout(*(np.require(array, kind, ["C", "W"]) for array, kind in fields))


Form = Layers | TreeSum


def starts(sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.cumsum([0, *sizes[:-1]])


def by_class(values: Sequence[np.ndarray], scores: int) -> np.ndarray:
    """Node values with one column a score. Boosting grows one tree for each score in turn."""
    score = np.repeat(np.arange(len(values)) % scores, [len(each) for each in values])
    return np.concatenate(values)[:, None] * (score[:, None] == np.arange(scores))


def library_name(thing: Any, library: str = "sklearn") -> str | None:
    """The class's name, if this is an unpatched object of a class that the library defines."""
    kind = type(thing)
    is_plain = kind.__module__.startswith(f"{library}.") and not any(
        name in _METHODS or callable(getattr(kind, name, None)) for name in vars(thing)
    )
    return kind.__name__ if is_plain else None
