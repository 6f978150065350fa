"""XGBoost: its bare booster, the categories of any of its models, and what its files lose."""

from __future__ import annotations

import json
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from fairexplain.datasets.schema import finite_in, levels_in
from fairexplain.errors import FairexplainError, Unstated, listing
from fairexplain.models.adapters.boosters import (
    BareBooster,
    Stated,
    ask_for_levels,
    contradiction,
    holds_words,
    stated_by_place,
)
from fairexplain.models.dtypes import Categories, Fitted, Numbers, matched
from fairexplain.models.ranges import xgboost_thresholds
from fairexplain.models.unrecorded import (
    bare_booster,
    count_rounds,
    how_to_answer,
    missing_mark,
    rounds_used,
)
from fairexplain.models.versions import XGBOOST_STORES_WHOLE_NAMES, installed

_ROWS_TRIED = 500


class XGBoostBooster(BareBooster):
    def __init__(self, booster: Any) -> None:
        learner = json.loads(booster.save_config())["learner"]
        self._objective = learner["objective"]["name"]
        classes = int(learner["learner_model_param"]["num_class"])
        self.gives_margin = self._objective == "binary:logitraw"
        self._is_linear = learner["gradient_booster"]["name"] == "gblinear"
        outputs = classes if self._objective.startswith("multi:") else 1
        super().__init__(booster, booster.feature_names, booster.num_features(), outputs)

    def fitted_types(self, columns: Sequence[Any]) -> dict[int, Fitted]:
        return xgboost_types(self.estimator, columns, self.levels)

    def questions(self, columns: Sequence[pd.Series]) -> Iterator[Unstated]:
        return xgboost_questions(self.estimator, columns, self.levels)

    def predict_proba(self, rows: Any) -> Any:
        as_margin = self._objective == "multi:softmax"  # else it would give only the class
        mark = missing_mark(self.estimator)
        mark = math.nan if mark is None else mark
        if self._is_linear:  # which cannot predict in place
            from xgboost import DMatrix

            outputs = self.estimator.predict(DMatrix(rows, missing=mark), output_margin=as_margin)
        else:
            kind = "margin" if as_margin else "value"
            rounds = 0, rounds_used(self.estimator) or 0
            outputs = self.estimator.inplace_predict(
                rows, iteration_range=rounds, predict_type=kind, missing=mark
            )
        return softmax(outputs, axis=1) if as_margin else outputs

    def chance(self, outputs: np.ndarray) -> np.ndarray:
        return expit(outputs) if self.gives_margin else outputs


def xgboost_types(booster: Any, columns: Sequence[Any], stated: Stated) -> dict[int, Fitted]:
    """Each column's fitted type. One whose levels are unknown is passed on as it is."""
    if len(columns) != booster.num_features():
        return {}
    kinds = booster.feature_types or ["float"] * len(columns)
    numeric = [place for place, kind in enumerate(kinds) if kind != "c"]
    types: dict[int, Fitted] = dict.fromkeys(numeric, Numbers(are_finite=True))
    named, stored = stated_by_place(stated, columns), _stored_levels(booster)
    for place in named.keys() - stored.keys():
        # Only a code of -1 lies below a split at 0.
        gap = -1 if {-0.5, 0} & {*xgboost_thresholds(booster)[place]} else np.nan
        types[place] = Categories(pd.Index(named[place]), as_codes=True, missing_code=gap)
    for place in numeric:
        if place not in named and columns[place] is not None and holds_words(columns[place]):
            splits = xgboost_thresholds(booster)[place]
            most = 2 * columns[place].nunique()  # beyond which they are amounts, and no codes
            if all(-0.5 <= split <= most and (2 * split).is_integer() for split in splits):
                raise ask_for_levels(columns[place], math.ceil(max(splits, default=0)), stated)
    for place, levels in stored.items():
        if place in named:
            known = _check_stated(named[place], levels, columns[place])
        else:
            known = _names(levels, columns[place])
        if known is not None:
            types[place] = Categories(pd.Index(known))
    for place, column in enumerate(columns):
        if place not in types and column is not None and not _passes(column, stored.get(place)):
            raise ask_for_levels(column, _highest_code(booster, place), stated)
    return types


