"""Sensitive groups: which one each person belongs to."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import kind_of
from fairexplain.errors import listing

MISSING = "(missing)"
#: Rates in a group with fewer people than this are too noisy to judge.
SMALL_GROUP = 30
#: A numeric attribute with more distinct values than this is cut into bands.
MOST_DISTINCT = 8
BANDS = 5


def is_banded(values: pd.Series) -> bool:
    return kind_of(values) == "numeric" and values.nunique() > MOST_DISTINCT


def group_labels(frame: pd.DataFrame, sensitive: Sequence[str]) -> pd.DataFrame:
    """Each person's group under each attribute, as categorical text.

    A numeric attribute is cut into quintile bands, and only those labels are ordered. A missing
    value is a group of its own.
    """
    return pd.DataFrame({name: _labels(frame[name]) for name in sensitive}, index=frame.index)


def band_notes(labels: pd.DataFrame) -> list[str]:
    """A note on the attributes that ``group_labels`` cut into bands, if there are any."""
    banded = [str(name) for name in labels if labels[name].cat.ordered]
    if not banded:
        return []
    return [
        f"The numbers in {listing(banded)} are cut into bands. If they are codes, keep each as a "
        "group: correct the column's kind to nominal in the data's review."
    ]


def group_codes(labels: pd.DataFrame) -> np.ndarray:
    """Number each person's intersection of groups from 0."""
    labels = labels.reset_index(drop=True)  # it may share a column's name
    return labels.groupby(list(labels), observed=True).ngroup().to_numpy()


def gap_groupings(labels: pd.DataFrame) -> dict[tuple[str, ...], np.ndarray]:
    """The groupings over which the headline disparity is the maximum, keyed by their attributes.

    They are each attribute and their intersections, without any that puts most people in groups
    too small to judge. If that leaves none, they are the attributes.
    """
    alone: dict[tuple[str, ...], np.ndarray] = {(n,): group_codes(labels[[n]]) for n in labels}
    crossed = {tuple(labels): group_codes(labels)} if labels.shape[1] > 1 else {}
    large = {
        by: codes for by, codes in (alone | crossed).items() if _mostly_large(np.bincount(codes))
    }
    return large or alone


def _mostly_large(people: np.ndarray) -> bool:
    large = people[people >= SMALL_GROUP]
    return len(large) > 1 and 2 * large.sum() >= people.sum()


def mark_compared(people: np.ndarray) -> np.ndarray:
    """Mark the groups that gaps compare: the large ones or, with fewer than two of those, all."""
    large = people >= SMALL_GROUP
    return large if large.sum() > 1 else people > 0


def outcome_rates(
    frame: pd.DataFrame, sensitive: Sequence[str], truth: np.ndarray, known: np.ndarray
) -> pd.DataFrame:
    """One row a group of each attribute: its size, and its share of favorable known outcomes."""
    outcomes = pd.Series(truth, dtype=float).where(known)
    tables = {
        name: outcomes.groupby(labels.array, observed=True).agg(people="size", rate="mean")
        for name, labels in group_labels(frame, sensitive).items()
    }
    return pd.concat(tables, names=["attribute", "group"]).reset_index()


def _labels(values: pd.Series) -> pd.Categorical:
    if banded := is_banded(values):
        numbers = values.to_numpy(float, na_value=np.nan)
        edges = np.nanquantile(numbers, np.arange(1, BANDS) / BANDS, method="lower")
        bands = np.where(np.isnan(numbers), np.nan, np.searchsorted(edges, numbers))
        spans = pd.Series(numbers).groupby(bands).agg(["min", "max"])
        groups = pd.Categorical(bands)
        names = [_span(low, high) for low, high in spans.to_numpy()]
    else:
        groups = pd.Categorical(values).remove_unused_categories()
        names = [str(level) for level in groups.categories]
    text = np.array([*names, MISSING], dtype=object)[groups.codes]  # NaN has the code -1
    order = list(dict.fromkeys([*names, MISSING]))
    return pd.Categorical(text, categories=order, ordered=banded).remove_unused_categories()


def _span(low: float, high: float) -> str:
    return f"{low:.10g}" if low == high else f"{low:.10g} to {high:.10g}"
