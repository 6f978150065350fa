"""Recourse rates and effort in estimated groups, with the columns and gaps of known ones."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.fairness.impact import adjusted
from fairexplain.metrics.estimates import Estimate, estimate, estimate_moments
from fairexplain.metrics.impact_ratio import estimated_reference
from fairexplain.metrics.inference import standardized_difference
from fairexplain.recourse.cohorts.groups import (
    FEASIBILITY,
    FEWEST_COMPARED,
    Gap,
    effort_ends,
    list_gaps,
    to_compare,
)


@dataclass(frozen=True, eq=False)
class EstimatedRecourse:
    """The figures of one estimated attribute."""

    #: These two are of everyone, since the probabilities are not calibrated among the refused.
    groups: EstimatedGroups
    weights: np.ndarray
    #: The measures of the refused, indexed by their positions.
    refused: pd.DataFrame

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a group. A quantile of effort cannot be estimated, and has no column."""
        refused, shares = self.refused, self._shares
        columns: dict[str, Any] = {"group": self.groups.names, "people": self.groups.people}
        columns["refused"] = self._count(np.ones(len(refused)))
        columns["small"] = shares["way_out"].sizes < SMALL_GROUP
        for kind, found in shares.items():
            columns[kind] = found.means
            columns[f"{kind}_low"], columns[f"{kind}_high"] = found.mean_bounds()
        for name in ("holds_variants", "holds_models"):
            columns[name] = self._mean(refused[name]).means.clip(0, 1)
        columns["effort_mean"] = self._efforts[0].means.clip(min=0)
        is_unproved = refused["least_effort"].notna() & ~refused["least_proved"]
        columns["least_unproved"] = self._count(is_unproved)
        return pd.DataFrame(columns | self._test_ways_out() | self._test_efforts())

    def gap_rows(self) -> list[tuple[Any, ...]]:
        """As for known groups, each interval covers what the unsettled could turn out to be."""
        unknown, (effort, least, most) = self._shares["unknown"].means, self._efforts
        found = {
            kind: _widest_gap(each, unknown * (kind != "unknown"))
            for kind, each in self._shares.items()
        }
        found["effort_mean"] = _widest_gap(effort, np.abs(most.means - least.means))
        return list_gaps(found, self.groups.names)

    def _test_ways_out(self) -> dict[str, Any]:
        """The worst end of a ratio is also at or below its interval, unless the group is small."""
        ways, unknown = self._shares["way_out"], self._shares["unknown"].means
        base = estimated_reference(self.groups, ways)
        is_other, rate = np.arange(len(unknown)) != base, ways.means[base] or np.nan
        low = np.where(ways.sizes < SMALL_GROUP, ways.ratios(base), ways.ratio_bounds(base)[0])
        return {
            "way_out_reference": self.groups.names[base],
            "way_out_ratio": ways.ratios(base),
            "way_out_p_value": adjusted(ways.p_values(base), self.groups, base),
            "way_out_best": np.where(is_other, (ways.means + unknown) / rate, 1),
            "way_out_worst": np.where(is_other, low * rate / (rate + unknown[base]), 1),
        }

    def _test_efforts(self) -> dict[str, Any]:
        values = self._of_everyone(self.refused["least_effort"])
        found, moments = estimate_moments(self.groups, values, self.weights)
        base = estimated_reference(self.groups, found, sign=-1)
        is_other, (_, least, most) = np.arange(len(found.sizes)) != base, self._efforts

        def standardized(gaps: np.ndarray) -> np.ndarray:
            moved = replace(moments, mean=moments.mean[base] + gaps * is_other)
            return standardized_difference(moved, moments[base])

        gaps = found.means - found.means[base]
        high = np.where(found.sizes < SMALL_GROUP, gaps, found.difference_bounds(base)[1])
        return {
            "effort_reference": self.groups.names[base],
            "effort_smd": standardized(gaps),
            "effort_p_value": adjusted(found.p_values(base), self.groups, base),
            "effort_best": standardized(np.minimum(least.means - most.means[base], gaps)),
            "effort_worst": standardized(high + (most.means - least.means[base] - gaps).clip(0)),
        }

    @cached_property
    def _shares(self) -> dict[str, Estimate]:
        status = self.refused["status"]
        return {kind: self._mean(status.isin(each)) for kind, each in FEASIBILITY.items()}

    @cached_property
    def _efforts(self) -> list[Estimate]:
        """The mean as it was found, and at its least and most once everyone is settled."""
        ends = effort_ends(self.refused, np.zeros(len(self.refused), dtype=int), 1)
        return [self._mean(each) for each in (self.refused["least_effort"], *ends)]

    def _mean(self, values: Any) -> Estimate:
        return estimate(self.groups, self._of_everyone(values), self.weights)

    def _count(self, marks: Any) -> np.ndarray:
        """How many in each group are refused and marked, whatever their weights."""
        shares = estimate(self.groups, np.nan_to_num(self._of_everyone(marks)), np.empty(0)).means
        return np.rint(np.nan_to_num(shares) * self.groups.people).astype(int)

    def _of_everyone(self, values: Any) -> np.ndarray:
        """The refused people's values, with NaN for everyone else."""
        everyone = np.full(len(self.groups.probabilities), np.nan)
        everyone[self.refused.index] = np.asarray(values, dtype=float)
        return everyone


def _widest_gap(found: Estimate, unsettled: np.ndarray) -> Gap | None:
    compared = to_compare(found.sizes, FEWEST_COMPARED)
    if len(compared) < 2:
        return None
    (_, low, high), doubt = found.widest_gap(compared), np.nan_to_num(unsettled[compared]).max()
    high = min(high + doubt, 1.0) if found.is_share else high + doubt
    return pd.Series(found.means[compared], compared), max(low - doubt, 0.0), high
