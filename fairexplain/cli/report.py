"""``fairexplain report``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from fairexplain.cli import common, subjects
from fairexplain.errors import FairexplainError


def report(
    key: subjects.Source,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Default: report.html, or person.html.")
    ] = None,
    candidate: subjects.Candidate = None,
    choose: Annotated[
        str | None,
        Option(metavar="REASON", help="Choose the candidate first: a recorded look at the test."),
    ] = None,
    person: Annotated[
        str | None, Option(metavar="ROW", help="Write this person's page to hand over instead.")
    ] = None,
    actionable: subjects.Actionable = None,
    desired: subjects.Desired = None,
    must_hold: subjects.MustHold = False,
) -> None:
    """Write the report on a study's candidate or a brought model, or one person's page."""
    from fairexplain.api.catalog import open_subject
    from fairexplain.api.options.advice import adviser_for
    from fairexplain.exports.handout import handout
    from fairexplain.exports.report import report_of

    output = output or Path("report.html" if person is None else "person.html")
    common.require_writable(output)
    if person is None and (actionable or desired or must_hold):
        raise FairexplainError(
            "--actionable, --desired and --must-hold go with --person. For the report, give them "
            "to `fairexplain population` first."
        )
    subject = open_subject(key, candidate)
    if choose is not None:
        if subject.study is None:
            raise FairexplainError("--choose needs a study. A brought model has no candidates.")
        subject.study.choose(subject.candidate, reason=choose)
    if person is not None:
        row = subjects.person_in(subject, person)
        options = {"actionable": actionable or None, "desired": desired}
        answer = adviser_for(subject, options, must_hold).explain(row)
        common.write_file(output, handout(subject, answer, desired).encode())
        return
    if subject.open_parts == ["validation"]:
        typer.echo(
            f"Note: candidate {subject.candidate} has not been chosen, so this is a draft without "
            "test scores. Add --choose REASON to choose it.",
            err=True,
        )
    common.write_file(output, report_of(subject).encode())
