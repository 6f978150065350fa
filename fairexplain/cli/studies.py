"""The commands that manage studies."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import cases, common
from fairexplain.cli.optimize import Csv, require_results, summarize


def studies(as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False) -> None:
    """List the studies, with their status and progress."""
    common.list_jobs(
        fx.list_studies(),
        as_json,
        "There are no studies yet. Start one with `fairexplain optimize`.",
    )


def resume(
    key: common.StudyId,
    add_trials: Annotated[int | None, Option(help="More trials for each model.")] = None,
    add_seconds: Annotated[float | None, Option(help="More seconds for the study.")] = None,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
    background: common.Background = False,
    csv: Csv = None,
) -> None:
    """Run a study to the end of its budget, or add to the budget."""
    require_results(csv, background)
    study = fx.open_study(key)
    study.resume(
        add_trials=add_trials,
        add_seconds=add_seconds,
        workers=workers,
        scheduler=scheduler,
        wait=not background,
        progress=True,
    )
    summarize(study, csv, background)


def stop(key: common.StudyId) -> None:
    """Stop a study. Its finished trials are kept."""
    study = fx.open_study(key)
    study.stop()
    typer.echo(f"Study {study.id} is {study.status}.")


def rename(key: common.StudyId, name: str) -> None:
    """Rename a study."""
    fx.open_study(key).update(name=name)


def floors(
    key: common.StudyId,
    accuracy: Annotated[float, Argument(help="The least balanced accuracy, from 0 to 1.")],
    fairness: Annotated[float, Argument(help="The least of the second objective, from 0 to 1.")],
    recourse: Annotated[
        float | None, Argument(help="The least share of every group that is not locked out.")
    ] = None,
) -> None:
    """Move a study's floors, and print the front and the knee that follow."""
    study = fx.open_study(key)
    study.update(floors=[floor for floor in (accuracy, fairness, recourse) if floor is not None])
    summarize(study, csv=None, background=False)


def lockouts(
    key: common.StudyId,
    candidate: Annotated[int | None, Option(help="Default: the recommended one.")] = None,
) -> None:
    """Print who is locked out under a candidate of a search for recourse."""
    for section in fx.open_study(key).lockouts(candidate).sections():
        common.show(section.blocks())


def delete(
    key: cases.Source, yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False
) -> None:
    """Delete a study or a brought model, and its data once nothing else needs that.

    It first prints what depends on it, and what stays.
    """
    study = None if key.startswith(("m-", "d-")) else fx.open_study(key)
    name = fx.list_models().get(key, key) if study is None else study.name
    dependents = api.dependents_of(key)
    common.show(dependents.in_words())
    if dependents.cohorts:
        typer.echo(f"Population runs that go with it: {dependents.cohorts:,}.")
    if not yes:
        typer.confirm(f"Delete {name!r} for good?", abort=True)
    with common.warnings_as_notes():
        if study is None:
            api.delete_model(key)
        else:
            study.delete()


def log(key: common.StudyId) -> None:
    """Print why a study's failed trials, or its job, failed."""
    study = fx.open_study(key)
    failed = study.trials.query("status == 'failed'")
    for trial in failed.itertuples():
        typer.echo(f"Trial {trial.trial}, {trial.model}, {trial.hyperparameters}\n{trial.log}\n")
    typer.echo(study.progress.error or f"Failed trials: {len(failed)}.")


def export(
    key: common.StudyId,
    file: Annotated[Path, Argument(help="Where to write.")],
    candidate: Annotated[
        int | None, Option(help="Write this candidate's model, and not the study.")
    ] = None,
) -> None:
    """Write a study with its data, or one of its models, as one file free of pickles."""

    study = fx.open_study(key)
    common.require_writable(file)
    if candidate is None:
        content = api.study_to_bytes(study)
    else:
        content = api.model_to_bytes(api.open_candidate(study, candidate))
    common.write_file(file, content)


def import_(file: Path) -> None:
    """Add an exported study to the workspace, and print its id."""
    typer.echo(fx.import_study(file).id)
