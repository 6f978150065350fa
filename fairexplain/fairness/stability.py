"""Stability: how far each of a model's inputs, and its score, has moved from earlier rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from fairexplain.datasets.codebook import numeric_codes
from fairexplain.datasets.policy import weights_in
from fairexplain.datasets.schema import kind_of
from fairexplain.errors import FairexplainError
from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.metrics.inference import holm
from fairexplain.metrics.intervals import effective_size, weighted_quantile

_BINS, _MOST_LEVELS = 10, 50
#: A level has no bin of its own unless one in this many people has it.
_RAREST_LEVEL = 1000
#: The first bins hold missing values, and values that the baseline lacks.
_MISSING, _NEW, _FIRST = 0, 1, 2
#: Among many values, a new one is held by this share, and is missed by the baseline this seldom.
_LEAST_NEW, _BY_CHANCE = 0.01, 0.001
#: A few people show that most inputs are read, and only the other inputs need more.
_FIRST_TRIED, _PEOPLE_TRIED = 50, 1000


@analysis
def stability(evidence: Evidence) -> pd.DataFrame | None:
    """The population stability index of each input that both tables have, the highest first.

    ``new`` is the share of people with a value, or a missing value, that the baseline lacks.
    """
    earlier, frame = evidence.baseline, evidence.frame
    if earlier is None:
        return None
    shared = [name for name in _deciding_inputs(evidence) if name in earlier]
    rows = [(name, *_shift(evidence, earlier[name], frame[name])) for name in shared]
    table = pd.DataFrame(rows, columns=["column", "psi", "p_value", "new"])
    table["p_value"] = holm(table["p_value"].to_numpy(float))
    return table.sort_values("psi", ascending=False, kind="stable", ignore_index=True)


def missing_inputs(evidence: Evidence) -> list[str]:
    """The columns that decide, by a score or by a knock-out, and that the baseline lacks."""
    assert evidence.baseline is not None
    needed = [] if evidence.asked is None else _deciding_inputs(evidence)
    if evidence.score_column is not None:
        needed = [*dict.fromkeys([evidence.score_column[0], *evidence.knockout_columns])]
    return [name for name in needed if name not in evidence.baseline]


@analysis
def score_shift(evidence: Evidence) -> tuple[float, float] | None:
    """The score's stability index and its p-value, if the earlier rows can be scored."""
    earlier, scores = evidence.baseline, evidence.scores
    if earlier is None or scores is None:
        return None
    if evidence.score_column is not None:
        name = evidence.score_column[0]
        if name not in earlier:
            return None
        return _shift(evidence, earlier[name], evidence.frame[name])[:2]
    if evidence.asked is None:
        return None
    if {*missing_inputs(evidence)} & {*evidence.asked[0].by_score.features}:
        return None
    unread = [name for name in evidence.inputs if name not in earlier]
    earlier = earlier.copy(deep=False)
    for name in unread:  # the model is handed them, so they must be there
        earlier[name] = evidence.frame[name].array.take(np.zeros(len(earlier), dtype=int))
    before = replace(evidence.asked[0], frame=earlier).scores
    assert before is not None
    return _shift(evidence, pd.Series(before.merit), pd.Series(scores.merit))[:2]


@analysis
def _deciding_inputs(evidence: Evidence) -> list[str]:
    """The inputs, less those that a model is only handed, such as a date or a name.

    A function is handed every column. One that it does not read changes nobody's answer when people
    get the baseline's values in it.
    """
    earlier, frame = evidence.baseline, evidence.frame
    if evidence.varied is None or earlier is None:
        return evidence.inputs
    decisions, random = evidence.varied[0], np.random.default_rng(evidence.seed)
    is_handed_all = {*frame} <= {*evidence.inputs, *evidence.results}
    if not is_handed_all or getattr(decisions.model, "names_columns", True):
        return evidence.inputs
    people = frame.take(random.permutation(len(frame))[:_PEOPLE_TRIED])

    def answers(rows: pd.DataFrame) -> np.ndarray:
        asked = replace(decisions, frame=rows)
        return asked.favored if asked.scores is None else asked.scores.values

    def decides(name: str) -> bool:
        source = earlier[name] if name in earlier else frame[name]
        swapped = people.copy(deep=False)
        swapped[name] = source.array.take(random.integers(len(source), size=len(people)))
        try:
            return any(not np.array_equal(answers(swapped.head(len(own))), own) for own in before)
        except FairexplainError:
            return True

    before = answers(people.head(_FIRST_TRIED)), answers(people)
    return [name for name in evidence.inputs if name in evidence.knockout_columns or decides(name)]


