"""Which way is favorable, and the test for a direction that was set the wrong way round."""

from __future__ import annotations

from dataclasses import dataclass, field

from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.schema import Level
from fairexplain.metrics.metric import Sample

#: The chance of a false alarm for a model that knows nothing of the outcomes.
_SIGNIFICANCE = 0.001
#: On very many rows, a rule that has nothing to do with the outcome is significant too.
_HIGHEST_AUC = 0.45

#: How to turn the direction round, for a caller of ``audit`` and for everyone else.
SET_IN_PYTHON = (
    "Set the model's with fairexplain.wrap(model, favorable=...) or `favorable_decision`, and the "
    "data's with `favorable`. A function with a threshold must return the probability of the "
    "favorable decision."
)
SET_FOR_A_MODEL = (
    "Set the right favorable decision (under Your models, or with --favorable-decision on the "
    "command line), or correct the data's favorable outcome."
)
SET_FOR_PAST_DECISIONS = (
    "Choose the right favorable decision (--favorable-decision on the command line), or correct "
    "the data's favorable outcome."
)
SET_FOR_SCORES = (
    "Choose the other side of the cut-off as favorable (--favorable-side on the command line), or "
    "correct the data's favorable outcome."
)


@dataclass(frozen=True)
class Direction:
    """The favorable decision and, where outcomes are recorded, the favorable outcome."""

    decision: Level
    target: str | None = None
    outcome: Level | None = None
    remedy: str = SET_IN_PYTHON
    codebook: Codebook = field(default_factory=Codebook)
    #: For a file of scores, how the decision follows from them.
    rule: str = ""
    #: The column of past decisions.
    column: str | None = None

    def __str__(self) -> str:
        label, level = self.codebook.label, self.codebook.level
        # A model's decisions are spelled as the outcomes that it predicts.
        decision = self.rule or repr(level(self.column or self.target, self.decision))
        said = f"The favorable decision is {decision}"
        if self.outcome is None:
            return f"{said}."
        outcome = f"{level(self.target, self.outcome)!r} in {label(self.target)!r}"
        return f"{said}, and the favorable outcome is {outcome}."

    def reversal_notes(self, sample: Sample) -> list[str]:
        """A warning if the decisions do clearly worse than chance, by a Mann-Whitney test.

        It ranks by the score where there is one, since an extreme cut-off hides the direction.
        Without one, the AUC of the decisions is their balanced accuracy.
        """
        from scipy.stats import mannwhitneyu

        known = sample.with_outcome
        ranked = known.scores if sample.has("scores") else known.decisions.astype(float)
        good, bad = ranked[known.outcomes], ranked[~known.outcomes]
        if not (len(good) and len(bad)):
            return []
        test = mannwhitneyu(good, bad, alternative="less")
        auc = test.statistic / (len(good) * len(bad))
        if not (auc < _HIGHEST_AUC and test.pvalue < _SIGNIFICANCE):
            return []
        figure = f"AUC {auc:.2f}" if sample.has("scores") else f"balanced accuracy {auc:.1%}"
        return [
            "The direction is probably reversed, which mirrors every rate: against the outcomes, "
            f"the decisions do clearly worse than chance ({figure}). {self} {self.remedy}"
        ]
