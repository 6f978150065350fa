"""``fairexplain report``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import cases, common
from fairexplain.errors import FairexplainError


def report(
    key: cases.Source,
    output: Annotated[Path, Option("--output", "-o", help="The file to write.")] = Path(
        "report.html"
    ),
    candidate: cases.Candidate = None,
    choose: Annotated[
        str | None,
        Option(metavar="REASON", help="Choose the candidate first: a recorded look at the test."),
    ] = None,
    allow_reversed: cases.AllowReversed = False,
    previous: Annotated[
        Path | None, Option(metavar="REPORT", help="An earlier report, to set beside this one.")
    ] = None,
) -> None:
    """Write the report on a saved model or a study's candidate, with its stored settings."""
    common.require_writable(output)
    if candidate is None and choose is None and api.without_alternative(key):
        common.write_file(output, fx.report(key, previous=previous).encode())
        return
    case = api.open_case(key, candidate)
    study = api.study_of(case)
    if choose is not None:
        if study is None:
            raise FairexplainError("--choose needs a study. A brought model has no candidates.")
        study.choose(case.candidate, reason=choose)
        case = api.current(case)
    if study is not None and not case.is_chosen:
        draft = "so this is a draft without test scores. Add --choose REASON to choose it."
        common.tell([f"candidate {case.candidate} has not been chosen, {draft}"])
    case = api.with_arguments(case, {"allow_reversed": allow_reversed or None})
    common.write_file(output, fx.report(case, previous=previous).encode())
