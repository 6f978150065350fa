"""``fairexplain report``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import common, records
from fairexplain.errors import FairexplainError


def report(
    key: records.Source,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Default: report.html, or person.html.")
    ] = None,
    candidate: records.Candidate = None,
    choose: Annotated[
        str | None,
        Option(metavar="REASON", help="Choose the candidate first: a recorded look at the test."),
    ] = None,
    person: Annotated[
        str | None, Option(metavar="ROW", help="Write this person's letter instead.")
    ] = None,
    actionable: records.Actionable = None,
    desired: records.Desired = None,
    must_hold: records.MustHold = False,
) -> None:
    """Write the report on a saved model or a study's candidate, or one person's letter.

    Both use the settings on record, or those of the last `population` command.
    """

    output = output or Path("report.html" if person is None else "person.html")
    common.require_writable(output)
    if person is None and (actionable or desired or must_hold):
        raise FairexplainError(
            "--actionable, --desired and --must-hold go with --person. For the report, give them "
            "to `fairexplain population` first."
        )
    if (candidate, choose, person) == (None, None, None) and api.without_alternative(key):
        common.write_file(output, fx.report(key).encode())
        return
    case = api.open_case(key, candidate)
    if choose is not None:
        if case.search is None:
            raise FairexplainError("--choose needs a study. A brought model has no candidates.")
        case.search.choose(case.candidate, reason=choose)
        case = api.current(case)
    if person is None and case.search is not None and not case.is_chosen:
        draft = "so this is a draft without test scores. Add --choose REASON to choose it."
        common.tell([f"candidate {case.candidate} has not been chosen, {draft}"])
    actions = api.with_limits(case, actionable) if actionable else None
    case = records.overridden(
        case, actionable=actions, desired=desired, must_hold=must_hold or None
    )
    row = None if person is None else api.row_of(case, person)
    common.write_file(output, fx.report(case, person=row).encode())
