"""All that an owner can say about a model. Each setting is declared once, with what it affects."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from enum import Flag, auto
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationError

from fairexplain.datasets.calendar import DateOrder, Period
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.groups import Cut
from fairexplain.datasets.policy import band_edges
from fairexplain.datasets.schema import Labels, Level, as_labels, as_tuple, plain
from fairexplain.errors import FairexplainError, require_known, require_type
from fairexplain.fairness.criteria import criteria_of
from fairexplain.models.decision import DecisionRule, Side, require_side
from fairexplain.models.knockouts import Knockout, as_knockouts
from fairexplain.models.unrecorded import Unrecorded
from fairexplain.recourse.actions import Action, as_actions, is_number
from fairexplain.recourse.request import Distance, Extra, Interval, Method, Request
from fairexplain.recourse.rules import Rule


class Affects(Flag):
    """The kinds of result that a setting can put out of date."""

    NOTHING = 0
    #: An audit's tables, and the statuses of its findings.
    AUDIT = auto()
    FINDINGS = auto()
    #: One person's options, everyone's, and the sentences that a cohort stores for letters.
    OPTIONS = auto()
    COHORT = auto()
    LETTERS = auto()
    ALTERNATIVES = auto()
    #: How a result is shown, and none of its figures.
    WORDING = auto()


@dataclass(frozen=True)
class Setting:
    """What is declared of a setting besides its type and its default."""

    #: Its name in a sentence, as in "the bands have changed".
    words: str
    affects: Affects = Affects.NOTHING


_AUDIT = Affects.AUDIT | Affects.FINDINGS
_OPTIONS = Affects.OPTIONS | Affects.COHORT
_GROUPS = _AUDIT | Affects.COHORT | Affects.ALTERNATIVES
_EVERYTHING = _GROUPS | _OPTIONS
_LABELS = Affects.LETTERS | Affects.WORDING

_RULE = Setting("the decision rule", _EVERYTHING)
_OUTCOME = Setting("the favorable outcome", _EVERYTHING)
_FITTED = Setting("how the model is asked", _EVERYTHING)
_METHOD = Setting("the method of the search", _OPTIONS)
_WORK = Setting("the work allowed for each person", _OPTIONS)
_CHALLENGER = Setting("the challenger")
_LETTER = Setting("the words of the letter")

#: Months of work for one person, and far within the integers that compiled code counts with.
MOST_WORK = 10**12

_Count = Annotated[int, Field(ge=1)]
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_Share = Annotated[float, Field(gt=0, lt=1)]
_Text = Annotated[str, Field(max_length=4000)]

#: The codebook's settings are declared with it, since a review has them too.
_OF_THE_CODEBOOK = {
    "one_hot": Setting("the one-hot sets", _EVERYTHING),
    "estimated": Setting("the estimated attributes", _EVERYTHING),
    "estimated_as": Setting("the estimated attributes", _EVERYTHING),
    "derived": Setting("the derived columns", _EVERYTHING),
    "special": Setting("the special codes", _EVERYTHING),
    "labels": Setting("the labels", _LABELS),
    "level_labels": Setting("the labels", _LABELS),
    "units": Setting("the units", _LABELS),
    "reasons": Setting("the reason codes", Affects.WORDING),
    "limits": Setting("the usual limits", Affects.WORDING),
    "immutable": Setting("what no person can change", Affects.WORDING),
}


class Settings(Codebook):
    """Each is as for the verb that takes it, such as :func:`fairexplain.audit`.

    Only those that were stated are stored, so a new one needs a default that changes nothing.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")

    name: Annotated[Annotated[str, Field(max_length=300)] | None, Setting("the name")] = None

    #: "own" leaves a classifier to decide by itself, whatever cut-off it was added with.
    threshold: Annotated[float | Literal["own"] | None, _RULE] = None
    favorable_side: Annotated[Side | None, _RULE] = None
    score_of: Annotated[Labels | None, _RULE] = None
    favorable_decision: Annotated[Labels | None, _RULE] = None
    #: The far end of the referral band.
    refer: Annotated[float | None, _RULE] = None
    knockouts: Annotated[tuple[Knockout, ...], Setting("the knock-outs", _EVERYTHING)] = ()
    #: With no model: the column of scores, and that of past decisions.
    score: Annotated[str | None, _RULE] = None
    decision: Annotated[str | None, _RULE] = None
    target: Annotated[str | None, Setting("the outcome", _EVERYTHING)] = None
    favorable: Annotated[Labels | None, _OUTCOME] = None
    #: Whether to go on though the decisions clearly run against the outcomes.
    allow_reversed: Annotated[bool, Setting("the direction", Affects.WORDING)] = False

    #: The column of the owner's own scores, which the model must reproduce.
    recorded_score: Annotated[str | None, Setting("the recorded scores", _AUDIT)] = None
    #: Whether the model was fitted on its data. With a holdout, it is taken to have been.
    training_rows: Annotated[
        bool | None, Setting("what the model was fitted on", _AUDIT | Affects.ALTERNATIVES)
    ] = None
    #: What a booster's file does not record, as for :func:`fairexplain.wrap`.
    levels: Annotated[dict[str, tuple[Level, ...]], _FITTED] = {}
    iterations: Annotated[_Count | None, _FITTED] = None
    missing: Annotated[float | Literal["nan"] | None, _FITTED] = None
    #: How a column is given to the model: as written, as read, or divided or multiplied by 100.
    given_as: Annotated[
        dict[str, Literal["written", "read", "fraction", "percentage"]], _FITTED
    ] = {}
    #: What was put in the gaps of a column before the model was fitted.
    filled: Annotated[dict[str, Level], _FITTED] = {}
    #: Columns that are right as they stand, though the model was fitted on no such values.
    confirmed_columns: Annotated[tuple[str, ...], Setting("the confirmed columns")] = ()

    #: A digest of the rows that replace the first holdout. ``False`` examines the data itself.
    holdout: Annotated[str | Literal[False] | None, Setting("the people", _GROUPS)] = None
    #: The rows on which a study's candidate is examined.
    rows: Annotated[
        Literal["validation", "test"] | None, Setting("the people", _AUDIT | Affects.COHORT)
    ] = None
    #: The column that identifies people. ``False`` numbers the rows.
    identifier: Annotated[
        str | Literal[False] | None, Setting("the identifier", Affects.COHORT | Affects.WORDING)
    ] = None
    #: The column that says when each row was decided on. ``False`` says that none does.
    date: Annotated[str | Literal[False] | None, Setting("the date", _AUDIT)] = None
    #: Settles dates that can be read in several ways, such as 03/04/2024.
    date_order: Annotated[DateOrder | None, Setting("the date", _AUDIT)] = None
    #: By default it follows from how many months the dates span.
    period: Annotated[Period | None, Setting("the period", _AUDIT)] = None

    sensitive: Annotated[tuple[str, ...], Setting("the sensitive attributes", _EVERYTHING)] = ()
    bands: Annotated[dict[str, tuple[float, ...] | Cut], Setting("the bands", _GROUPS)] = {}
    reference: Annotated[dict[str, Level], Setting("the reference groups", _GROUPS)] = {}
    weights: Annotated[str | None, Setting("the weights", _GROUPS)] = None
    proxy: Annotated[dict[str, tuple[Level, ...]], Setting("the proxy", _AUDIT)] = {}
    values: Annotated[dict[str, tuple[Level, ...]], Setting("the values tried", _AUDIT)] = {}
    legitimate: Annotated[tuple[str, ...], Setting("the legitimate columns", _AUDIT)] = ()
    #: The way in which each column gets better: with "up", more must never hurt. By default, the
    #: directions of the codebook's limits and of the actions.
    monotone: Annotated[dict[str, Literal["up", "down"]], Setting("the directions", _AUDIT)] = {}
    #: A digest of the earlier rows, which are stored beside the settings.
    baseline: Annotated[str | None, Setting("the baseline", _AUDIT)] = None
    criteria: Annotated[dict[str, float], Setting("the criteria", Affects.FINDINGS)] = {}
    seed: Annotated[int, Field(ge=0), Setting("the seed", _AUDIT | _OPTIONS)] = Request.seed

    #: A saved model's id, or a column. A column of scores has a rule of its own.
    challenger: Annotated[str | None, _CHALLENGER] = None
    challenger_threshold: Annotated[float | None, _CHALLENGER] = None
    challenger_side: Annotated[Side | None, _CHALLENGER] = None

    #: For the report: what the model is for, who answers for it, and a comment by finding.
    purpose: Annotated[_Text, Setting("the purpose")] = ""
    owner: Annotated[_Text, Setting("the owner")] = ""
    comments: Annotated[dict[str, _Text], Setting("the comments")] = {}
    #: For each comment, the settings under which it was written.
    commented_under: Annotated[dict[str, dict[str, Any]], Setting("the comments")] = {}

    #: For a letter: who sends it, how to reach them, its last words, and each decision in theirs.
    lender: Annotated[_Text, _LETTER] = ""
    contact: Annotated[_Text, _LETTER] = ""
    closing: Annotated[_Text, _LETTER] = ""
    refusal: Annotated[_Text, _LETTER] = ""
    approval: Annotated[_Text, _LETTER] = ""
    #: The layout of a refusal: plain text with placeholders. Empty for the usual one.
    template: Annotated[str, Field(max_length=20_000), _LETTER] = ""

    actionable: Annotated[tuple[Action, ...], Setting("what may change", _OPTIONS)] = ()
    desired: Annotated[Level | Interval | None, Setting("the desired outcome", _OPTIONS)] = None
    tolerance: Annotated[float | None, Setting("the desired outcome", _OPTIONS)] = None
    rules: Annotated[tuple[Rule, ...], Setting("the rules between variables", _OPTIONS)] = ()
    max_changes: Annotated[_Count | None, Setting("the most changes", _OPTIONS)] = None
    distance: Annotated[Distance, Setting("the distance", _OPTIONS)] = Request.distance
    costs: Annotated[dict[str, _Positive], Setting("the costs", _OPTIONS)] = {}
    objectives: Annotated[tuple[Extra, ...], Setting("the objectives", _OPTIONS)] = ()
    method: Annotated[Method, _METHOD] = Request.method
    population: Annotated[_Count, _METHOD] = Request.population
    generations: Annotated[_Count, _METHOD] = Request.generations
    partitions: Annotated[_Count | None, _METHOD] = None
    work: Annotated[_Count, Field(le=MOST_WORK), _WORK] = Request.work
    max_options: Annotated[_Count, _METHOD] = Request.max_options
    or_better: Annotated[bool, Setting("whether options must be dependable", _OPTIONS)] = False
    must_hold: Annotated[bool, Setting("whether advice must hold", _OPTIONS)] = False
    survival: Annotated[_Share | None, Setting("how much advice must survive", _OPTIONS)] = None
    #: The total by which options are ranked, where ``distance`` keeps each variable's own.
    rank_by: Annotated[
        Literal["weighted", "euclidean"], Setting("the order of the options", Affects.LETTERS)
    ] = "weighted"

    @property
    def stated(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set}

    @property
    def total(self) -> str:
        """How distances add up to the effort that options are ranked by."""
        return self.rank_by if self.distance == "each" else self.distance

    @property
    def request(self) -> Request:
        """What is asked about each person."""
        return Request(self.actionable, **{name: getattr(self, name) for name in REQUEST[1:]})

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """With these changes, as loosely typed as users give them. ``None`` takes one back."""
        require_known(changes, type(self).model_fields, "setting")
        changes = dict.fromkeys(self._outdated_by(changes)) | dict(changes)
        given = {name: _typed(name, value) for name, value in changes.items() if value is not None}
        try:
            checked = type(self)(**given)
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0])
            raise FairexplainError(
                f"`{name}` cannot be {changes[name]!r}: {first['msg']}."
            ) from None
        kept = {name: value for name, value in self.stated.items() if name not in changes}
        return self.of(kept | checked.stated)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Settings whose values have been checked already."""
        return _unset(cls).model_copy(update=dict(values))

    def to_json(self) -> str:
        return self.model_dump_json(include=self.model_fields_set)

    def plain_values(self, names: Collection[str]) -> dict[str, Any]:
        """These settings as JSON holds them, without those that are ``None``."""
        values = json.loads(self.model_dump_json(include=set(names), warnings=False))
        return {name: value for name, value in values.items() if value is not None}

    def _outdated_by(self, changes: Mapping[str, Any]) -> list[str]:
        """The settings that only qualify another one, and so go when that is replaced."""
        return [
            follower
            for name, followers in _FOLLOWERS.items()
            if name in changes and _plain(changes[name]) != getattr(self, name)
            for follower in followers
        ]


#: The settings that state a model's decision rule.
RULE = ("threshold", "favorable_side", "score_of", "favorable_decision", "refer")
#: Those that complete a booster's file.
UNRECORDED = tuple(each.name for each in fields(Unrecorded))
#: Those that say how a model is asked, and so change its scores.
ASKING = (*UNRECORDED, "given_as", "filled")
#: Those that only a model from elsewhere can have.
OF_A_BROUGHT_MODEL = (*ASKING, "recorded_score", "training_rows", "confirmed_columns")
#: The settings that say who is approved, and against which outcomes.
DECIDING = (*RULE, *ASKING, "knockouts", "score", "decision", "target", "favorable", "holdout")
#: Those that name a column which describes nobody.
RESULT_COLUMNS = ("target", "decision", "score", "weights", "recorded_score", "date")
#: Those that make a ``Request``, which calls the first of them its actions. Its deadline is none.
REQUEST = ("actionable", *(each.name for each in fields(Request)[1:] if each.name != "seconds"))
#: Those and the further demands on advice: all that says how options are searched for.
SEARCHING = (*REQUEST, "must_hold", "survival")
#: Those that have an entry for some of the sensitive attributes.
BY_ATTRIBUTE = ("values", "bands", "reference")

_FOLLOWERS = {
    "desired": ["tolerance"],
    "challenger": ["challenger_threshold", "challenger_side"],
}
_COLUMNS = ("target", "score", "decision", "weights", "identifier", "recorded_score", "date")
_BY_COLUMN = (*BY_ATTRIBUTE, "proxy", "monotone", "costs", "levels", "given_as", "filled")
_EXAMPLES = {
    "bands": "a dict by sensitive attribute",
    "reference": "a dict by sensitive attribute",
    "values": "a dict by sensitive attribute",
    "proxy": "one column and two of its levels, such as {'relationship': ('Husband', 'Wife')}",
    "monotone": "a dict by column, such as {'income': 'up', 'debts': 'down'}",
    "costs": "a dict by variable",
    "levels": "a dict by column",
    "given_as": "a dict by column",
    "filled": "a dict by column",
}


@cache
def declared() -> dict[str, Setting]:
    """Every setting's declaration, by its name."""
    own = {
        name: each
        for name, field in Settings.model_fields.items()
        for each in field.metadata
        if isinstance(each, Setting)
    }
    return own | _OF_THE_CODEBOOK


