"""All that an owner can say about a model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationError

from fairexplain.api.options.arguments import several
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.schema import Level, plain
from fairexplain.errors import FairexplainError, require_known
from fairexplain.fairness.criteria import criteria_of
from fairexplain.fairness.scores import Side
from fairexplain.recourse.actions import Action, as_actions
from fairexplain.recourse.request import Distance, Extra, Interval, Method, Request
from fairexplain.recourse.rules import Rule

_Count = Annotated[int, Field(ge=1)]
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_CutOff = Annotated[float, Field(strict=True, allow_inf_nan=False)]
_Text = Annotated[str, Field(max_length=4000)]

#: The settings that change decisions or outcomes, and so every figure.
DECIDING = ("target", "favorable", "favorable_decision", "threshold")
#: Those that have an entry for some of the sensitive attributes.
BY_ATTRIBUTE = ("values", "bands", "reference")
#: Those that an audit's tables depend on, besides.
AUDITING = (
    *("sensitive", "proxy", *BY_ATTRIBUTE, "weights", "legitimate", "baseline"),
    *("decision", "score", "favorable_side"),
)
#: Those of the codebook that decide which rows can exist.
SHAPING = ("one_hot", "derived", "special")
#: The words that a letter takes from the lender.
LETTERHEAD = ("lender", "contact", "closing", "refusal", "approval")
#: Those that leave a population run as it is.
APART_FROM_RUNS = {
    *("proxy", "values", "legitimate", "baseline", "criteria", "rank_by", *LETTERHEAD),
    *("labels", "level_labels", "units", "reasons", "limits", "immutable"),
    *("challenger", "challenger_threshold", "purpose", "owner", "comments"),
}
#: Those that make a ``Request``, which calls ``actionable`` its actions.
REQUESTING = ("actionable", *(each.name for each in fields(Request)[1:]))


class Settings(Codebook):
    """Each is as for :func:`fairexplain.audit` or :func:`fairexplain.explain`.

    Only those that were stated are stored, so a new one needs a default that changes nothing.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")

    target: str | None = None
    favorable: Level | None = None
    decision: str | None = None
    favorable_decision: Level | None = None
    #: On the probability of the favorable decision, or on ``score``.
    threshold: _CutOff | None = None
    score: str | None = None
    favorable_side: Side | None = None
    sensitive: tuple[str, ...] = ()
    proxy: dict[str, tuple[Level, ...]] = {}
    values: dict[str, tuple[Level, ...]] = {}
    bands: dict[str, tuple[float, ...]] = {}
    reference: dict[str, Level] = {}
    weights: str | None = None
    legitimate: tuple[str, ...] = ()
    criteria: dict[str, float] = {}
    #: A digest of the earlier rows, which are stored beside the settings.
    baseline: str | None = None
    #: A saved model's id, or a column.
    challenger: str | None = None
    challenger_threshold: _CutOff | None = None
    #: The rows on which a study's candidate is examined.
    rows: Literal["validation", "test"] | None = None

    #: For the report: what the model is for, who answers for it, and a comment by finding.
    purpose: _Text = ""
    owner: _Text = ""
    comments: dict[str, _Text] = {}

    #: For a letter: who sends it, how to reach them, its last words, and each decision in theirs.
    lender: _Text = ""
    contact: _Text = ""
    closing: _Text = ""
    refusal: _Text = ""
    approval: _Text = ""

    actionable: tuple[Action, ...] = ()
    desired: Level | Interval | None = None
    tolerance: float | None = None
    rules: tuple[Rule, ...] = ()
    max_changes: _Count | None = None
    distance: Distance = Request.distance
    costs: dict[str, _Positive] = {}
    objectives: tuple[Extra, ...] = ()
    method: Method = Request.method
    population: _Count = Request.population
    generations: _Count = Request.generations
    partitions: _Count | None = None
    seconds: _Positive = Request.seconds
    seed: Annotated[int, Field(ge=0)] = Request.seed
    max_options: _Count = Request.max_options
    must_hold: bool = False
    #: The total by which options are ranked, where ``distance`` keeps each variable's own.
    rank_by: Literal["weighted", "euclidean"] = "weighted"

    @property
    def stated(self) -> dict[str, Any]:
        return {name: value for name, value in self if name in self.model_fields_set}

    @property
    def total(self) -> str:
        """How distances add up to the effort that options are ranked by."""
        return self.rank_by if self.distance == "each" else self.distance

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """``changes`` are as loosely typed as users give them, and ``None`` takes one back."""
        require_known(changes, type(self).model_fields, "setting")
        stated = {**self.stated, **changes}
        try:
            return type(self)(**{n: _tidy(n, v) for n, v in stated.items() if v is not None})
        except ValidationError as error:
            first = error.errors()[0]
            name = first["loc"][0]
            raise FairexplainError(f"{name}={stated[str(name)]!r}: {first['msg']}.") from None

    def to_json(self) -> str:
        return self.model_dump_json(include=self.model_fields_set)


def asked_by(request: Request) -> dict[str, Any]:
    """A request as settings."""
    return {"actionable": request.actions, **{n: getattr(request, n) for n in REQUESTING[1:]}}


def _tidy(name: str, value: Any) -> Any:
    if name == "actionable":
        return as_actions(value)
    if name == "criteria":
        return {key: each for key, each in criteria_of(value).items() if key in value}
    if name == "bands" and isinstance(value, Mapping):
        return {key: tuple(map(plain, several(edges))) for key, edges in value.items()}
    if name in ("sensitive", "legitimate"):
        return tuple(dict.fromkeys(map(str, several(value))))
    return several(value) if name in ("rules", "objectives") else _plain(value)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    return tuple(map(plain, value)) if isinstance(value, list | tuple) else plain(value)
