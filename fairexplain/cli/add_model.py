"""``fairexplain add-model``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fairexplain.cli import common, subjects


def add_model(
    file: Annotated[Path, Argument(help="A skops file or, with --trusted, a joblib file.")],
    data: common.Data,
    trusted: subjects.Trusted = False,
    threshold: subjects.Threshold = None,
    favorable_decision: subjects.FavorableDecision = None,
    feature: Annotated[
        list[str] | None, Option(help="A column of a model that names none. Repeat, in order.")
    ] = None,
    target: common.Target = None,
    favorable: common.Favorable = None,
    sensitive: common.Sensitive = None,
    drop: common.Drop = None,
    review: common.ReviewFile = None,
    holdout: Annotated[Path | None, Option(help="The people to examine, if not DATA.")] = None,
    name: Annotated[str | None, Option(help="Default: the file's name.")] = None,
) -> None:
    """Hand in a model made elsewhere, with its data, so that the dashboard can open it."""
    from fairexplain.api import models
    from fairexplain.datasets.review import as_review
    from fairexplain.models.files import read_model
    from fairexplain.models.wrapped import wrap

    model, saved = read_model(file, trusted), as_review(review)
    saved = saved.changed(drop=[*saved.drop, *(drop or ())])
    dataset = models.examined_rows(data, target, favorable, sensitive or None, saved)
    wanted = favorable_decision or model.favorable
    if threshold is not None or favorable_decision or feature:
        wanted = dataset.favorable if wanted is None else wanted
        model = wrap(model, favorable=wanted, threshold=threshold, features=feature or None)
    people = None if holdout is None else models.holdout_rows(holdout, dataset)
    key = models.store_model(model, dataset, name=name or file.stem, holdout=people)
    subject = models.model_subject(key)
    held_out = [f"In the holdout: {note}" for note in subject.holdout_notes or ()]
    common.tell([*dataset.notes, *held_out, *subject.warnings])
    typer.echo(key)
    typer.echo("Start the dashboard with `fairexplain`, and open it under Your models.", err=True)
