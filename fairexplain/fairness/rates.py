"""Accuracy and group gaps in plain arithmetic, quick enough to score thousands of rules."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairexplain.datasets.groups import judged


@dataclass(frozen=True, eq=False)
class Confusion:
    """People counted by group, true outcome and decision, where 1 is the favorable one."""

    counts: np.ndarray

    @classmethod
    def of(cls, truth: np.ndarray, decisions: np.ndarray, groups: np.ndarray) -> Confusion:
        size = 4 * (int(groups.max()) + 1)
        cell = 4 * groups + 2 * truth.astype(int) + decisions.astype(int)
        return cls(np.bincount(cell, minlength=size).reshape(-1, 2, 2))

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.counts.sum(axis=0)) / self.counts.sum())

    @property
    def favored(self) -> np.ndarray:
        """The false and the true positive rate."""
        return _share_favored(self.counts.sum(axis=0))

    @property
    def balanced_accuracy(self) -> float:
        """(true positive rate + true negative rate) / 2"""
        false_positive, true_positive = self.favored
        return float((true_positive + 1 - false_positive) / 2)

    @property
    def standard_error(self) -> float:
        """Of balanced accuracy, taking its two rates as independent binomial shares."""
        variances = self.favored * (1 - self.favored) / self.counts.sum(axis=(0, 2))
        return float(np.sqrt(variances.sum()) / 2)

    @property
    def demographic_parity_gap(self) -> float:
        """The highest selection rate of a group, less the lowest."""
        return _spread(_share_favored(self.compared.sum(axis=1)))

    @property
    def equalized_odds_gap(self) -> float:
        """The larger of the groups' spreads in false and in true positive rate."""
        return max(map(_spread, _share_favored(self.compared).T))

    @property
    def compared(self) -> np.ndarray:
        """The counts of the groups that gaps compare."""
        return self.counts[judged(self.counts.sum(axis=(1, 2)))]


def widest_gaps(confusions: Sequence[Confusion]) -> dict[str, float]:
    """Each gap at its widest, over the same people grouped in several ways."""
    return {
        "demographic_parity_gap": max(each.demographic_parity_gap for each in confusions),
        "equalized_odds_gap": max(each.equalized_odds_gap for each in confusions),
    }


def _share_favored(counts: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # NaN where there is nobody
        return counts[..., 1] / counts.sum(axis=-1)


def _spread(rates: np.ndarray) -> float:
    known = rates[~np.isnan(rates)]
    return float(np.ptp(known)) if len(known) else 0.0
