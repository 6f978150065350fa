"""``fairexplain add-model``, ``add-decisions`` and ``fairexplain models``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import cases, common


def add_model(
    file: Annotated[Path, Argument(help=cases.MODEL_FILES)],
    data: common.Data,
    trusted: cases.Trusted = False,
    threshold: cases.Threshold = None,
    favorable_side: cases.FavorableSide = None,
    score_of: cases.ScoreOf = None,
    favorable_decision: cases.FavorableDecision = None,
    refer: cases.Refer = None,
    knockouts: cases.Knockouts = None,
    removed: cases.RemovedKnockouts = None,
    confirm_knockouts: cases.ConfirmKnockouts = False,
    allow_reversed: cases.AllowReversed = False,
    recorded_score: cases.RecordedScore = None,
    training_rows: cases.TrainingRows = None,
    levels: cases.Levels = None,
    iterations: cases.Iterations = None,
    missing: cases.Missing = None,
    given_as: cases.GivenAs = None,
    filled: cases.Filled = None,
    confirmed: cases.ConfirmedColumns = None,
    feature: Annotated[
        list[str] | None, Option(help="A column of a model that names none. Repeat, in order.")
    ] = None,
    target: common.Target = None,
    favorable: common.Favorable = None,
    sensitive: common.Sensitive = None,
    identifier: common.Identifier = None,
    date: common.Date = None,
    date_order: common.DateOrder = None,
    period: common.Period = None,
    drop: common.Drop = None,
    join: common.Join = None,
    review: common.ReviewFile = None,
    holdout: Annotated[Path | None, Option(help="The people to examine, if not DATA.")] = None,
    holdout_favorable: cases.HoldoutFavorable = None,
    name: Annotated[str | None, Option(help="Default: the file's name.")] = None,
    settings: cases.SettingsFile = None,
) -> None:
    """Hand in a model made elsewhere, with its data, so that the dashboard can open it."""
    rule = cases.read_rule(threshold, favorable_side, score_of, favorable_decision, allow_reversed)
    rule |= cases.read_policy(refer, knockouts, removed, confirm_knockouts)
    fitting = cases.read_fitting(
        recorded_score, training_rows, levels, iterations, missing, given_as, filled, confirmed
    )
    read, kept = api.read_model(file, trusted), common.read_settings(settings)
    flags = common.DataFlags(
        data,
        target,
        favorable,
        drop,
        review,
        identifier,
        kept,
        join=join,
        dates=common.read_dates(date, date_order, period),
    )
    dataset = flags.load_examined(sensitive)
    stated = flags.over_file(rule | fitting, dataset)
    cases.require_named_class(read, dataset, stated)
    model = fx.wrap(read.model, features=feature) if feature else read.model
    case = api.new_case(
        kept.with_columns(model) if kept else model,
        dataset,
        name=name or file.stem,
        holdout=cases.read_other_rows(
            dataset, holdout, holdout_favorable, join if holdout else None
        ),
        **stated,
    )
    case = api.open_case(api.store_model(case, file=read))
    cases.tell_of_holdout(case, "the holdout")
    common.tell(api.warnings_of(case))
    cases.show_rule(case, to_stderr=True)
    cases.tell_of_side(case, rule)
    common.show([api.reconciliation_in_words(case)], to_stderr=True)
    typer.echo(case.id)
    typer.echo("Start the dashboard with `fairexplain`, and open it under Your models.", err=True)


def add_decisions(
    data: common.Data,
    decision: cases.Decision = None,
    score: cases.Score = None,
    threshold: cases.Threshold = None,
    favorable_side: cases.FavorableSide = None,
    favorable_decision: cases.FavorableDecision = None,
    refer: cases.Refer = None,
    knockouts: cases.Knockouts = None,
    confirm_knockouts: cases.ConfirmKnockouts = False,
    allow_reversed: cases.AllowReversed = False,
    target: common.Target = None,
    favorable: common.Favorable = None,
    sensitive: common.Sensitive = None,
    identifier: common.Identifier = None,
    date: common.Date = None,
    date_order: common.DateOrder = None,
    period: common.Period = None,
    drop: common.Drop = None,
    join: common.Join = None,
    review: common.ReviewFile = None,
    name: Annotated[str | None, Option(help="Default: the file's name.")] = None,
    settings: cases.SettingsFile = None,
) -> None:
    """Keep a file of scores or past decisions, with no model, for a report and the dashboard."""
    kept = common.read_settings(settings)
    flags = common.DataFlags(
        data,
        target,
        favorable,
        drop,
        review,
        identifier,
        kept,
        join=join,
        dates=common.read_dates(date, date_order, period),
    )
    rows = flags.load_examined()
    stated = cases.read_rule(threshold, favorable_side, None, favorable_decision, allow_reversed)
    stated |= cases.read_policy(refer, knockouts, None, confirm_knockouts)
    stated |= common.given(decision=decision, score=score, sensitive=sensitive or None)
    stated = flags.over_file(stated, rows)
    fx.audit(api.with_arguments(None, stated, data=rows))  # a mistake shows before it is stored
    case = api.update_case(api.open_case(fx.add_model(None, rows, name=name)), **stated)
    cases.show_rule(case, to_stderr=True)
    typer.echo(case.id)


def models() -> None:
    """List the models that were handed in, with their ids."""
    lines = [f"{key}  {name}" for key, name in fx.list_models().items()]
    common.show(lines or ["There are no models yet. Hand one in with `fairexplain add-model`."])
