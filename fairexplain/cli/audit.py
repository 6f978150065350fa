"""``fairexplain audit``"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from fairexplain.cli import common, subjects
from fairexplain.errors import FairexplainError

if TYPE_CHECKING:
    import pandas as pd

    from fairexplain.fairness.audit import Audit

_TABLES = ("summary", "attributes", "groups", "gaps", "calibration", "proxies", "people")
_GROUP_COLUMNS = [
    *("attribute", "group", "people", "small", "selection_rate", "impact_ratio"),
    *("false_positive_rate", "false_negative_rate", "auc"),
]


def audit(
    data: Annotated[
        str | None, Argument(help="An example's name, a file, or openml:ID. Optional with --study.")
    ] = None,
    study: subjects.Study = None,
    candidate: subjects.Candidate = None,
    test: Annotated[bool, Option("--test", help="Use a chosen candidate's test rows.")] = False,
    model: subjects.ModelFile = None,
    trusted: subjects.Trusted = False,
    threshold: subjects.Threshold = None,
    target: common.Target = None,
    favorable: common.Favorable = None,
    sensitive: common.Sensitive = None,
    drop: common.Drop = None,
    review: common.ReviewFile = None,
    decision: Annotated[
        str | None, Option(help="With no model, the past decisions. Default: the target.")
    ] = None,
    favorable_decision: subjects.FavorableDecision = None,
    proxy: Annotated[
        tuple[str, str, str] | None,
        Option(metavar="COLUMN A B", help="Swap A and B in place of the sensitive values."),
    ] = None,
    value: Annotated[
        list[str] | None, Option(metavar="COLUMN=V", help="A value to try, as in age=25. Repeats.")
    ] = None,
    seed: int = 0,
    csv: Annotated[Path | None, Option(help="Write the table of groups to this file.")] = None,
    folder: common.Folder = None,
) -> None:
    """Audit a study's candidate, a model file, or a file of past decisions."""
    from dataclasses import replace

    from fairexplain.api.audit_subject import audit_subject
    from fairexplain.api.subject import Subject

    common.require_writable(csv)
    if study is None and (candidate is not None or test):
        raise FairexplainError("--candidate and --test need --study.")
    if study is not None and (model or threshold is not None or (test and data)):
        raise FairexplainError(
            "--study brings its own model and test rows. Leave out --model and --threshold, and "
            "give either --test or the data."
        )
    subject = None if study is None else subjects.of_candidate(study, candidate)
    if data is not None:
        dataset = common.load_data(data, target, favorable, drop, review, unknown_outcomes=True)
        if subject is not None:  # on other rows, such as a later holdout
            dataset = replace(dataset, sensitive=subject.data.sensitive)
            subject = replace(subject, data=dataset, people=dataset.frame, study=None)
        else:
            subject = Subject.of_data(data, dataset)
            subject = subjects.with_model(subject, model, trusted, favorable_decision, threshold)
    if subject is None:
        raise FairexplainError("Name the data, or a study with --study.")

    stated: dict[str, Any] = {
        "favorable": favorable,
        "sensitive": sensitive or None,
        "proxy": {proxy[0]: proxy[1:]} if proxy else None,
        "values": _values(value or []) or None,
        "decision": decision,
        "favorable_decision": favorable_decision,
        "seed": seed,
    }
    part = "test" if test else "validation"
    found = audit_subject(subject, part, {k: v for k, v in stated.items() if v is not None})
    rows = f"{part} rows" if subject.study else "rows"
    typer.echo(f"{subject.label}, on {len(found.frame):,} {rows}")
    _print(found)
    common.write_csv(csv, found.groups)
    if folder is not None:
        tables = {name: getattr(found, name) for name in _TABLES}
        tables["people"] = found.people.rename_axis("row")
        common.write_tables(folder, {k: table for k, table in tables.items() if table is not None})


def _values(pairs: list[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, value in common.assignments(pairs):
        values.setdefault(name, []).append(value)
    return values


def _print(found: Audit) -> None:
    from fairexplain.api.audit_subject import direction_of, notes_by_weight
    from fairexplain.fairness.wording import LABELS

    warnings, notes = notes_by_weight(found)
    typer.echo(direction_of(found))
    typer.echo("\nHeadline figures, with 95% intervals")
    for name, value, low, high in found.summary.itertuples():
        typer.echo(f"  {LABELS[name]:<28} {value:>7.2%}  ({low:.2%} to {high:.2%})")
    for warning in warnings:
        typer.echo(f"\nWarning: {warning}")
    if found.matrix is not None:
        typer.echo("\nFairness-accuracy matrix")
        for cell, share in found.matrix.items():
            typer.echo(f"  {LABELS[cell]:<28} {share:>7.2%}")
    if found.attributes is not None:
        _show("Consistency", found.attributes.drop(columns="tried"))
    _show("Groups", found.groups.filter(_GROUP_COLUMNS))
    _show("Gaps", found.gaps)
    strongest = found.proxies.groupby("attribute", sort=False).head(3)
    _show("Proxies, from 0 (a guess) to 1", strongest.fillna({"column": "(all together)"}))
    for note in notes:
        typer.echo(f"\nNote: {note}")


def _show(title: str, table: pd.DataFrame) -> None:
    typer.echo(f"\n{title}")
    common.show(table.round(4))
