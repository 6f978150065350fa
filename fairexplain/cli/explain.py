"""``fairexplain explain``"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import fairexplain as fx
from fairexplain import api, paths
from fairexplain.cli import cases, common, tables
from fairexplain.errors import FairexplainError, require_known


def explain(
    data: cases.DataOrId = None,
    study: cases.Study = None,
    candidate: cases.Candidate = None,
    model: cases.ModelFile = None,
    trusted: cases.Trusted = False,
    *,
    rule_flags: cases.RuleFlags,
    table: tables.Undated,
    row: cases.Row = None,
    person_id: cases.PersonId = None,
    value: Annotated[
        list[str] | None, Option(metavar="COLUMN=V", help="Set one of their values. Repeats.")
    ] = None,
    actionable: cases.Actionable = None,
    desired: cases.Desired = None,
    at_least: Annotated[float | None, Option(help="The desired prediction's low end.")] = None,
    at_most: Annotated[float | None, Option(help="The desired prediction's high end.")] = None,
    max_changes: Annotated[int | None, Option(help="The most changes in one option.")] = None,
    or_better: cases.OrBetter = None,
    must_hold: cases.MustHold = False,
    survival: cases.Survival = None,
    others: cases.Others = None,
    training_rows: cases.TrainingRows = None,
    method: Annotated[str | None, Option(help="auto, or nsga3 as published.")] = None,
    work: cases.Work = None,
    seconds: Annotated[
        float | None, Option(help="A deadline. Without --work, a long one also raises the work.")
    ] = None,
    seed: cases.Seed = None,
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
    rule = rule_flags.read()
    if study is not None and data is None and model is None:
        case = api.with_arguments(api.open_case(study, candidate), rule | table.roles)
    elif data is None or study is not None or candidate is not None:
        raise FairexplainError(
            "Name either the data (with --model and --threshold, if any), a saved model, or a "
            "study with --study (and --candidate, if any)."
        )
    elif cases.is_saved(data, model, table):
        case = api.with_arguments(data, rule | table.roles)
    elif model is None and rule.keys() - {"allow_reversed"}:
        flag = next(iter(rule)).replace("_", "-").replace("knockouts", "knockout")
        raise FairexplainError(f"--{flag} needs --model.")
    else:
        case = cases.from_files(data, table, model, trusted, rule)
    common.tell(api.warnings_of(case))
    if row is None and person_id is None and not value:
        raise FairexplainError(
            "Name the person with --row or --id, or give each value with --value."
        )
    person = cases.find_person(case, row, person_id, value).values(case.data)
    filed = {} if request is None else _read_request(request)
    case = api.with_arguments(case, filed)
    asked = {
        "actionable": actionable or None,
        "desired": cases.read_desired(desired, at_least, at_most),
        "max_changes": max_changes,
        "or_better": or_better,
        "must_hold": must_hold or None,
        "survival": survival,
        "training_rows": training_rows,
        "method": method,
        "work": work,
        "seed": seed,
    }
    case = api.with_arguments(case, asked)
    keywords: dict[str, Any] = {
        "sensitive": table.sensitive or None,
        "others": cases.open_others(others),
        "work": filed.get("work") if work is None else work,
        "seconds": filed.get("seconds") if seconds is None else seconds,
    }
    if case.model is None:
        answer = _explain_by_panel(case, person, keywords)
    else:
        answer = fx.explain(case, person, **keywords)
    _print(answer, show, case)
    common.write_csv(csv, answer.ranking().whole_rows())


def _read_request(path: Path) -> dict[str, Any]:
    """The arguments that a request's file states. What it leaves out is not given."""
    text = paths.read_file(path, "the request").decode("utf-8-sig", errors="replace")
    request = api.Request.from_json(text)
    arguments = {"actionable": request.actions, **vars(request)}
    stated = {"actionable", *json.loads(text)} - {"actions"}
    return {name: arguments[name] for name in stated}


def _explain_by_panel(
    case: api.Case, person: dict[str, Any], keywords: dict[str, Any]
) -> api.Answer:
    seed = case.settings.request.seed  # a request that is wrong is refused before the training
    api.Request.require_valid("seconds", keywords["seconds"])
    known = [*case.data.frame.columns, *case.settings.estimated]
    require_known(keywords["sensitive"] or (), known, "sensitive column")
    common.tell(["No model was given. Four trained on the data approximate it."])
    models = list(fx.make_panel(case.data, seed=seed).models.values())
    names = (*api.SEARCHING, "allow_reversed")
    asked = {name: value for name, value in case.stated.stated.items() if name in names}
    return fx.explain(models, person, data=case.data, **(asked | keywords))


def _print(answer: api.Answer, count: int, case: api.Case) -> None:
    from fairexplain.present.answer import least_effort
    from fairexplain.present.blocks import Points

    typer.echo(f"Status: {answer.status}, options: {len(answer.rows):,}")
    options = answer.diverse(count, case.settings.costs, case.settings.total)
    common.show([answer.reason, Points([answer.advice(option) for option in options])])
    common.show(least_effort(answer.ranking(total=case.settings.total)))
    if answer.status in ("impossible", "not_found"):
        common.show(answer.diagnosis(answer.diagnose(), count))
    common.tell(answer.notes)
