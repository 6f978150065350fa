"""Tests and intervals for two groups. With weights, a group counts as its effective size."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from scipy.special import gammaln, stdtr

from fairexplain.metrics.intervals import LEVEL

_BISECTIONS = 60
_WIDEST_LOG_RATIO = 25.0


@dataclass(frozen=True, eq=False)
class Moments:
    """Of one value a person, in each of some groups. NaN where a group has no weight."""

    #: The effective sample size.
    size: np.ndarray
    mean: np.ndarray
    #: Unbiased, and so NaN for a single person.
    variance: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray, codes: np.ndarray, count: int) -> Moments:
        """Someone whose value is NaN is left out."""
        weights, values = np.where(np.isnan(values), 0, weights), np.nan_to_num(values * 1.0)
        total, squares = (np.bincount(codes, term, count) for term in (weights, weights**2))
        with np.errstate(invalid="ignore", divide="ignore"):
            size, mean = total**2 / squares, np.bincount(codes, weights * values, count) / total
            spread = np.bincount(codes, weights * (values - mean[codes]) ** 2, count) / total
            return cls(size, mean, np.where(size > 1 + 1e-9, spread * size / (size - 1), np.nan))

    def __getitem__(self, place: int | np.ndarray) -> Moments:
        return Moments(self.size[place], self.mean[place], self.variance[place])


def ratio_interval(
    rate: Moments, base: Moments, level: float = LEVEL
) -> tuple[np.ndarray, np.ndarray]:
    """Koopman's score interval for the ratio of two shares, which holds at 0 and 1 too."""

    def score(ratio: np.ndarray) -> np.ndarray:
        some, others = rate.mean * rate.size, base.mean * base.size
        a, b = ratio * (rate.size + base.size), ratio * (rate.size + others) + some + base.size
        root = np.sqrt(np.maximum(b**2 - 4 * a * (some + others), 0))
        under = 2 * (some + others) / (b + root)  # the likeliest base rate, given this ratio
        over = ratio * under
        variance = over * (1 - over) / rate.size + ratio**2 * under * (1 - under) / base.size
        return (rate.mean - ratio * base.mean) / np.sqrt(np.maximum(variance, 1e-300))

    def where_score_is(z: float) -> np.ndarray:
        log_ratio, step = np.zeros_like(rate.mean * base.mean), _WIDEST_LOG_RATIO / 2
        for _ in range(_BISECTIONS):
            log_ratio, step = log_ratio + step * np.sign(score(np.exp(log_ratio)) - z), step / 2
        return np.where(base.mean > 0, np.exp(log_ratio), np.nan)

    z = NormalDist().inv_cdf((1 + level) / 2)
    return where_score_is(z) * (rate.mean > 0), where_score_is(-z)


def fisher_p(rate: Moments, base: Moments, alternative: str = "two-sided") -> float:
    """Fisher's exact test that two groups' shares are equal."""
    from scipy.stats import fisher_exact

    if np.isnan(rate.mean + base.mean):
        return np.nan
    counts = [[each.size * each.mean, each.size * (1 - each.mean)] for each in (rate, base)]
    return float(fisher_exact(np.rint(counts).astype(int), alternative).pvalue)


def least_fisher_p(rate: Moments, base: Moments) -> np.ndarray:
    """A quick lower bound on ``fisher_p``, for many pairs: the chance of their very counts."""

    def log_ways(some: np.ndarray, others: np.ndarray) -> np.ndarray:
        return gammaln(some + others + 1) - gammaln(some + 1) - gammaln(others + 1)

    (a, b), (c, d) = (np.rint([m.size * m.mean, m.size * (1 - m.mean)]) for m in (rate, base))
    return np.exp(log_ways(a, b) + log_ways(c, d) - log_ways(a + c, b + d))


def standardized_difference(one: Moments, base: Moments) -> np.ndarray:
    """The difference of means, over the pooled standard deviation."""
    squares = sum(np.nan_to_num((each.size - 1) * each.variance) for each in (one, base))
    with np.errstate(invalid="ignore", divide="ignore"):
        pooled = np.sqrt(squares / (one.size + base.size - 2))
        apart, rounding = one.mean - base.mean, 1e-12 * np.abs(base.mean)
        standardized = apart / np.where(pooled > rounding, pooled, np.nan)
        return np.where(np.abs(apart) <= rounding, 0.0, standardized)


def welch_p(one: Moments, base: Moments) -> np.ndarray:
    """Welch's two-sided test that the means are equal."""
    first, second = one.variance / one.size, base.variance / base.size
    with np.errstate(invalid="ignore", divide="ignore"):
        freedom = (first + second) ** 2 / (first**2 / (one.size - 1) + second**2 / (base.size - 1))
        return 2 * stdtr(freedom, -np.abs(one.mean - base.mean) / np.sqrt(first + second))


def holm(p_values: np.ndarray, tests: int | None = None) -> np.ndarray:
    """Adjusted for all of them, or for ``tests`` of which these are some. NaN stays."""
    order = np.argsort(p_values)
    tests = tests or int(np.count_nonzero(~np.isnan(p_values)))
    steps = np.maximum.accumulate(p_values[order] * (tests - np.arange(len(order))))
    return np.minimum(steps, 1)[np.argsort(order)]
