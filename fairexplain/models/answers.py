"""Validating a model's predictions, and aligning them with the input rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.errors import FairexplainError, listing
from fairexplain.models.decision import are_probabilities

Ask = Callable[[pd.DataFrame], Any]

_ROUNDING = 1e-6


def answers_to(ask: Ask, rows: pd.DataFrame, classes: np.ndarray | None) -> np.ndarray:
    """One answer a row, in the order of the rows."""
    answer = ask(rows)
    if np.shape(answer)[:1] != (len(rows),):
        raise FairexplainError(
            f"The model was given {len(rows):,} rows and answered with the shape "
            f"{np.shape(answer)}. It must take a DataFrame and return one answer a row."
        )
    if isinstance(answer, pd.Series | pd.DataFrame) and isinstance(rows, pd.DataFrame):
        answer = _in_row_order(_in_class_order(answer, classes), rows, ask)
    return np.asarray(answer)


def require_numbers(scores: np.ndarray) -> None:
    """Refuse scores that a threshold cannot cut."""
    if scores.dtype.kind not in "biuf":
        raise FairexplainError(
            "With a threshold, the model must return a probability or another score, and it "
            f"returned {listing(pd.unique(scores).tolist(), 3)}. If it returns decisions, leave "
            "the threshold out."
        )
    if np.isnan(scores).any():
        raise FairexplainError(
            f"The model gives no probability or score for {np.isnan(scores).sum():,} of "
            f"{len(scores):,} rows, which usually have missing values. Fill those, or leave the "
            "rows out."
        )


def require_probability(scores: np.ndarray) -> None:
    if not are_probabilities(scores):
        raise FairexplainError(
            "The model must return a probability, from 0 to 1, and it returned "
            f"{listing(pd.unique(scores).tolist(), 3)}. For a score on another scale, such as "
            "points, give its threshold with `favorable_side`."
        )


def require_chances(chances: np.ndarray, classes: np.ndarray | None) -> None:
    """Refuse what ``predict_proba`` gave, unless it is a probability for each class."""
    remedy = (
        "Hand in a function that returns its score, with a threshold and the side that is approved."
    )
    is_table = chances.ndim == 2 and chances.dtype.kind in "biuf"
    if not is_table or (classes is not None and chances.shape[1] != len(classes)):
        raise FairexplainError(
            f"The model's predict_proba must give a probability for each class, and for "
            f"{len(chances):,} rows it gave an array of the shape {chances.shape}. {remedy}"
        )
    low, high = chances.min(), chances.max()
    if np.isnan(low):
        require_numbers(chances.sum(axis=1))
    if low < -_ROUNDING or high > 1 + _ROUNDING:
        raise FairexplainError(
            f"The model's probabilities run from {low:.3g} to {high:.3g}, and must lie between 0 "
            f"and 1. It may give raw scores, or come from another version of its library. {remedy}"
        )


def _in_class_order(answer: pd.Series | pd.DataFrame, classes: np.ndarray | None) -> Any:
    """Order the columns of a frame of probabilities by class, if they are named so."""
    is_named = isinstance(answer, pd.DataFrame) and not isinstance(answer.columns, pd.RangeIndex)
    if classes is None or not is_named:
        return answer
    return answer[classes.tolist()] if set(answer.columns) == set(classes.tolist()) else answer


def _in_row_order(answer: pd.Series | pd.DataFrame, rows: pd.DataFrame, ask: Ask) -> Any:
    """Align a Series or a frame with the rows by its index, unless that was reset.

    Where the index could mean two things, the model is asked again in a way that tells which.
    """
    given, labels = rows.index, answer.index
    if labels.equals(given) and given.is_unique:
        return answer
    is_numbered = labels.equals(pd.RangeIndex(len(rows)))
    has_repeats = not (given.is_unique or labels.is_unique)
    if not is_numbered and not has_repeats and _is_looked_up(answer, rows, ask):
        return answer
    if labels.nlevels == given.nlevels + 1:  # groupby puts its key in front
        labels = labels.droplevel(0)
    elif labels.name != given.name and labels.name in rows.columns:  # set_index
        given = pd.Index(rows[labels.name])
        if labels.equals(given):
            return answer
    if _is_range(labels) and not (_is_range(given) and _keeps_labels(rows, given, ask)):
        return answer.take(np.argsort(labels))
    if given.is_unique and labels.is_unique:
        places = labels.get_indexer(given)
        if places.min() >= 0:
            return answer.take(places)
    order = _order_among_repeats(rows, labels, ask)
    if order is not None:
        return answer.take(np.argsort(order))
    if has_repeats and _is_looked_up(answer, rows, ask):
        return answer
    raise FairexplainError(
        f"The model labelled its answers {listing(labels, 3)}, and the rows are "
        f"{listing(given, 3)}, so they cannot be matched. It must keep the rows' index, or return "
        "an array in their order."
    )


def _is_looked_up(answer: pd.Series | pd.DataFrame, rows: pd.DataFrame, ask: Ask) -> bool:
    """Whether the labels are a table's keys, as in ``points[rows.grade]``, and no row's.

    Such answers are in the rows' order: with the first row again at the end, so is its answer.
    """
    again = [*range(len(rows)), 0]
    try:
        other = ask(rows.take(again))
    except FairexplainError:  # it cannot take one label twice
        return False
    ends = pd.DataFrame(other).iloc[[0, -1]]
    return other.index.equals(answer.index.take(again)) and bool(ends.duplicated().any())


def _is_range(index: pd.Index) -> bool:
    """Whether the labels are 0, 1, 2 and so on, in any order."""
    return index.dtype.kind in "iu" and np.array_equal(np.sort(index), np.arange(len(index)))


def _keeps_labels(rows: pd.DataFrame, given: pd.Index, ask: Ask) -> bool:
    """Whether the model keeps a shuffled range index: without row 0, only a reset one has a 0."""
    if given.is_monotonic_increasing:
        return True
    return 0 not in ask(rows[given != 0]).index.get_level_values(-1)


def _order_among_repeats(rows: pd.DataFrame, labels: pd.Index, ask: Ask) -> np.ndarray | None:
    """The order of the answers to rows with duplicate labels, found by asking with unique ones."""
    if rows.index.is_unique:
        return None
    try:
        again = ask(rows.reset_index(drop=True)).index.get_level_values(-1)
    except FairexplainError:  # it looks people up by their labels
        return None
    is_same = len(again) == len(rows) and _is_range(again) and rows.index[again].equals(labels)
    return again.to_numpy() if is_same else None
