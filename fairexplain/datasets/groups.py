"""Sensitive groups: which one each person belongs to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import Codebook, is_code, spelling
from fairexplain.datasets.schema import kind_of, levels_in
from fairexplain.errors import FairexplainError, listing

#: How a numeric attribute is cut: a group for each value, or for each fifth of the people.
Cut = Literal["each", "fifths"]
#: For a numeric attribute, such a cut, or else where each band but the first begins.
Bands = Mapping[str, Sequence[float] | Cut]

MISSING = "(missing)"
#: Rates in a group with fewer people than this are too noisy to judge.
SMALL_GROUP = 30
#: A numeric attribute with more distinct values than this is cut into bands.
MOST_DISTINCT = 8
BANDS = 5


def is_banded(values: pd.Series) -> bool:
    return kind_of(values) == "numeric" and values.nunique() > MOST_DISTINCT


def group_labels(
    frame: pd.DataFrame,
    sensitive: Sequence[str],
    bands: Bands | None = None,
    codebook: Codebook | None = None,
) -> pd.DataFrame:
    """Each person's group under each attribute, as categorical text.

    Without ``bands``, a numeric attribute with many values is cut into fifths, and only those
    labels are ordered. A missing value is a group of its own, and so is each special code.
    """
    bands, codebook = bands or {}, codebook or Codebook()
    labels = {name: _labels(frame[name], bands.get(name), codebook) for name in sensitive}
    return pd.DataFrame(labels, index=frame.index)


def band_names(edges: Sequence[float]) -> list[str]:
    text = [f"{edge:.10g}" for edge in edges]
    inner = [f"{low} to under {high}" for low, high in pairwise(text)]
    return [f"under {text[0]}", *inner, f"{text[-1]} and over"]


def describe_bands(cut: Sequence[float] | Cut) -> str:
    """An attribute's stated bands, for a sentence."""
    if isinstance(cut, str):
        return "each value a group" if cut == "each" else "in fifths"
    return "; ".join(band_names(cut))


def group_codes(labels: pd.DataFrame) -> np.ndarray:
    """Number each person's intersection of groups from 0."""
    labels = labels.reset_index(drop=True)  # it may share a column's name
    return labels.groupby(list(labels), observed=True).ngroup().to_numpy()


def gap_groupings(labels: pd.DataFrame) -> dict[tuple[str, ...], np.ndarray]:
    """The groupings over which a search's gap is the maximum, keyed by their attributes.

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


def outcome_rates(labels: pd.DataFrame, truth: np.ndarray, known: np.ndarray) -> pd.DataFrame:
    """One row a group of each attribute: its size, and its share of favorable known outcomes."""
    outcomes = pd.Series(truth, dtype=float).where(known)
    tables = {
        name: outcomes.groupby(groups.array, observed=True).agg(people="size", rate="mean")
        for name, groups in labels.items()
    }
    return pd.concat(tables, names=["attribute", "group"]).reset_index()


def _labels(
    values: pd.Series, cut: Sequence[float] | Cut | None, codebook: Codebook
) -> pd.Categorical:
    if cut == "each" or (cut is None and not is_banded(values)):
        return _each_value(values)
    if kind_of(values) != "numeric":
        raise FairexplainError(
            f"{values.name!r} holds levels ({listing(levels_in(values), 3)}), and only numbers "
            "can be cut into bands. Leave it out of the bands."
        )
    numbers = values.to_numpy(float, na_value=np.nan)
    is_special = is_code(values, codebook).to_numpy(bool)
    is_quantity = ~is_special & ~np.isnan(numbers)
    if cut is None and is_special.any() and not is_banded(values[is_quantity]):
        return _each_value(values)
    if cut is None or isinstance(cut, str):
        bands, names = _fifths(numbers[is_quantity])
    else:
        bands, names = _stated_bands(numbers[is_quantity], cut, values.name)
    special, places = np.unique(numbers[is_special], return_inverse=True)
    codes = np.full(len(values), -1)
    codes[is_quantity], codes[is_special] = bands, len(names) + places
    names += [codebook.level_name(values.name, code) for code in special]
    return _named(codes, names, ordered=cut in (None, "fifths"))


def _each_value(values: pd.Series) -> pd.Categorical:
    groups = pd.Categorical(values)
    return _named(groups.codes, [*map(spelling, groups.categories)], ordered=False)


def _named(codes: np.ndarray, names: list[str], *, ordered: bool) -> pd.Categorical:
    """The code -1 is a missing value. Groups with one name are one group, and empty ones none."""
    places, distinct = pd.factorize(np.array([*names, MISSING], dtype=object))
    groups = pd.Categorical.from_codes(places[codes], distinct.tolist(), ordered=ordered)
    return groups.remove_unused_categories()


def _fifths(numbers: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each number's band, and the bands' names, which are the values in them."""
    if not len(numbers):
        return np.empty(0, dtype=int), []
    edges = np.quantile(numbers, np.arange(1, BANDS) / BANDS, method="lower")
    bands = np.searchsorted(edges, numbers)
    spans = pd.Series(numbers).groupby(bands).agg(["min", "max"])
    return spans.index.get_indexer(bands), [_span(low, high) for low, high in spans.to_numpy()]


def _stated_bands(
    numbers: np.ndarray, edges: Sequence[float], attribute: object
) -> tuple[np.ndarray, list[str]]:
    names = band_names(edges) if len(edges) and np.isfinite(edges).all() else []
    if not names or (np.diff(edges) <= 0).any() or len(set(names)) < len(names):
        raise FairexplainError(
            f"The bands of {attribute!r} must be one or more rising numbers, such as 25 and 62, "
            f"and not {listing(edges) or 'none'}."
        )
    return np.searchsorted(edges, numbers, side="right"), names


def _span(low: float, high: float) -> str:
    return f"{low:.10g}" if low == high else f"{low:.10g} to {high:.10g}"
