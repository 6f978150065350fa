"""``fairexplain explain``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import fairexplain as fx
from fairexplain import api, paths
from fairexplain.cli import common, records
from fairexplain.errors import FairexplainError, require_known


def explain(
    data: records.DataOrId = None,
    study: records.Study = None,
    candidate: records.Candidate = None,
    model: records.ModelFile = None,
    trusted: records.Trusted = False,
    threshold: records.Threshold = None,
    target: common.Target = None,
    favorable: common.Favorable = None,
    favorable_decision: records.FavorableDecision = None,
    sensitive: common.Sensitive = None,
    drop: common.Drop = None,
    review: common.ReviewFile = None,
    row: Annotated[
        int | None, Option(help="The person's row in the data, from 0, as in the dashboard.")
    ] = None,
    value: Annotated[
        list[str] | None, Option(metavar="COLUMN=V", help="Set one of their values. Repeats.")
    ] = None,
    actionable: records.Actionable = None,
    desired: records.Desired = None,
    at_least: Annotated[float | None, Option(help="The desired prediction's low end.")] = None,
    at_most: Annotated[float | None, Option(help="The desired prediction's high end.")] = None,
    max_changes: Annotated[int | None, Option(help="The most changes in one option.")] = None,
    must_hold: records.MustHold = False,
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

    common.require_writable(csv)
    is_saved = data is not None and records.is_saved(data, model, drop, review)
    if favorable_decision and model is None and not is_saved:
        raise FairexplainError("--favorable-decision needs --model.")
    if study is not None and data is None and model is None and threshold is None:
        case = records.opened(study, candidate)
    elif data is None or study is not None or candidate is not None:
        raise FairexplainError(
            "Name either the data (with --model and --threshold, if any), a saved model, or a "
            "study with --study (and --candidate, if any)."
        )
    elif is_saved:
        rule = {"favorable_decision": favorable_decision, "threshold": threshold}
        case = records.overridden(
            records.opened(data, None), target=target, favorable=favorable, **rule
        )
    else:
        rows = common.load_data(data, target, favorable, drop, review, unknown_outcomes=True)
        case = records.of_files(rows, model, trusted, favorable_decision, threshold)
        common.tell(api.warnings_of(case))
    if row is None and not value:
        raise FairexplainError("Name the person with --row, or give each value with --value.")
    person = records.person_in(case, row, value).values(case.data)
    if sensitive:
        require_known(sensitive, case.data.frame.columns, "sensitive column")
        case = case.changed(sensitive=[*case.settings.sensitive, *sensitive])
    if request is not None:
        text = paths.read_file(request, "the request").decode("utf-8-sig", errors="replace")
        case = case.changed(**api.request_settings(api.Request.from_json(text)))
        actions: Any = actionable
    else:
        actions = actionable and api.with_limits(case, actionable)
    case = records.overridden(
        case,
        actionable=actions or None,
        desired=records.desired_in(desired, at_least, at_most),
        max_changes=max_changes,
        must_hold=must_hold or None,
        method=method,
        seconds=seconds,
        seed=seed,
    )
    answer = fx.explain(case, person) if case.model else _by_panel(case, person)
    _print(answer, show, case)
    common.write_csv(csv, answer.ranking().whole_rows())


def _by_panel(case: api.Case, person: dict[str, Any]) -> api.Answer:
    asked = {name: getattr(case.settings, name) for name in (*api.REQUEST, "must_hold")}
    seed = case.request.seed  # a request that is wrong is refused before the training
    typer.echo("Note: No model was given. Four trained on the data approximate it.", err=True)
    models = list(fx.make_panel(case.data, seed=seed).models.values())
    return fx.explain(models, person, data=case.data, **asked)


def _print(answer: api.Answer, count: int, case: api.Case) -> None:
    from fairexplain.present.answer import least_effort
    from fairexplain.present.blocks import Points

    typer.echo(f"Status: {answer.status}, options: {len(answer.rows):,}")
    options = answer.diverse(count, case.settings.costs, case.settings.total)
    common.show([answer.reason, Points([answer.advice(option) for option in options])])
    common.show(least_effort(answer.ranking(total=case.settings.total)))
    if answer.status in ("impossible", "not_found"):
        common.show(answer.diagnosis(count))
    common.tell(answer.notes)
