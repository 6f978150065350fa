"""Recourse rates and effort for the refused people of each group, and the gaps between groups."""

from __future__ import annotations

from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fairexplain.datasets.groups import SMALL_GROUP, mark_compared
from fairexplain.datasets.policy import Grouping
from fairexplain.fairness.impact import impact_tests, mean_tests
from fairexplain.metrics.impact_ratio import reference_among
from fairexplain.metrics.inference import Moments
from fairexplain.metrics.intervals import LEVEL, effective_size, gap_interval, wilson
from fairexplain.metrics.metric import Sample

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


def is_refused(people: pd.DataFrame) -> pd.Series:
    return people["status"].isin([status for each in FEASIBILITY.values() for status in each])


def weights_of(people: pd.DataFrame) -> np.ndarray:
    return people["weight"].to_numpy() if "weight" in people else np.ones(len(people))


def mean_of(people: pd.DataFrame, values: pd.Series) -> float:
    """The weighted mean of ``values``, over the people who have one."""
    everyone = np.zeros(len(people), dtype=int)
    return float(Moments.of(values.to_numpy(float), weights_of(people), everyone, 1).mean[0])


def figures(people: pd.DataFrame) -> dict[str, Any]:
    """One group's row. Shares are of its refused people, and NaN if it has none."""
    refused = people[is_refused(people)]
    weights, effort = weights_of(refused), refused["least_effort"]
    row: dict[str, Any] = {"people": len(people), "refused": len(refused)}
    row["small"], size = np.count_nonzero(weights) < SMALL_GROUP, effective_size(weights) or np.nan
    row |= {
        kind: mean_of(refused, refused["status"].isin(each)) for kind, each in FEASIBILITY.items()
    }
    for kind in FEASIBILITY:
        row[f"{kind}_low"], row[f"{kind}_high"] = wilson(row[kind] * size, size)
    row["effort_mean"] = mean_of(refused, effort)
    quantiles = _quantiles(
        effort, weights * effort.notna().to_numpy(), is_weighted="weight" in people
    )
    row |= {f"effort_{name}": value for name, value in zip(QUANTILES, quantiles, strict=True)}
    row |= {name: mean_of(refused, refused[name]) for name in ("holds_variants", "holds_models")}
    # They stay in the figures of effort, which would be biased without the hardest cases.
    return row | {"least_unproved": int((effort.notna() & ~refused["least_proved"]).sum())}


def reference_tests(people: pd.DataFrame, grouping: Grouping) -> pd.DataFrame:
    """Test each group's ways out and effort against those of the reference group.

    With none stated, that is whichever fares best on each.
    """
    refused = is_refused(people).to_numpy()
    people, among = people[refused], Grouping(grouping.groups[refused], grouping.reference)
    has_way, weights = people["status"].isin(FEASIBILITY["way_out"]).to_numpy(), weights_of(people)
    ways = impact_tests(among, Sample(has_way, has_way, has_way, weights=weights))
    efforts = Moments.of(people["least_effort"].to_numpy(), weights, among.codes, len(among.names))
    easiest = reference_among(1 / (1 + efforts.mean), np.nan_to_num(efforts.size), among.reference)
    smd, p_values = mean_tests(efforts, among, easiest)
    return pd.DataFrame(
        {
            "way_out_reference": among.names[ways["is_reference"].argmax()],
            "way_out_ratio": ways["impact_ratio"],
            "way_out_p_value": ways["p_value"],
            "effort_reference": among.names[easiest],
            "effort_smd": smd,
            "effort_p_value": p_values,
        }
    )


def _quantiles(values: pd.Series, weights: np.ndarray, *, is_weighted: bool) -> np.ndarray:
    shares, counted = list(QUANTILES.values()), values[weights > 0]
    if counted.empty or not is_weighted:
        return counted.quantile(shares).to_numpy()
    return np.quantile(counted, shares, weights=weights[weights > 0], method="inverted_cdf")


def gap_rows(
    people: pd.DataFrame, groups: pd.Categorical, seed: int, fewest: int = FEWEST_COMPARED
) -> list[tuple[Any, ...]]:
    """The widest gap in each measure that two groups can be compared on, as ``GAP_COLUMNS``."""
    refused = is_refused(people).to_numpy() & (weights_of(people) > 0)
    people, codes = people[refused], groups.codes[refused].astype(int)
    weights = weights_of(people)
    found = {
        kind: _rate_gap(people["status"].isin(statuses).to_numpy(), weights, codes, seed, fewest)
        for kind, statuses in FEASIBILITY.items()
    }
    found["effort_mean"] = _mean_gap(people["least_effort"].to_numpy(), weights, codes, fewest)
    rows = []
    for measure, gap in found.items():
        if gap is not None:
            values, low, high = gap
            ranked = values.set_axis(groups.categories[values.index]).sort_values(kind="stable")
            (lowest, highest), (least, most) = ranked.index[[0, -1]], ranked.iloc[[0, -1]]
            rows.append((measure, highest, most, lowest, least, most - least, low, high, low > 0))
    return rows


_Gap = tuple[pd.Series, float, float]


def _compared(sizes: np.ndarray, fewest: int) -> np.ndarray:
    return np.flatnonzero(mark_compared(sizes) & (sizes >= fewest))


def _rate_gap(
    marks: np.ndarray, weights: np.ndarray, codes: np.ndarray, seed: int, fewest: int
) -> _Gap | None:
    compared = _compared(np.bincount(codes), fewest)
    if len(compared) < 2:
        return None
    rates = Moments.of(marks, weights, codes, codes.max() + 1)[compared]
    counts = (np.array([1 - rates.mean, rates.mean]) * rates.size).T[:, None]
    return pd.Series(rates.mean, compared), *gap_interval(counts, np.random.default_rng(seed))


def _mean_gap(
    values: np.ndarray, weights: np.ndarray, codes: np.ndarray, fewest: int
) -> _Gap | None:
    """Welch intervals for every pair, widened to hold together (Bonferroni), and their largest."""
    compared = _compared(np.bincount(codes[~np.isnan(values)]), fewest)
    if len(compared) < 2:
        return None
    moments = Moments.of(values, weights, codes, codes.max() + 1)[compared]
    one, other = np.array(list(permutations(range(len(compared)), 2))).T
    mean, variance, count = moments.mean, moments.variance, moments.size
    noise = variance / count + 1e-18  # people who all need the same still have degrees of freedom
    both = noise[one] + noise[other]
    freedom = both**2 / (
        noise[one] ** 2 / (count[one] - 1) + noise[other] ** 2 / (count[other] - 1)
    )
    margin = stdtrit(freedom, 1 - (1 - LEVEL) / len(one)) * np.sqrt(both)
    apart = mean[one] - mean[other]
    return pd.Series(mean, compared), max(0.0, (apart - margin).max()), (apart + margin).max()
