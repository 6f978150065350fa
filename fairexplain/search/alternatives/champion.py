"""The champion as a study knows it: by its score and its decision for each of the study's rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from fairexplain.datasets.groups import mark_compared
from fairexplain.metrics.metric import Sample
from fairexplain.search.alternatives.scoring import EvaluationSet, group_rates, scores_of

#: The chance that groups which the champion treats alike are taken to differ.
SIGNIFICANCE = 0.01


@dataclass(frozen=True, eq=False)
class Champion:
    #: The probability of the favorable decision, or a score on which higher is better.
    scores: np.ndarray
    decisions: np.ndarray

    def on(self, people: EvaluationSet) -> Sample:
        return people.sample(self.scores[people.rows], self.decisions[people.rows])


@dataclass(frozen=True)
class Standing:
    """Where the champion stands on the validation rows."""

    scores: dict[str, float]
    #: Whether its approval rates differ between groups by more than chance.
    is_disparate: bool
    #: The groups too small to judge there, by their ratio on all but the test rows, if any.
    left_out: dict[tuple[str, str], float]

    @classmethod
    def of(cls, champion: Champion, validation: EvaluationSet, untested: EvaluationSet) -> Standing:
        """Score the champion on the validation rows, and test its rates on the ``untested``.

        Those are all but the test rows: a rate needs no outcome, so all of them count.
        """
        few, many = champion.on(validation), champion.on(untested)
        judged_here, overall = (
            group_rates(people, sample).set_index(["attribute", "group"])["impact_ratio"]
            for people, sample in ((validation, few), (untested, many))
        )
        left_out = overall.drop(judged_here.dropna().index).sort_values().to_dict()
        return cls(scores_of(few), _rates_differ(many), left_out)


def _rates_differ(sample: Sample) -> bool:
    """Pearson's chi-squared test for each attribute, with Bonferroni's correction."""
    chances = []
    for codes in sample.groupings:
        compared = mark_compared(np.bincount(codes))
        people, approved = (np.bincount(codes, w)[compared] for w in (None, sample.decisions))
        rate = approved.sum() / people.sum()
        if len(people) > 1 and 0 < rate < 1:
            statistic = ((approved - rate * people) ** 2 / (people * rate * (1 - rate))).sum()
            chances.append(chdtrc(len(people) - 1, statistic))
    return bool(min(chances, default=1) * len(sample.groupings) < SIGNIFICANCE)
