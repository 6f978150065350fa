"""Seeded 95% intervals. They cover the draw of the audited people, not the fit."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

RESAMPLES = 2000
LEVEL = 0.95
Z = NormalDist().inv_cdf((1 + LEVEL) / 2)

Interval = tuple[float, float]


def effective_size(weights: np.ndarray) -> float:
    """Kish's: how many people of equal weight would tell as much."""
    return float(weights.sum() ** 2 / (weights @ weights or 1))


def weighted_quantile(values: np.ndarray, shares: Any, weights: np.ndarray) -> np.ndarray:
    """The least values with these shares of the weight at or below them."""
    order = np.argsort(values)
    reached = np.cumsum(weights[order])
    return values[order][np.searchsorted(reached / reached[-1], shares)]


def mean_interval(
    generator: np.random.Generator, strata: Sequence[tuple[np.ndarray, np.ndarray]]
) -> Interval:
    """For the mean of the strata's means. Each is resampled by itself, so none goes missing.

    A stratum is some values with their weights.
    """
    draws = np.mean([_resampled_means(*stratum, generator) for stratum in strata], axis=0)
    low, high = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(low), float(high)


def widest_gap_interval(
    generator: np.random.Generator, groupings: Iterable[np.ndarray]
) -> Interval:
    """Each bound is the largest over the groupings, as the gap is."""
    low, high = np.max([gap_interval(counts, generator) for counts in groupings], axis=0)
    return float(low), float(high)


def wilson(some: Any, of: Any, z: float = Z) -> tuple[Any, Any]:
    """Wilson's interval for the share ``some / of``, or for arrays of them."""
    middle, margin = some + z**2 / 2, z * np.sqrt(some * (of - some) / of + z**2 / 4)
    low, high = (middle - margin) / (of + z**2), (middle + margin) / (of + z**2)
    return low * (some > 0), np.maximum(high, some == of).clip(max=1)  # exact at the ends


def _resampled_means(
    values: np.ndarray, weights: np.ndarray, generator: np.random.Generator
) -> np.ndarray:
    """Drawing how often each distinct value recurs is the same as drawing people, and quicker."""
    places, distinct = pd.factorize(values.astype(float), sort=True, use_na_sentinel=False)
    shares, size = np.bincount(places, weights), round(effective_size(weights))
    return generator.multinomial(size, shares / shares.sum(), RESAMPLES) @ distinct / size


def gap_interval(counts: np.ndarray, generator: np.random.Generator) -> Interval:
    """For the largest difference between two groups. ``counts`` is by group, rate and decision.

    Noise only ever widens a maximum, so its percentile interval would show a gap where there is
    none. Instead every pair's difference gets an interval, all of which hold together, and the
    bounds are the largest of theirs. A pair's is Newcombe's, which holds near 0 and 1 too.
    """
    compared = [rows[rows.any(axis=1)] for rows in counts.transpose(1, 0, 2)]
    rates = [(rows[:, 1], rows.sum(axis=1)) for rows in compared if len(rows) > 1]
    if not rates:
        return 0.0, 1.0  # no two groups can be compared, so the gap could be anything
    worst = np.max([_worst_strays(*rate, generator) for rate in rates], axis=0)
    z = max(float(np.quantile(worst, LEVEL)), Z)
    low = high = 0.0
    for favored, people in rates:
        rate, (least, most) = favored / people, wilson(favored, people, z)
        apart, pairs = rate[:, None] - rate, ~np.eye(len(rate), dtype=bool)
        low = max(low, (apart - np.hypot((rate - least)[:, None], most - rate))[pairs].max())
        high = max(high, (apart + np.hypot((most - rate)[:, None], rate - least))[pairs].max())
    return float(low), float(high)


def _worst_strays(
    favored: np.ndarray, people: np.ndarray, generator: np.random.Generator
) -> np.ndarray:
    """For each resample, by how many standard errors any pair's difference strays (max-t)."""
    drawn_from = _smoothed(favored, people)
    people = people.round().astype(int)  # an effective size need not be whole
    drawn = generator.binomial(people, drawn_from, (RESAMPLES, len(people)))
    noise, variance = drawn / people - drawn_from, _variance(drawn, people)
    worst = np.zeros(RESAMPLES)
    for group in range(1, len(people)):
        error = np.sqrt(variance[:, :group] + variance[:, [group]])
        strayed = np.abs(noise[:, :group] - noise[:, [group]]) / error
        worst = np.maximum(worst, strayed.max(axis=1))
    return worst


def _smoothed(favored: np.ndarray, people: np.ndarray) -> np.ndarray:
    """With one more person on each side, or a group with a rate of 0 or 1 would look certain."""
    return (favored + 1) / (people + 2)


def _variance(favored: np.ndarray, people: np.ndarray) -> np.ndarray:
    rate = _smoothed(favored, people)
    return rate * (1 - rate) / people
