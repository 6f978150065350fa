"""Reading a CatBoost model from its JSON format.

A split on a combination of categories reads several columns. So each split is drawn as a diagram
of forks that read one column each, which takes its place in every tree.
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

from fairexplain.models.adapters.catboost import catboost_classes, has_lost_tables
from fairexplain.models.forms import Link, starts
from fairexplain.models.structure.boosters import Boosted, cached, frame_in_order, matrix_of
from fairexplain.models.structure.catboost_categories import (
    LEFT,
    TOO_MANY_COMBINATIONS,
    Coder,
    Json,
    Splits,
)
from fairexplain.models.structure.columns import Opaque, require_plain
from fairexplain.models.structure.lookups import FORK, LEAF, MOST_NODES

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
    if has_lost_tables(stored):
        raise Opaque("CatBoost cannot write out one statistic under two binnings of the target")
    splits = Splits(stored)
    diagrams = splits.draw()
    trees = _trees(stored, len(bias), [len(each) for each in diagrams])
    nodes, values, roots = _graft(diagrams, trees)
    base = np.array(bias, dtype=float)
    form = splits.diagrams.as_sum(nodes, scale * values, roots, base, len(names), np.float32)
    coded = model.get_cat_feature_indices()
    cut = float(model.get_metadata().get("binclass_probability_threshold", 0.5))
    return Boosted(
        form,
        _link(stored["model_info"], len(bias)),
        partial(_encode, names, coded, splits.make_coder()),
        coded,
        threshold=cut if len(bias) == 1 else None,
    )


def _link(about: Json, scores: int) -> Link:
    order = about.get("class_params", {}).get("class_to_label", [])
    if order != list(range(len(order))):
        raise Opaque("some of its classes were not among the training rows")
    loss = about.get("params", {}).get("loss_function", {}).get("type")
    links: dict[str, Link] = {"MultiClass": "softmax", "MultiClassOneVsAll": "one_vs_rest"}
    return "logit" if scores == 1 else links.get(loss, "identity")


def _trees(stored: Json, scores: int, forks: Sequence[int]) -> list[_Tree]:
    """``forks`` has the size of each split's diagram."""
    symmetric = stored.get("oblivious_trees") or ()
    # A symmetric tree is stored by level, and doubles with each when it is unfolded.
    if 2 * sum(len(tree["leaf_values"]) for tree in symmetric) > MOST_NODES * scores:
        raise Opaque("its symmetric trees are too deep to unfold")
    trees = [_unfolded(tree, scores, forks) for tree in symmetric]
    trees += [_flattened(tree, scores) for tree in stored.get("trees") or ()]
    if not trees:
        raise Opaque("it has no trees")
    return trees


def _unfolded(tree: Json, scores: int, forks: Sequence[int]) -> _Tree:
    """A symmetric tree as a binary heap. Its last split is the highest bit of a leaf's index."""
    levels = [each["split_index"] for each in reversed(tree["splits"] or ())]
    # The splits with the largest diagrams go to the top, where they are copied least.
    order = sorted(range(len(levels)), key=lambda level: -forks[levels[level]])
    split = np.repeat([*(levels[level] for level in order), -1], 2 ** np.arange(len(levels) + 1))
    children = (2 * np.arange(len(split))[:, None] + [1, 2]) * (split >= 0)[:, None]
    leaves = np.reshape(tree["leaf_values"], [2] * len(levels) + [scores])
    values = np.zeros((len(split), scores))
    values[split < 0] = leaves.transpose([*order, len(levels)]).reshape(-1, scores)
    return split, children, values


def _flattened(tree: Json, scores: int) -> _Tree:
    nodes, children = [tree], []
    for node in nodes:  # breadth first: the list grows as it is read
        children.append((len(nodes), len(nodes) + 1) if "split" in node else (0, 0))
        nodes += [node["left"], node["right"]] if "split" in node else []
    split = np.array([node["split"]["split_index"] if "split" in node else -1 for node in nodes])
    values = np.zeros((len(split), scores))
    values[split < 0] = np.reshape([n["value"] for n in nodes if "split" not in n], (-1, scores))
    return split, np.array(children), values


def _graft(
    diagrams: Sequence[np.ndarray], trees: Sequence[_Tree]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The nodes of all trees with a diagram in place of each split, their values, and the roots."""
    split, children, values = (np.concatenate(each) for each in zip(*trees, strict=True))
    sizes = [len(each[0]) for each in trees]
    children += np.repeat(starts(sizes), sizes)[:, None]
    diagrams = [*diagrams, np.array([LEAF], FORK)]
    lengths = np.array([len(each) for each in diagrams])
    if lengths[split].sum() > MOST_NODES:
        raise Opaque(TOO_MANY_COMBINATIONS)
    # For each old node, the first of its new ones, and for each new node, its old one.
    firsts = lengths[split].cumsum() - lengths[split]
    old = np.repeat(np.arange(len(split)), lengths[split])
    places = starts(lengths)[split[old]] + np.arange(len(old)) - firsts[old]
    nodes = np.concatenate(diagrams)[places]
    for own in (nodes["left"], nodes["right"]):
        beyond = children[old, np.where(own == LEFT, 0, 1)]
        own[:] = np.where(own < 0, firsts[beyond], firsts[old] + own)
    return nodes, values[old], firsts[starts(sizes)]


def _encode(
    names: Sequence[str], coded: Sequence[int], coder: Coder | None, given: Any
) -> np.ndarray:
    rows = frame_in_order(given, names)
    x = matrix_of(rows, {}, np.float32, unread=coded)
    if coder is not None:
        x[:, coded] = coder(rows.take(coded, axis=1))
    return x
