"""Cutting a score at the champion's approval rate, and measuring it on some of a study's rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fairexplain.datasets.policy import Groups
from fairexplain.metrics import METRICS
from fairexplain.metrics.auc import delong, placements
from fairexplain.metrics.impact_ratio import group_ratios
from fairexplain.metrics.metric import Sample
from fairexplain.search.scoring import measure

#: Tied scores can keep a candidate from the champion's approval rate. Any further off, it is none.
MOST_RATE_ERROR = 0.01
_TIED = 1e-9


@dataclass(frozen=True, eq=False)
class EvaluationSet:
    """Some of a study's rows, with the outcomes and groups by which a score is measured."""

    #: Their positions among the study's rows, which the other fields cover.
    rows: np.ndarray
    truth: np.ndarray
    #: Whose outcome is recorded. The others count in approval rates, and not in AUC.
    known: np.ndarray
    groups: Groups

    def sample(self, scores: np.ndarray, decisions: np.ndarray) -> Sample:
        truth, known = self.truth[self.rows], self.known[self.rows]
        references = self.groups.reference_codes
        return Sample(decisions, truth, known, scores, groupings=self._codes, references=references)

    @cached_property
    def _codes(self) -> list[np.ndarray]:
        return [codes[self.rows] for codes in self.groups.codes]


def worst_off(sample: Sample) -> tuple[int, int, float]:
    """The group with the lowest impact ratio: its attribute's place, its own, and the ratio."""
    ratios = [np.nan_to_num(each, nan=np.inf) for each in group_ratios(sample)]
    attribute = int(np.argmin([each.min() for each in ratios]))
    return attribute, int(ratios[attribute].argmin()), float(ratios[attribute].min())


def scores_of(sample: Sample) -> dict[str, float]:
    """The scores that a champion has too, which are those that need no variants."""
    auc, error = delong(placements(sample.with_outcome), sample.with_outcome)
    usual = (m for m in METRICS.values() if m.per_candidate and m.applies_to(sample))
    return {
        "auc": auc,
        "impact_ratio": METRICS["impact_ratio"].compute(sample),
        "approval_rate": METRICS["selection_rate"].compute(sample),
        "auc_error": min(error, 1.0),
        "impact_ratio_error": min(_ratio_error(sample), 1.0),
    } | {metric.name: metric.compute(sample) for metric in usual if metric.name != "auc"}


def candidate_scores(sample: Sample) -> dict[str, float]:
    """All the scores of a candidate. It reads no sensitive column, and so is consistent."""
    scores = scores_of(sample)
    everyone = np.ones(len(sample.known), dtype=bool)
    consistent = replace(sample, agreement=everyone.astype(float), affected=everyone)
    return scores | measure(consistent, scores) | {"trivial": False}


def group_rates(people: EvaluationSet, sample: Sample) -> pd.DataFrame:
    """One row a group that has anyone in it. One that is too small to judge has no ratio."""
    rows = []
    for place, (codes, ratios) in enumerate(
        zip(sample.groupings, group_ratios(sample), strict=True)
    ):
        for code in np.unique(codes):
            own = sample.decisions[codes == code]
            rows.append((*people.groups.name(place, code), len(own), own.mean(), ratios[code]))
    return pd.DataFrame(
        rows, columns=["attribute", "group", "people", "approval_rate", "impact_ratio"]
    )


def threshold_for(scores: np.ndarray, rate: float) -> float | None:
    """A short number that lies well between two scores, and approves this share of them."""
    ordered = np.sort(scores)[::-1]
    approved = np.flatnonzero(-np.diff(ordered) > _TIED) + 1
    errors = np.abs(approved / len(scores) - rate)
    if errors.min(initial=1) > max(MOST_RATE_ERROR, 1 / len(scores)):
        return None
    above, below = ordered[approved[errors.argmin()] - np.array([1, 0])].tolist()
    middle = (above + below) / 2
    rounded = (round(middle, digits) for digits in range(3, 17))
    return next(each for each in rounded if abs(each - middle) < (above - below) / 4)


def _ratio_error(sample: Sample) -> float:
    """The standard error of the lowest impact ratio, by the delta method.

    Each group gets one more person on each side, so that a rate of 0 has an error too.
    """
    attribute, group, _ = worst_off(sample)
    codes, reference = sample.groupings[attribute], sample.references[attribute]
    if reference is None:
        reference = int(np.nan_to_num(group_ratios(sample)[attribute]).argmax())
    members = [sample.decisions[codes == each] for each in (group, reference)]
    people = np.array([len(each) + 2 for each in members])
    rates = np.array([each.sum() + 1 for each in members]) / people
    return float(rates[0] / rates[1] * np.sqrt(((1 - rates) / (rates * people)).sum()))
