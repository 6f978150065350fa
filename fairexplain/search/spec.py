"""A study's specification: everything, besides the data, that decides its results."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.groups import Cut
from fairexplain.datasets.schema import Level
from fairexplain.datasets.special import with_found_codes
from fairexplain.errors import FairexplainError, listing, require_known
from fairexplain.metrics import METRICS, OBJECTIVES
from fairexplain.metrics.metric import Metric
from fairexplain.models.families import FAMILIES
from fairexplain.models.families.family import MONOTONE, Params, Space
from fairexplain.recourse.request import Request
from fairexplain.search.presets import PRESETS, Comparison

_Share = Annotated[float, Field(ge=0, le=1)]
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]

DEFAULT_TRIALS = 50
#: For each objective that a study may have, the name of 1 minus it.
LOSSES = ("error", "unfairness", "locked_out")
#: What a candidate has besides every study's scores, if its study looks at recourse.
LOCKOUT_SCORES = ("locked_out", "unsettled")
#: The ``group_rules`` of a new study.
GROUP_RULES = 3
DEFAULT_MODELS = {
    "wide": ("logistic", "gradient_boosting", "random_forest"),
    "paper": ("random_forest", "mlp"),
}


class Spec(BaseModel):
    """See :func:`fairexplain.optimize` for the meaning of each field.

    It is stored as JSON, so a new field needs a default that keeps older studies as they were.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")
    #: The score that is the standard error of the first objective.
    error_score: ClassVar[str] = "standard_error"

    sensitive: tuple[str, ...]
    models: tuple[str, ...]
    proxy: dict[str, tuple[Level, Level]] | None = None
    values: dict[str, tuple[Level, ...]] | None = None
    bands: dict[str, tuple[float, ...] | Cut] = Field(default_factory=dict)
    #: Under 1, a special code is in a band, and a small group can be the reference. Under 2, only a
    #: declared code is set apart. A stored study keeps the rules that it was scored by.
    group_rules: Literal[1, 2, 3] = 1
    space: Literal["wide", "paper"] = "wide"
    objective: str = "consistency"
    blend: bool = True
    optimizer: Literal["smac", "random"] = "smac"
    trials: Annotated[int, Field(ge=1)] | None = DEFAULT_TRIALS
    #: In place of ``trials``, once trials are added to a search that went by time.
    trials_by_model: dict[str, Annotated[int, Field(ge=1)]] | None = None
    seconds: _Positive | None = None
    trial_seconds: _Positive = 3600
    trial_gigabytes: _Positive | None = None
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 42
    #: One for each objective.
    floors: tuple[_Share, ...] = (0.7, 0.7)
    folds: Annotated[int, Field(ge=2, le=20)] | None = None
    split_time: str | None = None
    split_group: str | None = None
    #: The experiment of the paper that it reruns.
    preset: str | None = None
    #: The changes that are open to people, if it matters who is locked out.
    recourse: Request | None = None
    #: The stated directions, which a booster may be constrained to keep.
    directions: dict[str, Literal["up", "down"]] = Field(default_factory=dict)

    @classmethod
    def checked(cls, **fields: Any) -> Self:
        try:
            return cls(**fields)
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0])
            raise FairexplainError(f"{name}={fields.get(name)!r}: {first['msg']}.") from None

    def changed(self, **fields: Any) -> Self:
        return self.checked(**{**self.model_dump(), **fields})

    def extended(
        self, trials: int | None, seconds: float | None, done: Sequence[str], spent: float
    ) -> Self:
        """With more budget. ``done`` is each trial's model, and ``spent`` the running time.

        Adding to one budget alone lifts the other, which may be spent already.
        """
        if trials is None and seconds is None:
            return self
        given = [added for added in (trials, seconds) if added is not None]
        if not all(isinstance(added, Real) and added > 0 for added in given):
            raise FairexplainError("The trials or seconds to add must be a number above 0.")
        out_of_time = self.seconds is not None and spent >= self.seconds
        budgets = {}
        for model in self.models if trials else ():
            planned = None if out_of_time else self.trials_of(model)
            budgets[model] = (planned or done.count(model)) + (trials or 0)
        is_even = len(set(budgets.values())) < 2
        return self.changed(
            trials=max(budgets.values(), default=None) if is_even else None,
            trials_by_model=None if is_even else budgets,
            seconds=seconds and max(self.seconds or 0, spent) + seconds,
        )

    @property
    def metrics(self) -> tuple[Metric, Metric]:
        """The first two objectives, which every study has."""
        return METRICS["balanced_accuracy"], OBJECTIVES[self.objective]

    @property
    def axes(self) -> list[str]:
        """The columns of a table of candidates that hold those two, higher being better."""
        return [self.metrics[0].name, "fairness"]

    @property
    def weighs_recourse(self) -> bool:
        """Whether ``locked_out`` is a third objective."""
        return self.recourse is not None

    @property
    def objectives(self) -> dict[str, Metric]:
        """Every objective, by the column that holds it with higher being better."""
        third = {"recourse": METRICS["locked_out"]} if self.weighs_recourse else {}
        return dict(zip(self.axes, self.metrics, strict=True)) | third

    @property
    def own_scores(self) -> tuple[str, ...]:
        """What its candidates have besides every study's scores."""
        return (*LOCKOUT_SCORES, "approval_rate", "fairness_error") if self.recourse else ()

    @property
    def main_scores(self) -> list[str]:
        """The metrics to show of every candidate: the objectives, and consistency."""
        first, *others = (metric.name for metric in self.objectives.values())
        return list(dict.fromkeys([first, "consistency", *others]))

    @property
    def published(self) -> dict[str, tuple[float, float]]:
        """For a preset, the paper's knee for each of its models."""
        printed = (each for each in self.comparisons if not each.is_swapped)
        return {each.model: (each.accuracy, each.consistency) for each in printed}

    @property
    def comparisons(self) -> list[Comparison]:
        """For a preset, the published knees that its models are compared with."""
        every = PRESETS[self.preset].comparisons if self.preset else []
        return [each for each in every if each.model in self.models]

    def trials_of(self, model: str) -> int | None:
        """The most trials that the model may have, if there is a limit."""
        return (self.trials_by_model or {}).get(model, self.trials)

    def grouping_codebook(self, data: Dataset) -> Codebook | None:
        """The codebook whose special codes are groups, if they are."""
        if self.group_rules < 3:
            return None if self.group_rules == 1 else data.codebook
        return with_found_codes(data.codebook, data.frame, self.sensitive, self.bands)

    def require_installed(self) -> None:
        """Refuse to search a family whose extra is not installed."""
        for model in FAMILIES.keys() & set(self.models):
            FAMILIES[model].require_installed()

    def space_of(self, model: str) -> Space:
        space = getattr(FAMILIES[model], self.space)
        return {**space, **MONOTONE} if self._may_constrain(model) else space

    def _may_constrain(self, model: str) -> bool:
        return self.space == "wide" and bool(self.directions) and FAMILIES[model].can_be_monotone

    def is_useful(self, scores: Mapping[str, float]) -> bool:
        """Whether the optimizer should learn from a candidate with these scores.

        A trivially fair one is perfectly consistent, and would draw the search to its corner.
        """
        return not scores["trivial"]

    def effort_of(self, model: str) -> Callable[[Params], float]:
        return FAMILIES[model].effort

    def starts_of(self, model: str) -> list[Params]:
        """What to try first, as changes to the defaults, so that first results are useful."""
        if self._may_constrain(model):
            return [{}, {"monotone": "stated"}]
        return [{}] if self.space == "wide" else []

    @model_validator(mode="after")
    def _require_a_floor_each(self) -> Self:
        count = 3 if self.weighs_recourse else 2
        if len(self.floors) != count:
            raise FairexplainError(
                f"floors={self.floors!r}: give one for each of the study's {count} objectives."
            )
        return self

    @model_validator(mode="after")
    def _require_known_names(self) -> Self:
        require_known([self.objective], OBJECTIVES, "objective")
        require_known(self.bands, self.sensitive, "sensitive attribute in `bands`")
        require_known(filter(None, [self.preset]), PRESETS, "preset")
        if not self.models:
            raise FairexplainError(f"No model is chosen. Choose from {listing(FAMILIES)}.")
        require_known(self.models, FAMILIES, "model")
        if spaceless := [model for model in self.models if self.space_of(model) is None]:
            published = [name for name, family in FAMILIES.items() if family.paper]
            raise FairexplainError(
                f"The paper has no space for {listing(spaceless)}. Use the wide space, or choose "
                f"from {listing(published)}."
            )
        return self


def trials_or_default(trials: int | None, seconds: float | None) -> int | None:
    return DEFAULT_TRIALS if trials is None and seconds is None else trials


def with_third_floor(floors: Any, third: float) -> Any:
    """Add the floor on recourse where only the first two are given."""
    return (*floors, third) if isinstance(floors, Sequence) and len(floors) == 2 else floors
