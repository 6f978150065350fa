"""The flags that name a case (a saved model, a study's candidate or files), its rule and a person.

They are only read here. The library sets them against what is stored.
"""

from __future__ import annotations

import csv
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import common
from fairexplain.cli.flag_groups import Without
from fairexplain.cli.tables import TableFlags
from fairexplain.errors import FairexplainError, require_known

Source = Annotated[
    str, Argument(metavar="ID", help="A study, a model from add-model, cards or scorecard.")
]
DataOrId = Annotated[
    str | None,
    Argument(metavar="[DATA]", help="An example's name, a file, openml:ID, or a saved model's id."),
]
OtherRows = Annotated[
    str | None, Argument(metavar="[ROWS]", help="A file of other people than the model's own.")
]
HoldoutFavorable = Annotated[
    list[str] | None,
    Option(help="The favorable outcome as the other rows spell it, if otherwise. Repeats."),
]
Study = Annotated[str | None, Option(metavar="ID", help="Use a study's candidate.")]
Candidate = Annotated[int | None, Option(help="Default: the chosen one, or the knee.")]
TestRows = Annotated[bool, Option("--test", help="Use a chosen candidate's test rows.")]
MODEL_FILES = (
    "A file of skops, ONNX, LightGBM, XGBoost or CatBoost, a table of points or, with --trusted, "
    "a file of joblib."
)
ModelFile = Annotated[Path | None, Option(help=MODEL_FILES)]
Trusted = Annotated[
    bool, Option("--trusted", help="Allow a joblib file. Reading one runs any code in it.")
]

Threshold = Annotated[
    str | None,
    Option(
        metavar="CUT-OFF",
        help="Such as 20%, 0.2 or 530. Alone, it keeps the scale and side of the model's rule or, "
        "with no rule, is the least chance of the favorable decision; a percentage then needs "
        "--favorable-side. With own, a classifier decides by itself.",
    ),
]
FavorableSide = Annotated[
    str | None, Option(metavar="below|above", help="The side of the cut-off that is approved.")
]
ScoreOf = Annotated[
    list[str] | None,
    Option(metavar="CLASS", help="The class whose chance is cut. Default: 1. Repeats."),
]
FavorableDecision = Annotated[
    list[str] | None,
    Option(help="The decision that people want. Default: the model's, or --favorable. Repeats."),
]
Refer = Annotated[
    str | None,
    Option(metavar="END", help="Refer those past the cut-off up to this score, or none."),
]
Knockouts = Annotated[
    list[str] | None,
    Option(
        "--knockout",
        metavar="CONDITION REASON",
        help='Also refuse whoever meets it, as in "late > 2" "Late payments". Repeats.',
    ),
]
RemovedKnockouts = Annotated[
    list[str] | None,
    Option("--remove-knockout", metavar="CONDITION", help="One to remove, or all. Repeats."),
]
ConfirmKnockouts = Annotated[
    bool, Option("--confirm-knockouts", help="They are as meant, though they look unlikely.")
]
AllowReversed = Annotated[
    bool,
    Option("--allow-reversed", help="Go on though the decisions clearly run against the outcomes."),
]
RecordedScore = Annotated[
    str | None,
    Option(metavar="COLUMN", help="The scores that the model gave in use. It must reproduce them."),
]
TrainingRows = Annotated[
    bool | None,
    Option("--training-rows/--no-training-rows", help="Whether it was fitted on its data."),
]
Levels = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=A,B,C", help='Its levels by code, "quoted" if they have a comma. Repeats.'
    ),
]
Iterations = Annotated[int | None, Option(help="How many rounds a booster predicts with.")]
Missing = Annotated[
    float | None, Option(help="The number that XGBoost takes as missing. With nan, none is.")
]
GivenAs = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=FORM", help="Give it as written, read, fraction or percentage. Repeats."
    ),
]
Filled = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=VALUE", help="What fills its gaps for the model. Repeats."),
]
ConfirmedColumns = Annotated[
    list[str] | None,
    Option("--confirm-column", help="One that is right, though the model saw no such values."),
]
Decision = Annotated[
    str | None, Option(help="With no model, the past decisions. Default: the target.")
]
Score = Annotated[str | None, Option(metavar="COLUMN", help="With no model, the scores.")]
ChallengerThreshold = Annotated[
    str | None, Option(metavar="CUT-OFF", help="The challenger's cut-off.")
]
ChallengerSide = Annotated[
    str | None, Option(metavar="below|above", help="The side that the challenger approves.")
]

