"""Extracting the raw table from a file's rows, without titles, totals and blank lines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

import pandas as pd
import pyarrow as pa

from fairexplain.datasets import limits
from fairexplain.datasets.header import NUMBER, SAMPLE_ROWS, Row, extent, holds_units, table_start
from fairexplain.datasets.review import Review
from fairexplain.errors import FairexplainError, RemedyInCode, listing

#: For each column that has any, the label of each code.
ValueLabels = Mapping[str, Mapping[int, str]]

#: The text of a sheet's cell that has a formula and no value.
NOT_CALCULATED = "#NOT CALCULATED"
_CELLS_AT_ONCE = 20_000
_MOST_FOOTER_ROWS = 10
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class RawTable:
    """A file's cells. Those of a text file or a sheet are text, and are indexed by their line."""

    frame: pd.DataFrame = field(repr=False)
    is_text: bool = True
    separator: str | None = None
    sheets: tuple[str, ...] = ()
    #: The name given to each column of a text file or a sheet, skipped ones included.
    names: tuple[str, ...] = ()
    value_labels: ValueLabels = field(default_factory=dict)
    #: The columns of a sheet that show 12% and hold 0.12.
    fractions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def find_table(rows: Iterator[Row], review: Review, *, spaced: bool = False) -> RawTable:
    """The rows under the header, with a note for everything that is left out.

    Rows that were cut at spaces (``spaced``) must be full, since an empty cell leaves no trace.
    """
    notes: list[str] = []
    blank: list[int] = []
    filled = _without_blanks(rows, blank)
    written = dict(islice(filled, SAMPLE_ROWS))
    first = [(line, [cell.strip() for cell in cells]) for line, cells in written.items()]
    if not first:
        raise FairexplainError("The file is empty. Export it again.")
    limits.require_within(columns=max(extent(cells) for _, cells in first))
    if place := table_start(first, review, spaced=spaced):
        title = [" ".join(filter(None, cells))[:60] for _, cells in first[:place]]
        start = "first row" if review.header_line == 0 else "column names"
        notes.append(f"Skipped what stands above the {start}: {listing(title, 3)}.")
    if review.header_line == 0:
        first = first[place:]
        header = [f"column {k + 1}" for k in range(max(extent(cells) for _, cells in first))]
    else:
        header, first = first[place][1], first[place + 1 :]
        if len(first) > 2 and holds_units([cells for _, cells in first], review):
            line, units = first.pop(0)
            notes.append(f"Skipped line {line}, which holds units: {listing(filter(None, units))}.")
    body = chain(((line, written[line]) for line, _ in first), filled)
    frame, names = _gather(_full(body, len(header)) if spaced else body, header, notes)
    if inside := [line for line in blank if frame.index[0] < line < frame.index[-1]]:
        notes.append(f"Skipped {counted(len(inside), 'empty row')}, from line {inside[0]:,}.")
    return RawTable(_without_footer(frame, notes), names=names, notes=tuple(notes))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unique_names(names: Sequence[object], notes: list[str]) -> list[str]:
    """Column names as distinct text, numbered as pandas numbers them."""
    given = [str(name) or f"Unnamed: {place}" for place, name in enumerate(names)]
    unique: dict[str, None] = {}
    for name in given:
        new, copy = name, 0
        while new in unique or (copy and new in given):
            copy += 1
            new = f"{name}.{copy}"
        if copy:
            notes.append(f"The column name {name!r} is used again: the repeat is now {new!r}.")
        unique[new] = None
    return list(unique)


def _without_blanks(rows: Iterator[Row], blank: list[int]) -> Iterator[Row]:
    for line, cells in rows:
        if any(map(str.strip, cells)):
            yield line, cells
        else:
            blank.append(line)


def _full(rows: Iterator[Row], width: int) -> Iterator[Row]:
    for line, cells in rows:
        if len(cells) != width:
            raise FairexplainError(
                f"Cut at its spaces, line {line:,} has {counted(len(cells), 'cell')}, and the "
                f"table has {width} columns. Write NA in each empty cell and put quotation marks "
                "around a cell that holds a space, or save the table as CSV."
            )
        yield line, cells


def _gather(
    rows: Iterator[Row], header: list[str], notes: list[str]
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    width, names = len(header), [" ".join(name.splitlines()) for name in header]
    lines: list[int] = []
    short: list[int] = []
    repeats: list[int] = []
    batches: list[pd.DataFrame] = []
    while batch := list(islice(rows, _CELLS_AT_ONCE // width + 100)):
        kept = []
        for line, cells in batch:
            if len(cells) != width:
                if len(cells) < extent(header):
                    short.append(line)
                cells = _fitted(line, cells, width)
            if header[0] in cells[0] and _repeats(cells, header):
                repeats.append(line)
            else:
                lines.append(line)
                kept.append(cells)
        limits.require_within(rows=len(lines))
        if len(batches) % 16 == 0:
            limits.require_room(cells=len(lines) * width // 2)
        if kept:
            batches.append(
                [pa.array(cells, pa.large_string()) for cells in zip(*kept, strict=True)]
            )
    if not lines:
        raise FairexplainError("The file has column names but no rows. Export it again.")
    columns = [pa.chunked_array(chunks) for chunks in zip(*batches, strict=True)]
    frame = pa.table(columns, names=unique_names(names, notes)).to_pandas().set_axis(lines)
    if repeats:
        notes.append(f"Skipped {counted(len(repeats), 'repeated header')}, from line {repeats[0]}.")
    if short:
        notes.append(
            f"Found too few cells in {counted(len(short), 'row')}, from line {short[0]:,}. "
            "The cells at the end are read as missing."
        )
    unnamed = [column for column, name in zip(frame, names, strict=True) if not name]
    if empty := [column for column in unnamed if (frame[column].str.strip() == "").all()]:
        notes.append(f"Skipped {counted(len(empty), 'column')} with no name and no values.")
    return frame.drop(columns=empty), tuple(frame)


def _repeats(cells: list[str], header: list[str]) -> bool:
    return cells[-1].strip() == header[-1] and [cell.strip() for cell in cells] == header


def _fitted(line: int, cells: list[str], width: int) -> list[str]:
    if extent(cells) > width:
        raise RemedyInCode(
            f"Line {line:,} has {extent(cells)} cells, and there are {width} column names. Name "
            "every column, and put quotation marks around a cell that holds the separator.",
            "Or set `separator` or `header_line` in the review.",
            "Or choose the separator or the header line below.",
        )
    return [*cells, *[""] * width][:width]


def _without_footer(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop a last row of totals, and last rows that hold only a remark."""
    for _ in range(min(_MOST_FOOTER_ROWS, len(frame) - 1)):
        last = frame.iloc[-1].str.strip()
        last = last[last != ""]
        name, text = last.index[0], last.iloc[0]
        is_alone = len(last) == 1 and len(frame.columns) > 2 and name == frame.columns[0]
        is_remark = is_alone and not NUMBER.fullmatch(text)
        is_footer = is_remark or _TOTAL.fullmatch(text)
        if not is_footer or (frame[name].str.strip() == text).sum() > 1:
            break
        notes.append(f"Skipped line {frame.index[-1]:,}, which is a footer: {text[:60]!r}.")
        frame = frame.iloc[:-1]
    return frame
