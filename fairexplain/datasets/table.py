"""Finding the table among a file's rows: under any title, above any totals, between blanks."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

import pandas as pd
import pyarrow as pa

from fairexplain.datasets import limits
from fairexplain.datasets.review import Review, Unclear
from fairexplain.errors import FairexplainError, listing

#: A line number, and the cells on that line.
Row = tuple[int, list[str]]

#: The header is looked for among this many rows.
SAMPLE_ROWS = 200
_CELLS_AT_ONCE = 20_000
_MOST_FOOTER_ROWS = 10
_NUMBER = re.compile(r"[-+(]?[\d.,]*\d([eE][-+]?\d+)?\)?")
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Table:
    """A file's cells. Those of a text file or a sheet are text, and are indexed by their line."""

    frame: pd.DataFrame = field(repr=False)
    is_text: bool = True
    separator: str | None = None
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def find_table(rows: Iterator[Row], review: Review) -> Table:
    """The rows under the header, with a note for everything that is left out."""
    notes: list[str] = []
    blank: list[int] = []
    filled = _without_blanks(rows, blank)
    first = [(line, [c.strip() for c in cells]) for line, cells in islice(filled, SAMPLE_ROWS)]
    if not first:
        raise FairexplainError("The file is empty. Export it again.")
    limits.require_within(columns=max(_extent(cells) for _, cells in first))
    if review.header_line == 0:
        header = [f"column {k + 1}" for k in range(max(_extent(cells) for _, cells in first))]
    else:
        place = _header_place(first, review)
        if place:
            title = [" ".join(filter(None, cells))[:60] for _, cells in first[:place]]
            notes.append(f"Skipped what stands above the column names: {listing(title, 3)}.")
        header, first = first[place][1], first[place + 1 :]
        if len(first) > 2 and _holds_units([cells for _, cells in first], review):
            line, units = first.pop(0)
            notes.append(f"Skipped line {line}, which holds units: {listing(filter(None, units))}.")
    frame = _gather(chain(first, filled), header, notes)
    if inside := [line for line in blank if frame.index[0] < line < frame.index[-1]]:
        notes.append(f"Skipped {counted(len(inside), 'empty row')}, from line {inside[0]:,}.")
    return Table(_without_footer(frame, notes), notes=tuple(notes))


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


def _extent(cells: list[str]) -> int:
    return max((place + 1 for place, cell in enumerate(cells) if cell.strip()), default=0)


def _header_place(rows: list[Row], review: Review) -> int:
    """The fullest row of words before the data begins."""
    if review.header_line is not None:
        lines = [line for line, _ in rows]
        if review.header_line not in lines:
            raise FairexplainError(
                f"Line {review.header_line:,} is empty, or is not among the first {SAMPLE_ROWS} "
                "rows. Set `header_line` to the line with the column names."
            )
        return lines.index(review.header_line)
    table = [cells for _, cells in rows]
    sizes = [sum(map(bool, cells)) for cells in table]
    usual = max(Counter(sizes).items(), key=lambda pair: pair[::-1])[0]
    wide = [place for place, size in enumerate(sizes) if 2 * size > usual]
    of_words = []
    for place in wide:
        if not _looks_like_data(table[place], table[place + 1 :]):
            of_words.append(place)
        elif sizes[place] >= usual:
            break
    place = max(of_words, key=sizes.__getitem__, default=wide[0])
    line, cells = rows[place]
    numeric = _numeric_places(table[place + 1 :])
    are_numbered = [cells[k] for k in numeric if k < len(cells)][:2] == ["0", "1"]
    if numeric and not are_numbered and all(_NUMBER.fullmatch(_at(cells, k)) for k in numeric):
        raise Unclear(
            f"Line {line} looks like data and not like column names: {listing(cells, 5)}.",
            {
                "These are the column names": {"header_line": line},
                "The file has no column names": {"header_line": 0},
            },
        )
    return place


def _at(cells: list[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""


def _looks_like_data(cells: list[str], below: list[list[str]]) -> bool:
    """Unlike a name, a value may be a number, and may come again in its column."""
    return any(map(_NUMBER.fullmatch, cells)) or _recurs(cells, below)


def _recurs(cells: list[str], below: list[list[str]]) -> bool:
    others = (row for row in below if row != cells)
    return any(a and a == b for row in others for a, b in zip(cells, row, strict=False))


def _numeric_places(table: list[list[str]]) -> list[int]:
    columns = [
        [cell for row in table if (cell := _at(row, place))]
        for place in range(max(map(len, table), default=0))
    ]
    return [
        place
        for place, cells in enumerate(columns)
        if 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > len(cells)
    ]


def _holds_units(table: list[list[str]], review: Review) -> bool:
    """Whether the first row has words such as "years" above numbers, and nothing like a value."""
    gaps, below = {"-", *map(str.lower, review.gap_marks)}, table[1:]
    cells = ["" if cell.lower() in gaps else cell for cell in table[0]]
    words = sum(bool(_at(cells, place)) for place in _numeric_places(below))
    is_bare = words == sum(map(bool, cells)) and (words > 0 or "-" in table[0])
    return (words > 1 or is_bare) and not _looks_like_data(cells, below)


def _gather(rows: Iterator[Row], header: list[str], notes: list[str]) -> pd.DataFrame:
    width, names = len(header), [" ".join(name.splitlines()) for name in header]
    lines: list[int] = []
    short: list[int] = []
    repeats: list[int] = []
    batches = []
    while batch := list(islice(rows, _CELLS_AT_ONCE // width + 100)):
        kept = []
        for line, cells in batch:
            if len(cells) != width:
                short += [line] * (len(cells) < _extent(header))
                cells = _fitted(line, cells, width)
            if cells[0] == header[0] and cells == header:
                repeats.append(line)
            else:
                lines.append(line)
                kept.append(cells)
        limits.require_within(rows=len(lines))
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
            "The cells missing at the end are gaps."
        )
    unnamed = [column for column, name in zip(frame, names, strict=True) if not name]
    if empty := [column for column in unnamed if (frame[column].str.strip() == "").all()]:
        notes.append(f"Skipped {counted(len(empty), 'column')} with no name and no values.")
    return frame.drop(columns=empty)


def _fitted(line: int, cells: list[str], width: int) -> list[str]:
    if _extent(cells) > width:
        raise FairexplainError(
            f"Line {line:,} has {_extent(cells)} cells, and there are {width} column names. Name "
            "every column, put quotation marks around a cell that holds the separator, or set "
            "`separator` or `header_line` in the review."
        )
    return [*cells, *[""] * width][:width]


def _without_footer(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop a last row of totals, and last rows that hold only a remark."""
    for _ in range(min(_MOST_FOOTER_ROWS, len(frame) - 1)):
        last = frame.iloc[-1].str.strip()
        last = last[last != ""]
        name, text = last.index[0], last.iloc[0]
        is_alone = len(last) == 1 and len(frame.columns) > 2 and name == frame.columns[0]
        is_remark = is_alone and not _NUMBER.fullmatch(text)
        if not (is_remark or _TOTAL.fullmatch(text)) or (frame[name] == text).sum() > 1:
            break
        notes.append(f"Skipped line {frame.index[-1]:,}, which is a footer: {text[:60]!r}.")
        frame = frame.iloc[:-1]
    return frame
