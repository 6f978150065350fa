"""``fairexplain add-model``, ``add-decisions`` and ``fairexplain models``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import cases, common, tables


def add_model(
    file: Annotated[Path, Argument(help=cases.MODEL_FILES)],
    data: common.Data,
    trusted: cases.Trusted = False,
    *,
    rule_flags: cases.RuleFlags,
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
    table: tables.TableFlags,
    holdout: Annotated[Path | None, Option(help="The people to examine, if not DATA.")] = None,
    holdout_favorable: cases.HoldoutFavorable = None,
    name: Annotated[str | None, Option(help="Default: the file's name.")] = None,
) -> None:
    """Hand in a model made elsewhere, with its data, so that the dashboard can open it."""
    rule = rule_flags.read()
    fitting = cases.read_fitting(
        recorded_score, training_rows, levels, iterations, missing, given_as, filled, confirmed
    )
    read = api.read_model(file, trusted)
    dataset = table.load_examined(data, table.sensitive)
    stated = table.over_file(rule | fitting, dataset)
    cases.require_named_class(read, dataset, stated)
    model = fx.wrap(read.model, features=feature) if feature else read.model
    case = api.new_case(
        table.file.with_columns(model) if table.file else model,
        dataset,
        name=name or file.stem,
        holdout=cases.read_other_rows(
            dataset, holdout, holdout_favorable, table.join if holdout else None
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
    *,
    rule_flags: cases.FileRuleFlags,
    table: tables.TableFlags,
    name: Annotated[str | None, Option(help="Default: the file's name.")] = None,
) -> None:
    """Keep a file of scores or past decisions, with no model, for a report and the dashboard."""
    rows = table.load_examined(data)
    stated = rule_flags.read()
    stated |= common.given(decision=decision, score=score, sensitive=table.sensitive or None)
    stated = table.over_file(stated, rows)
    fx.audit(api.with_arguments(None, stated, data=rows))  # a mistake shows before it is stored
    case = api.update_case(api.open_case(fx.add_model(None, rows, name=name)), **stated)
    cases.show_rule(case, to_stderr=True)
    typer.echo(case.id)


def models() -> None:
    """List the models that were handed in, with their ids."""
    lines = [f"{key}  {name}" for key, name in fx.list_models().items()]
    common.show(lines or ["There are no models yet. Hand one in with `fairexplain add-model`."])
