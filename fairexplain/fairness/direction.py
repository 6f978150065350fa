"""Which labels are favorable, and the test for a direction that was set the wrong way round.

A wrong guess would turn every rate upside down without a sign. So a label that cannot be found is
refused, and so are decisions that clearly run against the outcomes.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import Codebook, spelling
from fairexplain.datasets.dataset import MOST_CLASSES
from fairexplain.datasets.schema import Labels, Level, as_tuple, find_labels, kind_of, levels_in
from fairexplain.errors import FairexplainError, listing
from fairexplain.metrics.metric import Sample
from fairexplain.models.decision import HOW_TO_STATE, favorable_decision

#: A model that knows nothing of the outcomes is this far below chance once in a thousand times.
_BEYOND_CHANCE = NormalDist().inv_cdf(0.999)
#: On very many rows, a rule that has nothing to do with the outcome is significant too.
_HIGHEST_AUC = 0.45


class ReversedDirection(FairexplainError):
    """The decisions favor those with the worse outcomes. ``finding`` says so, without a remedy."""

    def __init__(self, finding: str, remedy: str = HOW_TO_STATE) -> None:
        super().__init__(finding, remedy)
        self.finding, self._remedy = finding, remedy

    def __str__(self) -> str:
        return (
            f"{self.finding} {self._remedy} Or correct the favorable outcome. If the direction is "
            "as you mean it, set allow_reversed=True (--allow-reversed)."
        )


@dataclass(frozen=True)
class Direction:
    """Who is approved and, where outcomes are recorded, which of them is favorable."""

    #: The decision rule, as a sentence.
    rule: str
    target: str | None = None
    outcome: Labels | None = None
    codebook: Codebook = field(default_factory=Codebook)

    def __str__(self) -> str:
        if self.target is None or self.outcome is None:
            return self.rule
        outcome = quoted(self.outcome, self.target, self.codebook)
        return (
            f"{self.rule} The favorable outcome is {outcome} in {self.codebook.label(self.target)}."
        )

    def reversal(self, sample: Sample, against: str = "the outcomes") -> str | None:
        """Say so if the decisions do clearly worse than chance against the outcomes."""
        auc, z = rank_test(sample)
        if not (auc < _HIGHEST_AUC and z < -_BEYOND_CHANCE):
            return None
        figure = f"AUC {auc:.2f}" if sample.has("scores") else f"balanced accuracy {auc:.1%}"
        return (
            "The direction is reversed, which would mirror every rate: "
            f"against {against}, the decisions do clearly worse than chance ({figure}). {self}"
        )


def rank_test(sample: Sample) -> tuple[float, float]:
    """The AUC against the outcomes, and Mann and Whitney's z for its distance from a half.

    It ranks by the score where there is one, since an extreme cut-off hides the direction. Without
    one, the AUC of the decisions is their balanced accuracy.
    """
    known = sample.has_score_and_outcome
    ranked = (sample.scores if sample.has("scores") else sample.decisions)[known]
    is_good, people = sample.outcomes[known], int(known.sum())
    good = int(is_good.sum())
    pairs = good * (people - good)
    _, level, ties = np.unique(ranked, return_inverse=True, return_counts=True)
    if not pairs or len(ties) == 1:
        return 0.5, 0.0
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[level]
    wins = ranks[is_good].sum() - good * (good + 1) / 2
    tied = (ties.astype(float) ** 3 - ties).sum() / (people * (people - 1))
    return float(wins / pairs), float(
        (wins - pairs / 2) / np.sqrt(pairs * (people + 1 - tied) / 12)
    )


def quoted(labels: Labels, column: str | None, codebook: Codebook) -> str:
    """Values of a column in the owner's words, such as "repays", or 1 or 2."""
    names = (codebook.level(column, label) for label in as_tuple(labels))
    return " or ".join(f'"{name}"' if isinstance(name, str) else spelling(name) for name in names)


def classes_in(values: pd.Series, what: str) -> tuple[Level, ...]:
    classes = levels_in(values)
    if kind_of(values) == "numeric" and len(classes) > MOST_CLASSES:
        raise FairexplainError(
            f"{what} is a quantity ({listing(classes, 3)}), and an audit needs classes. Cut it at "
            "a threshold first. For a model's scores, fairexplain.wrap does that."
        )
    return classes


def favorable_among_decisions(
    decisions: Sequence[Level],
    own: Labels | None,
    outcomes: Sequence[Level],
    favorable: Labels | None,
    *,
    are_all: bool,
) -> Labels:
    """The favorable decision, as the ``decisions`` spell it: their ``own``, or else ``favorable``.

    Unless these ``are_all`` the possible decisions, everyone may have been refused. The label may
    then be absent, if the outcomes vouch for its spelling or there is only one decision.
    """
    wanted = favorable_decision(own, favorable)
    if wanted is None:
        raise FairexplainError(
            f"Name the favorable outcome: one of {listing(outcomes or decisions)}."
        )
    possible = decisions
    if not are_all and set(decisions) <= set(outcomes) >= set(as_tuple(wanted)):
        possible = outcomes
    elif not are_all and len(decisions) == 1 and not outcomes:
        with suppress(FairexplainError):
            return find_labels(wanted, decisions, "the decisions")
        return wanted
    try:
        return find_labels(wanted, possible, "the decisions")
    except FairexplainError as error:
        if outcomes and set(decisions).isdisjoint(outcomes):
            raise FairexplainError(
                f"{error} The outcomes are spelled differently: name the favorable decision "
                "as well."
            ) from None
        raise


def favorable_among_outcomes(
    outcomes: Sequence[Level], favorable: Labels | None, decisions: Sequence[Level] = ()
) -> Labels | None:
    """The favorable outcome as the target spells it, or ``None`` where no outcome is recorded."""
    if not outcomes:
        return None
    if favorable is None:
        raise FairexplainError(f"Name the favorable outcome: one of {listing(outcomes)}.")
    # Nobody may have had it, as long as the decisions vouch for its spelling.
    known = decisions if set(outcomes) <= set(decisions) else outcomes
    return find_labels(favorable, known, "the target")
