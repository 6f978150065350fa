"""XGBoost's JSON and UBJSON files. One that a scikit-learn class saved is loaded as that class."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
from xgboost import Booster, DMatrix, XGBClassifier, XGBRegressor

from fairexplain.models.formats import ubjson
from fairexplain.models.formats.indices import (
    MISMATCH,
    OUTSIDE,
    are_below,
    are_offsets,
    require,
    trial_rows,
)
from fairexplain.models.unrecorded import count_rounds, record_missing_mark, stop_after
from fairexplain.models.versions import (
    XGBOOST_STORES_WHOLE_NAMES,
    Release,
    installed,
    refuse_library,
    release_of,
    require_xgboost,
)

_CLASSES = {"classifier": XGBClassifier, "regressor": XGBRegressor}
_READS_EVERY_DART = (3, 4)
_NO_PARENT = (-1, 2**31 - 1)
_MOST_CATEGORIES = 2**24


def load(content: bytes) -> Any:
    if b"weight_drop" in content and installed("xgboost") < _READS_EVERY_DART:
        content = _with_dart_apart(content)
    booster = Booster(model_file=bytearray(content))
    if (saved_by := booster.attr("scikit_learn")) is None:
        return booster
    about = json.loads(saved_by)
    # Those classes stop at the best iteration, where a bare booster goes on to the last.
    if (kind := about.get("_estimator_type")) not in _CLASSES:
        best = booster.attr("best_iteration")
        if best is not None and int(best) < count_rounds(booster):
            stop_after(booster, int(best) + 1)
        return booster
    estimator = _CLASSES[kind]()
    estimator.load_model(bytearray(content))
    if about.get("missing") is not None:  # up to version 1.7
        record_missing_mark(estimator, float(about["missing"]))
    return estimator


def _with_dart_apart(content: bytes) -> bytes:
    """A later DART file in the first form. As it is, every tree would get the weight 1."""
    document = _parse(content)
    learner = document["learner"]
    booster = learner["gradient_booster"]
    if booster["name"] != "gbtree":
        return content
    # Version 3.3 has the weights beside the model, and later ones within it.
    weights = booster.pop("weight_drop", booster["model"].pop("weight_drop", ()))
    if not len(weights):
        return content
    learner["gradient_booster"] = {"name": "dart", "gbtree": booster, "weight_drop": weights}
    return json.dumps(document, default=np.ndarray.tolist, ensure_ascii=False).encode()


def _parse(content: bytes) -> Any:
    return ubjson.loads(content) if content[1:2].isalpha() else json.loads(content.decode())


def checked(content: bytes) -> bytes:
    content = content.lstrip()
    check_document(content)
    loaded = load(content)
    booster = loaded if isinstance(loaded, Booster) else loaded.get_booster()
    try_out(booster)
    if loaded is not booster:
        loaded.predict(trial_rows(booster.num_features()), validate_features=False)
    return content


def try_out(booster: Booster) -> None:
    booster.predict(DMatrix(trial_rows(booster.num_features())), validate_features=False)
    json.loads(booster.save_config())
    booster.save_raw()


def check_document(content: bytes) -> None:
    """Of a model file, or of a booster's pickled state, which holds one."""
    document = _parse(content)
    saved_with = release_of([*map(int, document.get("Model", document).get("version", ()))])
    require_xgboost(saved_with, is_pickled="Model" in document)
    learner = document.get("Model", document)["learner"]
    about, booster = learner["learner_model_param"], learner["gradient_booster"]
    width, classes = int(about["num_feature"]), int(about["num_class"])
    outputs = max(classes, int(about.get("num_target", 1)), 1)
    softmax = learner["objective"].get("softmax_multiclass_param", about)
    require(0 <= classes == int(softmax["num_class"]), "its numbers of classes differ")
    names = [learner.get(key, []) for key in ("feature_names", "feature_types")]
    require(all(len(each) in (0, width) for each in names), MISMATCH)
    require(len(set(names[0])) == len(names[0]), "two columns have one name")
    if booster["name"] == "gblinear":
        require(len(booster["model"]["weights"]) == (width + 1) * outputs, MISMATCH)
        return
    model = (booster["gbtree"] if booster["name"] == "dart" else booster)["model"]
    trees, sizes = model["trees"], model["gbtree_model_param"]
    require(
        len(trees) == int(sizes["num_trees"]) == len(model["tree_info"])
        and len(trees) == len(booster.get("weight_drop", model.get("weight_drop", trees)))
        and [tree["id"] for tree in trees] == list(range(len(trees)))
        and are_offsets(model.get("iteration_indptr", [0, len(trees)]), len(trees))
        and 0 < int(sizes.get("num_parallel_tree", 1)) <= max(len(trees), 1),
        MISMATCH,
    )
    require(are_below(model["tree_info"], outputs), OUTSIDE)
    for tree in trees:
        _check_tree(tree, width, outputs)
        _check_category_splits(tree)
    if len(model.get("cats", {}).get("enc", [])):
        _check_categories(model["cats"], width)
        _require_same_names(model["cats"], saved_with)