def _shift(evidence: Evidence, before: pd.Series, after: pd.Series) -> tuple[float, float, float]:
    """The stability index, the p-value of Pearson's test on its bins, and the share that is new."""
    assert evidence.baseline is not None
    stated = weights_in(
        evidence.baseline, evidence.weights if evidence.weights in evidence.baseline else None
    )
    weights = stated if len(stated) else np.ones(len(before)), evidence.decided.person_weights
    bins = _bins(before, after, weights[0], numeric_codes(evidence.codebook, before.name))
    count, sizes = 1 + max(each.max() for each in bins), np.array([*map(effective_size, weights)])
    shares = np.array(
        [np.bincount(b, w, count) / w.sum() for b, w in zip(bins, weights, strict=True)]
    )
    novel = float(shares[1, shares[0] == 0].sum())
    shares = shares[:, shares.any(axis=0)]
    # An empty bin counts as half a person of the larger table, or the index would be infinite.
    old, new = np.where(shares > 0, shares, 0.5 / sizes.max())
    index = float(((new - old) * np.log(new / old)).sum())
    statistic = (np.diff(shares, axis=0) ** 2 / np.average(shares, 0, sizes)).sum() / (
        1 / sizes
    ).sum()
    return index, float(chdtrc(len(old) - 1, statistic)) if len(old) > 1 else 1.0, novel


def _bins(
    before: pd.Series, after: pd.Series, weights: np.ndarray, codes: list[float]
) -> list[np.ndarray]:
    """Each person's bin in the earlier and the later table. Special ``codes`` have their own."""
    earlier, later = _count_values(before), _count_values(after)
    is_numeric = kind_of(before) == kind_of(after) == "numeric"
    if is_numeric and len(earlier) > _BINS:
        numbers = [each.to_numpy(float, na_value=np.nan) for each in (before, after)]
        edges = _edges(numbers[0], weights * ~np.isin(numbers[0], codes))
        bins = [_FIRST + len(codes) + np.searchsorted(edges, each) for each in numbers]
        for own, each in zip(bins, numbers, strict=True):
            for place, code in enumerate(codes):
                own[each == code] = _FIRST + place
    else:
        levels = _common_levels(earlier, later, min(len(before), len(after)))
        bins = [_FIRST + 1 + levels.get_indexer(v.astype(object)) for v in (before, after)]
    # Any other value that the baseline lacks is in a decile, or among the rare levels.
    all_fall_later = (len(after) / (len(before) + len(after))) ** later
    is_telling = all_fall_later * (len(earlier) + len(later)) < _BY_CHANCE
    common = later.index[is_telling & (later >= _LEAST_NEW * len(after))]
    if len(common) and len(new := common.difference(earlier.index, sort=False)):
        bins[1][after.isin(new).to_numpy(bool)] = _NEW
    return [np.where(v.isna(), _MISSING, own) for v, own in zip((before, after), bins, strict=True)]


def _common_levels(earlier: pd.Series, later: pd.Series, fewest: int) -> pd.Index:
    """The levels that get a bin each: those that a table of ``fewest`` people should have.

    Both tables' counts choose them, since the commonest in one are rarer in any other by chance.
    """
    least = (earlier.sum() + later.sum()) / min(fewest, _RAREST_LEVEL)
    # Only a level with half as many in one table can have that many in both.
    possible = [level for each in (earlier, later) for level in each.index[2 * each >= least]]
    levels = pd.Index(possible, dtype=object).unique()
    pooled = sum(each.reindex(levels, fill_value=0).to_numpy() for each in (earlier, later))
    counts = pd.Series(pooled, levels)
    return counts[counts >= least].nlargest(_MOST_LEVELS).index


def _count_values(values: pd.Series) -> pd.Series:
    """The people with each value that occurs."""
    if kind_of(values) == "numeric":  # sorting is quicker than hashing
        numbers, counts = np.unique(values.dropna().to_numpy(float), return_counts=True)
        return pd.Series(counts, numbers)
    counts = values.value_counts(sort=False)
    return counts[counts > 0]


def _edges(numbers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The tops of the deciles, with edges that set apart whatever lies well outside them."""
    counts = ~np.isnan(numbers) & (weights > 0)
    numbers, weights = numbers[counts], weights[counts]
    if not len(numbers):
        return numbers
    count = np.clip(len(numbers) // _BINS, 2, _BINS)  # a small baseline cannot place ten bins
    deciles = weighted_quantile(numbers, np.arange(1, count) / count, weights)
    least, most = numbers.min(), numbers.max()
    # A lowest decile of a single value, such as 0, says that there is nothing below it.
    below = np.nextafter(least, -np.inf) if deciles[0] == least else least - (most - least)
    return np.unique([below, *deciles, most + (most - least)])
