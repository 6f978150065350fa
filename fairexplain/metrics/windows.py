"""Tests for a change over time: a window of recent periods against all the periods before it.

Every period ends a window of 1, 2, 4 periods and so on. A short one finds a large change at once,
and a long one finds a slow drift. A window looks at no later period, so an audit that is repeated
as the periods come in makes the same tests again, and spends its level only once.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, xlogy

#: P-values allow for at least this many periods, though fewer may have come in so far.
HORIZON = 12
_BISECTIONS = 50
#: Added to each side of a share, so that one of 0 or 1 has a logarithm and a variance.
_SMOOTHING = 0.25


@dataclass(frozen=True, eq=False)
class Windows:
    """The places of each window's first and last period."""

    first: np.ndarray
    last: np.ndarray
    periods: int

    @classmethod
    def of(cls, periods: int) -> Windows:
        pairs = [
            (last + 1 - 2**power, last)
            for last in range(1, periods)
            for power in range(last.bit_length())
        ]
        first, last = np.array(pairs, dtype=int).reshape(-1, 2).T
        return cls(first, last, periods)

    @property
    def tests(self) -> int:
        """How many windows a p-value must allow for."""
        return len(Windows.of(max(self.periods, HORIZON)).first)

    @property
    def marks(self) -> np.ndarray:
        """By side, window and period: the periods before each window, and those within it."""
        places = np.arange(self.periods)
        is_before = places < self.first[:, None]
        return np.array([is_before, ~is_before & (places <= self.last[:, None])])


def equal_ratios_p(rates: np.ndarray, sizes: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The likelihood ratio test that the product of some shares, each to its sign, is 1.

    The shares lie along the first axis. Two with the signs 1 and -1 are tested for being equal, and
    four for making two equal ratios. Under that constraint, the likeliest share of x in n is
    (x - m) / (n - m), where m is its sign times one Lagrange multiplier.
    """
    some, total = rates * sizes + _SMOOTHING, sizes + 2 * _SMOOTHING
    signs = signs.reshape(-1, *[1] * (rates.ndim - 1))
    low = -np.where(signs < 0, some, np.inf).min(axis=0)
    high = np.where(signs > 0, some, np.inf).min(axis=0)
    for _ in range(_BISECTIONS):
        multiplier = (low + high) / 2
        fitted = (some - signs * multiplier) / (total - signs * multiplier)
        is_low = (signs * np.log(fitted)).sum(axis=0) > 0
        low, high = np.where(is_low, multiplier, low), np.where(is_low, high, multiplier)
    others = total - some
    terms = xlogy(some, some / total / fitted) + xlogy(others, others / total / (1 - fitted))
    return chdtrc(1, np.maximum(2 * terms.sum(axis=0), 0))


def design_effect(
    errors: np.ndarray, periods: np.ndarray, persons: np.ndarray, contrasts: np.ndarray
) -> np.ndarray:
    """How many times as much each contrast of periods varies because people come back. At least 1.

    Args:
        errors: Each row's share of the error of its period's figure.
        periods: Each row's period, from 0.
        persons: Each row's person, from 0.
        contrasts: By contrast and period, what that period's figure counts for.
    """
    from scipy.sparse import csr_array

    count = contrasts.shape[1]
    sums = csr_array((errors, (persons, periods)), shape=(persons.max() + 1, count))
    together = ((contrasts @ (sums.T @ sums).toarray()) * contrasts).sum(axis=1)
    apart = contrasts**2 @ np.bincount(periods, errors**2, count)
    return np.maximum(together / np.where(apart > 0, apart, np.inf), 1)
