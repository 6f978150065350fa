"""Warnings for rows that differ from those that an estimator was fitted on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from fairexplain.datasets.schema import kind_of, levels_in
from fairexplain.errors import listing
from fairexplain.models.adapters.scikit_learn import Estimator
from fairexplain.models.dtypes import Categories, Fitted, Levels, unseen
from fairexplain.models.parts import library_of, parts_of

_TORCH = (
    "A torch module takes a tensor, so hand in a function that makes one: `def score(rows): "
    "return module.eval()(torch.tensor(rows.to_numpy('float32'))).sigmoid().detach().numpy()`, as "
    "`fx.wrap(score, favorable=1, threshold=0.5, features=[...])`. It must scale the rows as in "
    "training, and return the probability of the favorable outcome."
)


def level_cautions(
    estimator: Any, frame: pd.DataFrame, types: Mapping[Any, Fitted]
) -> Iterator[str]:
    """Warnings of unseen levels, in rows that are spelled as the model is given them."""
    for name, fitted in {**_inner_types(estimator, frame), **types}.items():
        if not isinstance(fitted, Levels | Categories):
            continue
        column = frame[name]
        marks = fitted.missing if isinstance(fitted, Levels) else ()
        known = [*fitted.levels.tolist(), *(mark for mark in marks if not pd.isna(mark))]
        if levels := unseen(levels_in(column), known):
            yield f"The model was not fitted on {listing(levels, 5)} in {name!r}."
        if not (isinstance(fitted, Levels) and column.hasnans):
            continue
        if not marks:
            yield f"The model was not fitted on missing values in {name!r}, and the data has some."
        elif fitted.has_two_kinds_of_missing and column.dtype != object:
            yield (
                f"The model tells two kinds of missing value apart in {name!r}, None and NaN, and "
                "the data does not. All are given to it as None, which it was fitted on as a level."
            )


def _inner_types(estimator: Any, frame: pd.DataFrame) -> dict[Any, Fitted]:
    """What encoders behind a step of the user's own were fitted on, under the data's names."""
    types: dict[Any, Fitted] = {}
    if not hasattr(estimator, "get_params"):
        return types
    for part in parts_of(estimator):
        is_start = hasattr(part, "steps") or hasattr(part, "categories_")
        if not is_start or library_of(part) != "sklearn":
            continue
        inner = Estimator(part)
        if names := inner.names:
            for place, fitted in inner.fitted_types([None] * len(names)).items():
                if names[place] in frame and isinstance(fitted, Levels):
                    types[names[place]] = fitted
    return types


def failure(estimator: Any, rows: Any, error: Exception, cautions: list[str]) -> str:
    """The message for a failed prediction. It names likely columns, as libraries seldom do."""
    reason = str(error).strip().partition("\n")[0][:300].rstrip(".")
    opening = f"The model failed on these rows ({type(error).__name__}: {reason})."
    if any(kind.__module__.startswith("torch.") for kind in type(estimator).__mro__):
        return f"{opening} {_TORCH}"
    hints = list(cautions)
    if isinstance(rows, pd.DataFrame):
        if missing := [name for name, column in rows.items() if column.hasnans]:
            hints.append(f"There are missing values in {listing(missing)}.")
        text = [name for name, column in rows.items() if kind_of(column) != "numeric"]
        given = f"categories in {listing(text)}" if text else listing(rows.columns)
        hints = hints or [f"It was given {given}."]
    return " ".join([opening, *hints, "Give it columns like those that it was fitted on."])
