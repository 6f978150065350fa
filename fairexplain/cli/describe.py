"""``fairexplain describe``"""

from __future__ import annotations

import re

import typer

from fairexplain.cli import common

#: Line breaks and escape codes in a cell, which a terminal would act on.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


def describe(
    data: common.Data,
    target: common.Target = None,
    favorable: common.Favorable = None,
    sensitive: common.Sensitive = None,
    drop: common.Drop = None,
    review: common.ReviewFile = None,
) -> None:
    """Show each column's kind, range or levels, and gaps, and what could spoil a study."""
    from fairexplain.datasets import schema
    from fairexplain.datasets.checks import check_data
    from fairexplain.datasets.groups import band_notes, group_labels
    from fairexplain.datasets.loading import load

    dataset = load(
        data,
        target=target,
        favorable=favorable,
        sensitive=sensitive or None,
        drop=drop or (),
        review=review,
    )
    columns = schema.describe(dataset.frame)
    typer.echo(f"{dataset.name}: {len(dataset.frame):,} rows, {len(columns):,} columns")
    if dataset.target is not None:
        wanted = "" if dataset.favorable is None else f", favorable {dataset.favorable}"
        typer.echo(f"Target: {dataset.target}{wanted}")
    width = max(map(len, ["column", *columns["column"]]))
    typer.echo(f"\n{'column':<{width}}  {'kind':<7}  {'gaps':>7}  range or levels")
    for name, kind, values, gaps in columns.itertuples(index=False):
        shown = "no values" if gaps == len(dataset.frame) else values
        typer.echo(_CONTROL.sub(" ", f"{name:<{width}}  {kind:<7}  {gaps:>7,}  {shown}"))
    bands = band_notes(group_labels(dataset.frame, dataset.sensitive))
    remarks = [f"Note: {note}" for note in (*dataset.notes, *bands)]
    remarks += [f"Check {flag}" for flag in check_data(dataset)]
    if remarks:
        typer.echo("\n".join(["", *remarks]))
