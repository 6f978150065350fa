"""Stability: how far each of a model's inputs, and its score, has moved from earlier rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc, rel_entr

from fairexplain.datasets.calendar import holds_dates
from fairexplain.datasets.codebook import numeric_codes
from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.policy import weights_in
from fairexplain.datasets.schema import kind_of
from fairexplain.errors import FairexplainError
from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.metrics.inference import holm
from fairexplain.metrics.intervals import effective_size, weighted_quantile
from fairexplain.metrics.windows import HORIZON

_BINS, _MOST_LEVELS = 10, 50
#: A level has no bin of its own unless one in this many people has it.
_RAREST_LEVEL = 1000
#: The first bins hold missing values, and values that the baseline lacks.
_MISSING, _NEW, _FIRST = 0, 1, 2
#: Among many values, a new one is held by this share, and is missed by the baseline this seldom.
_LEAST_NEW, _BY_CHANCE = 0.01, 0.001
#: A few people show that most inputs are read, and only the other inputs need more.
_FIRST_TRIED, _PEOPLE_TRIED = 50, 1000
#: The share of the significance level that the indexes of all the periods have together.
LEVEL_BY_PERIOD = 0.1
#: With no baseline, the first periods stand in for one, as many as it takes to have these people.
_FIRST_PEOPLE = 500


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
    scores = _scores_then_and_now(evidence)
    return None if scores is None else _shift(evidence, *scores)[:2]


@analysis
def shifts_by_period(evidence: Evidence) -> pd.DataFrame:
    """The index of each input in each period, and of the score, which has no ``column``.

    It is ``against`` the baseline, or else the first periods. The p-values allow for all of them.
    """
    periods, frame, found = evidence.periods, evidence.frame, []
    assert periods is not None
    weights, is_later = evidence.decided.person_weights, periods.codes >= 0
    names = [name for name in _deciding_inputs(evidence) if not _tells_time(evidence, name)]
    if evidence.baseline is None:
        reached = np.bincount(periods.codes[is_later], minlength=1).cumsum()
        last = int(reached.searchsorted(min(_FIRST_PEOPLE, reached[-1] // 3)))
        against = " to ".join(dict.fromkeys([periods.names[0], periods.names[last]]))
        is_first, is_later = is_later & (periods.codes <= last), periods.codes > last
        columns: dict[str | None, pd.Series] = {name: frame[name] for name in names}
        if evidence.scores is not None:
            columns[None] = pd.Series(evidence.scores.merit)
        pairs = {name: (values[is_first], values) for name, values in columns.items()}
        earlier_weights = weights[is_first]
    else:
        earlier, against = evidence.baseline, "the baseline"
        pairs = {name: (earlier[name], frame[name]) for name in names if name in earlier}
        if scores := _scores_then_and_now(evidence):
            pairs[None] = scores
        earlier_weights = _baseline_weights(evidence)
    weights, codes = weights[is_later], periods.codes[is_later]
    members = {
        periods.names[k]: rows for k, rows in pd.Series(codes).groupby(codes).indices.items()
    }
    members = {
        n: rows for n, rows in members.items() if effective_size(weights[rows]) >= SMALL_GROUP
    }
    for name, (before, after) in pairs.items() if members and earlier_weights.any() else ():
        special = numeric_codes(evidence.codebook, before.name)
        first, later = _bins(before, after[is_later], earlier_weights, special)
        for period, rows in members.items():
            shares, sizes = _shares([first, later[rows]], [earlier_weights, weights[rows]])
            # A period may have few people in a bin, where either test alone is too ready to flag.
            statistic = min(_pearson(shares, sizes), _deviance(shares, sizes))
            found.append((period, name, _index(shares, sizes), _p_value(shares, statistic)))
    table = pd.DataFrame(found, columns=["period", "column", "psi", "p_value"])
    tests = len(pairs) * (max(len(periods.names), HORIZON) - (evidence.baseline is None))
    p_values = (table["p_value"].astype(float) * tests / LEVEL_BY_PERIOD).clip(upper=1)
    return table.assign(p_value=p_values, against=against)


def flagged_shifts(evidence: Evidence) -> pd.DataFrame:
    """The rows of ``shifts_by_period`` that miss the threshold, and are beyond chance."""
    table, criteria = shifts_by_period(evidence), evidence.criteria
    return table[(table["psi"] > criteria["psi"]) & (table["p_value"] <= criteria["significance"])]


def _tells_time(evidence: Evidence, name: str) -> bool:
    """Whether a column of a file is another date or a running number, which always shifts."""
    if evidence.asked is not None or name in evidence.knockout_columns:
        return False
    values = evidence.frame[name]
    return holds_dates(values) or (values.dtype.kind in "iu" and values.is_unique)


@analysis
def _scores_then_and_now(evidence: Evidence) -> tuple[pd.Series, pd.Series] | None:
    """The baseline's scores and the people's, if the earlier rows can be scored."""
    earlier, scores = evidence.baseline, evidence.scores
    if earlier is None or scores is None:
        return None
    if evidence.score_column is not None:
        name = evidence.score_column[0]
        if name not in earlier:
            return None
        return earlier[name], evidence.frame[name]
    if evidence.asked is None:
        return None
    if {*missing_inputs(evidence)} & {*evidence.asked[0].by_score.features}:
        return None
    unread = [name for name in evidence.asked[0].features if name not in earlier]
    unread = [name for name in unread if name in evidence.frame]
    earlier = earlier.copy(deep=False)
    for name in unread:  # the model is handed them, so they must be there
        earlier[name] = evidence.frame[name].array.take(np.zeros(len(earlier), dtype=int))
    before = replace(evidence.asked[0], frame=earlier).scores
    assert before is not None
    return pd.Series(before.merit), pd.Series(scores.merit)


@analysis
def _deciding_inputs(evidence: Evidence) -> list[str]:
    """The inputs, less those that a model is only handed, such as a date or a name.

    A function is handed every column. One that it does not read changes nobody's answer when people
    get the baseline's values in it.
    """
    frame = evidence.frame
    earlier = frame if evidence.baseline is None else evidence.baseline
    if evidence.varied is None:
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
    weights = [_baseline_weights(evidence), evidence.decided.person_weights]
    bins = _bins(before, after, weights[0], numeric_codes(evidence.codebook, before.name))
    shares, sizes = _shares(bins, weights)
    novel = float(shares[1, shares[0] == 0].sum())
    return _index(shares, sizes), _p_value(shares, _pearson(shares, sizes)), novel


def _baseline_weights(evidence: Evidence) -> np.ndarray:
    earlier = evidence.baseline
    assert earlier is not None
    stated = weights_in(earlier, evidence.weights if evidence.weights in earlier else None)
    return stated if len(stated) else np.ones(len(earlier))


def _shares(bins: list[np.ndarray], weights: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """By table, the share in each bin that holds anyone, and the effective size."""
    count, sizes = 1 + max(each.max() for each in bins), np.array([*map(effective_size, weights)])
    shares = np.array(
        [np.bincount(b, w, count) / w.sum() for b, w in zip(bins, weights, strict=True)]
    )
    return shares[:, shares.any(axis=0)], sizes


def _index(shares: np.ndarray, sizes: np.ndarray) -> float:
    # An empty bin counts as half a person of the larger table, or the index would be infinite.
    old, new = np.where(shares > 0, shares, 0.5 / sizes.max())
    return float(((new - old) * np.log(new / old)).sum())


def _pearson(shares: np.ndarray, sizes: np.ndarray) -> float:
    apart = (shares[1] - shares[0]) ** 2 / (sizes @ shares / sizes.sum())
    return float(apart.sum() / (1 / sizes).sum())


def _deviance(shares: np.ndarray, sizes: np.ndarray) -> float:
    return float(2 * sizes @ rel_entr(shares, sizes @ shares / sizes.sum()).sum(axis=1))


def _p_value(shares: np.ndarray, statistic: float) -> float:
    return float(chdtrc(shares.shape[1] - 1, max(statistic, 0))) if shares.shape[1] > 1 else 1.0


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
