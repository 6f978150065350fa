"""A model from elsewhere, scored exactly as a study scored its own candidates."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from fairexplain.api.studies.study import Study
from fairexplain.datasets.groups import gap_groupings
from fairexplain.datasets.schema import levels_in
from fairexplain.fairness.decisions import RANDOM, Decisions
from fairexplain.fairness.direction import SET_FOR_A_MODEL, Direction
from fairexplain.fairness.groups import Cases
from fairexplain.fairness.labels import favorable_labels
from fairexplain.fairness.rates import widest_gaps
from fairexplain.models.base import Model
from fairexplain.search.scoring import fairness


@dataclass(frozen=True)
class Placing:
    """A model's point in a study's chart."""

    balanced_accuracy: float
    #: The study's second objective. A random model has no consistency, and so may have none.
    fairness: float | None
    rows: int
    warnings: tuple[str, ...]

    def beaten_by(self, candidates: pd.DataFrame) -> pd.DataFrame:
        """The candidates that are as good on both objectives and better on one."""
        lead = candidates[["balanced_accuracy", "fairness"]] - [
            self.balanced_accuracy,
            self.fairness,
        ]
        return candidates[(lead >= 0).all(axis=1) & (lead > 0).any(axis=1) & ~candidates["trivial"]]


def place(model: Model, study: Study) -> Placing:
    """Score ``model`` on the study's validation rows, under the study's variants."""
    evaluator = study._evaluator
    scored = evaluator.split.fold >= 0
    rows, outcome = evaluator.data.frame[scored], evaluator.outcome
    labels = pd.Series(model.predict(rows))
    outcomes = levels_in(evaluator.data.frame[outcome.target])
    wanted, good = favorable_labels(model, labels, outcomes, outcome.favorable, None)
    decisions = Decisions(model, rows, wanted)
    cases, objective = Cases.of(decisions.favored, rows[outcome.target], good), study.spec.objective
    confusions = list(map(cases.confusion, gap_groupings(rows, evaluator.spec.sensitive).values()))
    direction = Direction(wanted, outcome.target, good, SET_FOR_A_MODEL)
    warnings, second = direction.reversal_notes(cases, decisions.probability), None
    if objective != "consistency":
        second = fairness(widest_gaps(confusions), objective)
    elif decisions.is_random:
        warnings.append(RANDOM)
    else:
        second = float(decisions.agreement(evaluator.variants).mean())
    return Placing(confusions[0].balanced_accuracy, second, len(rows), tuple(warnings))
