"""``fairexplain check`` and ``fairexplain settings``: the review as it is repeated, and in CI."""

from __future__ import annotations

import traceback
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import cases, common, tables
from fairexplain.errors import FairexplainError

_FAILED, _MISTAKE = 1, 2


def check(
    source: Annotated[
        str, Argument(metavar="ID|ROWS", help="A saved model or a study, or else a file of rows.")
    ],
    rows: cases.OtherRows = None,
    model: cases.ModelFile = None,
    trusted: cases.Trusted = False,
    *,
    table: tables.Settled,
    baseline: common.Baseline = None,
    training_rows: cases.TrainingRows = None,
    criterion: common.Criterion = None,
    as_json: Annotated[bool, Option("--json", help="Print the findings as JSON.")] = False,
    strict: Annotated[bool, Option("--strict", help="An inconclusive finding fails too.")] = False,
) -> None:
    """Print an audit's findings, and exit with 1 if any is flagged, or 2 for a mistake.

    With a file of rows and --settings, it needs no workspace and stores nothing.
    """
    from fairexplain.present.findings import findings_as_json, findings_in_brief

    flags = common.given(
        baseline=baseline, training_rows=training_rows, criteria=common.read_criteria(criterion)
    )
    try:
        case = _open(source, rows, model, trusted, table, flags)
        audit = fx.audit(case)
        findings, notes = audit.findings, audit.notes
    except (FairexplainError, MemoryError, OSError):
        raise
    except Exception:  # Python would exit with 1, which here says that a finding is flagged
        traceback.print_exc()
        raise typer.Exit(_MISTAKE) from None
    subject = f"{case.label}, on {case.whom}"
    if as_json:
        typer.echo(findings_as_json(findings, subject, notes))
    else:
        common.show(findings_in_brief(findings, subject, notes))
    if findings["status"].isin(["flagged", "inconclusive"] if strict else ["flagged"]).any():
        raise typer.Exit(_FAILED)


def settings(
    key: cases.Source,
    output: Annotated[Path, Option("--output", "-o", help="The file to write.")] = Path(
        "settings.json"
    ),
) -> None:
    """Write a saved model's settings to a file, which add-model, audit and check take."""
    common.write_file(output, api.settings_to_bytes(api.open_case(key)))


def _open(
    source: str,
    rows: str | None,
    model: Path | None,
    trusted: bool,
    table: tables.TableFlags,
    flags: dict[str, Any],
) -> api.Case:
    if cases.is_saved(source, model, table):
        saved = api.open_case(source)
        if "criteria" in flags:  # each flag names one, and leaves the others as they are kept
            flags["criteria"] = saved.settings.criteria | flags["criteria"]
        if rows is not None:  # they are judged in the groups of its own people
            flags = api.fix_bands(saved) | flags
        people = cases.read_other_rows(
            saved.described, rows, None, table.join, saved.settings.identifier
        )
        case = api.with_arguments(saved, flags | table.dates, people=people)
        if rows is not None:
            cases.tell_of_holdout(case)
        return case
    if rows is not None:
        raise FairexplainError(
            "Give a saved model's id and a file of rows, or else one file and --settings."
        )
    if table.settings is None:
        raise FairexplainError(
            f"There is no saved model {source!r}. To check a file of rows, give --settings, which "
            "`fairexplain settings ID` writes."
        )
    return cases.from_files(source, table, model, trusted, flags)