def _check_tree(tree: dict[str, Any], width: int, outputs: int) -> None:
    nodes = int(tree["tree_param"]["num_nodes"])
    keys = ("left_children", "right_children", "parents", "split_indices")
    left, right, parents, read = (np.asarray(tree[key], dtype=np.int64) for key in keys)
    sizes = {len(tree[key]) for key in (*keys, "split_conditions", "default_left")}
    require(sizes == {nodes} == {len(tree.get("split_type", left))}, MISMATCH)
    splits = np.flatnonzero(left != -1)
    # Every child names its one parent, and the root has none, so no walk can go in a circle.
    require(
        are_below(left[splits], nodes - 1)
        and (right[splits] == left[splits] + 1).all()
        and (parents[[left[splits], right[splits]]] == splits).all()
        and parents[0] in _NO_PARENT
        and are_below(parents[1:], nodes)
        and are_below(read[splits], width)
        and int(tree["tree_param"]["num_feature"]) <= width,
        OUTSIDE,
    )
    if (size := int(tree["tree_param"]["size_leaf_vector"])) not in (0, 1):
        require(size == outputs, MISMATCH)
        if "leaf_weights" in tree:  # a leaf's right child is then the place of its values
            require(are_below(right[left == -1], len(tree["leaf_weights"]) // size), OUTSIDE)
        else:
            require(len(tree["base_weights"]) == nodes * size, MISMATCH)


def _check_category_splits(tree: dict[str, Any]) -> None:
    keys = ("split_type", "categories_nodes", "categories_segments", "categories_sizes")
    kinds, nodes, starts, sizes = (np.asarray(tree.get(key, []), dtype=np.int64) for key in keys)
    codes = tree.get("categories", [])
    require(
        are_below(kinds, 2)
        and np.array_equal(nodes, np.flatnonzero(kinds))
        and len(nodes) == len(sizes)
        and np.array_equal(starts, sizes.cumsum() - sizes)
        and are_offsets([*starts, sizes.sum()], len(codes))
        and are_below(codes, _MOST_CATEGORIES),
        OUTSIDE,
    )


def _require_same_names(stored: dict[str, Any], saved_with: Release) -> None:
    """Refuse levels beyond ASCII that were stored in another way than they would be looked up."""
    texts = (np.asarray(each["values"]) for each in stored["enc"] if len(each.get("offsets", ())))
    is_ascii = all(are_below(text, 128) for text in texts)
    here = installed("xgboost")
    if not is_ascii and min(saved_with, here) < XGBOOST_STORES_WHOLE_NAMES <= max(saved_with, here):
        raise refuse_library("XGBoost", saved_with, here)


def _check_categories(stored: dict[str, Any], width: int) -> None:
    """Each column's levels, which are numbers or else pieces of one text, and their order."""
    order, segments = stored["sorted_idx"], stored["feature_segments"]
    is_whole = len(stored["enc"]) == width == len(segments) - 1
    require(is_whole and are_offsets(segments, len(order)), MISMATCH)
    for levels, start, end in zip(stored["enc"], segments, segments[1:], strict=False):
        count = len(levels["values"])
        if len(offsets := levels.get("offsets", [])):
            require(are_offsets(offsets, count), MISMATCH)
            count = len(offsets) - 1
        require(sorted(order[start:end]) == list(range(count)), MISMATCH)
