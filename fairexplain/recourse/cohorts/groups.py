"""Recourse rates and effort for the refused people of each group, and the gaps between groups."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fairexplain.datasets.groups import SMALL_GROUP, mark_compared
from fairexplain.datasets.policy import Grouping
from fairexplain.fairness.impact import adjusted
from fairexplain.metrics.impact_ratio import possible_references, reference_among
from fairexplain.metrics.inference import Moments, fisher_p, standardized_difference, welch_p
from fairexplain.metrics.intervals import (
    LEVEL,
    effective_size,
    gap_interval,
    weighted_quantile,
    wilson,
)

#: Whether a refused person has recourse: the three kinds, never merged, each with its statuses.
FEASIBILITY = {
    "way_out": ("complete", "partial"),
    "no_way": ("impossible",),
    "unknown": ("not_found",),
}
QUANTILES = {"p5": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "p95": 0.95}
GAP_COLUMNS = [
    *("measure", "highest", "highest_value", "lowest", "lowest_value"),
    *("gap", "low", "high", "clear"),
]
#: A group with fewer people than this is in no gap: its interval could not be trusted.
FEWEST_COMPARED = 10
_ROUNDS = 4


def weights_of(people: pd.DataFrame) -> np.ndarray:
    return people["weight"].to_numpy() if "weight" in people else np.ones(len(people))


def mean_of(people: pd.DataFrame, values: pd.Series) -> float:
    """The weighted mean of ``values``, over the people who have one."""
    everyone = np.zeros(len(people), dtype=int)
    return float(Moments.of(values.to_numpy(float), weights_of(people), everyone, 1).mean[0])


def figures(refused: pd.DataFrame) -> dict[str, Any]:
    """One group's row, from its refused people. Shares are of them, and NaN if there are none."""
    weights, effort = weights_of(refused), refused["least_effort"]
    row: dict[str, Any] = {"refused": len(refused)}
    row["small"], size = np.count_nonzero(weights) < SMALL_GROUP, effective_size(weights) or np.nan
    row |= {
        kind: mean_of(refused, refused["status"].isin(each)) for kind, each in FEASIBILITY.items()
    }
    for kind in FEASIBILITY:
        row[f"{kind}_low"], row[f"{kind}_high"] = wilson(row[kind] * size, size)
    row["effort_mean"] = mean_of(refused, effort)
    quantiles = _quantiles(
        effort, weights * effort.notna().to_numpy(), is_weighted="weight" in refused
    )
    row |= {f"effort_{name}": value for name, value in zip(QUANTILES, quantiles, strict=True)}
    row |= {name: mean_of(refused, refused[name]) for name in ("holds_variants", "holds_models")}
    # They stay in the figures of effort, which would be biased without the hardest cases.
    return row | {"least_unproved": int((effort.notna() & ~refused["least_proved"]).sum())}


@dataclass(frozen=True, eq=False)
class _Means:
    """Each group's mean as it was found, and at its least and most once everyone is settled."""

    found: Moments
    least: Moments
    most: Moments


def _shares(people: pd.DataFrame, kind: str, codes: np.ndarray, count: int) -> _Means:
    """The share of one kind of feasibility. Someone who is unknown may turn out to be of either."""
    weights, status = weights_of(people), people["status"]
    is_kind = status.isin(FEASIBILITY[kind]).to_numpy()
    could_be = is_kind | status.isin(FEASIBILITY["unknown"]).to_numpy()
    found = Moments.of(is_kind, weights, codes, count)
    return _Means(found, found, Moments.of(could_be, weights, codes, count))


def _efforts(people: pd.DataFrame, codes: np.ndarray, count: int) -> _Means:
    """The mean least effort of those with a way out."""
    efforts = people["least_effort"].to_numpy(float), *effort_ends(people, codes, count)
    found, least, most = (Moments.of(each, weights_of(people), codes, count) for each in efforts)
    return _Means(found, replace(found, mean=least.mean), replace(found, mean=most.mean))


