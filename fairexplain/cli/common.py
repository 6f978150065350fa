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
from fairexplain.text import defuse_line, shorten

if TYPE_CHECKING:
    import pandas as pd

    from fairexplain.present.blocks import Block, Section

#: The value of --identifier or --holdout that asks for none.
NONE = "none"

Data = Annotated[str, typer.Argument(help="An example's name, a file, or openml:ID.")]
Favorable = Annotated[
    list[str] | None, Option(help="The outcome that people want. Repeat for several.")
]
Identifier = Annotated[
    str | None,
    Option(
        metavar="COLUMN", help="The column that tells people apart. With none, rows are numbered."
    ),
]
Date = Annotated[
    str | None, Option(metavar="COLUMN", help="The column that says when each row was decided on.")
]
DateOrder = Annotated[
    str | None, Option(metavar="day|month|year", help="Which comes first in dates like 03/04/2024.")
]
Period = Annotated[
    str | None, Option(metavar="month|quarter|year", help="With a date. Default: by their span.")
]
Sensitive = Annotated[list[str] | None, Option(help="A sensitive column. Repeat for more.")]
Join = Annotated[
    Path | None,
    Option(metavar="FILE", help="A second table, such as demographics, to join by the identifier."),
]
StudyId = Annotated[str, typer.Argument(metavar="ID", help="From `fairexplain studies`.")]
Workers = Annotated[
    int | None, Option(help="How many run at once. Default: every core, or as before.")
]
Scheduler = Annotated[str | None, Option(help="The address of a dask scheduler to run on.")]
Bands = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=EDGES",
        help='Where bands begin, as in age="25 62", or race=each, or fifths. Repeats.',
    ),
]
Reference = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=V", help="A reference group, as in sex=male or age=40. Repeats."),
]
Weights = Annotated[str | None, Option(metavar="COLUMN", help="The column of sample weights.")]
Legitimate = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="One that may rightly decide: a control. Repeats."),
]
Monotone = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=up|down",
        help="The way in which a column gets better, which must never hurt. Default: the "
        "directions of the actionable variables and the usual limits. Repeats.",
    ),
]
Criterion = Annotated[
    list[str] | None,
    Option(metavar="NAME=V", help="A finding's threshold, as in impact_ratio=0.9. Repeats."),
]
Baseline = Annotated[Path | None, Option(help="A file of earlier rows, for stability.")]
Folds = Annotated[int | None, Option(help="Cross-validate with this many folds.")]
SearchActionable = Annotated[
    list[str] | None,
    Option(help="With --recourse, a variable that people can change. Repeats. Default: as stored."),
]
SplitTime = Annotated[str | None, Option(help="Split by this column, earliest first.")]
SplitGroup = Annotated[str | None, Option(help="Keep this column's rows together.")]
StudyName = Annotated[str | None, Option(help="The study's name.")]
Folder = Annotated[Path | None, Option(help="Write every table to this folder.")]
Background = Annotated[bool, Option("--background", help="Return at once; the job goes on.")]


def read_dates(date: str | None, order: str | None, period: str | None = None) -> dict[str, Any]:
    """The flags about dates, as settings. One that was not given is left out."""
    order = order and f"{order.removesuffix('first').rstrip(' -_')} first"
    return given(date=False if date == NONE else date, date_order=order, period=period)


def read_identifier(column: str | None) -> Any:
    """The setting ``identifier``, in which ``False`` numbers the rows."""
    return False if column == NONE else column


def read_roles(
    target: str | None, favorable: list[str] | None, identifier: str | None
) -> dict[str, Any]:
    """The flags that would describe a file's columns, as settings for a saved model."""
    return given(target=target, favorable=favorable or None, identifier=read_identifier(identifier))


def given(**flags: Any) -> dict[str, Any]:
    """The flags that are not ``None``."""
    return {name: value for name, value in flags.items() if value is not None}


def tell(notes: Iterable[object]) -> None:
    for note in notes:
        typer.echo(defuse_line(f"Note: {note}"), err=True)


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    # A command has the process to itself.
    recording = warnings.catch_warnings(record=True, action="always", category=UserWarning)  # noqa: TID251
    with recording as caught:
        yield
    tell(warning.message for warning in caught)


def show(blocks: Iterable[Block], *, to_stderr: bool = False) -> None:
    from fairexplain.present.terminal import as_text

    if text := as_text(blocks):
        typer.echo(text, err=to_stderr)


def show_sections(sections: Iterable[Section]) -> None:
    for section in sections:
        show(section.blocks())
        typer.echo()


def list_jobs(jobs: Sequence[fx.Study | api.KeptCohort], as_json: bool, if_none: str) -> None:
    found = [(job, job.progress) for job in jobs]
    if as_json:
        rows = [
            {"id": job.id, "name": job.name, **asdict(now), "seconds_left": now.seconds_left}
            for job, now in found
        ]
        typer.echo(json.dumps(rows, indent=2))
        return
    lines = [f"{each.id}  {now.status:<11}  {each.name}  ({now.words})" for each, now in found]
    typer.echo("\n".join(defuse_line(shorten(line)) for line in lines) or if_none)


def require_writable(path: Path | None) -> None:
    """Refuse before long work, and not after it."""
    if path and (path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK)):
        raise FairexplainError(
            f"Cannot write {path}. Name a file in a folder that you can write to."
        )


def write_file(path: Path, content: bytes) -> None:
    paths.write_file(path, content)
    typer.echo(defuse_line(f"Wrote {path}."), err=True)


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


def read_groups(bands: list[str] | None, reference: list[str] | None) -> dict[str, Any]:
    """The arguments ``bands`` and ``reference``, each ``None`` if its flag was not given."""
    edges: dict[str, Any] = {}
    for name, text in assignments(bands or (), "--bands"):
        cut, earlier = api.edges_in(text, name), edges.get(name, [])
        edges[name] = cut if isinstance(cut, str) or isinstance(earlier, str) else [*earlier, *cut]
    levels = dict(assignments(reference or (), "--reference"))
    return {"bands": edges or None, "reference": levels or None}


def read_monotone(pairs: list[str] | None) -> dict[str, str] | None:
    return dict(assignments(pairs or (), "--monotone", "COLUMN=up or COLUMN=down")) or None


def read_criteria(pairs: list[str] | None) -> dict[str, float] | None:
    try:
        return {
            name: float(text) for name, text in assignments(pairs or (), "--criterion", "NAME=V")
        } or None
    except ValueError:
        raise FairexplainError("--criterion takes a number, as in impact_ratio=0.9.") from None