Row = Annotated[int | None, Option(help="The person's row in the data, from 0.")]
PersonId = Annotated[
    str | None, Option("--id", help="The person's identifier, such as an application number.")
]
Actionable = Annotated[
    list[str] | None, Option(help="A variable that can change. Repeats. Default: the model's own.")
]
Up = Annotated[list[str] | None, Option(help="A variable that can only rise. Repeats.")]
Down = Annotated[list[str] | None, Option(help="A variable that can only fall. Repeats.")]
Either = Annotated[list[str] | None, Option(help="A variable that can go either way. Repeats.")]
Allow = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=LEVEL", help="A level that a variable can change to. Repeats."),
]
Desired = Annotated[str | None, Option(help="The desired label. Default: the favorable one.")]
Survival = Annotated[
    float | None,
    Option(metavar="SHARE", help="The share of advice, such as 0.85, that must survive a refit."),
]
Others = Annotated[
    list[str] | None,
    Option(
        "--other",
        metavar="ID",
        help="A saved model for --must-hold, or to stand for a refit that cannot be made. Repeats.",
    ),
]
OrBetter = Annotated[
    bool | None,
    Option(
        "--or-better/--no-or-better",
        help="Only options that still work if the person goes further.",
    ),
]
MustHold = Annotated[
    bool, Option("--must-hold", help="Only advice that holds for variants and other candidates.")
]
Work = Annotated[
    int | None,
    Option(metavar="ROWS", help="One person's budget, in rows scored. At first, 500000."),
]
Seed = Annotated[int | None, Option(help="Default: the saved model's, if it has one.")]

#: Joins a knock-out's condition and reason. No word of a command line can hold it.
_PAIRED = "\0"
_IN_POINTS = (
    "A table of points decides by a cut-off and its side, as in --threshold 530 --favorable-side "
    "above."
)
_UNLABELED = (
    "This file gives a number, such as the chance of class 1, and names no class. For decisions, "
    "give --threshold with --favorable-side, or with --favorable-decision 0 or 1. To approve up to "
    "a 20% chance of default: --threshold 20% --favorable-side below."
)


@dataclass(frozen=True)
class RuleFlags:
    """A decision rule, with its referral band and its knock-outs."""

    threshold: Threshold = None
    favorable_side: FavorableSide = None
    score_of: ScoreOf = None
    favorable_decision: FavorableDecision = None
    refer: Refer = None
    knockouts: Knockouts = None
    removed: RemovedKnockouts = None
    confirm_knockouts: ConfirmKnockouts = False
    allow_reversed: AllowReversed = False

    def read(self) -> dict[str, Any]:
        """These flags as settings. One that was not given is left out."""
        rule = common.given(
            threshold="own" if self.threshold == "own" else read_cut_off(self.threshold),
            favorable_side=self.favorable_side,
            score_of=self.score_of or None,
            favorable_decision=self.favorable_decision or None,
            allow_reversed=self.allow_reversed or None,
        )
        if self.refer is not None:
            rule["refer"] = False if self.refer == common.NONE else api.parse_band_end(self.refer)
        if self.knockouts or self.removed or self.confirm_knockouts:
            added = tuple(fx.Knockout(*pair.split(_PAIRED, 1)) for pair in self.knockouts or ())
            removed = tuple(self.removed or ())
            rule["knockouts"] = api.KnockoutChanges(added, removed, self.confirm_knockouts)
        return rule


#: A new file of scores has no classes, and no knock-outs to remove.
FileRuleFlags = Annotated[RuleFlags, Without("score_of", "removed")]


def pair_knockouts(words: list[str]) -> list[str]:
    """Make one word of the two after each --knockout, since Typer cannot repeat a pair."""
    paired: list[str] = []
    for word in words:
        is_reason = paired[-2:-1] == ["--knockout"] and _PAIRED not in paired[-1]
        if is_reason and not word.startswith("--"):
            paired[-1] += _PAIRED + word
        else:
            paired.append(word)
    return paired


def read_fitting(
    recorded_score: str | None,
    training_rows: bool | None,
    levels: list[str] | None,
    iterations: int | None,
    missing: float | None,
    given_as: list[str] | None,
    filled: list[str] | None,
    confirmed_columns: list[str] | None,
) -> dict[str, Any]:
    """The flags that say how a model was fitted, as settings. One not given is left out."""
    by_column = common.assignments(levels or (), "--levels", "COLUMN=A,B,C")
    fillings = common.assignments(filled or (), "--filled", "COLUMN=VALUE")
    return common.given(
        recorded_score=recorded_score,
        training_rows=training_rows,
        levels={column: next(csv.reader([names])) for column, names in by_column} or None,
        iterations=iterations,
        missing=missing,
        given_as=dict(common.assignments(given_as or (), "--given-as", "COLUMN=FORM")) or None,
        filled={column: api.meant(value) for column, value in fillings} or None,
        confirmed_columns=confirmed_columns or None,
    )


def read_cut_off(text: str | None) -> float | None:
    return None if text is None else api.parse_threshold(text)


def open_others(keys: list[str] | None) -> dict[str, api.Case] | None:
    """The saved models with these ids, or ``None`` if there are none."""
    return {key: api.open_case(key) for key in keys} if keys else None