def effort_ends(
    people: pd.DataFrame, codes: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The efforts that would make each group's mean the least, and the most. NaN is no way out.

    An unproved effort lies between its bound and what was found. Someone who is unknown may have
    no way out, or one that takes from their bound up to the most that anyone needs.
    """
    weights, effort = weights_of(people), people["least_effort"].to_numpy(float)
    bound = np.nan_to_num(people["least_bound"].to_numpy(float), posinf=0)
    is_unknown = people["status"].isin(FEASIBILITY["unknown"]).to_numpy()
    least = lower = np.where(
        people["least_proved"].to_numpy(bool), effort, np.minimum(effort, bound)
    )
    for _ in range(_ROUNDS if is_unknown.any() else 0):  # only those below the mean lower it
        means = Moments.of(least, weights, codes, count).mean
        least = np.where(is_unknown & ~(bound >= means[codes]), bound, lower)
    hardest = np.maximum(bound, np.fmax.reduce(effort, initial=0))
    return least, np.where(is_unknown, hardest, effort)


def reference_tests(people: pd.DataFrame, among: Grouping) -> pd.DataFrame:
    """Test the ways out and effort of each group's refused people against the reference group's.

    With none stated, that is whichever fares best on each. ``_best`` and ``_worst`` are the ends
    of a figure's range, over all that unsettled people could turn out to be, and whichever group
    would then be the reference. The p-value is that of the best end.
    """
    codes, count = among.codes, len(among.names)
    places = np.arange(count)

    ways = _shares(people, "way_out", codes, count)
    sizes = np.bincount(codes, weights_of(people) > 0, count) * ~among.is_passed_over
    base = reference_among(ways.found.mean, sizes, among.stated)
    rivals = _rivals(ways.most.mean, sizes, among)
    p_values = np.array([fisher_p(ways.most[k], ways.least[base]) for k in range(count)])
    table = {
        "way_out_reference": among.names[base],
        "way_out_ratio": _ratio(ways.found.mean, ways.found.mean[base]),
        "way_out_p_value": adjusted(p_values, among, base),
        "way_out_best": _ratio(ways.most.mean, ways.least.mean[base]),
        "way_out_worst": np.where(
            rivals == places, 1, _ratio(ways.least.mean, ways.most.mean[rivals])
        ),
    }

    efforts = _efforts(people, codes, count)
    sizes = np.nan_to_num(efforts.found.size) * ~among.is_passed_over
    base = reference_among(-efforts.found.mean, sizes, among.stated)
    rivals = _rivals(-efforts.least.mean, sizes, among)
    table |= {
        "effort_reference": among.names[base],
        "effort_smd": standardized_difference(efforts.found, efforts.found[base]),
        "effort_p_value": adjusted(welch_p(efforts.least, efforts.most[base]), among, base),
        "effort_best": standardized_difference(efforts.least, efforts.most[base]),
        "effort_worst": np.where(
            rivals == places, 0, standardized_difference(efforts.most, efforts.least[rivals])
        ),
    }
    return pd.DataFrame(table)


def _rivals(merits: np.ndarray, sizes: np.ndarray, grouping: Grouping) -> np.ndarray:
    """For each group, the best other one that could be the reference, or itself if none could."""
    possible = possible_references(sizes, grouping.stated)
    ranked = possible[np.argsort(-merits[possible], kind="stable")[:2]]
    return np.where(np.arange(len(sizes)) == ranked[0], ranked[-1], ranked[0])


def _ratio(shares: np.ndarray, base: np.ndarray) -> np.ndarray:
    return shares / np.where(base > 0, base, np.nan)


def _quantiles(values: pd.Series, weights: np.ndarray, *, is_weighted: bool) -> np.ndarray:
    shares, counted = list(QUANTILES.values()), values[weights > 0]
    if counted.empty or not is_weighted:
        return counted.quantile(shares).to_numpy()
    return weighted_quantile(counted.to_numpy(), shares, weights[weights > 0])


def gap_rows(
    people: pd.DataFrame, groups: pd.Categorical, seed: int, fewest: int = FEWEST_COMPARED
) -> list[tuple[Any, ...]]:
    """The widest gap in each measure that two groups can be compared on, as ``GAP_COLUMNS``.

    ``people`` are the refused. Its interval covers whatever unknown people and unproved efforts
    could turn out to be.
    """
    counted = weights_of(people) > 0
    people, codes = people[counted], groups.codes[counted].astype(int)
    weights = weights_of(people)
    found = {
        kind: _rate_gap(people["status"].isin(statuses).to_numpy(), weights, codes, seed, fewest)
        for kind, statuses in FEASIBILITY.items()
    }
    unknown = people["status"].isin(FEASIBILITY["unknown"]).to_numpy()
    for kind in ("way_out", "no_way"):
        if (gap := found[kind]) is not None:
            unsettled = Moments.of(unknown, weights, codes, codes.max() + 1).mean[gap[0].index]
            low = gap[1] - unsettled[gap[0].argmin()]
            found[kind] = gap[0], max(0.0, low), min(1.0, gap[2] + unsettled.max())
    found["effort_mean"] = _mean_gap(people, codes, fewest)
    return list_gaps(found, groups.categories)


def list_gaps(found: Mapping[str, Gap | None], names: pd.Index) -> list[tuple[Any, ...]]:
    """Each measure's gap between the groups of these names, as ``GAP_COLUMNS``."""
    rows = []
    for measure, gap in found.items():
        if gap is not None:
            values, low, high = gap
            ranked = values.set_axis(names[values.index]).sort_values(kind="stable")
            (lowest, highest), (least, most) = ranked.index[[0, -1]], ranked.iloc[[0, -1]]
            rows.append((measure, highest, most, lowest, least, most - least, low, high, low > 0))
    return rows


#: The values of the compared groups by their places, and the bounds of the gap between them.
Gap = tuple[pd.Series, float, float]


def to_compare(sizes: np.ndarray, fewest: int) -> np.ndarray:
    return np.flatnonzero(mark_compared(sizes) & (sizes >= fewest))


def _rate_gap(
    marks: np.ndarray, weights: np.ndarray, codes: np.ndarray, seed: int, fewest: int
) -> Gap | None:
    compared = to_compare(np.bincount(codes), fewest)
    if len(compared) < 2:
        return None
    rates = Moments.of(marks, weights, codes, codes.max() + 1)[compared]
    counts = (np.array([1 - rates.mean, rates.mean]) * rates.size).T[:, None]
    return pd.Series(rates.mean, compared), *gap_interval(counts, np.random.default_rng(seed))


def _mean_gap(people: pd.DataFrame, codes: np.ndarray, fewest: int) -> Gap | None:
    """Welch intervals for every pair, widened to hold together (Bonferroni), and their largest."""
    compared = to_compare(np.bincount(codes[people["least_effort"].notna().to_numpy()]), fewest)
    if len(compared) < 2:
        return None
    efforts = _efforts(people, codes, codes.max() + 1)
    moments = efforts.found[compared]
    one, other = np.array(list(permutations(range(len(compared)), 2))).T
    mean, variance, count = moments.mean, moments.variance, moments.size
    noise = variance / count + 1e-18  # people who all need the same still have degrees of freedom
    both = noise[one] + noise[other]
    freedom = both**2 / (
        noise[one] ** 2 / (count[one] - 1) + noise[other] ** 2 / (count[other] - 1)
    )
    margin = stdtrit(freedom, 1 - (1 - LEVEL) / len(one)) * np.sqrt(both)
    least, most = efforts.least.mean[compared], efforts.most.mean[compared]
    low, high = least[one] - most[other] - margin, most[one] - least[other] + margin
    return pd.Series(mean, compared), max(0.0, low.max()), high.max()
