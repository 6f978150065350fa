"""``fairexplain cohorts``, and a cohort's results in a terminal."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import common
from fairexplain.errors import FairexplainError

if TYPE_CHECKING:
    import pandas as pd

Csv = Annotated[Path | None, Option(help="Write the table of people to this file.")]

_TABLES = ("people", "groups", "gaps", "openers", "actions")


def cohorts(
    key: Annotated[str | None, Argument(metavar="[ID]", help="A population run to show.")] = None,
    as_json: Annotated[bool, Option("--json", help="List them as JSON.")] = False,
    stop: Annotated[bool, Option("--stop", help="Stop it. Finished people are kept.")] = False,
    resume: Annotated[bool, Option("--resume", help="Go on with the rest.")] = False,
    delete: Annotated[bool, Option("--delete", help="Delete it for good.")] = False,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
    background: common.Background = False,
    csv: Csv = None,
    folder: common.Folder = None,
) -> None:
    """List the population runs, or show, stop, resume or delete one."""

    if key is None and not (stop or resume or delete or csv or folder):
        none = "There are no cohorts yet. Start one with `fairexplain population`."
        common.list_jobs(fx.list_cohorts(), as_json, none)
        return
    if key is None or stop + resume + delete > 1:
        raise FairexplainError("Name one cohort, and at most one of --stop, --resume and --delete.")
    common.require_writable(csv)
    cohort = fx.open_cohort(key)
    if delete:
        with common.warnings_as_notes():
            cohort.delete()
        return
    if stop:
        cohort.stop()
    if resume:
        cohort.resume(workers=workers, scheduler=scheduler, wait=not background, progress=True)
    write_tables(summarize(cohort), csv, folder)


def summarize(cohort: api.KeptCohort) -> dict[str, pd.DataFrame]:
    """Print the findings, and return the tables by name."""
    from fairexplain.present.csv import with_named_rows

    now = cohort.progress
    state = f"Cohort {cohort.id} of {cohort.name} is {now.status}: {now.words}. {now.error}"
    common.show([state, cohort.in_words])
    common.show_sections(cohort.sections())
    tables = {name: getattr(cohort, name) for name in _TABLES}
    people = with_named_rows(cohort.people, "person")
    return tables | {"people": people, "summary": cohort.summary.to_frame().T}


def write_tables(tables: dict[str, pd.DataFrame], csv: Path | None, folder: Path | None) -> None:
    common.write_csv(csv, tables["people"])
    common.write_tables(folder, tables)
