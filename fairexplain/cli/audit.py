"""``fairexplain audit``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import common, records
from fairexplain.errors import FairexplainError


def audit(
    data: records.DataOrId = None,
    study: records.Study = None,
    candidate: records.Candidate = None,
    test: Annotated[bool, Option("--test", help="Use a chosen candidate's test rows.")] = False,
    model: records.ModelFile = None,
    trusted: records.Trusted = False,
    threshold: records.Threshold = None,
    target: common.Target = None,
    favorable: common.Favorable = None,
    sensitive: common.Sensitive = None,
    drop: common.Drop = None,
    review: common.ReviewFile = None,
    decision: records.Decision = None,
    score: records.Score = None,
    favorable_side: records.FavorableSide = None,
    favorable_decision: records.FavorableDecision = None,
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
    criterion: common.Criterion = None,
    challenger: Annotated[
        str | None, Option(help="A saved model's id, a model file or a column, to compare with.")
    ] = None,
    challenger_threshold: records.ChallengerThreshold = None,
    seed: int = 0,
    csv: Annotated[Path | None, Option(help="Write the table of groups to this file.")] = None,
    folder: common.Folder = None,
) -> None:
    """Audit a saved model, a study's candidate, a model file, or a file of scores or decisions."""

    common.require_writable(csv)
    if study is None and (candidate is not None or test):
        raise FairexplainError("--candidate and --test need --study.")
    if study is not None and (model or threshold is not None or (test and data)):
        raise FairexplainError(
            "--study brings its own model and test rows. Leave out --model and --threshold, and "
            "give either --test or the data."
        )
    if study is not None:
        case = api.open_case(study, candidate).changed(rows="test" if test else "validation")
        if data is not None:  # on other rows, such as a later holdout
            rows = common.load_data(data, target, favorable, drop, review, unknown_outcomes=True)
            kept = "sensitive", "proxy", "values", "bands", "reference", "weights", "criteria"
            settings = {name: getattr(case.settings, name) for name in kept}
            case = api.Case(
                "",
                case.label,
                case.model,
                rows,
                cautions=case.cautions,
                earlier=case.baseline,
            ).changed(**settings)
    elif data is None:
        raise FairexplainError("Name the data, a saved model, or a study with --study.")
    elif records.is_saved(data, model, drop, review):
        rule = {"favorable_decision": favorable_decision, "threshold": threshold}
        case = records.overridden(api.open_case(data), target=target, **rule)
    else:
        rows = common.load_data(data, target, favorable, drop, review, unknown_outcomes=True)
        cut_off = None if score else threshold
        case = records.of_files(rows, model, trusted, favorable_decision, cut_off)

    stated: dict[str, Any] = {
        "favorable": favorable,
        "sensitive": sensitive or None,
        "proxy": {proxy[0]: proxy[1:]} if proxy else None,
        "values": _values(value or []) or None,
        "decision": decision,
        "favorable_decision": favorable_decision,
        "score": score,
        "threshold": threshold if score else None,
        "favorable_side": favorable_side,
        **common.policy_in(bands, reference),
        "weights": weights,
        "baseline": baseline,
        "legitimate": legitimate or None,
        "criteria": {**case.settings.criteria, **(common.criteria_in(criterion) or {})},
        "seed": seed,
    }
    found = fx.audit(case, **stated)
    sections, tables = found.sections(), {}
    rival = _challenger(challenger, challenger_threshold, trusted, case, found)
    if (comparison := api.with_challenger(case, found, *rival)) is not None:
        sections += comparison.sections()
        tables = {"differences": comparison.differences, "swaps": comparison.swaps}
    typer.echo(f"{case.label}, on {case.whom}\n")
    common.show_sections(sections)
    common.write_csv(csv, found.groups)
    if folder is not None:
        tables |= found.tables() | {"people": found.people.rename_axis("row")}
        common.write_tables(folder, tables)


def _challenger(
    named: str | None,
    threshold: float | None,
    trusted: bool,
    champion: api.Case,
    audit: api.Audit,
) -> tuple[Any, float | None]:
    """A model file that names no class is read as the champion's is."""
    if named is None or named in audit.frame or not Path(named).exists():
        return named, threshold
    wanted = champion.settings.favorable_decision
    file = api.read_model(Path(named), trusted)
    decision = str(wanted) if file.is_unlabeled and wanted is not None else None
    return records.with_rule(file, champion.data, decision, threshold), None


def _values(pairs: list[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, value in common.assignments(pairs):
        values.setdefault(name, []).append(value)
    return values
