"""Reading delimited text such as CSV: detecting the separator, and splitting lines into cells."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

from fairexplain.datasets.header import SAMPLE_ROWS, Row
from fairexplain.datasets.review import Review, Unclear
from fairexplain.datasets.table import RawTable, find_table
from fairexplain.errors import FairexplainError

#: In order of preference: a comma or a space is the likeliest to stand inside a cell.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
_SPACED_NUMBERS = re.compile(r"(^|\s)-?[\d.,]*\d +-?\d[\d.,]*(\s|$)")


def read_delimited(text: bytes, review: Review) -> RawTable:
    """The table in UTF-8 ``text``."""
    separator = review.separator or _separator(text)
    spaced = separator == " "
    rows = _rows(text, separator, keeps_spaces=not (spaced or _pads_quotes(text, separator)))
    table = find_table(_with_whole_header(rows) if spaced else rows, review, spaced=spaced)
    return replace(table, separator=separator)


def _separator(text: bytes) -> str:
    fits = {mark: _fit(text, mark) for mark in SEPARATORS}
    spaced_rows, spaced_width = fits.pop(" ")
    best = max(fits, key=fits.__getitem__)
    rows, width = fits[best]
    lines = list(islice(filter(None, map(str.strip, _lines(text))), SAMPLE_ROWS))

    def most_have(pattern: str | re.Pattern[str]) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in lines) > len(lines)

    if rows > 1 and 2 * rows >= spaced_rows:
        # Decimal commas between spaces, or a tab before the last column, can cut evenly too.
        if spaced_rows < rows or spaced_width <= width or not most_have(_SPACED_NUMBERS):
            return best
        other = f"Each {SEPARATORS[best]} does"
    elif rows == len(lines) or not most_have(" "):
        return best
    elif (
        2 * spaced_rows > len(lines) and (spaced_width > 2 or " " in lines[0]) and most_have(r"\d")
    ):
        return " "
    else:
        best, other = "\t", "The file has one column"
    raise Unclear(
        f"It is unclear whether spaces separate the columns, as in {lines[-1][:60]!r}.",
        {"Spaces separate the columns": {"separator": " "}, other: {"separator": best}},
    )


def _with_whole_header(rows: Iterator[Row]) -> Iterator[Row]:
    """Fit the header to the rows: R and pandas leave the index unnamed, and NumPy adds a #."""
    first = list(islice(rows, 4))
    if len(first) > 2:
        names, below = first[0][1], [cells for _, cells in first[1:] if cells]
        spare = {len(names) - len(cells) for cells in below}
        numbers = " ".join(cells[0] for cells in below) + " "
        is_count = all(map(str.isdecimal, names)) and names[:2] != ["0", "1"]
        if spare == {-1} and not is_count and numbers.startswith(("0 1 ", "1 2 ")):
            names.insert(0, "")
        elif spare == {1} and names[0] == "#":
            del names[0]
    return chain(first, rows)


def _fit(text: bytes, separator: str) -> tuple[int, int]:
    """How many of the first rows the separator cuts into equally many cells, and into how many.

    ``csv.Sniffer`` expects every line to agree, which a title above the header breaks.
    """
    widths: Counter[int] = Counter()
    with suppress(FairexplainError):  # the real reading reports it, if this separator wins
        widths.update(len(cells) for _, cells in islice(_rows(text, separator), SAMPLE_ROWS))
    fits = [(rows, width) for width, rows in widths.items() if width > 1]
    return max(fits, default=(0, 0))


def _lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")


def _pads_quotes(text: bytes, separator: str) -> bool:
    """Whether spaces stand before a quoted cell, whose quotes count only if they are skipped."""
    start = re.escape(separator.encode())
    return b' "' in text and bool(re.search(rb'(?:^|\n|%s) +"(?!"[^"%s])' % (start, start), text))


def _rows(text: bytes, separator: str, *, keeps_spaces: bool = False) -> Iterator[Row]:
    lines = _lines(text)
    if separator == " ":  # any run of spaces and tabs is one separator
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=not keeps_spaces)
    line, width = 1, 0
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_a_row(cells, separator, width):
                raise csv.Error("a cell runs on over the next rows")
            yield line, cells
            line, width = reader.line_num + 1, len(cells) or width
    except csv.Error as error:
        raise FairexplainError(
            f"Cannot read line {line:,}: {error}. Look there for a quotation mark that is never "
            "closed."
        ) from error


def _swallows_a_row(cells: list[str], separator: str, width: int) -> bool:
    """Whether a cell of several lines takes in whole rows, as one with an open quote does."""
    inner = [part.count(separator) + 1 for cell in cells for part in cell.splitlines()[1:]]
    return width > 1 and width in inner and (len(cells) != width or set(inner) == {width})
