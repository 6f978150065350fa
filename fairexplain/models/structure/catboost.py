"""Reading a CatBoost model from its JSON format.

CatBoost knows a category only by its hash, and splits on target statistics that it computes in
float32. Neither is imitated. Each split on a categorical column becomes an input of its own, 0 or
1, which CatBoost itself computes with a copy of the model that has one stump for each such split.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.models.adapters.catboost import catboost_classes
from fairexplain.models.forms import Link, TreeSum, starts
from fairexplain.models.structure.boosters import Boosted, cached, code_table, matrix_of
from fairexplain.models.structure.columns import Opaque, require_plain

_MOST_NODES = 5_000_000  # a symmetric tree is stored by level, and doubles with each when unfolded
_Json = dict[str, Any]
#: For each node: its split's index, or -1 at a leaf; its two children; and its values.
_Tree = tuple[np.ndarray, np.ndarray, np.ndarray]


def read_catboost(model: Any, is_inner: bool) -> Boosted:
    """``is_inner`` says that another estimator asks it, and not its adapter."""
    require_plain(model, "catboost", ("CatBoost", "CatBoostClassifier", "CatBoostRegressor"))
    boosted = cached((id(model), model._serialize_model()), partial(_parsed, model))
    if catboost_classes(model) is not None:
        if boosted.link == "identity":
            raise Opaque("its loss is not one of a single class for each person")
        if is_inner and (type(model).__name__ == "CatBoost" or not len(model.classes_)):
            raise Opaque("its classes are hidden from the estimator around it")
        return boosted
    is_regressor = type(model).__name__ == "CatBoostRegressor"
    params = model.get_params()
    loss = str(params.get("objective") or params.get("loss_function"))
    is_exponent = is_regressor and loss.startswith(("Poisson", "Tweedie"))
    return replace(boosted, link="log" if is_exponent else "identity", threshold=None)


def _parsed(model: Any) -> Boosted:
    """The link is the one that it has as a classifier."""
    from catboost import CatBoostError

    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise Opaque("it has text or embedding features")
    # After set_leaf_values, an object that has predicted goes on with its old leaves, and nothing
    # shows that. Setting what it already has makes it predict with the leaves that it stores.
    model.set_scale_and_bias(*model.get_scale_and_bias())
    with TemporaryDirectory() as folder:
        try:
            model.save_model(str(path := Path(folder, "model.json")), format="json")
        except CatBoostError as error:  # as when it holds an infinity
            raise Opaque("CatBoost cannot write out its trees") from error
        stored = json.loads(path.read_bytes())
    names, (scale, bias) = model.feature_names_, stored["scale_and_bias"]
    kinds = (stored["features_info"].get(f"{k}_features", ()) for k in ("float", "categorical"))
    if sorted(each["flat_feature_index"] for kind in kinds for each in kind) != [
        *range(len(names))
    ]:
        raise Opaque("some of its columns were dropped from it after it was fitted")
    columns, thresholds, missing_left, by_level = _splits(stored["features_info"])
    stumps = _stumps(stored, len(by_level)) if len(by_level) else None
    feature = columns.copy()
    feature[by_level] = len(names) + np.arange(len(by_level))
    trees = _trees(stored, len(bias))
    split, children, values = (np.concatenate(each) for each in zip(*trees, strict=True))
    sizes = [len(each[0]) for each in trees]
    left, right = children.T + np.repeat(starts(sizes), sizes)
    form = TreeSum(
        inputs=len(names) + len(by_level),
        dtype=np.float32,
        base=np.array(bias, dtype=float),
        roots=starts(sizes),
        feature=np.append(feature, -1)[split],
        threshold=np.append(thresholds, 0)[split],
        missing_goes_left=np.append(missing_left, True)[split],
        left=left,
        right=right,
        value=scale * values,
        code_set=np.full(len(split), -1),
        left_codes=code_table([]),
    )
    coded = model.get_cat_feature_indices()
    cut = float(model.get_metadata().get("binclass_probability_threshold", 0.5))
    return Boosted(
        form,
        _link(stored["model_info"], len(bias)),
        partial(_encode, names, coded, stumps),
        coded,
        derived=columns[by_level].tolist(),
        threshold=cut if len(bias) == 1 else None,
    )


def _link(about: _Json, scores: int) -> Link:
    order = about.get("class_params", {}).get("class_to_label", [])
    if order != list(range(len(order))):
        raise Opaque("some of its classes were not among the training rows")
    loss = about.get("params", {}).get("loss_function", {}).get("type")
    links: dict[str, Link] = {"MultiClass": "softmax", "MultiClassOneVsAll": "one_vs_rest"}
    return "logit" if scores == 1 else links.get(loss, "identity")


def _splits(features: _Json) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """By a split's index: its column, threshold and side for NaN. Then the categorical splits.

    The indices run through the numbers' borders, the one-hot levels, and the statistics' borders.
    """
    splits = []
    for each in features.get("float_features", ()):
        goes_right = each["has_nans"] and each["nan_value_treatment"] == "AsTrue"
        column = each["flat_feature_index"]
        splits += [(column, border, not goes_right) for border in each.get("borders") or ()]
    numeric, categorical = len(splits), features.get("categorical_features", ())
    for each in categorical:
        splits += [(each["flat_feature_index"], 0.5, True)] * len(each.get("values", ()))
    places = {each["feature_index"]: each["flat_feature_index"] for each in categorical}
    for each in features.get("ctrs", ()):
        first, *others = each["elements"]
        if others or first["combination_element"] != "cat_feature_value":
            raise Opaque(
                "its target statistics combine several columns (with max_ctr_complexity=1, "
                "CatBoost fits a model that can be proved)"
            )
        splits += [(places[first["cat_feature_index"]], 0.5, True)] * len(each["borders"])
    columns, borders, missing_left = np.array(splits, dtype=float).reshape(-1, 3).T
    thresholds = borders.astype(np.float32).astype(float)
    return columns.astype(int), thresholds, missing_left > 0, np.arange(numeric, len(splits))


def _trees(stored: _Json, scores: int) -> list[_Tree]:
    symmetric = stored.get("oblivious_trees") or ()
    if 2 * sum(len(tree["leaf_values"]) for tree in symmetric) > _MOST_NODES * scores:
        raise Opaque("its symmetric trees are too deep to unfold")
    trees = [_unfolded(tree, scores) for tree in symmetric]
    trees += [_flattened(tree, scores) for tree in stored.get("trees") or ()]
    if not trees:
        raise Opaque("it has no trees")
    return trees


def _unfolded(tree: _Json, scores: int) -> _Tree:
    """A symmetric tree as a binary heap. Its last split is the highest bit of a leaf's index."""
    levels = [each["split_index"] for each in reversed(tree["splits"] or ())]
    split = np.repeat([*levels, -1], 2 ** np.arange(len(levels) + 1))
    children = (2 * np.arange(len(split))[:, None] + [1, 2]) * (split >= 0)[:, None]
    values = np.zeros((len(split), scores))
    values[split < 0] = np.reshape(tree["leaf_values"], (-1, scores))
    return split, children, values


