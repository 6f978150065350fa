"""``fairexplain audit``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import cases, common, tables
from fairexplain.errors import FairexplainError


def audit(
    data: cases.DataOrId = None,
    rows: cases.OtherRows = None,
    study: cases.Study = None,
    candidate: cases.Candidate = None,
    test: cases.TestRows = False,
    model: cases.ModelFile = None,
    trusted: cases.Trusted = False,
    *,
    rule_flags: cases.RuleFlags,
    table: tables.TableFlags,
    decision: cases.Decision = None,
    score: cases.Score = None,
    recorded_score: cases.RecordedScore = None,
    training_rows: cases.TrainingRows = None,
    proxy: Annotated[
        tuple[str, str, str] | None,
        Option(metavar="COLUMN A B", help="Swap A and B in place of the sensitive values."),
    ] = None,
    value: Annotated[
        list[str] | None, Option(metavar="COLUMN=V", help="A value to try, as in age=25. Repeats.")
    ] = None,
    bands: common.Bands = None,
    reference: common.Reference = None,
    weights: common.Weights = None,
    baseline: common.Baseline = None,
    legitimate: common.Legitimate = None,
    monotone: common.Monotone = None,
    criterion: common.Criterion = None,
    challenger: Annotated[
        str | None, Option(help="A saved model's id, a model file or a column, to compare with.")
    ] = None,
    challenger_threshold: cases.ChallengerThreshold = None,
    challenger_side: cases.ChallengerSide = None,
    holdout_favorable: cases.HoldoutFavorable = None,
    seed: cases.Seed = None,
    csv: Annotated[Path | None, Option(help="Write the table of groups to this file.")] = None,
    folder: common.Folder = None,
) -> None:
    """Audit a saved model, a study's candidate, a model file, or a file of scores or decisions.

    With `audit ID ROWS`, a saved model is audited on other people, with all its settings.
    """
    from fairexplain.present.csv import with_named_rows

    common.require_writable(csv)
    if study is None and (candidate is not None or test):
        raise FairexplainError("--candidate and --test need --study.")
    if table.settings is not None and (study or rows):
        raise FairexplainError("--settings goes with one file of rows. A saved model has its own.")
    if study is not None and (model or rows or (test and data)):
        raise FairexplainError(
            "--study brings its own model and test rows. Leave out --model, and give either --test "
            "or one file of rows."
        )
    rule = rule_flags.read()
    settings = rule | common.given(
        sensitive=table.sensitive or None,
        proxy={proxy[0]: proxy[1:]} if proxy else None,
        values=_read_values(value or []) or None,
        decision=decision,
        score=score,
        recorded_score=recorded_score,
        training_rows=training_rows,
        **common.read_groups(bands, reference),
        weights=weights,
        baseline=baseline,
        legitimate=legitimate or None,
        monotone=common.read_monotone(monotone),
        criteria=common.read_criteria(criterion),
        challenger=challenger,
        challenger_threshold=cases.read_cut_off(challenger_threshold),
        challenger_side=challenger_side,
        seed=seed,
    )
    if study is not None:
        saved, rows = api.open_case(study, candidate), data
        settings["rows"] = "test" if test else "validation"
    elif data is None:
        raise FairexplainError("Name the data, a saved model, or a study with --study.")
    elif rows is not None and (model or not api.is_case_id(data)):
        raise FairexplainError("A second file of rows goes only with a saved model's id.")
    elif rows is not None or cases.is_saved(data, model, table):
        saved = api.open_case(data)
    else:
        saved = None

    if saved is None:
        case = cases.from_files(str(data), table, model, trusted, settings)
    else:
        if rows is not None and table.needs_file:
            people = table.load(rows)
        else:
            people = cases.read_other_rows(
                saved.described, rows, holdout_favorable, table.join, saved.settings.identifier
            )
        settings |= table.roles
        if criterion:  # each flag names one criterion, and leaves the others as they are kept
            settings["criteria"] = saved.settings.criteria | settings["criteria"]
        case = api.with_arguments(saved, settings, people=people)
        if rows is not None:
            cases.tell_of_holdout(case)
    if case.settings.challenger is None and (challenger_threshold or challenger_side):
        raise FairexplainError("--challenger-threshold and --challenger-side need --challenger.")

    found = fx.audit(case)
    sections, written = found.sections(), {}
    comparison = api.with_challenger(case, found, _challenger_file(case, challenger, trusted))
    if comparison is not None:
        sections += comparison.sections()
        written = {"differences": comparison.differences, "swaps": comparison.swaps}
        written["swapped"] = with_named_rows(comparison.swapped)
    common.show([f"{case.label}, on {case.whom}"])
    typer.echo()
    common.show_sections(sections)
    common.write_csv(csv, found.groups)
    if folder is not None:
        written |= found.tables() | {"people": with_named_rows(found.people)}
        if found.affected is not None:
            written["affected"] = with_named_rows(found.affected)
        common.write_tables(folder, written)


def _challenger_file(champion: api.Case, named: str | None, trusted: bool) -> Any:
    """The challenger's model if it is named by a file, and ``None`` for a column or an id."""
    if named is None or named in champion.people or not Path(named).exists():
        return None
    return api.read_model(Path(named), trusted).model


def _read_values(pairs: list[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, value in common.assignments(pairs):
        values.setdefault(name, []).append(value)
    return values
