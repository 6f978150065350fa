"""Reading a table of points from CSV or Excel, as optbinning and scorecardpy write it."""

from __future__ import annotations

import ast
import io
import math
import re
import sys
import zipfile
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairexplain.datasets.numerals import Numerals
from fairexplain.datasets.reading import read_table
from fairexplain.datasets.review import Review, Unclear
from fairexplain.datasets.schema import Level
from fairexplain.datasets.table import RawTable
from fairexplain.errors import FairexplainError, listing
from fairexplain.models.dtypes import meant
from fairexplain.models.points import Bins, Characteristic, PointsTable

MOST_BYTES = 5 * 1024**2
MOST_ROWS = 10_000

_COLUMNS = ("variable", "bin", "points")
_BASE = "basepoints"
_MISSING = "missing"
#: What scorecardpy puts between the parts of one bin.
_JOINER = "%,%"
_BYTES_SEARCHED = 20_000
_END = r"\s*([-+]?(?:inf|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?))\s*"
_INTERVAL = re.compile(rf"(?!\[.*\]$)([\[(]){_END},{_END}([\])])", re.IGNORECASE)
#: A list as Python, NumPy or pandas prints it. The last adds lines before or after.
_LIST = re.compile(r"(?s)(<\w+>)?\s*\[(.*?)\]\s*(Length: (\d+).*|Categories \(.*)?")
_ITEM = re.compile(r"""(?:np\.\w+\()?('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,()]+)\)?""")


@dataclass(frozen=True)
class _Row:
    line: int
    bin: str
    points: float
    #: Whether anybody was in the bin when it was fitted, if the table says.
    is_used: bool | None

    @property
    def parts(self) -> list[str]:
        return [part.strip() for part in self.bin.split(_JOINER)]

    def fault(self, what: str) -> FairexplainError:
        return FairexplainError(f"In line {self.line:,} of the table of points, {what}")


