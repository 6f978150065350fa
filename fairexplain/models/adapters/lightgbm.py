"""LightGBM: its bare booster, and the categories that any of its models was fitted on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import levels_in
from fairexplain.errors import Unstated, listing
from fairexplain.models.adapters.boosters import (
    BareBooster,
    Stated,
    UnstatedLevels,
    ask_for_levels,
    contradiction,
    has_text,
    holds_words,
    state_levels,
    stated_by_place,
)
from fairexplain.models.dtypes import Categories, Fitted, Numbers, matched
from fairexplain.models.forms import library_name
from fairexplain.models.parts import library_of

_MOST_ROWS_ON_ONE_THREAD = 200


class LightGBMBooster(BareBooster):
    def __init__(self, booster: Any) -> None:
        outputs = booster.num_model_per_iteration()
        super().__init__(booster, booster.feature_name(), booster.num_feature(), outputs)

    def fitted_types(self, columns: Sequence[Any]) -> dict[int, Fitted]:
        return lightgbm_types(self.estimator, columns, self.levels)

    def questions(self, columns: Sequence[pd.Series]) -> Iterator[Unstated]:
        return lightgbm_questions(self.estimator, columns, self.levels)

    def predict_proba(self, rows: Any) -> Any:
        return self.estimator.predict(rows, **limit_threads(self.estimator, rows))


def limit_threads(model: Any, rows: Any) -> dict[str, int]:
    """The keywords that keep a model of LightGBM on one thread, if these rows are few.

    It would wake every core, and on a busy machine wait longer for them than the rows take.
    """
    is_few = library_of(model) == "lightgbm" and len(rows) <= _MOST_ROWS_ON_ONE_THREAD
    return {"num_threads": 1} if is_few and library_name(model, "lightgbm") else {}


def lightgbm_types(booster: Any, columns: Sequence[Any], stated: Stated) -> dict[int, Fitted]:
    """Each column's fitted type. It raises a question where that cannot be worked out."""
    if len(columns) != booster.num_feature() or all(column is None for column in columns):
        return {}
    types: dict[int, Fitted] = dict.fromkeys(range(len(columns)), Numbers())
    lists, named = booster.pandas_categorical or [], stated_by_place(stated, columns)
    if not lists and not named and all(x is None or x.dtype.kind in "fiub" for x in columns):
        return types
    ranges = _ranges(booster)
    places = _place_lists(lists, ranges, columns, stated) if lists else []
    if places is None:
        return {}
    types |= {place: Categories(pd.Index(each)) for place, each in zip(places, lists, strict=True)}
    for place, (column, seen) in enumerate(zip(columns, ranges, strict=True)):
        if column is None or place in places:
            continue
        if place in named:
            gap = -1 if seen.startswith("[-1:") else np.nan
            types[place] = Categories(pd.Index(named[place]), as_codes=True, missing_code=gap)
        elif _highest_code(seen) < np.inf and holds_words(column):
            raise ask_for_levels(column, int(_highest_code(seen)), stated)
    return types


def lightgbm_questions(booster: Any, columns: Sequence[Any], stated: Stated) -> Iterator[Unstated]:
    """Ask about numbers that look like the levels of a column, where the model has their codes.

    They miss all of its codes, or lack the code 0 and run past the last.
    """
    ranges = _ranges(booster)
    for place, fitted in lightgbm_types(booster, columns, stated).items():
        column, seen = columns[place], ranges[place]
        if column is None or not isinstance(fitted, Numbers) or not _is_split_by_code(seen):
            continue
        codes, values = {*map(int, seen.split(":"))}, {*levels_in(fitted.converted(column))}
        is_shifted = 0 in codes - values and any(float(value) > max(codes) for value in values)
        if values and (is_shifted or codes.isdisjoint(values)):
            yield ask_for_levels(column, max(codes), stated)


def _ranges(booster: Any) -> list[str]:
    """What it saw in each column: "none" if constant, "[low:high]", or else codes as "2:0:1"."""
    header = booster.model_to_string(num_iteration=1).partition("\nfeature_infos=")[2]
    return header.partition("\n")[0].split()


def _is_split_by_code(seen: str) -> bool:
    return seen != "none" and not seen.startswith("[")


