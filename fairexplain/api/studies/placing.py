"""A model from elsewhere, scored exactly as a study scored its own candidates."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from fairexplain.api.studies.study import Study
from fairexplain.datasets.groups import gap_groupings
from fairexplain.datasets.schema import levels_in
from fairexplain.fairness.decisions import Decisions
from fairexplain.fairness.labels import favorable_labels
from fairexplain.fairness.rates import Confusion, widest_gaps
from fairexplain.models.base import Model
from fairexplain.search.scoring import fairness


@dataclass(frozen=True)
class Placing:
    """A model's point in a study's chart."""

    balanced_accuracy: float
    #: The study's second objective.
    fairness: float
    rows: int

    def beaten_by(self, candidates: pd.DataFrame) -> pd.DataFrame:
        """The candidates that are as good on both objectives and better on one."""
        lead = candidates[["balanced_accuracy", "fairness"]] - [
            self.balanced_accuracy,
            self.fairness,
        ]
        return candidates[(lead >= 0).all(axis=1) & (lead > 0).any(axis=1) & ~candidates["trivial"]]


def place(model: Model, study: Study) -> Placing:
    """Score ``model`` on the study's validation rows, under the study's variants."""
    problem = study._problem
    scored = problem.split.fold >= 0
    rows, outcome = problem.data.frame[scored], problem.outcome
    labels = pd.Series(model.predict(rows))
    outcomes = levels_in(problem.data.frame[outcome.target])
    wanted, _ = favorable_labels(model, labels, outcomes, outcome.favorable, None)
    decisions = Decisions(model, rows, wanted)
    confusions = [
        Confusion.of(problem.truth[scored], decisions.favored, groups)
        for groups in gap_groupings(rows, problem.spec.sensitive).values()
    ]
    consistency = float(decisions.agreement(problem.variants).mean())
    second = fairness(
        {"consistency": consistency, **widest_gaps(confusions)}, problem.spec.objective
    )
    return Placing(confusions[0].balanced_accuracy, second, len(rows))