@cache
def affecting(results: Affects) -> tuple[str, ...]:
    """The names of the settings on which any of these results depends."""
    return tuple(name for name, each in declared().items() if each.affects & results)


def with_column_names(values: dict[str, Any], columns: Collection[Any]) -> dict[str, Any]:
    """Settings hold names as text. A user's own frame may number its columns instead."""
    own = {str(name): name for name in columns if not isinstance(name, str)}

    def named(name: Any) -> Any:
        if name is None or name is False or name in columns:
            return name
        return own.get(name, name) if isinstance(name, str) else str(name)

    values = values | {name: named(values[name]) for name in _COLUMNS if name in values}
    for name in values.keys() & {"sensitive", "legitimate", "confirmed_columns"}:
        values[name] = tuple(map(named, values[name]))
    for name in values.keys() & {*_BY_COLUMN}:
        values[name] = {named(column): entry for column, entry in values[name].items()}
    for name in values.keys() & {"actionable", "rules"}:
        values[name] = tuple(each.renamed(named) for each in values[name])
    return values


@cache
def _unset(kind: type[Settings]) -> Any:
    return kind()


def _typed(name: str, value: Any) -> Any:
    """A value as users give it, in the form that its field takes."""
    if name in _BY_COLUMN:
        require_type(value, Mapping, f"`{name}` must be {_EXAMPLES[name]}")
        return {
            str(key): _entry(name, key, each) for key, each in value.items() if each is not None
        }
    if name in _COLUMNS and value is not False:
        require_type(plain(value), str | int, f"`{name}` is the name of a column")
        return str(value)
    match name:
        case "name":
            require_type(value, str, "A name must be text")
            if not value.strip():
                raise FairexplainError("A name cannot be empty.")
            return value.strip()
        case "threshold" | "challenger_threshold" | "refer" if not _is_own(name, value):
            return DecisionRule(value).threshold
        case "favorable_side" | "challenger_side":
            require_side(value)
        case "favorable" | "favorable_decision" | "score_of":
            return as_labels(value)
        case "sensitive" | "legitimate" | "confirmed_columns":
            return tuple(dict.fromkeys(map(str, as_tuple(value))))
        case "actionable":
            return as_actions(as_tuple(value) if isinstance(plain(value), int) else value)
        case "knockouts":
            return as_knockouts(value)
        case "iterations" | "missing":
            return Unrecorded(**{name: value}).stated[name]
        case "survival" if not (is_number(value) and 0 < value < 1):
            raise FairexplainError(
                f"`survival` is a share above 0 and below 1, not {value!r}. For 85%, give 0.85."
            )
        case "criteria":
            return {key: each for key, each in criteria_of(value).items() if key in value}
        case "rules" | "objectives":
            value = as_tuple(value)
    if name in REQUEST:
        Request.require_valid(name, _plain(value))
    return _plain(value)


def _is_own(name: str, value: Any) -> bool:
    return name == "threshold" and isinstance(value, str) and value == "own"


def _entry(name: str, column: Any, entry: Any) -> Any:
    if name == "bands":
        return band_edges(column, entry)
    if name == "levels":
        return Unrecorded(levels={column: entry}).levels[str(column)]
    if name == "costs":
        Request.require_valid(name, {column: entry})
    if name in ("values", "proxy"):
        if isinstance(entry, str) or not isinstance(entry, Iterable):
            raise FairexplainError(f"`{name}` of {column!r} must be a list, not {entry!r}.")
        return _plain(tuple(entry))
    return _plain(entry)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    return tuple(map(plain, value)) if isinstance(value, list | tuple) else plain(value)
