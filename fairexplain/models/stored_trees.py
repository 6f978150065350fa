"""A candidate's trees, taken from its skops file as plain arrays.

A file from another scikit-learn may fail to load, or load and mean something else. Its nodes say
all that a study's forest or booster does, so none of scikit-learn's classes is built from it.
"""

from __future__ import annotations

import io
import json
import zipfile
from typing import Any

import numpy as np

from fairexplain.models.forms import starts
from fairexplain.models.scorers import Trees

#: Where each kind of node has the fields of ``Trees``.
_FOREST = {"feature": "feature", "threshold": "threshold", "left": "left_child"}
_FOREST |= {"right": "right_child", "missing_goes_left": "missing_go_to_left"}
_BOOSTER = {"feature": "feature_idx", "threshold": "num_threshold", "left": "left"}
_BOOSTER |= {"right": "right", "missing_goes_left": "missing_go_to_left", "value": "value"}


def read_trees(content: bytes, scorer: dict[str, Any]) -> Trees | None:
    """``scorer`` is its entry in the file's schema. ``None`` if no study fits such an estimator."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:

        def array(entry: dict[str, Any]) -> np.ndarray:
            return np.load(io.BytesIO(archive.read(entry["file"])), allow_pickle=False)

        if scorer["__class__"] == "RandomForestClassifier":
            members = _state(scorer)["estimators_"]["content"]
            trees = [_state(_state(member)["tree_"]) for member in members]
            nodes = [array(tree["nodes"]) for tree in trees]
            shares = np.concatenate([array(tree["values"])[:, 0] for tree in trees])
            if shares.shape[1] != 2 or not np.allclose(shares.sum(axis=1), 1):
                return None  # before version 1.4, a leaf held counts
            fields, base = _joined(nodes, _FOREST) | {"value": shares[:, 1]}, None
            is_leaf = np.concatenate([each["left_child"] < 0 for each in nodes])
        elif scorer["__class__"] == "HistGradientBoostingClassifier":
            stages = [stage["content"] for stage in _state(scorer)["_predictors"]["content"]]
            nodes = [array(_state(tree)["nodes"]) for (tree,) in stages]
            if any(each["is_categorical"].any() for each in nodes):
                return None
            fields = _joined(nodes, _BOOSTER)
            base = array(_state(scorer)["_baseline_prediction"]).item()
            is_leaf = np.concatenate([each["is_leaf"] > 0 for each in nodes])
        else:
            return None
    fields["feature"] = np.where(is_leaf, -1, fields["feature"])
    fields["missing_goes_left"] = fields["missing_goes_left"] > 0
    inputs = json.loads(_state(scorer)["n_features_in_"]["content"])
    return Trees(inputs, base, starts([*map(len, nodes)]), **fields)


def _state(entry: dict[str, Any]) -> dict[str, Any]:
    return entry["content"]["content"]


def _joined(nodes: list[np.ndarray], names: dict[str, str]) -> dict[str, np.ndarray]:
    """All trees' fields in one array each, with children counted from the first root."""
    fields = {ours: np.concatenate([x[theirs] for x in nodes]) for ours, theirs in names.items()}
    sizes = [*map(len, nodes)]
    root = np.repeat(starts(sizes), sizes)
    return fields | {side: fields[side] + root for side in ("left", "right")}
