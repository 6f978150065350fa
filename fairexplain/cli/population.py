"""``fairexplain population``"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import cases, common
from fairexplain.cli.cohorts import Csv, summarize, write_tables
from fairexplain.errors import FairexplainError

if TYPE_CHECKING:
    import pandas as pd


def population(
    key: cases.Source,
    candidate: cases.Candidate = None,
    test: cases.TestRows = False,
    actionable: cases.Actionable = None,
    up: cases.Up = None,
    down: cases.Down = None,
    desired: cases.Desired = None,
    at_least: Annotated[float | None, Option(help="For a regression, the least desired.")] = None,
    at_most: Annotated[float | None, Option(help="For a regression, the most desired.")] = None,
    max_changes: Annotated[int | None, Option(help="The most changes in one option.")] = None,
    sensitive: common.Sensitive = None,
    bands: common.Bands = None,
    reference: common.Reference = None,
    weights: common.Weights = None,
    or_better: cases.OrBetter = None,
    must_hold: cases.MustHold = False,
    survival: cases.Survival = None,
    compare: Annotated[
        list[int] | None, Option(help="Another candidate to set beside it. Repeats.")
    ] = None,
    work: cases.Work = None,
    seconds: Annotated[
        float | None, Option(help="Another way to give --work: 100000 each. It is no deadline.")
    ] = None,
    seed: cases.Seed = None,
    keep: Annotated[
        bool, Option("--keep", help="Store this run's limits as the model's own.")
    ] = False,
    allow_reversed: cases.AllowReversed = False,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
    background: common.Background = False,
    csv: Csv = None,
    folder: common.Folder = None,
) -> None:
    """Find every refused person's options, and compare the sensitive groups.

    The options hold for this run only. With --keep, its limits become the model's own, which
    `report`, `explain`, `letter` and the dashboard use.
    """
    common.require_writable(csv)
    api.Executor(workers, scheduler)  # refuses a wrong number of workers before a cohort is made
    if background and (csv or folder):
        raise FairexplainError("--background returns before there are tables. Leave one out.")
    saved = api.open_case(key, candidate)
    common.tell(api.warnings_of(saved))
    study = api.study_of(saved)
    if study is None and (compare or test):
        raise FairexplainError("--compare and --test need a study.")
    arguments = {
        "actionable": api.with_directions(saved, actionable, up or (), down or ()),
        "desired": cases.read_desired(desired, at_least, at_most),
        "max_changes": max_changes,
        "or_better": or_better,
        "sensitive": sensitive or None,
        "weights": weights,
        **common.read_groups(bands, reference),
        "work": work,
        "seconds": seconds,
        "seed": seed,
        "must_hold": must_hold or None,
        "survival": survival,
        "allow_reversed": allow_reversed or None,
    }
    if study is not None:
        arguments["rows"] = "test" if test else "validation"
    case = api.resolve(saved, api.convert_seconds(arguments))
    cohort, compared = api.cohort_for(case), {}
    if study is not None and compare:
        numbers = [saved.candidate or 0, *compare]
        compared = {number: api.counterpart_for(cohort, study, number) for number in numbers}
    if keep:
        saved = api.update_case(saved, cohort=cohort.id)
    for run in {run.id: run for run in (cohort, *compared.values())}.values():
        if background:
            api.ensure_started(run, workers=workers, scheduler=scheduler)
            typer.echo(run.id)
        elif run.status != "finished":
            run.resume(workers=workers, scheduler=scheduler, progress=True)
    if not background:
        tables = summarize(cohort)
        if study is not None and compared:
            tables |= _show_comparison(study, compared)
        write_tables(tables, csv, folder)
    common.tell(_notes_on_keeping(saved, case, keep))


def _notes_on_keeping(saved: api.Case, run: api.Case, is_kept: bool) -> Iterator[str]:
    """Say whether the saved model's report will use the run."""
    limits = api.SEARCHING
    if is_kept:
        yield "This run's limits are now the model's own."
    elif any(getattr(run.settings, name) != getattr(saved.settings, name) for name in limits):
        yield (
            "These limits were for this run only, and the model and its report keep their own. "
            "Add --keep to store them as the model's own."
        )
        return
    if changed := saved.changed_since(run.recorded(api.Affects.COHORT), api.Affects.COHORT):
        yield f"The report will not use this run, which differs from the model in {changed}."


def _show_comparison(study: fx.Study, runs: dict[int, api.KeptCohort]) -> dict[str, pd.DataFrame]:
    """Print the candidates side by side, and return the tables by name."""
    from fairexplain.present.cohort import comparison_table
    from fairexplain.present.csv import with_named_rows

    found = api.compare_candidates(study, runs)
    common.show([comparison_table(found.models)])
    people = with_named_rows(found.people, "person")
    return {"models": found.models, "groups-by-model": found.groups, "people-by-model": people}
