"""``fairexplain describe``"""

from __future__ import annotations

import typer

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import common


def describe(
    data: common.Data,
    target: common.Target = None,
    favorable: common.Favorable = None,
    sensitive: common.Sensitive = None,
    identifier: common.Identifier = None,
    drop: common.Drop = None,
    review: common.ReviewFile = None,
) -> None:
    """Show each column's kind, range or levels, missing values, and what could spoil a study."""
    dataset = common.DataFlags(data, target, favorable, drop, review, identifier).load(sensitive)
    columns = api.describe(dataset.frame)
    typer.echo(f"{dataset.name}: {len(dataset.frame):,} rows, {len(columns):,} columns")
    if dataset.target is not None:
        typer.echo(f"Target: {dataset.target}{_favorable_in_words(dataset)}")
    if dataset.identifier is not None:
        typer.echo(f"Identifier: {dataset.identifier}")
    width = max(map(len, ["column", *columns["column"]]))
    typer.echo(f"\n{'column':<{width}}  {'kind':<7}  {'missing':>7}  range or levels")
    for name, kind, values, missing in columns.itertuples(index=False):
        shown = "no values" if missing == len(dataset.frame) else values
        common.show([f"{name:<{width}}  {kind:<7}  {missing:>7,}  {shown}"])
    bands = api.band_notes(dataset, dataset.sensitive)
    remarks = [f"Note: {note}" for note in (*dataset.notes, *bands)]
    remarks += [f"Check {flag}" for flag in fx.check_data(dataset)]
    remarks += [f"For the review's `{s.setting}`: {s.words}" for s in api.suggestions(dataset)]
    if remarks:
        typer.echo("\n".join(["", *remarks]))


def _favorable_in_words(dataset: fx.Dataset) -> str:
    favorable = dataset.favorable
    if favorable is None:
        return ""
    return f", favorable {' or '.join(map(api.spelling, api.as_tuple(favorable)))}"