def _place_lists(
    lists: Sequence[list[Any]], ranges: Sequence[str], columns: Sequence[Any], stated: Stated
) -> list[int] | None:
    """The column of each list of categories, which LightGBM stores in order but without names.

    Placements are ruled out by the model's ranges, by the owner's word, and then by the data.
    ``None`` says that the lists fit nowhere.
    """
    highest, last_codes = np.array([*map(_highest_code, ranges)]), [[len(x) - 1] for x in lists]
    may, must = highest <= last_codes, np.zeros(len(columns), dtype=bool)
    if not _possible(may, must).any():
        return None
    for place, levels in stated_by_place(stated, columns).items():
        own = [each for each, fits in zip(lists, may[:, place], strict=True) if fits]
        may[:, place] &= [matched(levels, each) == each for each in lists]
        must[place] = may[:, place].any()
        if not _possible(may, must).any():
            raise contradiction(columns[place], (own or lists)[0])
    may = _possible(may, must)
    if _is_settled(may):
        return may.argmax(axis=1).tolist()

    known, is_text = np.full(may.shape, np.nan), np.zeros_like(must)
    for place in np.flatnonzero(may.any(axis=0)).tolist():
        if columns[place] is not None and (values := _values(columns[place])):
            is_text[place] = has_text(values)
            for row in np.flatnonzero(may[:, place]).tolist():
                known[row, place] = pd.Index(matched(values, lists[row])).isin(lists[row]).mean()
    # Text cannot have been numbers, and a list is not of a column that has none of its levels.
    for narrower, needed in ((may, must | is_text), (known != 0, must | is_text)):
        if (left := _possible(may & narrower, needed)).any():
            may, must = left, needed
    # What is left is taken only if every sign that can speak points to it.
    is_split_by_code = np.array([*map(_is_split_by_code, ranges)])
    signs = [(may, must | is_split_by_code), (highest == last_codes, must), (~(known < 1), must)]
    agreed, needed = may, must
    for narrower, wanted in signs:
        if (left := _possible(may & narrower, wanted)).any():
            agreed, needed = agreed & left, needed | wanted
    if _is_settled(agreed := _possible(agreed, needed)):
        return agreed.argmax(axis=1).tolist()

    for levels, row in zip(lists, may, strict=True):
        names = [str(column.name) for column in compress(columns, row) if column is not None]
        if row.sum() > 1 and names and levels != list(range(len(levels))):
            raise _ask_whose(levels, names, stated)
    return may.argmax(axis=1).tolist()  # where codes equal their levels, any column will do


def _highest_code(seen: str) -> float:
    """The highest code in a column, or infinity if what the model saw there were no codes."""
    if seen == "none":
        return -1
    numbers = [*map(float, seen.strip("[]").split(":"))]
    is_codes = min(numbers) >= -1 and all(number.is_integer() for number in numbers)
    return max(numbers) if is_codes else np.inf


def _values(column: pd.Series) -> list[Any]:
    """A categorical's levels are taken whole, so that one person shows as much as the table."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.categories.tolist()
    return column.dropna().unique().tolist()


def _possible(may: np.ndarray, must: np.ndarray) -> np.ndarray:
    """Which list can be at which column, if all keep their order and each ``must`` gets one."""
    return _reached(may, must) & _reached(may[::-1, ::-1], must[::-1])[::-1, ::-1]


def _reached(may: np.ndarray, must: np.ndarray) -> np.ndarray:
    """Where each list can be, given only the lists and the columns before it."""
    reached = np.zeros_like(may)
    has_placed = np.arange(len(may) + 1) == 0  # by the number of lists that lie behind
    for place, is_needed in enumerate(must):
        reached[:, place] = has_placed[:-1] & may[:, place]
        has_placed = (has_placed & ~is_needed) | np.append(False, reached[:, place])
    return reached


def _is_settled(possible: np.ndarray) -> bool:
    return bool((possible.sum(axis=1) == 1).all())


def _ask_whose(levels: list[Any], names: list[str], stated: Stated) -> Unstated:
    return UnstatedLevels.about(
        names,
        f"The model does not record which of {listing(names)} it was fitted on as a category of "
        f'{listing(levels, 5)}. Which is it? The answer goes under "Levels of {names[0]}, in '
        'order", or the same field of another column.',
        {f"It is {name}": state_levels(stated, name, levels) for name in names},
    )