def _flattened(tree: _Json, scores: int) -> _Tree:
    nodes, children = [tree], []
    for node in nodes:  # breadth first: the list grows as it is read
        children.append((len(nodes), len(nodes) + 1) if "split" in node else (0, 0))
        nodes += [node["left"], node["right"]] if "split" in node else []
    split = np.array([node["split"]["split_index"] if "split" in node else -1 for node in nodes])
    values = np.zeros((len(split), scores))
    values[split < 0] = np.reshape([n["value"] for n in nodes if "split" not in n], (-1, scores))
    return split, np.array(children), values


def _stumps(stored: _Json, count: int) -> Any:
    """A model of the categorical columns alone, whose leaf in tree k is the side of split k."""
    from catboost import CatBoost

    features = stored["features_info"]
    columns = [
        each | {"flat_feature_index": place, "feature_id": ""}
        for place, each in enumerate(features["categorical_features"])
    ]
    stump = {"leaf_values": [0, 1], "leaf_weights": [1, 1]}
    copy = {
        "model_info": {},
        "features_info": {"categorical_features": columns, "ctrs": features.get("ctrs", [])},
        "oblivious_trees": [stump | {"splits": [{"split_index": k}]} for k in range(count)],
        **({"ctr_data": stored["ctr_data"]} if "ctr_data" in stored else {}),
    }
    with TemporaryDirectory() as folder:
        (path := Path(folder, "stumps.json")).write_text(json.dumps(copy))
        return CatBoost().load_model(str(path), format="json")


def _encode(names: Sequence[str], coded: Sequence[int], stumps: Any, given: Any) -> np.ndarray:
    rows = pd.DataFrame(given.toarray() if hasattr(given, "toarray") else given)
    if isinstance(given, pd.DataFrame):  # CatBoost goes by names, where it knows them
        pairs = zip(map(str, rows), names, strict=True)
        if any(name != own and name in names for name, own in pairs):
            raise Opaque("it is given its columns in another order")
    x = matrix_of(rows, {}, np.float32, unread=coded)
    if stumps is None:
        return x
    sides = stumps.calc_leaf_indexes(rows.take(coded, axis=1), thread_count=1)
    return np.hstack([x, sides], dtype=np.float32)
