"""CatBoost's binary and JSON files.

The binary form is full of offsets that CatBoost does not check. So a model is written as JSON,
checked there, and built again from that.
"""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from catboost import CatBoost, CatBoostClassifier, CatBoostRegressor

from fairexplain.errors import UnusableFile
from fairexplain.models.adapters.catboost import has_lost_tables
from fairexplain.models.formats.indices import MISMATCH, OUTSIDE, are_below, require, trial_rows

_CLASSIFYING = ("Logloss", "CrossEntropy", "MultiClass", "MultiClassOneVsAll", "Focal")


def load(content: bytes) -> Any:
    about = CatBoost().load_model(blob=content).get_metadata()
    loss = json.loads(about.get("params", "{}")).get("loss_function", {}).get("type")
    kind = (
        CatBoostClassifier if loss in _CLASSIFYING or "class_params" in about else CatBoostRegressor
    )
    return kind(loss_function=loss).load_model(blob=content)  # the loss sets the scale of predict


def checked(content: bytes) -> bytes:
    folder = Path(tempfile.mkdtemp())
    text, binary = folder / "model.json", folder / "model.cbm"
    if content.startswith(b"CBM1"):
        binary.write_bytes(content)  # from memory, it would read past the end of a cut file
        model = CatBoost().load_model(str(binary))
        if model.get_text_feature_indices() or model.get_embedding_feature_indices():
            raise UnusableFile("A CatBoost file with text or embedding features cannot be checked.")
        model.save_model(str(text), format="json")
    else:
        text.write_bytes(content)
    _check_document(document := json.loads(text.read_bytes()))
    if has_lost_tables(document) or _has_fractions(document):
        raise UnusableFile(
            "This CatBoost file has target statistics that CatBoost changes as it writes them out, "
            "so it cannot be checked."
        )
    model = CatBoost().load_model(str(text), format="json")
    # CatBoost reads the last digit of a number loosely. It can set the leaves of symmetric trees.
    if trees := document.get("oblivious_trees"):
        model.set_leaf_values(np.concatenate([tree["leaf_values"] for tree in trees], dtype=float))
    if "scale_and_bias" in document:
        model.set_scale_and_bias(*document["scale_and_bias"])
    model.save_model(str(binary))
    _try_out(load(rebuilt := binary.read_bytes()))
    return rebuilt


def _has_fractions(document: dict[str, Any]) -> bool:
    """A mean's table may hold fractions, where CatBoost reads back only whole numbers."""
    cells = (
        cell for table in (document.get("ctr_data") or {}).values() for cell in table["hash_map"]
    )
    return any(isinstance(cell, float) and not cell.is_integer() for cell in cells)


def _try_out(model: Any) -> None:
    rows = trial_rows(len(model.feature_names_))[:2].astype(object)
    rows[:, model.get_cat_feature_indices()] = ""
    model.predict(rows)
    if isinstance(model, CatBoostClassifier):
        require(model.predict_proba(rows).shape[1] == len(model.classes_), MISMATCH)


def _check_document(document: dict[str, Any]) -> None:
    about = document["features_info"]
    numbers, categories, counters = (
        about.get(key, []) for key in ("float_features", "categorical_features", "ctrs")
    )
    places = sorted(each["flat_feature_index"] for each in numbers + categories)
    require(places == list(range(len(places))), OUTSIDE)
    for features in (numbers, categories):
        require([each["feature_index"] for each in features] == list(range(len(features))), OUTSIDE)
    for counter in counters:
        _check_counter(counter, document["ctr_data"][counter["identifier"]], numbers, categories)
    splits = sum(len(each.get("borders") or ()) for each in numbers + counters)
    splits += sum(len(each.get("values", ())) for each in categories)
    sizes = set()
    for tree in document.get("oblivious_trees", []):
        own = tree["splits"] or []
        require(are_below([split["split_index"] for split in own], splits), OUTSIDE)
        sizes.add(len(tree["leaf_values"]) / 2 ** len(own))
    waiting = list(document.get("trees", []))
    while waiting:
        if "value" in (node := waiting.pop()):
            sizes.add(len(node["value"]) if isinstance(node["value"], list) else 1)
        else:
            require(are_below(node["split"]["split_index"], splits), OUTSIDE)
            waiting += [node["left"], node["right"]]
    bias = document.get("scale_and_bias", [1, 0])[1]
    sizes |= {len(bias)} if isinstance(bias, list) and bias else set()
    require(len(sizes) == 1 and (size := sizes.pop()) >= 1 and size % 1 == 0, MISMATCH)


def _check_counter(
    counter: dict[str, Any], table: dict[str, Any], numbers: list[Any], categories: list[Any]
) -> None:
    """A target statistic of some columns. Its table has a hash and then the counts, a row."""
    for part in counter["elements"]:
        if "float_feature_index" in part:
            require(are_below(part["float_feature_index"], len(numbers)), OUTSIDE)
            require(part["border"] in numbers[part["float_feature_index"]]["borders"], OUTSIDE)
        else:
            require(are_below(part["cat_feature_index"], len(categories)), OUTSIDE)
    counts = table["hash_stride"] - 1
    require(counts > 0 and len(table["hash_map"]) % (counts + 1) == 0, MISMATCH)
    require(are_below(counter["target_border_idx"], counts), OUTSIDE)
