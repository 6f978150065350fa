"""Cutting a score at the champion's approval rate, and measuring it on some of a study's rows."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.datasets.policy import Groups
from fairexplain.metrics import METRICS
from fairexplain.metrics.auc import delong, placements
from fairexplain.metrics.impact_ratio import estimated_reference, group_ratios
from fairexplain.metrics.intervals import effective_size
from fairexplain.metrics.metric import Sample
from fairexplain.search.scoring import measure

#: Tied scores can keep a candidate from the champion's approval rate. Any further off, it is none.
MOST_RATE_ERROR = 0.01
#: The scores that a search takes as perfect, and cannot know if a knock-out reads an attribute.
OF_VARIANTS = [name for name, metric in METRICS.items() if "agreement" in metric.needs]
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
    #: As for ``Sample``.
    allows_small_reference: bool = False
    #: Whom a knock-out refuses, whatever their score. Empty where there are no knock-outs.
    knocked_out: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=bool))

    def sample(self, scores: np.ndarray, decisions: np.ndarray) -> Sample:
        """``decisions`` may be those of the score alone, since the knock-outs are applied here."""
        truth, known = self.truth[self.rows], self.known[self.rows]
        return Sample(
            decisions & self._is_eligible,
            truth,
            known,
            scores,
            self.weights,
            groupings=self._codes,
            references=self.groups.reference_choices,
            allows_small_reference=self.allows_small_reference,
            estimated=self._estimated,
        )

    def among(self, rows: np.ndarray) -> EvaluationSet:
        """Those at other positions among the study's rows."""
        return replace(self, rows=rows)

    def to_fit(self, rows: np.ndarray) -> np.ndarray:
        """Those of some positions that a model can learn from: with an outcome, and some weight."""
        weights = self.groups.weights
        return rows[self.known[rows] & (weights[rows] > 0 if len(weights) else True)]

    def threshold_for(self, scores: np.ndarray, rate: float) -> float | None:
        """The cut-off that approves this share under the knock-outs, unless ties prevent it."""
        return threshold_for(*self._among_eligible(scores, rate))

    def nearest_cut(self, scores: np.ndarray, rate: float) -> float:
        """Where ``threshold_for`` has none: the quantile that comes nearest to this share."""
        scores, rate, weights = self._among_eligible(scores, rate)
        if not len(weights):
            return float(np.quantile(scores, 1 - rate))
        order = np.argsort(scores)
        return float(np.interp((1 - rate) * weights.sum(), weights[order].cumsum(), scores[order]))

    def _among_eligible(
        self, scores: np.ndarray, rate: float
    ) -> tuple[np.ndarray, float, np.ndarray]:
        """The scores and weights of those whom no knock-out refuses, and the rate among them."""
        is_eligible, weights = self._is_eligible, self.weights
        share = np.average(is_eligible, weights=weights if len(weights) else None)
        own = weights[is_eligible] if len(weights) else weights
        return scores[is_eligible], min(rate / float(share), 1.0), own

    @cached_property
    def _is_eligible(self) -> np.ndarray:
        if not len(self.knocked_out):
            return np.ones(len(self.rows), dtype=bool)
        return ~self.knocked_out[self.rows]

    @cached_property
    def weights(self) -> np.ndarray:
        """One for each of these rows, or none if people are not weighted."""
        weights = self.groups.weights
        return weights[self.rows] if len(weights) else weights

    @cached_property
    def _codes(self) -> list[np.ndarray]:
        return [codes[self.rows] for codes in self.groups.codes]

    @cached_property
    def _estimated(self) -> list[EstimatedGroups]:
        return [each.among(self.rows) for each in self.groups.estimated.values()]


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
        "impact_ratio_error": min(ratio_error(sample), 1.0),
    } | {metric.name: metric.compute(sample) for metric in usual if metric.name != "auc"}


def candidate_scores(sample: Sample) -> dict[str, float]:
    """All the scores of a candidate. Its score reads no sensitive column, and so is consistent."""
    scores = scores_of(sample)
    everyone = np.ones(len(sample.known), dtype=bool)
    consistent = replace(sample, agreement=everyone.astype(float), affected=everyone)
    return scores | measure(consistent, scores) | {"trivial": False}


def group_rates(people: EvaluationSet, sample: Sample) -> pd.DataFrame:
    """One row a group that has anyone in it. One that is too small to judge has no ratio."""
    rows, ratios = [], group_ratios(sample)
    for place, codes in enumerate(sample.groupings):
        for code in np.unique(codes):
            members = codes == code
            figures = members.sum(), sample.mean(sample.decisions, members), ratios[place][code]
            rows.append((*people.groups.name(place, code), *figures))
    for place, groups in enumerate(sample.estimated, len(sample.groupings)):
        rates = sample.estimate(groups, sample.decisions).means
        for code in np.flatnonzero(groups.people).tolist():
            figures = groups.people[code], rates[code], ratios[place][code]
            rows.append((*people.groups.name(place, code), *figures))
    return pd.DataFrame(
        rows, columns=["attribute", "group", "people", "approval_rate", "impact_ratio"]
    )


def threshold_for(scores: np.ndarray, rate: float, weights: np.ndarray) -> float | None:
    """A short number that lies well between two scores, and approves this share of them.

    ``weights`` is empty if people are not weighted.
    """
    if len(weights):
        order = np.argsort(-scores)
        order = order[weights[order] > 0]
        ordered, weights = scores[order], weights[order]
    else:
        ordered, weights = np.sort(scores)[::-1], np.ones(len(scores))
    approved, total = np.flatnonzero(-np.diff(ordered) > _TIED) + 1, weights.sum()
    errors = np.abs(weights.cumsum()[approved - 1] / total - rate)
    if errors.min(initial=np.inf) > max(MOST_RATE_ERROR, weights.max() / total):
        return None
    above, below = ordered[approved[errors.argmin()] - np.array([1, 0])].tolist()
    middle = (above + below) / 2
    rounded = (round(middle, digits) for digits in range(3, 17))
    return next(each for each in rounded if abs(each - middle) < (above - below) / 4)


def effective_counts(
    sample: Sample, codes: np.ndarray, groups: Iterable[int]
) -> tuple[np.ndarray, np.ndarray]:
    """For each group, how many people of equal weight it is worth, and how many are approved."""
    members = [codes == group for group in groups]
    people = np.array([effective_size(sample.person_weights[each]) for each in members])
    return people, people * np.nan_to_num([sample.mean(sample.decisions, each) for each in members])


def ratio_error(sample: Sample) -> float:
    """The standard error of the lowest impact ratio, by the delta method.

    Each group gets one more person on each side, so that a rate of 0 has an error too.
    """
    attribute, group, _ = worst_off(sample)
    if attribute >= len(sample.groupings):
        groups = sample.estimated[attribute - len(sample.groupings)]
        found = sample.estimate(groups, sample.decisions)
        return float(found.ratio_errors(estimated_reference(groups, found))[group])
    codes, reference = sample.groupings[attribute], sample.references[attribute]
    if isinstance(reference, frozenset):
        reference = int((group_ratios(sample)[attribute] == 1).argmax())
    people, approved = effective_counts(sample, codes, [group, reference])
    people = people + 2
    rates = (approved + 1) / people
    return float(rates[0] / rates[1] * np.sqrt(((1 - rates) / (rates * people)).sum()))
