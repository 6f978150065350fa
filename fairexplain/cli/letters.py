"""``fairexplain letter`` and ``fairexplain codes``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import cases, common
from fairexplain.errors import FairexplainError
from fairexplain.paths import read_file

Template = Annotated[
    Path | None, Option(metavar="FILE", help="A refusal's layout: text with {reasons} in it.")
]


def letter(
    key: cases.Source,
    row: cases.Row = None,
    person_id: cases.PersonId = None,
    everyone: Annotated[bool, Option("--all", help="A zip, for everyone refused.")] = False,
    people: Annotated[
        str | None, Option(metavar="ROWS", help="A file of other people than the model's own.")
    ] = None,
    holdout_favorable: cases.HoldoutFavorable = None,
    value: Annotated[
        list[str] | None, Option(metavar="COLUMN=V", help="Change a value, as a what-if. Repeats.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Default: letter-ID.html, or letters.zip.")
    ] = None,
    candidate: cases.Candidate = None,
    actionable: cases.Actionable = None,
    up: cases.Up = None,
    down: cases.Down = None,
    either: cases.Either = None,
    allow: cases.Allow = None,
    desired: cases.Desired = None,
    must_hold: cases.MustHold = False,
    survival: cases.Survival = None,
    others: cases.Others = None,
    work: cases.Work = None,
    template: Template = None,
    allow_reversed: cases.AllowReversed = False,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
) -> None:
    """Write a person's letter: the decision, its reasons, and ways to change it.

    Ways change only variables with a stated direction or allowed levels. `fairexplain update` keeps
    those, and the sender's name, contact and wording.
    """
    is_named = row is not None or person_id is not None
    if is_named == everyone or (everyone and value):
        raise FairexplainError(
            "Name one person with --row or --id (and --value, if any), or give --all."
        )
    if everyone and others:
        raise FairexplainError(
            "--other is for one person's letter. Leave it out, or leave out --all."
        )
    if everyone:
        output = output or Path("letters.zip")
    common.require_writable(output)
    saved = api.open_case(key, candidate)
    allowed = common.assignments(allow or (), "--allow", "COLUMN=LEVEL")
    directions = up or (), down or (), either or ()
    asked = {
        "actionable": api.with_directions(saved, actionable, *directions, allowed),
        "desired": desired,
        "must_hold": must_hold or None,
        "survival": survival,
        "work": work,
        "template": read_template(template),
        "allow_reversed": allow_reversed or None,
    }
    saved = api.with_arguments(saved, asked)
    rows = cases.read_other_rows(saved.described, people, holdout_favorable)
    case = api.for_real_decision(_with_people(saved, rows))
    if reason := api.why_no_letter(case):
        raise FairexplainError(reason)
    if reason := api.why_fewer_ways(case):
        common.tell([f"{reason} Use --up, --down, --either or --allow."])
    if everyone and output is not None:
        fx.letters(saved, output, people=rows, workers=workers, scheduler=scheduler, progress=True)
        typer.echo(f"Wrote {output}.", err=True)
        return
    person = cases.find_person(case, row, person_id, value)
    text = api.letter_of(api.resolve(case, {}), person, cases.open_others(others))
    common.write_file(output or Path(api.letter_name(person)), text.encode())


def codes(
    key: cases.Source,
    rows: cases.OtherRows = None,
    candidate: cases.Candidate = None,
    holdout_favorable: cases.HoldoutFavorable = None,
    allow_reversed: cases.AllowReversed = False,
    csv: Annotated[Path, Option(help="The file to write.")] = Path("reason-codes.csv"),
) -> None:
    """Write up to four reason codes, the most adverse first, for everyone refused.

    Other ROWS, such as this week's applicants, need no outcomes.
    """
    common.require_writable(csv)
    saved = api.open_case(key, candidate)
    saved = api.with_arguments(saved, {"allow_reversed": allow_reversed or None})
    people = cases.read_other_rows(saved.described, rows, holdout_favorable)
    common.write_csv(csv, fx.reason_codes(_with_people(saved, people)))


def read_template(path: Path | None) -> str | None:
    if path is None:
        return None
    try:
        return read_file(path, "the template").decode("utf-8-sig")
    except UnicodeDecodeError:
        raise FairexplainError(f"{path} is not plain text. Save the template as UTF-8.") from None


def _with_people(saved: api.Case, rows: Any) -> api.Case:
    """The case on these other rows, if any. Print what the user should know of both."""
    case = api.with_arguments(saved, {}, people=rows)
    if rows is not None:
        cases.tell_of_holdout(case)
    common.tell(api.warnings_of(case))
    return case
