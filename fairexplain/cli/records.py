"""Naming the model to examine: a saved one, a study's candidate, or a model file."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import common
from fairexplain.errors import FairexplainError, require_known

Study = Annotated[str | None, Option(metavar="ID", help="Use a study's candidate.")]
Candidate = Annotated[int | None, Option(help="Default: the chosen one, or the knee.")]
MODEL_FILES = "A file of skops, LightGBM, XGBoost or CatBoost or, with --trusted, of joblib."
ModelFile = Annotated[Path | None, Option(help=MODEL_FILES)]
Trusted = Annotated[
    bool, Option("--trusted", help="Allow a joblib file. Reading one runs any code in it.")
]
Threshold = Annotated[
    float | None,
    Option(help="The cut-off on the probability of the favorable decision, or on --score."),
]
FavorableDecision = Annotated[
    str | None, Option(help="The decision that people want. Default: as --favorable.")
]
Decision = Annotated[
    str | None, Option(help="With no model, the past decisions. Default: the target.")
]
Score = Annotated[str | None, Option(metavar="COLUMN", help="With no model, the scores.")]
FavorableSide = Annotated[
    str | None, Option(metavar="below|above", help="The favored side of the cut-off on --score.")
]
ChallengerThreshold = Annotated[float | None, Option(help="The challenger's cut-off.")]
DataOrId = Annotated[
    str | None,
    Argument(metavar="[DATA]", help="An example's name, a file, openml:ID, or a saved model's id."),
]
Source = Annotated[str, Argument(metavar="ID", help="A study, a model from add-model, or cards.")]
Actionable = Annotated[
    list[str] | None, Option(help="A variable that can change. Repeats. Default: those on record.")
]
Desired = Annotated[str | None, Option(help="The desired label. Default: the favorable one.")]
MustHold = Annotated[
    bool, Option("--must-hold", help="Only advice that holds for variants and other candidates.")
]

_UNLABELED = (
    "This file gives a number, such as the chance of class 1, and names no class. For decisions, "
    "give --favorable-decision 0 or 1, and --threshold: the least chance of that class. To approve "
    "up to a 20% chance of default: --favorable-decision 0 --threshold 0.8."
)


def opened(key: str, candidate: int | None) -> api.Case:
    case = api.open_case(key, candidate)
    common.tell(api.warnings_of(case))
    return case


def is_saved(source: str, *of_data: object) -> bool:
    """Whether ``source`` names a saved model. With any option ``of_data``, it names data."""
    return api.is_case_id(source) and not any(of_data) and not Path(source).exists()


def of_files(
    data: fx.Dataset,
    file: Path | None,
    trusted: bool,
    favorable_decision: str | None,
    threshold: float | None,
) -> api.Case:
    """A record that is not stored. With no model file, it is of past decisions."""
    if file is None:
        if threshold is not None:
            raise FairexplainError("--threshold needs --model or --score.")
        return api.Case("", f"The outcomes recorded in {data.name}", None, data)
    model = with_rule(api.read_model(file, trusted), data, favorable_decision, threshold)
    return api.Case("", file.name, model, data, cautions=tuple(model.cautions))


def with_rule(
    file: api.ModelFile,
    data: fx.Dataset,
    favorable_decision: str | None,
    threshold: float | None,
    features: list[str] | None = None,
) -> Any:
    model, is_stated = file.model, threshold is not None and favorable_decision is not None
    if file.is_unlabeled and not (data.is_regression or is_stated):
        if threshold is None:
            common.tell([_UNLABELED])
        elif data.favorable not in (0, 1):  # a label of the data could stand for either class
            raise FairexplainError(_UNLABELED)
    if threshold is None and not (favorable_decision or features):
        return model
    wanted = favorable_decision or model.favorable
    wanted = data.favorable if wanted is None else wanted
    return fx.wrap(model, favorable=wanted, threshold=threshold, features=features or None)


def overridden(case: api.Case, **flags: Any) -> api.Case:
    """With the flags that were given in place of its settings, for this command only."""
    given = {name: value for name, value in flags.items() if value is not None}
    return case.changed(**given) if given else case


def desired_in(label: str | None, at_least: float | None, at_most: float | None) -> Any:
    return label if at_least is None and at_most is None else (at_least, at_most)


def person_in(case: api.Case, row: object, pairs: list[str] | None) -> api.Person:
    """A row or, with none, someone typed in. ``pairs`` are the values of ``--value``."""
    original = {} if row is None else {n: v.iloc[0] for n, v in api.row_of(case, row).items()}
    edits: dict[str, Any] = {}
    for name, text in common.assignments(pairs or ()):
        require_known([name], [*case.people, *case.dataset.frame], "column in --value")
        edits[name] = text or None
        if text and name in case.people and api.kind_of(case.people[name]) == "numeric":
            with suppress(ValueError):  # the verb names what is no number
                edits[name] = int(text) if text.lstrip("-").isdecimal() else float(text)
    if row is not None:
        require_known(edits, case.people.columns, "column in --value")
    person = api.Person("", None if row is None else str(row), original, edits)
    common.tell(person.warnings(case.data))
    return person
