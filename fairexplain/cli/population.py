"""``fairexplain population``"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from fairexplain.cli import common, subjects
from fairexplain.cli.cohorts import Csv, numbered, summarize, write_tables
from fairexplain.errors import FairexplainError, listing

if TYPE_CHECKING:
    import pandas as pd

    from fairexplain.api.cohorts.cohort import KeptCohort
    from fairexplain.api.studies.study import Study


def population(
    key: subjects.Source,
    candidate: subjects.Candidate = None,
    test: Annotated[bool, Option("--test", help="Use a chosen candidate's test rows.")] = False,
    actionable: subjects.Actionable = None,
    up: Annotated[list[str] | None, Option(help="A variable that can only rise. Repeats.")] = None,
    down: Annotated[list[str] | None, Option(help="One that can only fall. Repeats.")] = None,
    desired: subjects.Desired = None,
    at_least: Annotated[float | None, Option(help="For a regression, the least desired.")] = None,
    at_most: Annotated[float | None, Option(help="For a regression, the most desired.")] = None,
    max_changes: Annotated[int | None, Option(help="The most changes in one option.")] = None,
    sensitive: common.Sensitive = None,
    must_hold: subjects.MustHold = False,
    compare: Annotated[
        list[int] | None, Option(help="Another candidate to set beside it. Repeats.")
    ] = None,
    seconds: Annotated[float, Option(help="At most, for each person.")] = 5.0,
    seed: int = 0,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
    background: common.Background = False,
    csv: Csv = None,
    folder: common.Folder = None,
) -> None:
    """Find every refused person's options, and compare the sensitive groups."""
    from fairexplain.api.catalog import open_subject
    from fairexplain.api.cohorts.comparison import counterpart_for
    from fairexplain.api.cohorts.of_subject import cohort_for, ensure_started, settings_of
    from fairexplain.api.jobs.executor import Executor
    from fairexplain.api.options.arguments import actions_for
    from fairexplain.recourse.actions import Action

    common.require_writable(csv)
    Executor(workers, scheduler)  # refuses a wrong number of workers before a cohort is made
    if background and (csv or folder):
        raise FairexplainError("--background returns before there are tables. Leave one out.")
    subject = open_subject(key, candidate)
    if subject.study is None and (compare or test):
        raise FairexplainError("--compare and --test need a study.")
    if both := sorted({*(up or ())} & {*(down or ())}):
        raise FairexplainError(f"{listing(both)} cannot go only up and also only down. Choose one.")
    limited = {name: Action(name, direction="up") for name in up or ()}
    limited |= {name: Action(name, direction="down") for name in down or ()}
    actions = {action.name: action for action in actions_for(subject.data, actionable or None)}
    options: dict[str, Any] = {
        "actionable": list((actions | limited).values()),
        "desired": desired if at_least is None and at_most is None else (at_least, at_most),
        "max_changes": max_changes,
        "seconds": seconds,
        "seed": seed,
    }
    part = "test" if test else None
    common.tell(subject.warnings)
    settings = settings_of(
        subject, options, sensitive=sensitive or None, part=part, must_hold=must_hold
    )
    cohort, compared = cohort_for(subject, settings), {}
    if subject.study is not None and compare:
        numbers = [subject.candidate or 0, *compare]
        compared = {number: counterpart_for(cohort, subject.study, number) for number in numbers}
    for each in {run.id: run for run in (cohort, *compared.values())}.values():
        if background:
            ensure_started(each, workers=workers, scheduler=scheduler)
            typer.echo(each.id)
        elif each.status != "finished":
            each.resume(workers=workers, scheduler=scheduler, progress=True)
    if not background:
        tables = summarize(cohort)
        if subject.study is not None and compared:
            tables |= _compared(subject.study, compared)
        write_tables(tables, csv, folder)


def _compared(study: Study, runs: dict[int, KeptCohort]) -> dict[str, pd.DataFrame]:
    from fairexplain.api.cohorts.comparison import compare_candidates, side_by_side

    found = compare_candidates(study, runs)
    typer.echo("\nCandidates compared on validation rows")
    common.show(side_by_side(found.models).reset_index())
    people = numbered(found.people)
    return {"models": found.models, "groups-by-model": found.groups, "people-by-model": people}
