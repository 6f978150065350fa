"""LightGBM and XGBoost: bare boosters, and the categories that any booster was fitted on."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from fairexplain.errors import FairexplainError, listing
from fairexplain.models.adapters.adapter import Adapter, recorded
from fairexplain.models.dtypes import Categories, Fitted, Numbers, matched, meant


class _Booster(Adapter):
    """A bare booster. A threshold takes its single output as the probability of class 1."""

    is_known = True

    def __init__(self, booster: Any, names: list[str] | None, outputs: int) -> None:
        super().__init__(booster)
        self.names = recorded(names)
        self.gives_chance, self.has_proba = outputs == 1, outputs > 1
        self.classes = np.arange(outputs) if self.has_proba else None

    def predict(self, rows: Any, **groups: Any) -> Any:
        outputs = self.predict_proba(rows)
        return outputs.argmax(axis=1) if self.has_proba else outputs


class LightGBMBooster(_Booster):
    def __init__(self, booster: Any) -> None:
        super().__init__(booster, booster.feature_name(), booster.num_model_per_iteration())

    def fitted_types(self, columns: Sequence[Any]) -> dict[int, Fitted]:
        return lightgbm_types(self.estimator, columns)

    def predict_proba(self, rows: Any) -> Any:
        return self.estimator.predict(rows)


class XGBoostBooster(_Booster):
    def __init__(self, booster: Any) -> None:
        learner = json.loads(booster.save_config())["learner"]
        self._objective = learner["objective"]["name"]
        classes = int(learner["learner_model_param"]["num_class"])
        self.gives_margin = self._objective == "binary:logitraw"
        self._is_linear = learner["gradient_booster"]["name"] == "gblinear"
        outputs = classes if self._objective.startswith("multi:") else 1
        super().__init__(booster, booster.feature_names, outputs)

    def fitted_types(self, columns: Sequence[Any]) -> dict[int, Fitted]:
        return xgboost_types(self.estimator, columns)

    def predict_proba(self, rows: Any) -> Any:
        as_margin = self._objective == "multi:softmax"  # else it would give only the class
        if self._is_linear:  # which cannot predict in place
            from xgboost import DMatrix

            outputs = self.estimator.predict(DMatrix(rows), output_margin=as_margin)
        else:
            kind = "margin" if as_margin else "value"
            outputs = self.estimator.inplace_predict(rows, predict_type=kind)
        return softmax(outputs, axis=1) if as_margin else outputs

    def chance(self, outputs: np.ndarray) -> np.ndarray:
        return expit(outputs) if self.gives_margin else outputs


def xgboost_types(booster: Any, columns: Sequence[Any]) -> dict[int, Fitted]:
    if len(columns) != booster.num_features():
        return {}
    kinds = booster.feature_types or ["float"] * len(columns)
    types: dict[int, Fitted] = {place: Numbers() for place, kind in enumerate(kinds) if kind != "c"}
    if "c" in kinds and hasattr(booster, "get_categories"):  # recorded since XGBoost 3.1
        stored = booster.get_categories(export_to_arrow=True)
        for place, (_, levels) in enumerate([] if stored.empty() else stored.to_arrow()):
            if levels is None:
                continue
            if levels.type == "string":
                known = _spelled_out(levels.cast("binary").to_pylist(), columns[place])
                types[place] = Categories(pd.Index(known))
            else:
                types[place] = Categories(pd.Index(levels.to_numpy(zero_copy_only=False)))
    return types


def _spelled_out(stored: list[bytes], column: pd.Series | None) -> list[str]:
    """Restore the non-ASCII levels that XGBoost truncates: it counts characters, but stores bytes.

    Those are taken from the data's levels of the same length and start, in the data's order.
    """
    text, levels = b"".join(stored).decode(errors="ignore"), list[str]()
    for size in map(len, stored):
        start, text = text[:size], text[size:]
        if len(start) < size and column is not None:
            own = map(str, column.astype("category").cat.categories)
            fitting = [x for x in own if len(x) == size and x.startswith(start) and x not in levels]
            if len(fitting) > 1 and column.dtype != "category":
                raise FairexplainError(
                    f"XGBoost did not record which of {listing(fitting)} in {column.name!r} comes "
                    "first. Give the column the categories that the model was fitted on."
                )
            start = fitting[0] if fitting else start
        levels.append(start.ljust(size, chr(len(levels) % 31 + 1)))  # a level that the data lacks
    return levels


def lightgbm_types(booster: Any, columns: Sequence[Any]) -> dict[int, Fitted]:
    """Each column's fitted type. LightGBM stores lists of categories, but not whose they are.

    So the lists are placed, in their order, where they best fit the model's ranges and the data.
    """
    if len(columns) != booster.num_feature() or all(column is None for column in columns):
        return {}
    types: dict[int, Fitted] = dict.fromkeys(range(len(columns)), Numbers())
    if not (lists := booster.pandas_categorical):
        return types
    header = booster.model_to_string(num_iteration=1).partition("\nfeature_infos=")[2]
    names, seen = booster.feature_name(), header.partition("\n")[0].split()
    fits = np.array([[*map(partial(_fit, levels), seen, columns)] for levels in lists])
    if not (first := _placed(fits)):
        return {}
    last = [len(names) - 1 - place for place in reversed(_placed(fits[::-1, ::-1]))]
    for levels, one, other in zip(lists, first, last, strict=True):
        if one != other and levels != list(range(len(levels))):  # else codes are the values
            raise FairexplainError(
                f"The model does not record which of {listing([names[one], names[other]])} it was "
                f"fitted on as a category of {listing(levels, 5)}. Make that column ordinal."
            )
    return types | {p: Categories(pd.Index(each)) for p, each in zip(first, lists, strict=True)}


def _fit(levels: list[Any], seen: str, column: pd.Series | None) -> float:
    """The evidence that a column had these categories.

    ``seen`` is "none" for a constant column, "[low:high]" for numbers, or else codes as "2:0:1".
    """
    evidence, codes = 0, range(-1, len(levels))
    if seen != "none":
        numbers = [*map(float, seen.strip("[]").split(":"))]
        if not all(end.is_integer() and int(end) in codes for end in (min(numbers), max(numbers))):
            return -np.inf
        evidence += 3 * (seen[0] != "[") + 2 * (max(numbers) == codes[-1])
    if column is None:
        return evidence
    if isinstance(column.dtype, pd.CategoricalDtype) and set(column.cat.categories) == set(levels):
        evidence += 8
    given = column.dropna().unique().tolist()
    values = matched(given, levels)
    known = set(values) & set(levels)
    # Text, or a level beyond the numbers that it saw there, can have been given only as a code.
    pairs = zip(map(meant, given), values, strict=True)
    beyond = sum(isinstance(own, str) or (v in known and v not in codes) for own, v in pairs)
    return evidence + 16 * beyond / max(len(values), 1) - (len(known) < len(values))


def _placed(fits: np.ndarray) -> list[int]:
    """The best order-preserving assignment of rows to columns, if any. Of equals, the first."""
    totals, before = [], np.zeros(fits.shape[1])
    for row in fits:
        totals.append(row + before)
        before = np.concatenate([[-np.inf], np.maximum.accumulate(totals[-1])[:-1]])
    if totals[-1].max() == -np.inf:
        return []
    places = [fits.shape[1]]
    for total in reversed(totals):
        places.append(int(total[: places[-1]].argmax()))
    return places[:0:-1]
