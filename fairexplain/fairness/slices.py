"""Slices: conjunctions of up to three conditions where the decisions are wrong more often.

A beam search finds them on one half of the people, and they count only if the other half confirms
them, so noise yields none.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.schema import kind_of
from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.metrics.inference import Moments, fisher_p
from fairexplain.metrics.intervals import LEVEL

MOST_CONDITIONS = 3
#: The most people of the first half who are searched.
MOST_SEARCHED = 50_000
_BEAM, _MOST_SLICES = 12, 8
_COLUMNS = [
    "rule",
    "columns",
    "people",
    "error_rate",
    "confirmed_rate",
    "lift",
    "refused",
    "p_value",
]
_MOST_CUTS, _MOST_LEVELS = 19, 40


@dataclass(frozen=True, eq=False)
class ColumnConditions:
    """The conditions on one column. Each person is in one bin, and a condition is a set of bins."""

    column: str
    bins: np.ndarray
    #: One row a condition, and one column a bin. The last bin is of missing values.
    covers: np.ndarray
    #: Each condition in words, such as "over 40".
    words: list[str]

    @classmethod
    def of(cls, values: pd.Series, learned: np.ndarray, codebook: Codebook) -> ColumnConditions:
        """Bin a column, with cuts and levels from the people at the positions ``learned``."""
        kind = kind_of(values)
        if kind == "numeric":
            numbers = values.to_numpy(float, na_value=np.nan)
            cuts = _cuts(numbers[learned])
            bins, names = np.searchsorted(cuts, numbers), [f"{cut:,.10g}" for cut in cuts]
        else:
            common = values.iloc[learned].value_counts().index[:_MOST_LEVELS]
            levels = values.cat.categories[:-1] if kind == "ordinal" else common
            bins = pd.Index(levels.tolist(), dtype=object).get_indexer(values.astype(object))
            bins = np.where(bins < 0, len(levels), bins)
            names = [f'"{codebook.level_name(values.name, level)}"' for level in levels]
        count = len(names)
        chosen = (np.eye if kind == "nominal" else np.tri)(count, count + 1, dtype=bool)
        covers = np.zeros((2 * count + 1, count + 2), dtype=bool)
        covers[:-1, :-1], covers[-1, -1] = np.vstack([chosen, ~chosen]), True
        verbs = ("", "not ") if kind == "nominal" else ("at most ", "over ")
        words = [*(verb + name for verb in verbs for name in names), "missing"]
        return cls(values.name, np.where(values.isna(), count + 1, bins), covers, words)

    def met(self, condition: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.covers[condition][self.bins[rows]]


def _cuts(numbers: np.ndarray) -> np.ndarray:
    """Where to cut a numeric column: at each of a few values, or else at rounded quantiles."""
    known = numbers[np.isfinite(numbers)]
    distinct = np.unique(known)
    if len(distinct) <= _MOST_CUTS + 1:
        return distinct[:-1]
    shares = np.linspace(0, 1, _MOST_CUTS + 2)
    edges = np.unique(np.quantile(known, shares, method="lower"))
    spacing = np.minimum(np.diff(edges)[:-1], np.diff(edges)[1:])
    decimals = -np.floor(np.log10(spacing / 2)).astype(int)
    inner = [round(edge, places) for edge, places in zip(edges[1:-1], decimals, strict=True)]
    if np.mean(known == edges[0]) > shares[1]:  # the least value fills a bin by itself
        inner.append(edges[0])
    return np.unique(inner)


#: A slice's conditions, each as a column's conditions and its place among them.
_Slice = tuple[tuple[ColumnConditions, int], ...]


@dataclass(frozen=True, eq=False)
class _Half:
    rows: np.ndarray
    errors: np.ndarray
    weights: np.ndarray

    def inside(self, conditions: _Slice) -> np.ndarray:
        met = (column.met(place, self.rows) for column, place in conditions)
        return reduce(np.logical_and, met, np.ones(len(self.rows), dtype=bool))

    def rates(self, inside: np.ndarray, among: np.ndarray) -> Moments:
        """The error rates within ``among``: first outside the slice, and then ``inside`` it."""
        return Moments.of(self.errors, self.weights * among, inside.astype(int), 2)

    def p_value(self, inside: np.ndarray, among: np.ndarray) -> float:
        rates = self.rates(inside, among)
        return float(np.nan_to_num(fisher_p(rates[1], rates[0], "greater"), nan=1))


@analysis
def slices(evidence: Evidence) -> pd.DataFrame | None:
    """Find the slices with more errors, and tabulate the confirmed ones, the worst first.

    ``confirmed_rate`` is of the second half alone, and so free of the search's luck. ``lift`` is
    that over the half's own rate, and ``refused`` is the errors' share that are no approvals.
    """
    sample, frame = evidence.decided, evidence.frame
    if not sample.has("outcomes"):
        return None
    errors, weights = sample.decisions != sample.outcomes, sample.person_weights
    counted = np.flatnonzero(sample.known & (weights > 0))
    one, other = np.array_split(np.random.default_rng(evidence.seed).permutation(counted), 2)
    first, second = (_Half(k, errors[k], weights[k]) for k in (one[:MOST_SEARCHED], other))
    names = [name for name in frame if name not in evidence.results]
    columns = [ColumnConditions.of(frame[name], first.rows, evidence.codebook) for name in names]
    rows = []
    found = [*_search(columns, first)]
    for conditions, p_value in _confirmed(found, second, 1 - LEVEL):
        inside = np.logical_and.reduce([sample.known, *(each.met(k) for each, k in conditions)])
        confirmed = np.average(second.errors, weights=second.weights * second.inside(conditions))
        rows.append(
            (
                _in_words(conditions, evidence),
                tuple(dict.fromkeys(each.column for each, _ in conditions)),
                int(inside.sum()),
                sample.mean(errors, inside),
                confirmed,
                confirmed / np.average(second.errors, weights=second.weights),
                sample.mean(~sample.decisions, inside & errors),
                p_value,
            )
        )
    table = pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[3:], float))
    return table.sort_values("error_rate", ascending=False, kind="stable", ignore_index=True)


def _in_words(conditions: _Slice, evidence: Evidence) -> str:
    said: dict[str, list[str]] = {}
    for each, place in conditions:
        said.setdefault(each.column, []).append(each.words[place])
    return ", and ".join(
        f"{evidence.label(n)} is {' and '.join(words)}" for n, words in said.items()
    )


def _search(columns: Sequence[ColumnConditions], half: _Half) -> Iterator[_Slice]:
    """Beam search for slices of each length, by the z-score of their excess of errors."""
    beam: list[tuple[_Slice, float]] = [((), 0.0)]
    for _ in range(MOST_CONDITIONS):
        longer = {
            frozenset(conditions): (conditions, z)
            for parent, least in beam
            for conditions, z in _extensions(parent, columns, half)
            if z > least + 1e-9
        }
        beam = sorted(longer.values(), key=lambda each: -each[1])[:_BEAM]
        yield from (conditions for conditions, _ in beam)


def _extensions(
    parent: _Slice, columns: Sequence[ColumnConditions], half: _Half
) -> Iterator[tuple[_Slice, float]]:
    """Extend a slice by each column's best condition, and give each extension's z-score."""
    if not len(half.rows):
        return
    inside = half.inside(parent)
    weights, rows = half.weights[inside], half.rows[inside]
    excess = weights * (half.errors[inside] - np.average(half.errors, weights=half.weights))
    for column in columns:
        bins, count = column.bins[rows], column.covers.shape[1]
        people, sums, squares = (
            column.covers @ np.bincount(bins, term, count) for term in (None, excess, weights**2)
        )
        z = np.where(people >= SMALL_GROUP / 2, sums / np.sqrt(squares + 1e-12), 0)
        yield (*parent, (column, int(z.argmax()))), float(z.max())


def _confirmed(
    found: Sequence[_Slice], half: _Half, level: float
) -> Iterator[tuple[_Slice, float]]:
    """Keep the slices that err more than everyone else, and than without any one condition.

    The level is shared among all that were found. Each must also hold among the people whom the
    stronger ones leave, or one cause would come back in many wordings.
    """
    everyone = np.ones(len(half.rows), dtype=bool)

    def strength(conditions: _Slice) -> float:
        rates = half.rates(half.inside(conditions), everyone)
        return float(np.nan_to_num(np.diff(rates.mean)[0] / np.sqrt((1 / rates.size).sum())))

    left, kept = everyone, 0
    for conditions in sorted(found, key=strength, reverse=True):
        inside = half.inside(conditions)
        parents = (conditions[:k] + conditions[k + 1 :] for k in range(len(conditions)))
        others = [left, everyone, *map(half.inside, parents)]
        p_value = len(found) * max(half.p_value(inside, among) for among in others)
        if p_value <= level and kept < _MOST_SLICES:
            left, kept = left & ~inside, kept + 1
            yield conditions, p_value
