"""``fairexplain explain``"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from fairexplain.cli import common, subjects
from fairexplain.errors import FairexplainError, require_known
from fairexplain.paths import read_file

if TYPE_CHECKING:
    from fairexplain.api.subject import Subject
    from fairexplain.recourse.answer import Answer


def explain(
    data: Annotated[
        str | None, Argument(help="An example's name, a file, or openml:ID. Not with --study.")
    ] = None,
    study: subjects.Study = None,
    candidate: subjects.Candidate = None,
    model: subjects.ModelFile = None,
    trusted: subjects.Trusted = False,
    threshold: subjects.Threshold = None,
    target: common.Target = None,
    favorable: common.Favorable = None,
    favorable_decision: subjects.FavorableDecision = None,
    sensitive: common.Sensitive = None,
    drop: common.Drop = None,
    review: common.ReviewFile = None,
    row: Annotated[
        int | None, Option(help="The person's row in the data, from 0, as in the dashboard.")
    ] = None,
    value: Annotated[
        list[str] | None, Option(metavar="COLUMN=V", help="Set one of their values. Repeats.")
    ] = None,
    actionable: Annotated[
        list[str] | None, Option(help="A variable that they can change. Repeat for more.")
    ] = None,
    desired: Annotated[str | None, Option(help="Default: the favorable outcome.")] = None,
    at_least: Annotated[float | None, Option(help="The desired prediction's low end.")] = None,
    at_most: Annotated[float | None, Option(help="The desired prediction's high end.")] = None,
    max_changes: Annotated[int | None, Option(help="The most changes in one option.")] = None,
    method: Annotated[str | None, Option(help="auto, or nsga3 as published.")] = None,
    seconds: Annotated[float | None, Option(help="The backstop. Default: 5.")] = None,
    seed: int | None = None,
    request: Annotated[
        Path | None, Option(help="A JSON file of ranges, rules and other settings.")
    ] = None,
    show: Annotated[int, Option(help="How many options to print.")] = 3,
    csv: Annotated[Path | None, Option(help="Write every option to this file.")] = None,
) -> None:
    """Show what one person can change to turn a decision.

    With data but no model, four models are trained on the data, and all of them must agree.
    """
    from dataclasses import replace

    from fairexplain.api.options.arguments import actions_for, dataset_of
    from fairexplain.api.options.panel import make_panel
    from fairexplain.api.options.tables import Ranking
    from fairexplain.api.subject import Subject
    from fairexplain.recourse.explainer import Explainer
    from fairexplain.recourse.request import Request

    common.require_writable(csv)
    if favorable_decision and model is None:
        raise FairexplainError("--favorable-decision needs --model.")
    if study is not None and data is None and model is None and threshold is None:
        subject = subjects.of_candidate(study, candidate)
    elif data is not None and study is None and candidate is None:
        subject = Subject.of_data(
            data, common.load_data(data, target, favorable, drop, review, unknown_outcomes=True)
        )
        subject = subjects.with_model(subject, model, trusted, favorable_decision, threshold)
        common.tell(subject.warnings)
    else:
        raise FairexplainError(
            "Name either the data (with --model and --threshold, if any), or a study with --study "
            "(and --candidate, if any)."
        )
    known = dataset_of(subject.data, subject.model, sensitive=sensitive or ())
    person = _person(subject, row, value or [])

    stated: dict[str, Any] = {
        "actions": actions_for(known, actionable) if actionable or not request else None,
        "desired": desired if at_least is None and at_most is None else (at_least, at_most),
        "max_changes": max_changes,
        "method": method,
        "seconds": seconds,
        "seed": seed,
    }
    stated = {name: setting for name, setting in stated.items() if setting is not None}
    if request is None:
        asked = Request(**stated)
    else:
        text = read_file(request, "the request").decode("utf-8-sig", errors="replace")
        asked = replace(Request.from_json(text), **stated)
    models: Any = subject.model
    if models is None:
        typer.echo("Note: No model was given. Four trained on the data approximate it.", err=True)
        models = list(make_panel(known, seed=asked.seed).models.values())
    answer = Explainer(models, known, asked).explain(person)
    _print(answer, show)
    common.write_csv(csv, Ranking.of(answer, asked.costs).whole_rows())


def _person(subject: Subject, row: int | None, pairs: list[str]) -> dict[str, Any]:
    from fairexplain.recourse.person import values_of

    if row is None and not pairs:
        raise FairexplainError("Name the person with --row, or give each value with --value.")
    person = {} if row is None else values_of(subjects.person_in(subject, row))
    for name, value in common.assignments(pairs):
        require_known([name], subject.people.columns, "column in --value")
        person[name] = value or None
    return person


def _print(answer: Answer, count: int) -> None:
    typer.echo(f"Status: {answer.status}, options: {len(answer.rows):,}\n{answer.reason}")
    for option in answer.diverse(count):
        typer.echo(f"  - {answer.sentence(option)}")
    if answer.status in ("impossible", "not_found"):
        diagnosis = answer.diagnose()
        typer.echo(f"Nearest: {diagnosis.sentence}")
        if diagnosis.score_now is not None:
            typer.echo(f"  Score: from {diagnosis.score_now:.4g} to {diagnosis.score_nearest:.4g}")
        for opening in diagnosis.openings[:count]:
            typer.echo(f"What would open a way: {opening.summary} Then: {opening.example}")
    common.tell(answer.notes)
