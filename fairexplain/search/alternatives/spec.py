"""The specification of a search for alternatives."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, Field, model_validator

from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError, require_known
from fairexplain.fairness.estimated import ASSUMES
from fairexplain.metrics import METRICS
from fairexplain.metrics.metric import Metric
from fairexplain.models.families.family import Params, Space
from fairexplain.models.knockouts import Knockout
from fairexplain.pareto import ROUNDING
from fairexplain.search.alternatives import levers
from fairexplain.search.spec import LOCKOUT_SCORES, Spec

DEFAULT_TOLERANCE = 0.005
_Share = Annotated[float, Field(ge=0, le=1)]

#: What the validation and test rows are to the champion: its holdout, rows that are stated to be
#: new to it, rows that a refitted copy never saw, those of its own study, or none of these.
Exposure = Literal["unseen", "stated", "refitted", "shared", "unknown"]

_CAUTIONS = {
    "refitted": "The champion was refitted for this comparison: its figures are those of a copy "
    "with its settings, fitted on the search's training rows alone.",
    "shared": "The champion was picked on these validation rows in its own study. That study has "
    "the same test rows, and its own record of looks at them.",
    "unknown": "The champion may have been fitted on these rows, which would make its AUC look "
    "higher than it is.",
}


class ChampionLockouts(BaseModel, frozen=True, extra="forbid"):
    """The champion's own ``LOCKOUT_SCORES`` on one part of the rows. They need no refit."""

    locked_out: _Share
    unsettled: Annotated[int, Field(ge=0)]


class AboutChampion(BaseModel, frozen=True, extra="forbid"):
    """What a study records of its champion. It keeps this and the scores, not the model."""

    name: str
    #: The champion's id, if it is a saved model.
    id: str | None = None
    #: The saved model's settings that the search depends on, as they were. ``None`` for a search
    #: that is older than this record.
    settings: dict[str, Any] | None = None
    #: Its decision rule, as a sentence.
    rule: str = ""
    #: The share of the validation rows that it approves.
    approval_rate: Annotated[float, Field(gt=0, lt=1)]
    rows: Exposure
    #: Why it is compared as it is, if a refit was tried. It follows the word "since".
    why_not_refitted: str = ""
    #: Its knock-outs, which every candidate has too, and the sensitive attributes that they read.
    knockouts: tuple[Knockout, ...] = ()
    read_by_knockouts: tuple[str, ...] = ()
    #: The share of the validation rows that it refers. ``None`` if it has no referral band.
    referral_rate: _Share | None = None
    #: The attributes that it is compared by, and that are known only by probabilities.
    estimated: tuple[str, ...] = ()
    #: For the validation rows and the test rows, if the search looks at recourse.
    lockouts: dict[Literal["validation", "test"], ChampionLockouts] = Field(default_factory=dict)

    @property
    def caution(self) -> str:
        """What belongs beside every comparison with it, if anything."""
        if not self.estimated:
            return self.caution_on_rows
        by = f"Figures by {' and '.join(self.estimated)} are estimated, by a regression."
        return f"{self.caution_on_rows} {by} {ASSUMES}".lstrip()

    @property
    def caution_on_rows(self) -> str:
        caution = _CAUTIONS.get(self.rows, "")
        if self.why_not_refitted:
            return f"{caution} It could not be refitted, since {self.why_not_refitted}."
        return caution

    @property
    def inherited(self) -> list[str]:
        """Sentences on what becomes of its knock-outs and its referral band in a candidate."""
        said = []
        if self.knockouts:
            said.append(
                "Every candidate keeps the champion's knock-outs, which count in each approval "
                "rate and impact ratio. AUC is of the score alone."
            )
        if self.read_by_knockouts:
            said.append(
                f"A knock-out reads the sensitive {' and '.join(self.read_by_knockouts)}, so every "
                "candidate's decision does too, though its score does not."
            )
        if self.referral_rate:
            said.append(
                f"The champion refers {self.referral_rate:.1%} of the validation rows, who count "
                "as not approved. Each candidate gets a band that refers about as many."
            )
        elif self.referral_rate is not None:
            said.append(
                "The champion refers nobody in the validation rows, so no candidate has a band."
            )
        return said

    @property
    def label(self) -> str:
        """The champion's name for a legend or a heading, with its caution in a few words."""
        words = {"refitted": " (refitted)", "unknown": " (may have seen these rows)"}
        return f"Champion{words.get(self.rows, '')}"


