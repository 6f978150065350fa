"""The trees of ONNX's three operators for ensembles, in one layout."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from fairexplain.models.onnx.graph import Node

ENSEMBLES = ("TreeEnsembleClassifier", "TreeEnsembleRegressor", "TreeEnsemble")
_AGGREGATES = ("AVERAGE", "SUM", "MIN", "MAX")
#: As onnxruntime numbers them. ONNX's specification has the second and third the other way round.
_TRANSFORMS = ("NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO", "PROBIT")


class Mode(IntEnum):
    """A node's test. All but the last are numbered as in ``TreeEnsemble``."""

    BRANCH_LEQ = 0
    BRANCH_LT = 1
    BRANCH_GTE = 2
    BRANCH_GT = 3
    BRANCH_EQ = 4
    BRANCH_NEQ = 5
    BRANCH_MEMBER = 6
    LEAF = 7


_MODES = {mode.name: mode.value for mode in Mode if mode != Mode.BRANCH_MEMBER}


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The nodes of all trees share the arrays, in no particular order."""

    roots: np.ndarray
    mode: np.ndarray
    feature: np.ndarray
    value: np.ndarray
    missing_is_true: np.ndarray
    if_true: np.ndarray
    if_false: np.ndarray
    #: For each node that tests membership, the numbers that pass.
    members: Mapping[int, np.ndarray]
    #: Each weight, its node, and which of the ``scores`` it adds to.
    weights: np.ndarray
    weight_nodes: np.ndarray
    weight_scores: np.ndarray
    scores: int
    base: np.ndarray
    aggregate: str
    transform: str

    @property
    def has_one_score_for_two(self) -> bool:
        """Whether all of a binary classifier's weights are filed under its first class."""
        return self.scores == 2 and not self.weight_scores.any()

    def list_tested(self, node: int) -> np.ndarray:
        """The numbers that a test of equality or membership looks for."""
        return self.members.get(node, self.value[node : node + 1])


def read_ensemble(node: Node) -> Ensemble:
    """Raises ``ValueError`` or ``LookupError`` if its arrays do not fit together."""
    read = _read_with_leaves_apart if node.op == "TreeEnsemble" else _read_by_ids
    return read(node.attributes, node.labels)


def _read_by_ids(given: Mapping[str, Any], labels: np.ndarray | None) -> Ensemble:
    """The older operators name a node by its tree and its number in that tree."""
    prefix = "target" if labels is None else "class"
    trees, ids = given["nodes_treeids"], given["nodes_nodeids"]
    places = {pair: k for k, pair in enumerate(zip(trees.tolist(), ids.tolist(), strict=True))}
    roots = np.flatnonzero(np.diff(trees, prepend=trees[0] - 1))
    if len(places) < len(ids) or len(roots) > len(np.unique(trees)):
        raise ValueError("two nodes of its trees have one name")

    def find(trees: np.ndarray, ids: np.ndarray) -> np.ndarray:
        pairs = zip(trees.tolist(), ids.tolist(), strict=True)
        return np.array([places.get(pair, -1) for pair in pairs], dtype=int)

    def numbers(name: str) -> np.ndarray:
        return np.ravel(given.get(f"{name}_as_tensor", given.get(name, ())))

    tracks = given.get("nodes_missing_value_tracks_true", ())
    return Ensemble(
        roots=roots,
        mode=np.array([_MODES.get(each, -1) for each in given["nodes_modes"]]),
        feature=given["nodes_featureids"],
        value=numbers("nodes_values"),
        missing_is_true=tracks == 1 if len(tracks) else np.zeros(len(ids), dtype=bool),
        if_true=find(trees, given["nodes_truenodeids"]),
        if_false=find(trees, given["nodes_falsenodeids"]),
        members={},
        weights=numbers(f"{prefix}_weights"),
        weight_nodes=find(given[f"{prefix}_treeids"], given[f"{prefix}_nodeids"]),
        weight_scores=given[f"{prefix}_ids"],
        scores=given["n_targets"] if labels is None else len(labels),
        base=numbers("base_values"),
        aggregate=given.get("aggregate_function", "SUM"),
        transform=given.get("post_transform", "NONE"),
    )


def _read_with_leaves_apart(given: Mapping[str, Any], _: np.ndarray | None) -> Ensemble:
    """``TreeEnsemble`` numbers its leaves on their own. Here they follow its other nodes."""
    modes, weights = given["nodes_modes"].astype(int), given["leaf_weights"]
    forks, leaves = len(modes), len(weights)

    def pad(array: np.ndarray, value: int = 0) -> np.ndarray:
        return np.pad(array, (0, leaves), constant_values=value)

    listed = given.get("membership_values", np.empty(0))
    sets = [each[~np.isnan(each)] for each in np.split(listed, np.flatnonzero(np.isnan(listed)))]
    testing = np.flatnonzero(modes == Mode.BRANCH_MEMBER).tolist()
    tracks = given.get("nodes_missing_value_tracks_true", np.zeros(forks))
    return Ensemble(
        roots=given["tree_roots"],
        mode=pad(modes, Mode.LEAF),
        feature=pad(given["nodes_featureids"]),
        value=pad(given["nodes_splits"]),
        missing_is_true=pad(tracks) == 1,
        if_true=pad(given["nodes_truenodeids"] + forks * (given["nodes_trueleafs"] != 0)),
        if_false=pad(given["nodes_falsenodeids"] + forks * (given["nodes_falseleafs"] != 0)),
        members=dict(zip(testing, sets[: len(testing)], strict=True)),
        weights=weights,
        weight_nodes=forks + np.arange(leaves),
        weight_scores=given["leaf_targetids"],
        scores=given["n_targets"],
        base=np.empty(0),
        aggregate=_AGGREGATES[given.get("aggregate_function", 1)],
        transform=_TRANSFORMS[given.get("post_transform", 0)],
    )
