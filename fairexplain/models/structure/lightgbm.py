"""Reading a LightGBM model from its text format."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.models.forms import Link, TreeSum, by_class, starts
from fairexplain.models.structure.boosters import (
    Boosted,
    cached,
    categories_in,
    code_table,
    matrix_of,
    with_missing_band,
)
from fairexplain.models.structure.columns import Opaque, require_plain

_ZERO = float(np.float32(1e-35))  # numbers no further from 0 than this count as 0
_IS_CATEGORICAL, _DEFAULT_LEFT = 1, 2  # bits of decision_type; the next two are the missing type
_MISSING_NONE, _MISSING_ZERO = 0, 1
_LINKS: dict[str, Link] = {
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair", "quantile"), "identity"),
    **dict.fromkeys(("mape", "lambdarank", "rank_xendcg", "custom"), "identity"),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), "log"),
    **dict.fromkeys(("binary", "cross_entropy"), "logit"),
    "multiclass": "softmax",
    "multiclassova": "one_vs_rest",
}
_Fields = dict[str, str]


def read_lightgbm(model: Any) -> Boosted:
    require_plain(model, "lightgbm", ("Booster", "LGBMClassifier", "LGBMRegressor"))
    is_bare = type(model).__name__ == "Booster"
    booster = model if is_bare else model.booster_
    require_plain(booster, "lightgbm", ("Booster",))
    if not is_bare and model.get_params().get("pred_early_stop"):
        raise Opaque("it predicts with pred_early_stop, which skips trees")
    if hasattr(model, "classes_") and callable(model.objective_):
        raise Opaque("its objective is a function, so it gives raw scores and no classes")
    text = booster.model_to_string()  # like predict, this stops at the best iteration
    form, link, sigmoid, highest_codes = cached(text, partial(_parsed, text))
    if sigmoid and sigmoid != float(booster.params.get("sigmoid", sigmoid)):
        raise Opaque("its sigmoid parameter has more digits than LightGBM stores")
    lists = booster.pandas_categorical
    widest = max(map(len, lists or ()), default=0)
    coded = {*np.flatnonzero(highest_codes < widest).tolist()}
    levels = None if lists is None else [pd.Index(each) for each in lists]
    return Boosted(form, link, partial(_encode, levels, is_bare), coded)


def raw_scale(model: Any) -> float:
    """What the score of a classifier's form is multiplied by to give its raw score."""
    booster = model.booster_
    head = booster.model_to_string(num_iteration=1).partition("\nTree=")[0]
    rounds = model.best_iteration_ if model.best_iteration_ > 0 else booster.current_iteration()
    return 1 / _scale(_fields(head), rounds)


def _sigmoid(header: _Fields) -> float:
    options = header.get("objective", "").split()[1:]
    return float(dict(each.partition(":")[::2] for each in options).get("sigmoid", 0))


def _scale(header: _Fields, rounds: int) -> float:
    """What the sum of the leaves is multiplied by before the link."""
    return (_sigmoid(header) or 1) / (rounds if "average_output" in header else 1)


def _encode(lists: Sequence[pd.Index] | None, is_bare: bool, given: Any) -> np.ndarray:
    if isinstance(given, pd.DataFrame):  # it picks float32 only where that loses nothing
        own = categories_in(given)
        pairs = zip(own.items(), own.values() if lists is None else lists, strict=True)
        codes = {k: _recode(levels, fitted) for (k, levels), fitted in pairs}
        x = matrix_of(given, codes, np.float64)
    elif hasattr(given, "toarray"):
        x = given.toarray().astype(float)
        if type(given).__name__ != "csc_matrix":  # other sparse rows keep their tiny numbers
            return x
    else:
        is_double = given.dtype == np.float64 or (given.dtype == object and not is_bare)
        x = given.astype(np.float64 if is_double else np.float32).astype(float)
    x[np.abs(x) <= _ZERO] = 0
    return x


def _recode(levels: pd.Index, fitted: pd.Index) -> np.ndarray:
    """The code of each level, or -1 for one that the model was not fitted on."""
    if levels.dtype == fitted.dtype and levels.equals(fitted):  # usual, and far quicker
        return np.arange(len(levels))
    return fitted.get_indexer(levels)


