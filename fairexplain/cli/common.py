"""Arguments and output that several commands share."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fairexplain.errors import FairexplainError

if TYPE_CHECKING:
    import pandas as pd

    from fairexplain.datasets.dataset import Dataset

Data = Annotated[str, typer.Argument(help="An example's name, a file, or openml:ID.")]
Target = Annotated[str | None, typer.Option(help="The column with the outcome.")]
Favorable = Annotated[str | None, typer.Option(help="The outcome that people want.")]
Sensitive = Annotated[list[str] | None, typer.Option(help="A sensitive column. Repeat for more.")]
Drop = Annotated[list[str] | None, typer.Option(help="A column to leave out. Repeat for more.")]
ReviewFile = Annotated[Path | None, typer.Option(help="A saved review, which corrects the data.")]
StudyId = Annotated[str, typer.Argument(metavar="ID", help="From `fairexplain studies`.")]
Workers = Annotated[int | None, typer.Option(help="How many run at once. Default: every core.")]
Scheduler = Annotated[str | None, typer.Option(help="The address of a dask scheduler to run on.")]
Background = Annotated[bool, typer.Option("--background", help="Return at once; the job goes on.")]


def load_data(
    source: str,
    target: str | None,
    favorable: str | None,
    drop: list[str] | None,
    review: Path | None,
    *,
    unknown_outcomes: bool = False,
) -> Dataset:
    """Load the data, and tell the user of everything that was dropped or changed.

    With ``unknown_outcomes``, rows with a gap in the target stay.
    """
    from fairexplain.datasets.loading import load
    from fairexplain.datasets.review import as_review

    saved = as_review(review)
    saved = saved.changed(unknown_outcomes="keep") if unknown_outcomes else saved
    data = load(source, target=target, favorable=favorable, drop=drop or (), review=saved)
    tell(data.notes)
    return data


def tell(notes: Iterable[object]) -> None:
    for note in notes:
        typer.echo(f"Note: {note}", err=True)


def show(table: pd.DataFrame) -> None:
    typer.echo(table.to_string(index=False, float_format="{:.4g}".format))


def require_writable(path: Path | None) -> None:
    """Refuse before long work, and not after it."""
    if path and (path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK)):
        raise FairexplainError(
            f"Cannot write {path}. Name a file in a folder that you can write to."
        )


def write_file(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise FairexplainError(f"Cannot write {path}: {error.strerror}.") from error
    typer.echo(f"Wrote {path}.", err=True)


def write_csv(path: Path | None, table: pd.DataFrame) -> None:
    from fairexplain.exports.csv import to_csv

    if path is not None:
        write_file(path, to_csv(table))
