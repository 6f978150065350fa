"""Arguments and output that several commands share."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

import fairexplain as fx
from fairexplain import api, paths
from fairexplain.errors import FairexplainError

if TYPE_CHECKING:
    import pandas as pd

    from fairexplain.present.blocks import Block, Section

Data = Annotated[str, typer.Argument(help="An example's name, a file, or openml:ID.")]
Target = Annotated[str | None, Option(help="The column with the outcome.")]
Favorable = Annotated[str | None, Option(help="The outcome that people want.")]
Sensitive = Annotated[list[str] | None, Option(help="A sensitive column. Repeat for more.")]
Drop = Annotated[list[str] | None, Option(help="A column to leave out. Repeat for more.")]
ReviewFile = Annotated[Path | None, Option(help="A saved review, which corrects the data.")]
StudyId = Annotated[str, typer.Argument(metavar="ID", help="From `fairexplain studies`.")]
Workers = Annotated[
    int | None, Option(help="How many run at once. Default: every core, or as before.")
]
Scheduler = Annotated[str | None, Option(help="The address of a dask scheduler to run on.")]
Bands = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=EDGES", help='Where bands begin, as in age="25 62". Repeats.'),
]
Reference = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=V", help="A reference group, as in sex=male or age=40. Repeats."),
]
Weights = Annotated[str | None, Option(metavar="COLUMN", help="The column of sample weights.")]
Legitimate = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="One by which people are comparable. Repeats.")
]
Criterion = Annotated[
    list[str] | None,
    Option(metavar="NAME=V", help="A finding's threshold, as in impact_ratio=0.9. Repeats."),
]
Baseline = Annotated[Path | None, Option(help="A file of earlier rows, for stability.")]
Folds = Annotated[int | None, Option(help="Cross-validate with this many folds.")]
SplitTime = Annotated[str | None, Option(help="Split by this column, earliest first.")]
SplitGroup = Annotated[str | None, Option(help="Keep this column's rows together.")]
StudyName = Annotated[str | None, Option(help="The study's name.")]
Folder = Annotated[Path | None, Option(help="Write every table to this folder.")]
Background = Annotated[bool, Option("--background", help="Return at once; the job goes on.")]


def load_data(
    source: str,
    target: str | None,
    favorable: str | None,
    drop: list[str] | None,
    review: Path | None,
    *,
    unknown_outcomes: bool = False,
) -> fx.Dataset:
    """Load the data, and tell the user of everything that was dropped or changed.

    With ``unknown_outcomes``, rows with no outcome stay.
    """

    saved = api.as_review(review)
    saved = saved.changed(unknown_outcomes="keep") if unknown_outcomes else saved
    data = fx.load(source, target=target, favorable=favorable, drop=drop or (), review=saved)
    tell(data.notes)
    return data


def tell(notes: Iterable[object]) -> None:
    for note in notes:
        typer.echo(f"Note: {note}", err=True)


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        yield
    tell(warning.message for warning in caught)


def show(blocks: Iterable[Block]) -> None:
    from fairexplain.present.terminal import as_text

    if text := as_text(blocks):
        typer.echo(text)


def show_sections(sections: Iterable[Section]) -> None:
    for section in sections:
        show(section.blocks())
        typer.echo()


def list_jobs(records: Sequence[fx.Study | api.KeptCohort], as_json: bool, if_none: str) -> None:
    found = [(record, record.progress) for record in records]
    if as_json:
        rows = [
            {"id": record.id, "name": record.name, **asdict(now), "seconds_left": now.seconds_left}
            for record, now in found
        ]
        typer.echo(json.dumps(rows, indent=2))
        return
    lines = [f"{each.id}  {now.status:<11}  {each.name}  ({now.words})" for each, now in found]
    typer.echo("\n".join(lines) or if_none)


def require_writable(path: Path | None) -> None:
    """Refuse before long work, and not after it."""
    if path and (path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK)):
        raise FairexplainError(
            f"Cannot write {path}. Name a file in a folder that you can write to."
        )


def write_file(path: Path, content: bytes) -> None:
    paths.write_file(path, content)
    typer.echo(f"Wrote {path}.", err=True)


def write_csv(path: Path | None, table: pd.DataFrame) -> None:

    from fairexplain.present.csv import to_csv

    if path is not None:
        write_file(path, to_csv(table))


def write_tables(folder: Path | None, tables: Mapping[str, pd.DataFrame]) -> None:
    """One CSV file a table, by its name."""
    if folder is None:
        return
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FairexplainError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    for name, table in tables.items():
        write_csv(folder / f"{name}.csv", table)


def assignments(
    pairs: Iterable[str], flag: str = "--value", form: str = "COLUMN=V, such as age=25"
) -> list[tuple[str, str]]:
    """Each ``COLUMN=V`` of a flag, as its column and its value."""
    split = [pair.partition("=") for pair in pairs]
    if strays := [name for name, equals, _ in split if not equals]:
        raise FairexplainError(f"{flag} takes {form}, and not {strays[0]!r}.")
    return [(name, value) for name, _, value in split]


def policy_in(bands: list[str] | None, reference: list[str] | None) -> dict[str, Any]:
    """The arguments ``bands`` and ``reference``, each ``None`` if its flag was not given."""
    edges: dict[str, list[float]] = {}
    for name, text in assignments(bands or (), "--bands"):
        edges.setdefault(name, []).extend(api.edges_in(text, name))
    levels = dict(assignments(reference or (), "--reference"))
    return {"bands": edges or None, "reference": levels or None}


def criteria_in(pairs: list[str] | None) -> dict[str, float] | None:
    try:
        return {
            name: float(text) for name, text in assignments(pairs or (), "--criterion", "NAME=V")
        } or None
    except ValueError:
        raise FairexplainError("--criterion takes a number, as in impact_ratio=0.9.") from None
