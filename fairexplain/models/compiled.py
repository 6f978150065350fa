"""Scores a few rows with a study's booster in one compiled pass, bit for bit as scikit-learn does.

scikit-learn makes a Python call for each tree, which recourse would pay once for every person.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numba
import numpy as np

from fairexplain.jit import cached_jit

_FIELDS = {
    "is_leaf": bool,
    "feature_idx": np.uint32,
    "left": np.uint32,
    "right": np.uint32,
    "missing_go_to_left": bool,
    "num_threshold": float,
    "value": float,
}
_NODE = np.dtype([*_FIELDS.items()], align=True)


def booster_scores(
    booster: Any, x: np.ndarray, inputs: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """One row for each of ``x``, and one column for each row of ``codes`` put in its ``inputs``."""
    scores = np.full((len(x), len(codes)), booster._baseline_prediction.item())
    if booster._predictors:
        places = np.full(x.shape[1], -1)
        places[inputs] = np.arange(len(inputs))
        nodes, roots = _packed(tuple(stage[0] for stage in booster._predictors))
        x, codes = (np.array(each, dtype=float, order="C") for each in (x, codes))
        _add_trees(nodes, roots, x, places, codes, scores)
    return scores


@lru_cache(maxsize=16)
def _packed(trees: tuple[Any, ...]) -> tuple[np.ndarray, np.ndarray]:
    """All nodes in one array, and each tree's root. A refit makes new trees, and so a new key."""
    nodes = np.concatenate([tree.nodes[[*_FIELDS]].astype(_NODE) for tree in trees])
    sizes = [len(tree.nodes) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]]).astype(np.uint32)
    for side in ("left", "right"):
        nodes[side] += np.repeat(roots, sizes)
    return nodes, roots


@cached_jit
def _add_trees(nodes: Any, roots: Any, x: Any, places: Any, codes: Any, scores: Any) -> None:
    for root in roots:
        for row in range(len(x)):
            # All the codes share the path down to the first split on one of their inputs.
            fork = nodes[root]
            while not fork.is_leaf and places[fork.feature_idx] < 0:
                fork = nodes[_child(fork, x[row, fork.feature_idx])]
            for code in range(len(codes)):
                node = fork
                while not node.is_leaf:
                    place = places[node.feature_idx]
                    value = x[row, node.feature_idx] if place < 0 else codes[code, place]
                    node = nodes[_child(node, value)]
                scores[row, code] += node.value


@numba.njit
def _child(node: Any, value: float) -> int:
    goes_left = node.missing_go_to_left if np.isnan(value) else value <= node.num_threshold
    return node.left if goes_left else node.right
