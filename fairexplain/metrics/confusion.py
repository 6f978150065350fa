"""Confusion counts by group, in plain arithmetic that is quick enough for thousands of rules."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fairexplain.datasets.groups import SMALL_GROUP, judged

#: For the definition of a gap.
WIDEST = (
    "It is the widest over each sensitive attribute and their intersections. Groups under "
    f"{SMALL_GROUP} people are left out, as long as two others remain."
)


@dataclass(frozen=True, eq=False)
class Confusion:
    """People by group, true outcome and decision, where 1 is the favorable one."""

    counts: np.ndarray
    #: The same with each person's weight. Whether a group is small goes by ``counts``.
    totals: np.ndarray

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
        counts = np.bincount(cell, minlength=size)
        totals = counts if weights is None else np.bincount(cell, weights, minlength=size)
        return cls(counts.reshape(-1, 2, 2), totals.reshape(-1, 2, 2))

    @property
    def positive_rates(self) -> np.ndarray:
        """The false and the true positive rate, over all groups."""
        return share_favored(self.totals.sum(axis=0))

    @property
    def compared(self) -> np.ndarray:
        """The totals of the groups that gaps compare."""
        return self.totals[judged(self.counts.sum(axis=(1, 2)))]


def share_favored(totals: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # NaN where there is nobody
        return totals[..., 1] / totals.sum(axis=-1)


def spread(rates: np.ndarray) -> float:
    known = rates[~np.isnan(rates)]
    return float(np.ptp(known)) if len(known) else 0.0
