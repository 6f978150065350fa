"""Reading an XGBoost model from its JSON format."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from fairexplain.models.adapters.xgboost import split_as_stored
from fairexplain.models.forms import Link, TreeSum, starts
from fairexplain.models.structure.boosters import (
    Boosted,
    cached,
    categories_in,
    code_table,
    matrix_of,
    with_missing_band,
)
from fairexplain.models.structure.columns import Opaque, require_plain
from fairexplain.models.unrecorded import missing_mark, rounds_used

_CLASSES = ("Booster", "XGBClassifier", "XGBRegressor", "XGBRFClassifier", "XGBRFRegressor")
_LINKS: dict[str, Link] = {
    **dict.fromkeys(("reg:squarederror", "reg:squaredlogerror", "reg:absoluteerror"), "identity"),
    **dict.fromkeys(("reg:pseudohubererror", "reg:quantileerror", "binary:logitraw"), "identity"),
    **dict.fromkeys(("rank:ndcg", "rank:map", "rank:pairwise"), "identity"),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), "log"),
    **dict.fromkeys(("survival:cox", "survival:aft"), "log"),
    **dict.fromkeys(("binary:logistic", "reg:logistic"), "logit"),
    **dict.fromkeys(("multi:softprob", "multi:softmax"), "softmax"),
    "binary:hinge": "sign",
}
_PRUNED = 2**31 - 1  # the feature of a node that pruning has cut off
#: For each feature, the code of each level. It is empty before XGBoost 3.1, which kept no levels.
_Codes = Sequence[dict[Any, int]]


def read_xgboost(model: Any, is_sparse: bool, as_chance: bool) -> Boosted:
    """``as_chance`` says that the adapter turns a bare booster's margin into a probability."""
    require_plain(model, "xgboost", _CLASSES)
    is_bare = type(model).__name__ == "Booster"
    booster = model if is_bare else model.get_booster()
    require_plain(booster, "xgboost", ("Booster",))
    rounds, mark = rounds_used(model), missing_mark(model)
    marks = frozenset([] if mark is None or np.isnan(mark) else [float(np.float32(mark))])
    if is_sparse:
        marks |= {0.0}
    content = bytes(booster.save_raw("ubj"))
    parse = partial(_parsed, booster, rounds, marks)
    form, objective, codes = cached((content, rounds, marks), parse)
    if not is_bare and model.booster == "gblinear":
        raise Opaque("its booster was changed after it was fitted")
    gives_class = objective == "multi:softmax"
    is_as_asked = is_bare or gives_class == (model.objective == "multi:softmax")
    if not is_as_asked or (as_chance and objective != "binary:logitraw"):
        raise Opaque("its objective was changed after it was fitted")
    link = "logit" if as_chance else _LINKS[objective]
    by_code = [k for k, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    coded = sorted({*by_code, *form.feature[form.code_set >= 0].tolist()})
    encode = partial(_encode, codes, coded, is_sparse)
    if hasattr(model, "classes_") and model.objective == "binary:logitraw":
        if objective != model.objective:
            raise Opaque("its objective was changed after it was fitted")
        # Its adapter gives the margin's probability, and its own predict cuts the margin at 0.5.
        return Boosted(form, "logit", encode, coded, threshold=float(expit(0.5)))
    return Boosted(form, link, encode, coded)


def _encode(codes: _Codes, coded: list[int], is_sparse: bool, given: Any) -> np.ndarray:
    if hasattr(given, "toarray") != is_sparse or (is_sparse and not given.data.astype("f").all()):
        raise Opaque("it is not known which of its zeros XGBoost takes as missing")
    if isinstance(given, pd.DataFrame):
        own = categories_in(given)
        if not {*own} <= {*coded}:
            raise Opaque("it is given categories where it was fitted on numbers")
        tables = {place: _recoding(levels, codes, place) for place, levels in own.items()}
        x = matrix_of(given, tables, np.float32)
    else:
        x = (given.toarray() if is_sparse else given).astype(np.float32)
    if ((x[:, coded] > -1) & (x[:, coded] < 0)).any():  # no code, though it truncates to one
        raise Opaque("it is given a negative fraction as a category")
    return x


def _recoding(levels: pd.Index, codes: _Codes, place: int) -> Sequence[int]:
    """The code of each level."""
    if not codes:
        return range(len(levels))
    keys = levels.tolist()
    if levels.dtype.kind not in "iu":
        keys = split_as_stored(keys)
    if not all(key in codes[place] for key in keys):
        raise Opaque("it is given a category that it was not fitted on")
    return [codes[place][key] for key in keys]


def _parsed(
    booster: Any, rounds: int | None, marks: Collection[float]
) -> tuple[TreeSum, str, _Codes]:
    learner = json.loads(booster.save_raw("json"))["learner"]
    objective, kind = learner["objective"]["name"], learner["gradient_booster"]
    if kind["name"] == "gblinear":
        raise Opaque("its booster is gblinear, which has no trees")
    if objective not in _LINKS:
        raise Opaque(f"its objective {objective} is not read")
    model = kind.get("gbtree", kind)["model"]
    ends = model["iteration_indptr"]
    if not (count := ends[-1 if rounds is None else min(rounds, len(ends) - 1)]):
        raise Opaque("it has no trees")
    trees, base = model["trees"][:count], _base_margin(booster)
    # DART has its weights beside the trees' model, and from version 3.4 within it.
    weights = kind.get("weight_drop") or model.get("weight_drop") or [1] * count
    each = np.eye(len(base))
    values = [
        weight * _leaf_values(tree, each[score])
        for tree, score, weight in zip(trees, model["tree_info"], weights, strict=False)
    ]
    form = _sum_of(trees, np.concatenate(values), base, booster.num_features())
    for mark in marks:
        form = with_missing_band(form, form.feature >= 0, mark, mark)
    return form, objective, [*map(_codes, model.get("cats", {}).get("enc", ()))]


def _base_margin(booster: Any) -> np.ndarray:
    """Asked of the booster, since what the stored base score means depends on the version."""
    from xgboost import DMatrix

    row = np.full((1, booster.num_features()), np.nan)
    margin = partial(
        booster.predict, output_margin=True, validate_features=False, iteration_range=(0, 1)
    )
    whole = margin(DMatrix(row, nthread=1))
    trees = margin(DMatrix(row, nthread=1, base_margin=np.zeros_like(whole)))
    return (whole.astype(float) - trees).ravel()


def _leaf_values(tree: dict[str, Any], score: np.ndarray) -> np.ndarray:
    is_leaf = np.array(tree["left_children"]) < 0
    values = np.zeros((len(is_leaf), len(score)))
    if int(tree["tree_param"]["size_leaf_vector"]) <= 1:
        values[is_leaf] = np.outer(np.array(tree["split_conditions"], np.float32)[is_leaf], score)
    elif "leaf_weights" in tree:  # a leaf's right child is its row there
        vectors = np.array(tree["leaf_weights"], np.float32).reshape(-1, len(score))
        values[is_leaf] = vectors[np.array(tree["right_children"])[is_leaf]]
    else:
        raise Opaque("its leaves are vectors, which are read from XGBoost 3.2 on")
    return values


def _sum_of(trees: Sequence[Any], value: np.ndarray, base: np.ndarray, inputs: int) -> TreeSum:
    def joined(field: str, dtype: type = int) -> np.ndarray:
        return np.concatenate([np.array(tree[field], dtype) for tree in trees])

    sizes = [len(tree["left_children"]) for tree in trees]
    roots, feature = starts(sizes), joined("split_indices")
    is_split, kept = joined("left_children") >= 0, feature != _PRUNED
    places, root = np.cumsum(kept) - 1, np.repeat(roots, sizes)
    left, right = (places[root + is_split * joined(f"{s}_children")] for s in ("left", "right"))
    code_set, sets = np.full(len(root), -1), list[list[int]]()
    for first, tree in zip(roots, trees, strict=True):
        fields = (tree[f"categories_{name}"] for name in ("nodes", "segments", "sizes"))
        for node, start, size in zip(*fields, strict=True):
            code_set[first + node] = len(sets) if is_split[first + node] else -1
            sets.append(tree["categories"][start : start + size])
    # Its sets go right, so those splits are mirrored. A number goes left below the threshold.
    mirrored = code_set >= 0
    below = np.nextafter(joined("split_conditions", np.float32), np.float32(-np.inf))
    by_node: dict[str, Any] = {
        "feature": np.where(is_split, feature, -1),
        "threshold": below.astype(float),
        "missing_goes_left": joined("default_left", bool) != mirrored,
        "left": np.where(mirrored, right, left),
        "right": np.where(mirrored, left, right),
        "value": value,
        "code_set": code_set,
    }
    return TreeSum(
        inputs=inputs,
        dtype=np.float32,
        base=base,
        roots=places[roots],
        left_codes=code_table(sets),
        sum_dtype=np.float32,
        **{name: values[kept] for name, values in by_node.items()},
    )


def _codes(stored: dict[str, Any]) -> dict[Any, int]:
    levels = stored["values"]
    if "offsets" in stored:
        content = bytes(value % 256 for value in levels)
        levels = [content[start:stop] for start, stop in pairwise(stored["offsets"])]
    if len(set(levels)) < len(levels):
        raise Opaque("XGBoost cannot tell some of its categories apart, as they are not ASCII")
    return {level: code for code, level in enumerate(levels)}
