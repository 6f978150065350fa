"""LightGBM's text files. One holds a bare booster, even if a scikit-learn class was saved."""

from __future__ import annotations

import re

import numpy as np
from lightgbm import Booster

from fairexplain.models.formats.indices import (
    MISMATCH,
    OUTSIDE,
    are_below,
    are_offsets,
    require,
    trial_rows,
)
from fairexplain.models.versions import installed, refuse_library, release_of

_HEADER = re.compile(r"tree\n(?:(?:\w+(?:=[^=\n].*)?)?\n)*+")
_TREE = re.compile(r"Tree=\d+\n(?:[a-z_]+=[-+0-9.einfa ]*\n)++\n+", re.ASCII)
#: A file that was cut short in here would load, but without its categories.
_FOOTER = re.compile(
    r"\n+feature.importances:\n(?:.+\n)*+\n+parameters:\n(?:\[\w+: .*\]\n|\n)*+end of parameters"
    r"\s*(?:pandas_categorical:.+\s*)?"
)
_OF_SPLITS = ("split_feature", "threshold", "decision_type", "left_child", "right_child")
_OF_SPLITS_IF_GIVEN = ("split_gain", "internal_value", "internal_weight", "internal_count")


def load(content: bytes) -> Booster:
    return Booster(model_str=content.decode())


def checked(content: bytes) -> bytes:
    check_text(content.decode())
    try_out(load(content))
    return content


def try_out(booster: Booster) -> None:
    booster.predict(trial_rows(booster.num_feature()))
    booster.dump_model(num_iteration=1)
    lists = booster.pandas_categorical or []
    require(all(len(set(each)) == len(each) for each in lists), "a category is listed twice")


def check_text(text: str) -> None:
    # A file names only the major version, and LightGBM does not look at that.
    version = re.search(r"(?m)^version=v(\d+)", text)
    if version and release_of(version[1]) > installed("lightgbm"):
        raise refuse_library("LightGBM", release_of(version[1]), installed("lightgbm"))
    body, _, footer = text.partition("\nend of trees\n")
    require(_FOOTER.fullmatch(footer), "its end is missing or changed")
    header, *trees = re.split(r"(?m)^(?=Tree=)", body + "\n")
    is_text = "\0" not in text and "\r" not in body
    require(is_text and _HEADER.fullmatch(header), "a line is garbled")
    about = _fields(header)
    width, outputs = int(about["max_feature_idx"]) + 1, int(about["num_tree_per_iteration"])
    classes = re.findall(r"num_class:(\S*)", about.get("objective", ""))
    is_multiclass = about.get("objective", "").startswith("multiclass")
    require(
        outputs > 0
        and {about["num_class"], *classes} == {str(outputs)}
        and len(classes) == is_multiclass
        and len(trees) % outputs == 0,
        "its numbers of classes differ",
    )
    for tree in trees:
        require(_TREE.fullmatch(tree), "a line is garbled")
        _check_tree({key: value.split() for key, value in _fields(tree).items()}, width)
    sizes = [str(len(tree)) for tree in trees]
    is_whole = "tree_sizes" not in about or about["tree_sizes"].split() == sizes
    require(is_whole, "a tree was edited or left out")


def _fields(block: str) -> dict[str, str]:
    pairs = re.findall(r"(?m)^(\w+)=(.*)", block)
    require(len(dict(pairs)) == len(pairs), "a line is repeated")
    return dict(pairs)


def _check_tree(tree: dict[str, list[str]], width: int) -> None:
    def whole(key: str) -> np.ndarray:
        return np.array(tree[key], dtype=np.int32)

    (leaves,), (sets,) = whole("num_leaves"), whole("num_cat")
    sizes = dict.fromkeys(_OF_SPLITS, leaves - 1) | {"leaf_value": leaves}
    sizes |= {key: leaves - 1 for key in _OF_SPLITS_IF_GIVEN if key in tree}
    sizes |= {key: leaves for key in ("leaf_weight", "leaf_count") if key in tree and leaves > 1}
    if tree.get("is_linear", ["0"]) != ["0"]:
        terms = whole("num_features")
        sizes |= dict.fromkeys(("leaf_const", "num_features"), leaves)
        sizes |= dict.fromkeys(("leaf_features", "leaf_coeff"), terms.sum())
        require((terms >= 0).all() and are_below(whole("leaf_features"), width), OUTSIDE)
    if sets:
        sizes["cat_boundaries"] = sets + 1
        require(are_offsets(whole("cat_boundaries"), len(tree["cat_threshold"])), OUTSIDE)
    require(all(len(tree[key]) == size for key, size in sizes.items()), MISMATCH)
    # A leaf is written as a negative number. With one parent each, no walk can go in a circle.
    children = sorted([*whole("left_child"), *whole("right_child")])
    require(leaves == 1 or children == [*range(-leaves, 0), *range(1, leaves - 1)], OUTSIDE)
    of_sets = np.array(tree["threshold"], dtype=float)[whole("decision_type") % 2 == 1]
    require(are_below(whole("split_feature"), width) and are_below(of_sets, sets), OUTSIDE)
