"""Naming the model to examine: a study's candidate, or a model file."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from fairexplain.cli import common
from fairexplain.errors import FairexplainError

if TYPE_CHECKING:
    import pandas as pd

    from fairexplain.api.subject import Subject

Study = Annotated[str | None, Option(metavar="ID", help="Use a study's candidate.")]
Candidate = Annotated[int | None, Option(help="Default: the chosen one, or the knee.")]
ModelFile = Annotated[Path | None, Option(help="A skops file, or a downloaded candidate.")]
Trusted = Annotated[
    bool, Option("--trusted", help="Allow a joblib file. Reading one runs any code in it.")
]
Threshold = Annotated[float | None, Option(help="The model's real cut-off.")]
FavorableDecision = Annotated[
    str | None, Option(help="The decision that people want. Default: as --favorable.")
]
Source = Annotated[str, Argument(metavar="ID", help="A study, or a model from add-model.")]
Actionable = Annotated[
    list[str] | None, Option(help="A variable that can change. Repeats. Default: the usual ones.")
]
Desired = Annotated[str | None, Option(help="The desired label. Default: the favorable one.")]
MustHold = Annotated[
    bool, Option("--must-hold", help="Only advice that holds for variants and other candidates.")
]


def of_candidate(key: str, candidate: int | None) -> Subject:
    from fairexplain.api.studies.study import open_study
    from fairexplain.api.subject import Subject

    subject = Subject.of_candidate(open_study(key), candidate)
    common.tell(subject.cautions)
    return subject


def with_model(
    subject: Subject,
    file: Path | None,
    trusted: bool,
    favorable_decision: str | None,
    threshold: float | None,
) -> Subject:
    from fairexplain.models.files import read_model
    from fairexplain.models.wrapped import wrap

    if file is None:
        if threshold is not None:
            raise FairexplainError("--threshold needs --model.")
        return subject
    model = read_model(file, trusted)
    if threshold is not None or favorable_decision:
        wanted = favorable_decision or model.favorable
        wanted = subject.data.favorable if wanted is None else wanted
        model = wrap(model, favorable=wanted, threshold=threshold)
    return replace(subject, label=file.name, model=model, cautions=tuple(model.cautions))


def person_in(subject: Subject, row: object) -> pd.DataFrame:
    """A person as the dashboard and the tables name them: by their row in the whole data."""
    people = subject.people if subject.study is None else subject.study.data.frame
    found = people[people.index.astype(str) == str(row)]
    if len(found) != 1:
        raise FairexplainError(
            f"{len(found)} people have the row {row}. The rows run from {people.index[0]} to "
            f"{people.index[-1]}."
        )
    return found
