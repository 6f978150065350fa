"""``fairexplain optimize``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import common, tables
from fairexplain.errors import FairexplainError

Csv = Annotated[Path | None, Option(help="Write every candidate to this file.")]
Seed = Annotated[int | None, Option(help="For the split and the search. Default: 42.")]


def optimize(
    data: common.Data,
    table: tables.Unaudited,
    bands: common.Bands = None,
    model: Annotated[
        list[str] | None,
        Option(help="A family, such as logistic, random_forest, mlp or sensei. Repeats."),
    ] = None,
    trials: Annotated[
        int | None, Option(help="For each model. Default: 50 without --seconds.")
    ] = None,
    seconds: Annotated[float | None, Option(help="For the whole study.")] = None,
    space: Annotated[str, Option(help="wide or paper.")] = "wide",
    objective: Annotated[
        str, Option(help="consistency, demographic_parity, equalized_odds or auc.")
    ] = "consistency",
    recourse: Annotated[
        bool, Option("--recourse", help="Add a third objective: how many are locked out.")
    ] = False,
    actionable: common.SearchActionable = None,
    or_better: Annotated[
        bool, Option("--or-better", help="With --recourse, a way out must hold further on too.")
    ] = False,
    proxy: Annotated[
        tuple[str, str, str] | None,
        Option(metavar="COLUMN A B", help="Remove the sensitive columns, and swap A and B."),
    ] = None,
    blend: Annotated[bool, Option(help="Try blends as well as each model's own score.")] = True,
    floors: Annotated[
        tuple[float, float] | None,
        Option(help="The least of the first two objectives, from 0 to 1."),
    ] = None,
    folds: common.Folds = None,
    split_time: common.SplitTime = None,
    split_group: common.SplitGroup = None,
    trial_seconds: Annotated[float, Option(help="End a trial that runs longer.")] = 3600,
    trial_gigabytes: Annotated[float | None, Option(help="End a trial that needs more.")] = None,
    seed: Seed = None,
    name: common.StudyName = None,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
    background: common.Background = False,
    csv: Csv = None,
) -> None:
    """Search models for the trade-off between balanced accuracy and fairness."""

    require_results(csv, background)
    dataset = table.load(data)
    common.tell([*dataset.notes, *fx.check_data(dataset)])
    study = fx.optimize(
        dataset,
        sensitive=table.sensitive or None,
        **common.given(bands=common.read_groups(bands, None)["bands"]),
        models=model or None,
        proxy={proxy[0]: proxy[1:]} if proxy else None,
        space=space,
        objective=objective,
        recourse=recourse,
        actionable=actionable or None,
        or_better=or_better,
        blend=blend,
        trials=trials,
        seconds=seconds,
        trial_seconds=trial_seconds,
        trial_gigabytes=trial_gigabytes,
        **common.given(seed=seed),
        floors=floors,
        folds=folds,
        split_time=split_time,
        split_group=split_group,
        name=name,
        workers=workers,
        scheduler=scheduler,
        wait=not background,
        progress=True,
    )
    summarize(study, csv, background)


def preset(
    name: Annotated[str | None, typer.Argument(help="Leave it out to list them.")] = None,
    model: Annotated[list[str] | None, Option(help="Default: all of its own. Repeats.")] = None,
    trials: Annotated[int | None, Option(help="For each model. Default: at full size.")] = None,
    seconds: Annotated[float | None, Option(help="For the whole study.")] = None,
    seed: Seed = None,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
    background: common.Background = False,
    csv: Csv = None,
) -> None:
    """Rerun an experiment of the paper "Individual Fairness in AutoML"."""

    if name is None:
        for key, each in api.PRESETS.items():
            typer.echo(f"{key:<16}{each.label}\n{'':<16}{each.describe_budget([*each.budgets])}")
        return
    require_results(csv, background)
    study = api.run_preset(
        name,
        models=model or None,
        trials=trials,
        seconds=seconds,
        **common.given(seed=seed),
        workers=workers,
        scheduler=scheduler,
        wait=not background,
        progress=True,
    )
    summarize(study, csv, background)


def require_results(csv: Path | None, background: bool) -> None:
    if csv and background:
        raise FairexplainError("--csv needs the results, so it cannot go with --background.")
    common.require_writable(csv)


def summarize(study: fx.Study, csv: Path | None, background: bool) -> None:
    progress = study.progress
    typer.echo(f"Study {study.id} is {progress.status}: {progress.words}.")
    common.tell(study.notes)
    if background:
        return
    common.write_csv(csv, study.candidates)
    if study.candidates.empty and progress.status == "finished":
        study.recommend()  # says why there is nothing
    for section in study.sections()[1:]:
        common.show(section.blocks())
    _offer_floors(study)


def _offer_floors(study: fx.Study) -> None:
    if isinstance(study, api.AlternativesStudy):
        return
    floors = api.suggest_floors(study.candidates, study.spec)
    if floors is not None:
        given = " ".join(f"{floor:g}" for floor in floors)
        typer.echo(f"To lower them: fairexplain floors {study.id} {given}")