def _parsed(text: str) -> tuple[TreeSum, Link, float, np.ndarray]:
    head, *blocks = text.partition("\nend of trees")[0].split("\nTree=")
    header, trees = _fields(head), [*map(_fields, blocks)]
    objective, *options = header.get("objective", "custom").split()
    if objective not in _LINKS:
        raise Opaque(f"its objective {objective} is not read")
    if not trees:
        raise Opaque("it has no trees")
    if any(tree.get("is_linear") == "1" for tree in trees):
        raise Opaque("its leaves are linear models")
    scores = int(header["num_tree_per_iteration"])
    sigmoid, scale = _sigmoid(header), _scale(header, len(trees) // scores)
    form = _sum_of(trees, int(header["max_feature_idx"]) + 1, scores, scale)
    link = "signed_root" if "sqrt" in options else _LINKS[objective]
    return form, link, sigmoid, _highest_codes(form, header["feature_infos"].split())


def _fields(block: str) -> _Fields:
    return dict(line.partition("=")[::2] for line in block.split("\n"))


def _numbers(trees: Sequence[_Fields], name: str, dtype: type = int) -> np.ndarray:
    return np.array(" ".join(tree.get(name, "") for tree in trees).split(), dtype=dtype)


def _sum_of(trees: Sequence[_Fields], inputs: int, scores: int, scale: float) -> TreeSum:
    """Each tree's splits, then its leaves. The text gives leaf k as the child ``~k``."""
    splits = _numbers(trees, "num_leaves") - 1
    sizes = 2 * splits + 1
    roots = starts(sizes)
    root, first_leaf = np.repeat(roots, sizes), np.repeat(roots + splits, sizes)
    is_split = np.arange(len(root)) < first_leaf

    def by_node(name: str, other: float, nodes: np.ndarray = is_split) -> np.ndarray:
        values = np.full(len(root), other)
        values[nodes] = _numbers(trees, name, type(other))
        return values

    def children(name: str) -> np.ndarray:
        child = by_node(name, 0)
        return np.where(child < 0, first_leaf + ~child, root + child)

    kind, threshold = by_node("decision_type", 0), by_node("threshold", 0.0)
    by_code, missing = kind & _IS_CATEGORICAL > 0, kind >> 2 & 3
    # A split that met no missing value in training takes one as 0.
    missing_left = np.where(missing == _MISSING_NONE, threshold >= 0, kind & _DEFAULT_LEFT > 0)
    first_set = np.repeat(starts(_numbers(trees, "num_cat")), sizes)
    leaves = by_node("leaf_value", 0.0, ~is_split) * scale
    form = TreeSum(
        inputs=inputs,
        dtype=np.float64,
        base=np.zeros(scores),
        roots=roots,
        feature=by_node("split_feature", -1),
        threshold=threshold,
        missing_goes_left=missing_left & ~by_code,
        left=children("left_child"),
        right=children("right_child"),
        value=by_class(np.split(leaves, roots[1:]), scores),
        code_set=np.where(by_code, first_set + threshold, -1).astype(int),
        left_codes=code_table([codes for tree in trees for codes in _code_sets(tree)]),
    )
    return with_missing_band(form, (missing == _MISSING_ZERO) & ~by_code, -_ZERO, _ZERO)


def _code_sets(tree: _Fields) -> list[np.ndarray]:
    if tree["num_cat"] == "0":
        return []
    words = _numbers([tree], "cat_threshold", np.int64).astype("<u4")
    sets = np.split(words, _numbers([tree], "cat_boundaries")[1:-1])
    return [np.flatnonzero(np.unpackbits(each.view(np.uint8), bitorder="little")) for each in sets]


def _highest_codes(form: TreeSum, ranges: Sequence[str]) -> np.ndarray:
    """For each feature that may hold a categorical's codes, the highest; else infinity.

    An ordered categorical is split like a number, and is not marked. But its range is one of whole
    numbers from 0 up, and its thresholds lie halfway between two.
    """
    found = (re.fullmatch(r"\[\d+:(\d+)\]", each) for each in ranges)
    highest = np.array([float(each[1]) if each else np.inf for each in found])
    halves = 2 * form.threshold.clip(-1e9, 1e9)
    highest[form.feature[np.abs(halves - halves.round()) > 1e-6]] = np.inf
    highest[form.feature[form.code_set >= 0]] = -1
    return highest