def read_desired(label: str | None, at_least: float | None, at_most: float | None) -> Any:
    return label if at_least is None and at_most is None else (at_least, at_most)


def is_saved(source: str, model: Path | None, table: TableFlags) -> bool:
    """Whether ``source`` names a saved model. With a model file or a file's flags, it is data."""
    is_data = model is not None or table.needs_file
    return api.is_case_id(source) and not is_data and not Path(source).exists()


def from_files(
    source: str, table: TableFlags, file: Path | None, trusted: bool, settings: dict[str, Any]
) -> api.Case:
    """A case that is not stored. With no model file, it is of scores or past decisions."""
    data = table.load_examined(source)
    settings = table.over_file(settings, data)
    if file is None:
        if "threshold" in settings and settings.get("score") is None:
            raise FairexplainError("--threshold needs --model or --score.")
        return api.with_arguments(None, settings, data=data)
    read = api.read_model(file, trusted)
    require_named_class(read, data, settings)
    model = table.file.with_columns(read.model) if table.file else read.model
    return api.with_arguments(model, {"name": file.name, **settings}, data=data)


def require_named_class(file: api.ModelFile, data: fx.Dataset, rule: dict[str, Any]) -> None:
    """Refuse a bare booster's cut-off if nothing says which of its two classes is favorable.

    The data's favorable outcome says so only where the outcomes are 0 and 1 too.
    """
    if file.is_points and not data.is_regression and "favorable_side" not in rule:
        if "threshold" in rule:
            raise FairexplainError(_IN_POINTS)
        common.tell([_IN_POINTS])
    if not file.is_unlabeled or data.is_regression:
        return
    if "threshold" not in rule:
        common.tell([_UNLABELED])
    elif rule.keys().isdisjoint({"favorable_side", "favorable_decision"}):
        outcomes = [] if data.target is None else api.levels_in(data.frame[data.target])
        if not {data.favorable, *outcomes} <= {0, 1}:
            raise FairexplainError(_UNLABELED)


def read_other_rows(
    data: fx.Dataset,
    source: str | Path | None,
    favorable: list[str] | None = None,
    join: Path | None = None,
    identifier: Any = None,
) -> Any:
    """Other rows than ``data``, with their own favorable outcome and second table, if given."""
    if not (favorable or join):
        return source
    if source is None:
        flag = "--holdout-favorable" if favorable else "--join"
        raise FairexplainError(f"{flag} needs a file of other rows.")
    rows = api.open_like(data, source, join, identifier)
    return replace(rows, favorable=tuple(favorable or ()) or None)


def tell_of_holdout(case: api.Case, where: str = "the other rows") -> None:
    """Print what was changed or left out as the people to examine were read."""
    if case.holdout is not None:
        common.tell(f"In {where}: {note}" for note in case.holdout.notes)


def show_rule(case: api.Case, *, to_stderr: bool = False) -> None:
    """Print the policy in words, and how many people it approves, refers and refuses."""
    sentences = [case.rule_in_words]
    if case.favorable_decision is not None or case.settings.threshold is not None:
        try:
            sentences.append(api.approvals_in_words(case))
        except FairexplainError as error:  # a stored model that fails must still be correctable
            common.tell([error])
    common.show([" ".join(sentences)], to_stderr=to_stderr)


def tell_of_side(case: api.Case, rule: dict[str, Any]) -> None:
    """Point to --favorable-side where a cut-off with none reads like a limit on a risk."""
    settings = case.settings
    is_low = isinstance(rule.get("threshold"), float) and rule["threshold"] < 0.5
    if is_low and "favorable_side" not in rule and settings.favorable_side == "above":
        common.tell(["To decline above that cut-off instead, add --favorable-side below."])


def find_person(
    case: api.Case, row: int | None, identifier: str | None, pairs: list[str] | None
) -> api.Person:
    """One of the case's people or, if none is named, someone typed in.

    ``pairs`` are the values of ``--value``.
    """
    if row is not None and identifier is not None:
        raise FairexplainError("Name the person with --row or with --id, and not with both.")
    if identifier is not None:
        person = api.person_named(case, identifier)
    elif row is not None:
        person = api.person_at(case, row)
    else:
        person = api.Person("", None, {})
    columns = list(case.people)
    if person.row is None:
        columns += list(case.dataset.frame)
    edits: dict[str, Any] = {}
    for name, text in common.assignments(pairs or ()):
        require_known([name], columns, "column in --value")
        edits[name] = text or None
        if text and name in case.people and api.kind_of(case.people[name]) == "numeric":
            with suppress(ValueError):  # the verb names what is no number
                edits[name] = int(text) if text.lstrip("-").isdecimal() else float(text)
    person = replace(person, key="", edits=edits)
    common.tell(person.warnings(case.data))
    return person
