"""Recourse rates and effort for the refused people of each group, and the gaps between groups."""

from __future__ import annotations

from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fairexplain.datasets.groups import SMALL_GROUP, judged
from fairexplain.metrics.confusion import Confusion
from fairexplain.metrics.intervals import LEVEL, gap_interval, wilson

#: What is known of a refused person, by status. The three are never merged.
FATES = {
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
    return people["status"].isin([status for fate in FATES.values() for status in fate])


def figures(people: pd.DataFrame) -> dict[str, Any]:
    """One group's row. Shares are of its refused people, and NaN if it has none."""
    refused = people[is_refused(people)]
    count, effort = len(refused), refused["least_effort"]
    row: dict[str, Any] = {"people": len(people), "refused": count, "small": count < SMALL_GROUP}
    counts = {fate: refused["status"].isin(statuses).sum() for fate, statuses in FATES.items()}
    row |= {fate: some / count if count else np.nan for fate, some in counts.items()}
    for fate, some in counts.items():
        row[f"{fate}_low"], row[f"{fate}_high"] = wilson(some, count) if count else (np.nan, np.nan)
    row["effort_mean"] = effort.mean()
    quantiles = effort.quantile(list(QUANTILES.values()))
    row |= {f"effort_{name}": value for name, value in zip(QUANTILES, quantiles, strict=True)}
    row |= {name: refused[name].mean() for name in ("holds_variants", "holds_models")}
    # They stay in the figures of effort, which would be biased without the hardest cases.
    return row | {"least_unproved": int((effort.notna() & ~refused["least_proved"]).sum())}


def gap_rows(
    people: pd.DataFrame, groups: pd.Categorical, seed: int, fewest: int = FEWEST_COMPARED
) -> list[tuple[Any, ...]]:
    """For each measure that two groups can be compared on, a row of ``GAP_COLUMNS``."""
    refused = is_refused(people).to_numpy()
    people, codes = people[refused], groups.codes[refused].astype(int)
    found = {
        fate: _rate_gap(people["status"].isin(statuses).to_numpy(), codes, seed, fewest)
        for fate, statuses in FATES.items()
    }
    found["effort_mean"] = _mean_gap(people["least_effort"].to_numpy(), codes, fewest)
    rows = []
    for measure, gap in found.items():
        if gap is not None:
            values, low, high = gap
            ranked = values.set_axis(groups.categories[values.index]).sort_values(kind="stable")
            (lowest, highest), (least, most) = ranked.index[[0, -1]], ranked.iloc[[0, -1]]
            rows.append((measure, highest, most, lowest, least, most - least, low, high, low > 0))
    return rows


_Gap = tuple[pd.Series, float, float]


def _rate_gap(marks: np.ndarray, codes: np.ndarray, seed: int, fewest: int) -> _Gap | None:
    sizes = np.bincount(codes)
    compared = np.flatnonzero(judged(sizes) & (sizes >= fewest))
    if len(compared) < 2:
        return None
    marks, codes = marks[np.isin(codes, compared)], codes[np.isin(codes, compared)]
    counts = Confusion.of(marks, marks, codes).compared.sum(axis=1, keepdims=True)
    bounds = gap_interval(counts, np.random.default_rng(seed))
    return pd.Series(marks).groupby(codes).mean(), *bounds


def _mean_gap(values: np.ndarray, codes: np.ndarray, fewest: int) -> _Gap | None:
    """Welch intervals for every pair, widened to hold together (Bonferroni), and their largest."""
    table = pd.Series(values).groupby(codes).agg(["mean", "var", "count"])
    table = table[judged(table["count"].to_numpy()) & (table["count"] >= fewest)]
    if len(table) < 2:
        return None
    one, other = np.array(list(permutations(range(len(table)), 2))).T
    mean, variance, count = table.to_numpy(float).T
    noise = variance / count + 1e-18  # people who all need the same still have degrees of freedom
    both = noise[one] + noise[other]
    freedom = both**2 / (
        noise[one] ** 2 / (count[one] - 1) + noise[other] ** 2 / (count[other] - 1)
    )
    margin = stdtrit(freedom, 1 - (1 - LEVEL) / len(one)) * np.sqrt(both)
    apart = mean[one] - mean[other]
    return table["mean"], max(0.0, (apart - margin).max()), (apart + margin).max()