def xgboost_questions(model: Any, columns: Sequence[Any], stated: Stated) -> Iterator[Unstated]:
    """What a bare booster, or one of the scikit-learn classes, leaves open about these inputs."""
    booster = bare_booster(model)
    if len(columns) != booster.num_features():
        return
    types = xgboost_types(booster, columns, stated)
    for place, column in enumerate(columns):
        if place not in types and column is not None and not _counts_from_0(column):
            yield ask_for_levels(column, _highest_code(booster, place), stated)
    best = booster.attr("best_iteration")
    if best is not None and rounds_used(model) is None and int(best) + 1 < count_rounds(booster):
        yield _ask_for_rounds(int(best) + 1, count_rounds(booster))
    if missing_mark(model) is None and all(column is not None for column in columns):
        marks = _marks_that_matter(booster, columns, types)
        if marks:
            yield _ask_for_mark(marks)


def split_as_stored(names: Sequence[str]) -> list[bytes]:
    """Levels as XGBoost keeps them. Early versions cut their bytes at lengths in characters."""
    if installed("xgboost") >= XGBOOST_STORES_WHOLE_NAMES:
        return [name.encode() for name in names]
    content = "".join(names).encode()
    return [content[start:stop] for start, stop in pairwise([0, *accumulate(map(len, names))])]


def _stored_levels(booster: Any) -> dict[int, Any]:
    """By position, the levels that it records: numbers as an array, and text as a list of bytes."""
    if "c" not in (booster.feature_types or ()) or not hasattr(booster, "get_categories"):
        return {}
    stored, levels = booster.get_categories(export_to_arrow=True), {}
    for place, (_, each) in enumerate([] if stored.empty() else stored.to_arrow()):
        if each is not None and each.type == "string":
            levels[place] = each.cast("binary").to_pylist()
        elif each is not None:
            levels[place] = each.to_numpy(zero_copy_only=False)
    return levels


def _names(stored: Any, column: pd.Series | None) -> Any:
    """The levels in full, or ``None`` where they were cut short and the data cannot complete them.

    A name that was cut is completed only by a level that alone fits it, and that fits no other.
    """
    if isinstance(stored, np.ndarray):
        return stored
    if installed("xgboost") >= XGBOOST_STORES_WHOLE_NAMES:
        try:
            return [piece.decode() for piece in stored]
        except UnicodeDecodeError:
            raise FairexplainError(
                "The model is from an XGBoost before 3.4, which stored the names of its levels in "
                "a way that this version cannot look up. Install fairexplain beside that version."
            ) from None
    text, sizes = b"".join(stored).decode(errors="ignore"), [*map(len, stored)]
    names = [text[start:stop] for start, stop in pairwise([0, *accumulate(sizes)])]
    cut = [place for place, size in enumerate(sizes) if len(names[place]) < size]
    if not cut:
        return names
    if column is None:
        return None
    whole = [name for place, name in enumerate(names) if place not in cut]
    present = [*map(str, column.astype("category").cat.categories)]
    others = [
        x for x, same in zip(present, matched(present, whole), strict=True) if same not in whole
    ]
    # Reading a file composes accents and strips spaces, which changes a level's length.
    for spell in (str, partial(unicodedata.normalize, "NFD"), " {}".format):
        fits = [
            (place, level)
            for place in cut
            for level in map(spell, others)
            if len(level) == sizes[place] and level.startswith(names[place])
        ]
        if any(len(set(side)) < len(fits) for side in zip(*fits, strict=True)):
            return None
        if len(fits) == min(len(cut), len(others)):
            # A level that the data lacks needs only its length, so that the rest are cut alike.
            names = [name.ljust(sizes[k], chr(k % 31 + 1)) for k, name in enumerate(names)]
            return [dict(fits).get(place, name) for place, name in enumerate(names)]
    return None


def _check_stated(levels: list[Any], stored: Any, column: pd.Series) -> Any:
    if isinstance(stored, np.ndarray):
        if matched(levels, stored.tolist()) != stored.tolist():
            raise contradiction(column, stored.tolist())
        return stored
    names = [*map(str, levels)]
    if split_as_stored(names) != stored:
        raise contradiction(column, [piece.decode(errors="replace") for piece in stored])
    return names


