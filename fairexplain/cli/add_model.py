"""``fairexplain add-model``, ``add-decisions`` and ``fairexplain models``"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import common, records


def add_model(
    file: Annotated[Path, Argument(help=records.MODEL_FILES)],
    data: common.Data,
    trusted: records.Trusted = False,
    threshold: records.Threshold = None,
    favorable_decision: records.FavorableDecision = None,
    feature: Annotated[
        list[str] | None, Option(help="A column of a model that names none. Repeat, in order.")
    ] = None,
    target: common.Target = None,
    favorable: common.Favorable = None,
    sensitive: common.Sensitive = None,
    drop: common.Drop = None,
    review: common.ReviewFile = None,
    holdout: Annotated[Path | None, Option(help="The people to examine, if not DATA.")] = None,
    holdout_favorable: Annotated[
        str | None, Option(help="The favorable outcome as the holdout spells it, if otherwise.")
    ] = None,
    name: Annotated[str | None, Option(help="Default: the file's name.")] = None,
) -> None:
    """Hand in a model made elsewhere, with its data, so that the dashboard can open it."""

    read, saved = api.read_model(file, trusted), api.as_review(review)
    saved = saved.changed(drop=[*saved.drop, *(drop or ())])
    dataset = api.examined_rows(data, target, favorable, sensitive or None, saved)
    model = records.with_rule(read, dataset, favorable_decision, threshold, feature)
    people = None
    if holdout is not None:
        people = replace(api.holdout_rows(holdout, dataset), favorable=holdout_favorable)
    key = api.store_model(model, dataset, name=name or file.stem, holdout=people, file=read)
    case = api.open_case(key)
    held_out = [f"In the holdout: {note}" for note in (case.holdout.notes if case.holdout else ())]
    common.tell([*dataset.notes, *held_out, *api.warnings_of(case)])
    typer.echo(key)
    typer.echo("Start the dashboard with `fairexplain`, and open it under Your models.", err=True)


def add_decisions(
    data: common.Data,
    decision: records.Decision = None,
    favorable_decision: records.FavorableDecision = None,
    score: records.Score = None,
    threshold: records.Threshold = None,
    favorable_side: records.FavorableSide = None,
    target: common.Target = None,
    favorable: common.Favorable = None,
    sensitive: common.Sensitive = None,
    drop: common.Drop = None,
    review: common.ReviewFile = None,
    name: Annotated[str | None, Option(help="Default: the file's name.")] = None,
) -> None:
    """Keep a file of scores or past decisions, with no model, for a report and the dashboard."""

    rows = common.load_data(data, target, favorable, drop, review, unknown_outcomes=True)
    stated: dict[str, Any] = {"decision": decision, "favorable_decision": favorable_decision}
    stated |= {"score": score, "threshold": threshold, "favorable_side": favorable_side}
    stated = {n: v for n, v in (stated | {"sensitive": sensitive or None}).items() if v is not None}
    fx.audit(api.Case("", "", None, rows).changed(**stated))  # before anything is stored
    key = fx.add_model(None, rows, name=name)
    api.update_case(api.open_case(key), **stated)
    typer.echo(key)


def models() -> None:
    """List the models that were handed in, with their ids."""
    lines = [f"{key}  {name}" for key, name in fx.list_models().items()]
    common.show(lines or ["There are no models yet. Hand one in with `fairexplain add-model`."])
