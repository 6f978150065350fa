"""Memory-safety checks of an uploaded model, whose numbers native code uses as indices."""

from __future__ import annotations

from typing import Any

import numpy as np

from fairexplain.errors import FairexplainError
from fairexplain.models.parts import parts_of


def make_sound(part: Any) -> None:
    """Check one part of a loaded model, or build it again from its plain values."""
    from sklearn.ensemble import (
        BaseEnsemble,
        HistGradientBoostingClassifier,
        HistGradientBoostingRegressor,
    )
    from sklearn.neighbors import BallTree, KDTree
    from sklearn.tree import BaseDecisionTree

    if getattr(part, "__dict__", {}).get("input") in ("filename", "file"):
        raise FairexplainError(
            "The model holds a text vectorizer that opens the files named in its rows, which is "
            "not allowed. Fit it with input='content'."
        )
    boosters = HistGradientBoostingClassifier | HistGradientBoostingRegressor
    if isinstance(part, BaseDecisionTree | BaseEnsemble | boosters):
        width = getattr(part, "n_features_in_", 0)
        if not all(_stays_inside(inner, width) for inner in parts_of(part)):
            raise ValueError("a tree points outside itself")
    if type(part).__name__ in ("BSpline", "_BSpline"):
        # Its constructor checks that the knots and weights agree.
        type(part).__init__(part, part.t, part.c, part.k, part.extrapolate, part.axis)
    if hasattr(type(part), "kneighbors") or hasattr(type(part), "radius_neighbors"):
        index = {"kd_tree": KDTree, "ball_tree": BallTree}.get(getattr(part, "_fit_method", ""))
        if index is not None:
            metric, params = part.effective_metric_, part.effective_metric_params_
            part._tree = index(part._fit_X, part.leaf_size, metric=metric, **params)


def _stays_inside(part: Any, width: int) -> bool:
    """Whether every walk down a tree reads one of ``width`` inputs and ends at a leaf."""
    from sklearn.ensemble._hist_gradient_boosting.predictor import TreePredictor
    from sklearn.tree._tree import Tree

    if isinstance(part, Tree):
        if part.node_count != part.capacity:
            return False
        left, right, feature = part.children_left, part.children_right, part.feature
        splits = np.flatnonzero(left != -1)
    elif isinstance(part, TreePredictor):
        nodes = part.nodes
        left, right, feature = nodes["left"], nodes["right"], nodes["feature_idx"]
        splits = np.flatnonzero(nodes["is_leaf"] == 0)
        bitsets = nodes["bitset_idx"][splits][nodes["is_categorical"][splits] != 0]
        if (bitsets >= len(part.raw_left_cat_bitsets)).any():
            return False
    else:
        return True
    children, read = np.array([left[splits], right[splits]]), feature[splits]
    onward = (children > splits) & (children < len(left))
    return bool(len(left) and onward.all() and ((read >= 0) & (read < width)).all())