def _passes(column: pd.Series, stored: list[bytes] | None) -> bool:
    """Whether a column has codes of its own, of which nothing that is stored speaks against."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return stored is None and column.dtype.kind != "O"
    return stored is None or split_as_stored([*map(str, column.cat.categories)]) == stored


def _counts_from_0(column: pd.Series) -> bool:
    """Whether it holds 0, 1, 2 and so on, which read the same as levels and as codes."""
    values = [*getattr(column.dtype, "categories", levels_in(column))]
    return values == list(range(len(values)))


def _highest_code(booster: Any, place: int) -> int:
    """Of the codes that its splits name in one column."""
    if levels := len(_stored_levels(booster).get(place, ())):
        return levels - 1
    if not count_rounds(booster):
        return 0
    kind, highest = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"], 0
    for tree in kind.get("gbtree", kind)["model"]["trees"]:
        fields = (tree[f"categories_{name}"] for name in ("nodes", "segments", "sizes"))
        for node, start, size in zip(*fields, strict=True):
            if tree["split_indices"][node] == place:
                highest = max([highest, *tree["categories"][start : start + size]])
    return highest


def _marks_that_matter(
    booster: Any, columns: Sequence[pd.Series], types: dict[int, Fitted]
) -> dict[float, list[Any]]:
    """The likely marks that would change a score if they meant missing, each with its columns."""
    from xgboost import DMatrix

    marks: dict[float, list[Any]] = {}
    for place, column in enumerate(columns):
        if not isinstance(types.get(place), Numbers):
            continue
        numbers = types[place].converted(column)
        for mark in _likely_marks(finite_in(numbers)):
            rows = np.flatnonzero(numbers == mark)[:_ROWS_TRIED]
            cells = [_as_read(each.iloc[rows], types.get(k)) for k, each in enumerate(columns)]
            as_number = np.column_stack(cells)
            as_missing = as_number.copy()
            as_missing[:, place] = np.nan
            first, second = (
                booster.predict(DMatrix(x), output_margin=True, validate_features=False)
                for x in (as_number, as_missing)
            )
            if not np.array_equal(first, second):
                marks.setdefault(mark, []).append(column.name)
    return marks


def _likely_marks(numbers: np.ndarray) -> Iterator[float]:
    """The lowest or highest number, if it is a whole one that stands apart from all the others."""
    if not len(numbers) or numbers.dtype.kind not in "fiu":
        return
    for end in (numbers.min(), numbers.max()):
        mark, rest = float(end), numbers[numbers != end]
        if not mark.is_integer() or not len(rest):
            continue
        low, high = float(rest.min()), float(rest.max())
        gap, spread = max(low - mark, mark - high), high - low
        is_usual = re.fullmatch(r"-1|-9+[0-8]?|99+[0-8]?", f"{mark:.0f}") is not None
        is_repeated = len(numbers) - len(rest) > 1
        is_only_negative = mark < 0 <= low and (gap > 1 or spread > 1)  # not a scale of -1, 0, 1
        if (is_usual and (is_only_negative or gap > max(spread, 2))) or (
            is_repeated and mark != 0 and (is_only_negative or gap > 3 * spread > 0)
        ):
            yield mark


def _as_read(column: pd.Series, fitted: Fitted | None) -> np.ndarray:
    """The numbers or codes that the trees see."""
    column = column if fitted is None else fitted.converted(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.codes.where(column.notna())
    return column.to_numpy(float, na_value=np.nan)


def _ask_for_rounds(best: int, held: int) -> Unstated:
    return Unstated(
        f"The model has {held:,} rounds of trees, and records that it was best after {best:,}. "
        "XGBoost's classifier and regressor stop there, and its bare booster goes on to the end. "
        'Which does the model in use do? Another number goes under "Rounds to use".',
        {
            f"It stops after round {best:,}": {"iterations": best},
            f"It uses all {held:,} rounds": {"iterations": held},
        },
        how_to_answer("`iterations`", "--iterations"),
    )


def _ask_for_mark(marks: dict[float, list[Any]]) -> Unstated:
    found = " and ".join(f"{mark:.0f} in {listing(names, 3)}" for mark, names in marks.items())
    choices = {f"It takes {mark:.0f} as missing": {"missing": mark} for mark in marks}
    return Unstated(
        f"The table has {found}, which may stand for a missing value. XGBoost's file does not "
        "record whether the model was told so, and that changes its scores. Was it? Another "
        'number goes under "Number that means missing".',
        choices | {"It takes every number as it is": {"missing": "nan"}},
        how_to_answer("`missing`", "--missing") + " NaN means none.",
    )
