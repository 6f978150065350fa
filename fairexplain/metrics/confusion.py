"""Confusion counts by group, in plain arithmetic that is quick enough for thousands of rules."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fairexplain.datasets.groups import SMALL_GROUP, mark_compared

#: For the definition of a gap.
WIDEST = (
    "It is the widest over each sensitive attribute and their intersections. Groups under "
    f"{SMALL_GROUP} people are left out, as long as two others remain."
)


@dataclass(frozen=True, eq=False)
class Confusion:
    """People by group, true outcome and decision, where 1 is the favorable one."""

    #: Whether a group is small goes by these. Nobody with a weight of 0 is counted.
    counts: np.ndarray
    #: The sums of their weights, and of the squares of those.
    totals: np.ndarray
    squares: np.ndarray

    @classmethod
    def of(
        cls,
        outcomes: np.ndarray,
        decisions: np.ndarray,
        groups: np.ndarray,
        weights: np.ndarray | None = None,
    ) -> Confusion:
        size = 4 * (int(groups.max(initial=0)) + 1)
        cell = 4 * groups + 2 * outcomes.astype(int) + decisions.astype(int)
        if weights is None:
            return cls(*[np.bincount(cell, minlength=size).reshape(-1, 2, 2)] * 3)
        terms = weights > 0, weights, weights**2
        return cls(*(np.bincount(cell, term, size).reshape(-1, 2, 2) for term in terms))

    @property
    def positive_rates(self) -> np.ndarray:
        """The false and the true positive rate, over all groups."""
        return share_favored(self.totals.sum(axis=0))

    @property
    def compared(self) -> np.ndarray:
        """The totals of the groups that gaps compare."""
        return self.totals[self._is_compared]

    def effective(self, *, by_outcome: bool) -> np.ndarray:
        """``compared``, scaled to the effective sample size of each group, or group and outcome."""
        totals, squares = (
            each if by_outcome else each.sum(axis=1, keepdims=True)
            for each in (self.compared, self.squares[self._is_compared])
        )
        whole, squared = (each.sum(axis=2, keepdims=True) for each in (totals, squares))
        return totals * (whole / np.where(squared > 0, squared, 1))

    @property
    def _is_compared(self) -> np.ndarray:
        return mark_compared(self.counts.sum(axis=(1, 2)))


def share_favored(totals: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # NaN where there is nobody
        return totals[..., 1] / totals.sum(axis=-1)


def spread(rates: np.ndarray) -> float:
    known = rates[~np.isnan(rates)]
    return float(np.ptp(known)) if len(known) else 0.0


def widest_spread_error(tables: Iterable[np.ndarray]) -> float:
    """The standard error of the widest spread, as a difference of two binomial shares.

    Each table has one row a group, with its people by their decision.
    """
    widest = max(tables, key=lambda table: spread(share_favored(table)))
    rates = share_favored(widest)
    ends = [np.nanargmin(rates), np.nanargmax(rates)]
    return float(np.sqrt((rates[ends] * (1 - rates[ends]) / widest[ends].sum(axis=1)).sum()))
