"""Stability: how far each column, and the score, has moved from earlier rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from fairexplain.datasets.policy import weights_in
from fairexplain.datasets.schema import kind_of
from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.metrics.inference import holm
from fairexplain.metrics.intervals import effective_size

_BINS, _MOST_LEVELS = 10, 50


@analysis
def stability(evidence: Evidence) -> pd.DataFrame | None:
    """The population stability index of each input that both tables have, the highest first."""
    earlier, frame = evidence.baseline, evidence.frame
    if earlier is None:
        return None
    shared = [name for name in frame if name in earlier and name in evidence.inputs]
    rows = [(name, *_shift(evidence, earlier[name], frame[name])) for name in shared]
    table = pd.DataFrame(rows, columns=["column", "psi", "p_value"])
    table["p_value"] = holm(table["p_value"].to_numpy(float))
    return table.sort_values("psi", ascending=False, kind="stable", ignore_index=True)


@analysis
def score_shift(evidence: Evidence) -> tuple[float, float] | None:
    """The score's stability index and its p-value, if the earlier rows can be scored."""
    earlier, scores = evidence.baseline, evidence.scores
    if earlier is None or scores is None:
        return None
    if evidence.score_column is not None:
        name = evidence.score_column[0]
        return _shift(evidence, earlier[name], evidence.frame[name]) if name in earlier else None
    if evidence.asked is None or not all(name in earlier for name in evidence.inputs):
        return None
    before = replace(evidence.asked[0], frame=earlier).scores
    assert before is not None
    return _shift(evidence, pd.Series(before.merit), pd.Series(scores.merit))


def _shift(evidence: Evidence, before: pd.Series, after: pd.Series) -> tuple[float, float]:
    """The population stability index, and the p-value of Pearson's test on the same bins."""
    assert evidence.baseline is not None
    stated = weights_in(
        evidence.baseline, evidence.weights if evidence.weights in evidence.baseline else None
    )
    weights = stated if len(stated) else np.ones(len(before)), evidence.decided.person_weights
    bins = _bins(before, after, weights[0])
    count, sizes = 1 + max(each.max() for each in bins), np.array([*map(effective_size, weights)])
    shares = np.array(
        [np.bincount(b, w, count) / w.sum() for b, w in zip(bins, weights, strict=True)]
    )
    shares = shares[:, shares.any(axis=0)]
    # An empty bin counts as half a person of the larger table, or the index would be infinite.
    old, new = np.where(shares > 0, shares, 0.5 / sizes.max())
    index = float(((new - old) * np.log(new / old)).sum())
    statistic = (np.diff(shares, axis=0) ** 2 / np.average(shares, 0, sizes)).sum() / (
        1 / sizes
    ).sum()
    return index, float(chdtrc(len(old) - 1, statistic)) if len(old) > 1 else 1.0


def _bins(before: pd.Series, after: pd.Series, weights: np.ndarray) -> list[np.ndarray]:
    """The earlier deciles or commonest levels, with 0 for missing values."""
    if kind_of(before) == kind_of(after) == "numeric":
        numbers = [each.to_numpy(float, na_value=np.nan) for each in (before, after)]
        edges = _deciles(numbers[0], weights)
        return [np.where(np.isnan(each), 0, 1 + np.searchsorted(edges, each)) for each in numbers]
    levels = pd.Index(before.value_counts().index[:_MOST_LEVELS].tolist(), dtype=object)
    return [
        np.where(v.isna(), 0, 2 + levels.get_indexer(v.astype(object))) for v in (before, after)
    ]


def _deciles(numbers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The edges of the deciles. With no more values than bins, each has a bin, however rare."""
    counts = ~np.isnan(numbers) & (weights > 0)
    distinct = np.unique(numbers[counts])
    if len(distinct) <= _BINS:
        return distinct
    shares = np.arange(1, _BINS) / _BINS
    return np.unique(
        np.quantile(numbers[counts], shares, weights=weights[counts], method="inverted_cdf")
    )
