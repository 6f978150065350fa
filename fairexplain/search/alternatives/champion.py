"""The champion as a study knows it: by its score and its decision for each of the study's rows."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from fairexplain.datasets.groups import mark_compared
from fairexplain.metrics.intervals import Z
from fairexplain.metrics.metric import Sample
from fairexplain.search.alternatives.scoring import (
    EvaluationSet,
    effective_counts,
    group_rates,
    ratio_error,
    scores_of,
    worst_off,
)

#: The chance that groups which the champion treats alike are taken to differ.
SIGNIFICANCE = 0.01
#: The ratio of a smaller group would give its people's decisions away.
_LEAST_FOR_A_FIGURE = 10


@dataclass(frozen=True, eq=False)
class Champion:
    #: The probability of the favorable decision, or a score on which higher is better.
    scores: np.ndarray
    decisions: np.ndarray

    def on(self, people: EvaluationSet) -> Sample:
        return people.sample(self.scores[people.rows], self.decisions[people.rows])

    def approval_rate(self, people: EvaluationSet) -> float:
        sample = self.on(people)
        return sample.mean(sample.decisions)


@dataclass(frozen=True)
class Standing:
    """Where the champion stands on the validation rows."""

    scores: dict[str, float]
    #: Whether its approval rates differ between groups by more than chance.
    is_disparate: bool
    #: The lower end of its lowest impact ratio's interval, on the same rows as that test.
    least_ratio: float
    #: The groups too small to judge there, by their ratio on all but the test rows, if any.
    left_out: dict[tuple[str, str], float]

    @classmethod
    def of(
        cls,
        champion: Champion,
        validation: EvaluationSet,
        untested: EvaluationSet,
        *,
        is_refitted: bool = False,
    ) -> Standing:
        """Score the champion on the validation rows, and test its rates on the ``untested``.

        Those are all but the test rows: a rate needs no outcome, so all of them count. A refitted
        copy may have learned most of them by heart, so its validation rows are tested alone too.
        """
        few, many = champion.on(validation), champion.on(untested)
        here, overall = (
            group_rates(people, sample).set_index(["attribute", "group"])
            for people, sample in ((validation, few), (untested, many))
        )
        rates = overall["approval_rate"]
        of_reference = (rates / overall["impact_ratio"]).groupby("attribute").transform("max")
        ratios = (rates / of_reference).where(overall["people"] >= _LEAST_FOR_A_FIGURE)
        ratios = ratios.drop(here["impact_ratio"].dropna().index)
        is_disparate = _rates_differ(many) or (is_refitted and _rates_differ(few))
        least = max(worst_off(many)[2] - Z * ratio_error(many), 0)
        return cls(scores_of(few), is_disparate, least, ratios.sort_values().to_dict())


def _rates_differ(sample: Sample) -> bool:
    """Pearson's chi-squared test for each attribute, with Bonferroni's correction.

    Estimated groups are tested pair by pair.
    """
    chances = []
    for codes in sample.groupings:
        compared = np.flatnonzero(mark_compared(np.bincount(codes, sample.person_weights > 0)))
        people, approved = effective_counts(sample, codes, compared)
        if len(people) > 1 and 0 < (rate := approved.sum() / people.sum()) < 1:
            statistic = ((approved - rate * people) ** 2 / (people * rate * (1 - rate))).sum()
            chances.append(chdtrc(len(people) - 1, statistic))
    for groups in sample.estimated:
        found = sample.estimate(groups, sample.decisions)
        pairs = [*combinations(np.flatnonzero(mark_compared(found.sizes)).tolist(), 2)]
        chances += [len(pairs) * found.p_values(base)[other] for base, other in pairs]
    attributes = len(sample.groupings) + len(sample.estimated)
    return bool(min(chances, default=1) * attributes < SIGNIFICANCE)
