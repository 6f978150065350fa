"""Means in groups that are known only by each person's probabilities.

Two estimates are made. The *regression* of a value on the probabilities, with no intercept, is
unbiased if they are calibrated and tell nothing about the value beyond the group. The mean that is
*weighted* by the probabilities then understates every gap. Where the probabilities and the group
each tell more, in the same direction, the truth lies between the two (Elzayn et al., arXiv
2310.01679). So each figure is the regression's, and its interval spans both with their errors.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import comb
from statistics import NormalDist

import numpy as np
from scipy.special import ndtr

from fairexplain.concurrency import cached_property
from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.metrics.inference import Moments
from fairexplain.metrics.intervals import LEVEL

REGRESSION, WEIGHTED = 0, 1
#: A direction of the probabilities that is this much weaker than the strongest is rounding.
_DEPENDENT = 1e-10

Bounds = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Estimate:
    """The mean of one value a person in each group. It is NaN where nothing tells of a group."""

    #: By method and group. The regression can take a share below 0 or above 1.
    both: np.ndarray
    #: For each group, how many people who are known to be in it would tell as much.
    sizes: np.ndarray
    #: Whether every value is 0 or 1.
    is_share: bool
    #: Gives what each person adds to each estimate's error: by method, person and group.
    influences: Callable[[], np.ndarray]

    @property
    def means(self) -> np.ndarray:
        return self._in_range(self.both[REGRESSION])

    @cached_property
    def covariances(self) -> np.ndarray:
        """By method, the sandwich estimate, which holds whatever each person's variance."""
        found = np.array([each.T @ each for each in self.influences()])
        # A group in which everyone has the same answer would otherwise look certain.
        doubt = 2 / np.maximum(self.sizes, 1) ** 2 if self.is_share else np.zeros(len(self.sizes))
        return found + np.diag(doubt)

    def mean_bounds(self) -> Bounds:
        margins = _quantile(1) * np.sqrt(np.diagonal(self.covariances, axis1=1, axis2=2))
        low, high = (self.both - margins).min(axis=0), (self.both + margins).max(axis=0)
        return self._in_range(low), self._in_range(high)

    def ratios(self, base: int, method: int = REGRESSION) -> np.ndarray:
        means = self._in_range(self.both[method])
        return means / (means[base] or np.nan)

    def ratio_errors(self, base: int) -> np.ndarray:
        """The standard error of the regression's ratios, by the delta method."""
        ratios, covariance = self.ratios(base), self.covariances[REGRESSION]
        variance = covariance.diagonal() - 2 * ratios * covariance[base]
        variance += ratios**2 * covariance[base, base]
        return np.sqrt(variance.clip(min=0)) / (self.means[base] or np.nan)

    def ratio_bounds(self, base: int, comparisons: int = 1) -> Bounds:
        """Fieller's intervals, which hold together over so many ``comparisons``.

        They have no bound if the base cannot be told from 0.
        """
        means, noise = self._in_range(self.both), _quantile(comparisons) ** 2 * self.covariances
        a = means[:, [base]] ** 2 - noise[:, base, [base]]
        b = means * means[:, [base]] - noise[:, base]
        c = means**2 - np.diagonal(noise, axis1=1, axis2=2)
        root = np.sqrt((b**2 - a * c).clip(min=0))
        with np.errstate(invalid="ignore", divide="ignore"):
            low = np.where(c <= 0, 0, c / (b + root))
            high = np.where(a <= 0, np.inf, (b + root) / a)
        is_known = ~np.isnan(self.ratios(base))
        return np.where(is_known, low.min(0), np.nan), np.where(is_known, high.max(0), np.nan)

    def difference_bounds(self, base: int, comparisons: int = 1) -> Bounds:
        """For each group's mean, less that of the group ``base``."""
        apart, errors = self._differences(base)
        margins = _quantile(comparisons) * errors
        return (apart - margins).min(axis=0), (apart + margins).max(axis=0)

    def p_values(self, base: int) -> np.ndarray:
        """Of no gap to the group ``base``. The larger of the two methods' is taken."""
        apart, errors = self._differences(base)
        return (2 * ndtr(-np.abs(apart) / np.maximum(errors, 1e-12))).max(axis=0)

    def widest_gap(self, compared: np.ndarray) -> tuple[float, float, float]:
        """The highest mean of these groups less the lowest, with bounds that hold for all pairs."""
        if len(compared) < 2:
            return 0.0, 0.0, 1.0
        pairs = comb(len(compared), 2)
        bounds = np.array([self.difference_bounds(base, pairs) for base in compared])
        low, high = self._in_range(bounds[:, :, compared].max(axis=(0, 2)))
        gap = float(np.ptp(self.means[compared]))
        return gap, min(float(low), gap), float(high)

    def _differences(self, base: int) -> tuple[np.ndarray, np.ndarray]:
        variances = np.diagonal(self.covariances, axis1=1, axis2=2)
        variance = variances + variances[:, [base]] - 2 * self.covariances[:, base]
        return self.both - self.both[:, [base]], np.sqrt(variance.clip(min=0))

    def _in_range(self, means: np.ndarray) -> np.ndarray:
        return means.clip(0, 1) if self.is_share else means


