"""``fairexplain cohorts``, and a cohort's results in a terminal."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from fairexplain.cli import common
from fairexplain.errors import FairexplainError

if TYPE_CHECKING:
    import pandas as pd

    from fairexplain.api.cohorts.cohort import KeptCohort

Csv = Annotated[Path | None, Option(help="Write the table of people to this file.")]

_TABLES = ("people", "groups", "gaps", "openers", "actions")


def cohorts(
    key: Annotated[str | None, Argument(metavar="[ID]", help="A cohort to show.")] = None,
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
    """List the cohorts, or show, stop, resume or delete one."""
    from fairexplain.api.cohorts.cohort import open_cohort

    if key is None and not (stop or resume or delete or csv or folder):
        _list(as_json)
        return
    if key is None or stop + resume + delete > 1:
        raise FairexplainError("Name one cohort, and at most one of --stop, --resume and --delete.")
    common.require_writable(csv)
    cohort = open_cohort(key)
    if delete:
        with common.warnings_as_notes():
            cohort.delete()
        return
    if stop:
        cohort.stop()
    if resume:
        cohort.resume(workers=workers, scheduler=scheduler, wait=not background, progress=True)
    write_tables(summarize(cohort), csv, folder)


def _list(as_json: bool) -> None:
    from fairexplain.api.cohorts.cohort import list_cohorts

    common.list_jobs(
        list_cohorts(),
        as_json,
        "There are no cohorts yet. Start one with `fairexplain population`.",
    )


def summarize(cohort: KeptCohort) -> dict[str, pd.DataFrame]:
    """Print the findings, and return the tables by name."""
    from fairexplain.api.cohorts.cohort import results_of
    from fairexplain.api.cohorts.of_subject import asked_in_words
    from fairexplain.recourse.cohorts.results import EVERYONE
    from fairexplain.recourse.cohorts.wording import conclusions, headline

    results, now = results_of(cohort), cohort.progress
    typer.echo(f"Cohort {cohort.id} of {cohort.name} is {now.status}: {now.words}. {now.error}")
    typer.echo(f"{asked_in_words(cohort)}\n\n{headline(results)}")
    groups = results.groups[results.groups["attribute"].isin(results.labels.columns)]
    if len(groups):
        columns = ["attribute", "group", "refused", "way_out", "no_way", "unknown", "effort_median"]
        common.show(groups[[*columns, "holds_variants", "holds_models"]].dropna(axis=1, how="all"))
    typer.echo("\n" + "\n".join(conclusions(results)))
    for row in results.actions[results.actions["attribute"] == EVERYONE].itertuples():
        typer.echo(f"{row.action}: helps {row.share:.1%} of the refused.")
    for note in cohort.notes:
        typer.echo(f"Note: {note}")
    tables = {name: getattr(results, name) for name in _TABLES}
    return tables | {"people": numbered(results.people), "summary": results.summary.to_frame().T}


def numbered(people: pd.DataFrame) -> pd.DataFrame:
    return people.rename_axis([name or "person" for name in people.index.names])


def write_tables(tables: dict[str, pd.DataFrame], csv: Path | None, folder: Path | None) -> None:
    common.write_csv(csv, tables["people"])
    common.write_tables(folder, tables)
