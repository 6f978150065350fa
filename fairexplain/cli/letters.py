"""``fairexplain letter`` and ``fairexplain codes``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import common, records
from fairexplain.errors import FairexplainError


def letter(
    key: records.Source,
    row: Annotated[str | None, Option(help="The person's row, as in the dashboard.")] = None,
    everyone: Annotated[bool, Option("--all", help="A zip, for everyone refused.")] = False,
    value: Annotated[
        list[str] | None, Option(metavar="COLUMN=V", help="Change a value, as a what-if. Repeats.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Default: letter-ROW.html, or letters.zip.")
    ] = None,
    candidate: records.Candidate = None,
    actionable: records.Actionable = None,
    desired: records.Desired = None,
    must_hold: records.MustHold = False,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
) -> None:
    """Write a person's letter: the decision, its reasons, and ways to change it.

    `fairexplain update` keeps the sender's name, contact and wording.
    """
    if (row is None) != everyone or (everyone and value):
        raise FairexplainError("Name one person with --row (and --value, if any), or give --all.")
    common.require_writable(output)
    case = records.opened(key, candidate)
    actions = api.with_limits(case, actionable) if actionable else None
    asked = {"actionable": actions, "desired": desired, "must_hold": must_hold or None}
    case = records.overridden(case, **asked)
    if reason := api.why_no_letter(case):
        raise FairexplainError(reason)
    if everyone:
        common.require_writable(output := output or Path("letters.zip"))
        fx.letters(case, output, workers=workers, scheduler=scheduler, progress=True)
        typer.echo(f"Wrote {output}.", err=True)
        return
    person = records.person_in(case, row, value)
    text = api.letter_of(case, fx.explain(case, person.values(case.data)), person)
    common.write_file(output or Path(api.letter_name(person)), text.encode())


def codes(
    key: records.Source,
    candidate: records.Candidate = None,
    csv: Annotated[Path, Option(help="The file to write.")] = Path("reason-codes.csv"),
) -> None:
    """Write the four most adverse reason codes of everyone refused."""
    common.require_writable(csv)
    common.write_csv(csv, fx.reason_codes(records.opened(key, candidate)))