class AlternativesSpec(Spec):
    """The settings of :func:`fairexplain.alternatives`. Its ``models`` are lanes."""

    error_score: ClassVar = "auc_error"

    objective: Literal["impact_ratio"] = "impact_ratio"
    proxy: None = None
    blend: Literal[False] = False
    floors: tuple[_Share, _Share] = (0, 0)

    champion: AboutChampion
    #: The columns that a candidate may read.
    columns: Annotated[tuple[str, ...], Field(min_length=1)]
    #: How well each of them alone predicts an attribute in the training rows, from 0 to 1.
    strengths: dict[str, _Share]
    reference: dict[str, Level] = Field(default_factory=dict)
    #: The column of sample weights.
    weights: str | None = None
    #: Whether the champion has a holdout with no outcomes, which the search cannot use.
    has_unused_holdout: bool = False
    #: Whether it has sample weights that the search did not use, as earlier versions did not.
    has_unused_weights: bool = False
    #: The directions that every candidate is fitted under, and that a recommended one is proved to
    #: keep. ``orders`` has the levels, from low to high, of those that state their own.
    monotone: dict[str, Literal["up", "down"]] = Field(default_factory=dict)
    orders: dict[str, tuple[Level, ...]] = Field(default_factory=dict)
    #: The most AUC that a recommended candidate may give up.
    tolerance: Annotated[float, Field(ge=0, le=0.5)] = DEFAULT_TOLERANCE
    #: The highest ``locked_out`` that a recommended candidate may have. 1 is no limit.
    max_locked_out: _Share = 1.0

    @property
    def weighs_recourse(self) -> bool:
        return False

    @property
    def metrics(self) -> tuple[Metric, Metric]:
        return METRICS["auc"], METRICS["impact_ratio"]

    @property
    def own_scores(self) -> tuple[str, ...]:
        lockouts = LOCKOUT_SCORES if self.recourse else ()
        return "impact_ratio", "approval_rate", "auc_error", "impact_ratio_error", *lockouts

    @property
    def main_scores(self) -> list[str]:
        return [
            "auc",
            "impact_ratio",
            "balanced_accuracy",
            *(["locked_out"] if self.recourse else []),
        ]

    def locks_out_too_many(self, scores: Any) -> Any:
        """For one candidate's scores, or for each row of a table of them."""
        return self.max_locked_out < 1 and scores["locked_out"] > self.max_locked_out + ROUNDING

    def is_useful(self, scores: Mapping[str, float]) -> bool:
        return not self.locks_out_too_many(scores)

    @property
    def droppable(self) -> list[str]:
        """The columns that may be dropped, the strongest proxies first. One always stays."""
        ranked = sorted(self.columns, key=lambda name: -self.strengths[name])
        return ranked[: min(len(ranked) - 1, levers.MOST_DROPPABLE)]

    def columns_of(self, params: Params) -> list[str]:
        dropped = levers.dropped_by(params, self.droppable)
        return [name for name in self.columns if name not in dropped]

    def space_of(self, model: str) -> Space:
        return levers.space_for(self._droppable_in(model))

    def effort_of(self, model: str) -> Callable[[Params], float]:
        return levers.effort

    def starts_of(self, model: str) -> list[Params]:
        return levers.starts_for(self._droppable_in(model))

    def _droppable_in(self, model: str) -> list[str]:
        """The columns that a lane may drop. A tilt works through the proxies, so it keeps them."""
        return self.droppable if model == levers.PLAIN else []

    @model_validator(mode="after")
    def _require_known_names(self) -> Self:
        require_known(self.models or [None], levers.LANES, "kind of alternative")
        require_known(self.columns, self.strengths, "column")
        return self

    @model_validator(mode="after")
    def _require_lockouts(self) -> Self:
        if self.recourse is None and self.max_locked_out < 1:
            raise FairexplainError(
                "This search did not measure who is locked out, so it cannot limit that. Search "
                "again with `recourse`."
            )
        if len(self.champion.lockouts) != (2 if self.recourse else 0):
            raise FairexplainError("Who is locked out is recorded for only some of the models.")
        return self
