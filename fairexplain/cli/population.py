"""``fairexplain population``"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import common, records
from fairexplain.cli.cohorts import Csv, numbered, summarize, write_tables
from fairexplain.errors import FairexplainError, listing

if TYPE_CHECKING:
    import pandas as pd


def population(
    key: records.Source,
    candidate: records.Candidate = None,
    test: Annotated[bool, Option("--test", help="Use a chosen candidate's test rows.")] = False,
    actionable: records.Actionable = None,
    up: Annotated[list[str] | None, Option(help="A variable that can only rise. Repeats.")] = None,
    down: Annotated[list[str] | None, Option(help="One that can only fall. Repeats.")] = None,
    desired: records.Desired = None,
    at_least: Annotated[float | None, Option(help="For a regression, the least desired.")] = None,
    at_most: Annotated[float | None, Option(help="For a regression, the most desired.")] = None,
    max_changes: Annotated[int | None, Option(help="The most changes in one option.")] = None,
    sensitive: common.Sensitive = None,
    bands: common.Bands = None,
    reference: common.Reference = None,
    weights: common.Weights = None,
    must_hold: records.MustHold = False,
    compare: Annotated[
        list[int] | None, Option(help="Another candidate to set beside it. Repeats.")
    ] = None,
    seconds: Annotated[float | None, Option(help="At most, for each person. Default: 5.")] = None,
    seed: int | None = None,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
    background: common.Background = False,
    csv: Csv = None,
    folder: common.Folder = None,
) -> None:
    """Find every refused person's options, and compare the sensitive groups.

    The options override the settings on record. The model then follows this run: `report`,
    `explain` and the dashboard use its limits.
    """

    common.require_writable(csv)
    api.Executor(workers, scheduler)  # refuses a wrong number of workers before a cohort is made
    if background and (csv or folder):
        raise FairexplainError("--background returns before there are tables. Leave one out.")
    case = records.opened(key, candidate).without_run
    if case.search is None and (compare or test):
        raise FairexplainError("--compare and --test need a study.")
    if both := sorted({*(up or ())} & {*(down or ())}):
        raise FairexplainError(f"{listing(both)} cannot go only up and also only down. Choose one.")
    listed = api.with_limits(case, actionable) if actionable else case.settings.actionable
    actions = {action.name: action for action in listed}
    directions: dict[str, Any] = dict.fromkeys(up or (), "up") | dict.fromkeys(down or (), "down")
    for name, direction in directions.items():
        actions[name] = replace(api.with_limits(case, name)[0], direction=direction)
    asked = records.overridden(
        case,
        actionable=list(actions.values()),
        desired=records.desired_in(desired, at_least, at_most),
        max_changes=max_changes,
        sensitive=sensitive or None,
        weights=weights,
        **common.policy_in(bands, reference),
        seconds=seconds,
        seed=seed,
        must_hold=must_hold or None,
        rows=case.search and ("test" if test else "validation"),
    )
    cohort, compared = api.cohort_for(asked, api.run_settings(asked)), {}
    api.update_case(case, cohort=cohort.id)
    if case.search is not None and compare:
        numbers = [case.candidate or 0, *compare]
        compared = {number: api.counterpart_for(cohort, case.search, number) for number in numbers}
    for each in {run.id: run for run in (cohort, *compared.values())}.values():
        if background:
            api.ensure_started(each, workers=workers, scheduler=scheduler)
            typer.echo(each.id)
        elif each.status != "finished":
            each.resume(workers=workers, scheduler=scheduler, progress=True)
    if not background:
        tables = summarize(cohort)
        if case.search is not None and compared:
            tables |= _compared(case.search, compared)
        write_tables(tables, csv, folder)


def _compared(study: fx.Study, runs: dict[int, api.KeptCohort]) -> dict[str, pd.DataFrame]:

    from fairexplain.present.cohort import comparison_table

    found = api.compare_candidates(study, runs)
    common.show([comparison_table(found.models)])
    people = numbered(found.people)
    return {"models": found.models, "groups-by-model": found.groups, "people-by-model": people}