def is_points_file(content: bytes) -> bool:
    """Whether this is an Excel workbook, or text with the column names of a table of points."""
    if content.startswith(b"PK"):
        with suppress(zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
            return "xl/workbook.xml" in zipfile.ZipFile(io.BytesIO(content)).namelist()
        return False
    lines = content[:_BYTES_SEARCHED].replace(b"\0", b"").lower().splitlines()
    names = {name.encode() for name in _COLUMNS}
    for line in lines:
        cells = {cell.strip(b" \"'\xef\xbb\xbf\xfe\xff") for cell in re.split(rb"[,;\t|]", line)}
        if names <= cells:
            return True
    return False


def read_points_file(content: bytes) -> PointsTable:
    """The scorecard in a table with the columns variable, bin and points. Others are left out."""
    by_variable = _read_rows(content)
    bases = by_variable.pop(_BASE, [])
    if len(bases) > 1:
        raise bases[1].fault(f"{_BASE} is given a second time. Keep one scorecard in a file.")
    if not by_variable:
        raise FairexplainError("The table of points has no variable. Write it again.")
    is_optbinning = all(rows[-1].bin == "Missing" for rows in by_variable.values())
    are_from_zero = all(min(row.points for row in rows) == 0 for rows in by_variable.values())
    if is_optbinning and are_from_zero and not bases:
        raise FairexplainError(
            "Every variable's points start at 0, as with optbinning's intercept_based=True, whose "
            f"table leaves the intercept out. Add a row with the variable {_BASE} and the "
            "scorecard's intercept_ as its points, or 0 if it has none."
        )
    characteristics = (
        _read_numbers(name, rows) if _has_intervals(rows) else _read_levels(name, rows)
        for name, rows in by_variable.items()
    )
    return PointsTable(tuple(characteristics), bases[0].points if bases else 0.0)


def _read_rows(content: bytes) -> dict[str, list[_Row]]:
    table = _read_table(content)
    frame = table.frame.rename(columns=lambda name: name.strip().lower())
    if absent := [name for name in _COLUMNS if list(frame).count(name) != 1]:
        raise FairexplainError(
            f"A table of points needs one column named {listing(absent)}, and this one has "
            f"{listing(table.frame)}. If it holds people, it is the data and not the model."
        )
    counts = frame["count"] if list(frame).count("count") == 1 else [None] * len(frame)
    points = _read_points(frame["points"].str.strip(), table.separator)
    by_variable: dict[str, list[_Row]] = {}
    names = frame["variable"].str.strip().str.normalize("NFC")
    columns = frame.index, names, frame["bin"].str.strip(), points, counts
    for line, name, written, number, count in zip(*columns, strict=True):
        row = _Row(line, written, float(number), None if not count else meant(count) != 0)
        if not name:
            raise row.fault("the variable is empty. Name it in every row.")
        if not math.isfinite(number):
            cell = listing([frame["points"][line]])
            raise row.fault(f"the points are {cell}, which is no number.")
        name = _BASE if name.lower() == _BASE else name
        if not written and name != _BASE:
            raise row.fault(f'the bin is empty. For a missing value, write "{_MISSING}".')
        by_variable.setdefault(name, []).append(row)
    return by_variable


def _read_table(content: bytes) -> RawTable:
    too_large = FairexplainError(
        f"A table of points may have up to {MOST_ROWS:,} rows and {MOST_BYTES / 1024**2:g} MB, and "
        "this file has more. If it holds people, it is the data and not the model."
    )
    if len(content) > MOST_BYTES:
        raise too_large
    try:
        table = read_table(content, Review())
    except Unclear as unclear:  # a model's file has no review that could hold the answer
        raise FairexplainError(
            f"{unclear.question} Save the table of points alone as CSV in UTF-8, with its column "
            "names in the first line."
        ) from unclear
    if len(table.frame) > MOST_ROWS:
        raise too_large
    return table


def _read_points(cells: pd.Series, separator: str | None) -> np.ndarray:
    numerals = Numerals.of(cells)
    is_plain = separator in (",", None) and not numerals.two_way.str.contains(",").any()
    if numerals.decimal is None and len(numerals.two_way) and not is_plain:
        raise FairexplainError(
            f"In points such as {numerals.two_way.iloc[0]}, the mark could be a decimal mark or a "
            "thousands separator. Save the table with commas between its columns and a point "
            "before the decimals, or as an Excel workbook."
        )
    return numerals.values(numerals.decimal or ".").astype(float)


def _has_intervals(rows: Sequence[_Row]) -> bool:
    return any(_INTERVAL.fullmatch(part) for row in rows for part in row.parts)


def _read_numbers(name: str, rows: Sequence[_Row]) -> Characteristic:
    """Intervals that cover all numbers, with any special codes and a bin for missing values."""
    intervals: list[tuple[float, float, _Row]] = []
    coded: dict[Level | None, float] = {}
    unlisted: list[_Row] = []
    for row in rows:
        for part in row.parts:
            if interval := _INTERVAL.fullmatch(part):
                intervals.append((*_read_ends(interval), row))
            elif part.lower() == _MISSING:
                _assign(coded, [None], row)
            elif (codes := _read_codes(part, row)) is not None:
                _assign(coded, codes, row)
            elif row.bin != "Special" or row.is_used is not False:
                unlisted.append(row)
    intervals.sort(key=lambda interval: interval[:2])
    _require_cover(name, intervals)
    starts = [start for start, _, _ in intervals[1:]]
    bins = Bins.of_numbers(name, starts, [float(code) for code in coded if code is not None])
    points = [
        coded.get(sample, intervals[bisect_right(starts, sample)][2].points)
        for sample in bins.samples[:-1].tolist()
    ]
    return Characteristic(
        bins,
        (*points, coded.get(None)),
        unlisted=tuple(row.bin for row in unlisted),
        uses_unlisted=any(row.is_used or row.bin != "Special" for row in unlisted),
        edge_decimals=_count_edge_decimals(intervals[0][2].bin),
    )


def _read_ends(interval: re.Match[str]) -> tuple[float, float]:
    """The least number in an interval, and the least that lies beyond it."""
    opening, start, stop, closing = interval[1], float(interval[2]), float(interval[3]), interval[4]
    if opening == "(" and math.isfinite(start):
        start = math.nextafter(start, math.inf)
    if closing == "]":
        stop = math.nextafter(stop, math.inf)
    return start, stop


def _count_edge_decimals(first_bin: str) -> int | None:
    """optbinning starts with a bin such as (-inf, 25.50), and rounds every edge alike."""
    found = re.fullmatch(r"\(-inf, -?\d+\.?(\d*)\)", first_bin)
    return len(found[1]) if found else None


def _require_cover(name: str, intervals: Sequence[tuple[float, float, _Row]]) -> None:
    reached = -math.inf
    for start, stop, row in intervals:
        if start >= stop:
            raise row.fault(
                f"the bin {row.bin!r} of {name!r} holds no number. If optbinning rounded its "
                "edges, fit the scorecard with show_digits=8, and write the table again."
            )
        if start < reached:
            raise row.fault(f"the bin {row.bin!r} of {name!r} overlaps another. Correct its edges.")
        if start > reached:
            raise row.fault(
                f"no bin of {name!r} holds the numbers just below {row.bin!r}. The bins must run "
                "from -inf to inf without a gap."
            )
        reached = stop
    if reached < math.inf:
        last = intervals[-1][2]
        raise last.fault(f"the last bin of {name!r} is {last.bin!r}. It must end at inf.")


def _read_codes(text: str, row: _Row) -> list[Level] | None:
    """The special codes in a number or a list of numbers. ``None`` for a name such as Special."""
    codes = _read_list(text, row) or [_read_number(text.replace(",", "."))]
    return None if any(isinstance(code, str) for code in codes) else codes


def _read_number(text: str) -> Level:
    """The finite number or the truth value that a text spells, or else the text."""
    number = meant(text)
    return number if isinstance(number, str) or abs(number) < sys.float_info.max else text


def _read_levels(name: str, rows: Sequence[_Row]) -> Characteristic:
    """Beside lists of levels, a bare word is the name of a special bin, and no level."""
    points: dict[Level | None, float] = {}
    lists = [_read_list(row.bin, row) for row in rows]
    has_lists = any(each is not None for each in lists)
    for row, levels in zip(rows, lists, strict=True):
        if levels is not None:
            _assign(points, levels, row)
        elif not has_lists:
            # scorecardpy turns a gap into that word, so the word itself gets the same points.
            has_gap = _MISSING in row.parts or row.bin == "Missing"
            _assign(points, [*row.parts, *([None] if has_gap else [])], row)
        elif row.bin.lower() == _MISSING:
            _assign(points, [None], row)
        elif not isinstance(code := _read_number(row.bin), str):
            _assign(points, [code], row)
    missing = points.pop(None, None)
    if not points:
        raise rows[0].fault(f"{name!r} has no bin with a level or an interval.")
    bins = Bins(name, levels=tuple(level for level in points if level is not None))
    return Characteristic(bins, (*points.values(), None, missing))


def _read_list(text: str, row: _Row) -> list[Level] | None:
    """The items of a printed list or array, or ``None`` if the text is none."""
    found = _LIST.fullmatch(text)
    if found is None:
        return None
    inside, is_pandas = found[2].strip(), bool(found[1] or found[3])
    items: list[Level]
    if is_pandas and inside.startswith("'"):  # it escapes no quotation mark
        items, is_cut = [*re.split(r"',\s+'", inside[1:-1])], False
    else:
        written = _ITEM.findall(inside)
        items, is_cut = [_read_item(each, row) for each in written], "..." in written
        is_bare = (item == each != "..." for item, each in zip(items, written, strict=True))
        if any(is_bare):
            return None
    if is_cut or (found[4] and int(found[4]) != len(items)):
        raise row.fault(
            "the list of levels was cut short with ... when it was printed. Write each bin as a "
            'whole list: table["Bin"].map(lambda b: b if isinstance(b, str) else list(b)).'
        )
    return items


def _read_item(written: str, row: _Row) -> Level:
    if not written.startswith(("'", '"')):
        return _read_number(written)
    try:
        level = ast.literal_eval(written)
        return level.encode().decode()  # anything but sound text fails here
    except (SyntaxError, ValueError, AttributeError) as error:
        raise row.fault(f"the level {listing([written])} cannot be read.") from error


def _assign(points: dict[Level | None, float], values: Sequence[Level | None], row: _Row) -> None:
    for value in values:
        if value in points:
            what = "a missing value" if value is None else listing([value])
            raise row.fault(f"{what} is given a second bin. Keep it in one.")
        points[value] = row.points