def estimate(
    groups: EstimatedGroups,
    values: np.ndarray,
    weights: np.ndarray,
    among: np.ndarray | None = None,
) -> Estimate:
    """Estimate each group's mean of ``values``. Someone whose value is NaN is left out.

    Args:
        weights: The sample weights, which are empty if there are none.
        among: Marks or weighs those whom the mean is over, such as the refused. The probabilities
            are not calibrated among those alone, so pass everyone and mark them here. The mean is
            then a ratio of two estimates.
    """
    chances, values = groups.probabilities, np.asarray(values, dtype=float)
    marks = np.where(np.isnan(values), 0.0, 1.0 if among is None else among)
    values = np.where(marks > 0, values, 0)
    weighted = chances * weights[:, None] if len(weights) else chances
    gram = weighted.T @ chances
    inverse = np.linalg.pinv(gram, _DEPENDENT, hermitian=True)
    is_told = np.abs((inverse @ gram).diagonal() - 1) < 1e-4
    loadings = weighted @ inverse
    terms = np.column_stack([values * marks, marks])
    sums = np.array([loadings.T @ terms, weighted.T @ terms])
    is_told &= (sums[..., 1] > 1e-12).all(axis=0)
    totals = np.where(is_told, sums[..., 1], np.nan)
    both = sums[..., 0] / totals
    sizes = np.nan_to_num(totals[REGRESSION] ** 2 / (marks**2 @ loadings**2))

    def influences() -> np.ndarray:
        left = terms - chances @ sums[REGRESSION]
        of_regression = loadings * (left[:, [0]] - left[:, [1]] * both[REGRESSION])
        of_weighting = weighted * (terms[:, [0]] - terms[:, [1]] * both[WEIGHTED])
        return np.array([of_regression, of_weighting]) / totals[:, None]

    is_share = bool(((values == 0) | (values == 1)).all())
    return Estimate(both, np.rint(sizes).astype(int), is_share, influences)


def estimate_moments(
    groups: EstimatedGroups, values: np.ndarray, weights: np.ndarray
) -> tuple[Estimate, Moments]:
    """The estimate, and with it the spread of the values in each group."""
    found, centered = estimate(groups, values, weights), np.asarray(values, dtype=float)
    if not np.isnan(centered).all():
        centered = centered - np.nanmean(centered)
    first, second = (
        estimate(groups, centered**power, weights).both[REGRESSION] for power in (1, 2)
    )
    return found, Moments(found.sizes, found.means, (second - first**2).clip(min=0))


def draw_means(
    estimates: Sequence[Estimate], generator: np.random.Generator, draws: int
) -> list[np.ndarray]:
    """What the regressions could have given on other people, for estimates on the same ones."""
    influences = np.nan_to_num(np.hstack([each.influences()[REGRESSION] for each in estimates]))
    zeros, covariance = np.zeros(influences.shape[1]), influences.T @ influences
    noise = generator.multivariate_normal(zeros, covariance, draws, method="eigh")
    parts = zip(estimates, np.split(noise, len(estimates), axis=1), strict=True)
    return [each._in_range(each.both[REGRESSION] + part) for each, part in parts]


def _quantile(comparisons: int) -> float:
    """For two-sided intervals that hold together, over both methods and every comparison."""
    return NormalDist().inv_cdf(1 - (1 - LEVEL) / (2 * 2 * comparisons))
