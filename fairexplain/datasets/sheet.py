"""One sheet of a workbook as rows of text: merged ranges, number formats and formulas."""

from __future__ import annotations

import datetime
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import cache
from itertools import islice, zip_longest
from operator import itemgetter
from typing import Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from fairexplain.datasets import limits
from fairexplain.datasets.header import SAMPLE_ROWS, Row, table_start
from fairexplain.datasets.review import Review
from fairexplain.datasets.table import NOT_CALCULATED, RawTable, counted, find_table

#: The parts of a number format that are shown as they stand, such as "kg" or a color.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_TYPED_PERCENT = re.compile(r"(-?\d+(?:[.,]\d+)?)\s?%")


class _Parser(WorkSheetParser):
    """openpyxl's streaming parser, which its read-only sheets hide.

    Those tell neither merged ranges nor a formula from an empty cell, and its other sheets make
    an object for every cell, also of a range that is merged down a whole column.
    """

    def __init__(self, sheet: Any) -> None:
        book = sheet.parent
        formats = book.epoch, book._date_formats, book._timedelta_formats
        super().__init__(sheet._get_source(), sheet._shared_strings, True, *formats)
        self._format_of = cache(
            lambda style: _LITERAL.sub("", ReadOnlyCell(sheet, 1, 1, 0, "n", style).number_format)
        )
        #: For each column, the lines with a number that is shown as a percentage.
        self.percents: dict[int, list[int]] = defaultdict(list)
        #: For each column, the lines with a formula, and whether its value is zero.
        self.formulas: dict[int, dict[int, bool]] = defaultdict(dict)

    def rows(self) -> Iterator[Row]:
        """The rows that hold anything, each at least as wide as those above it."""
        width = 0
        for line, cells in self.parse():
            limits.require_within(rows=line - SAMPLE_ROWS)
            if texts := {place: text for place, text in cells if text}:
                width = max(width, max(texts) + 1)
                yield line, [texts.get(place, "") for place in range(width)]

    def parse_cell(self, element: Any) -> tuple[int, str]:
        cell = super().parse_cell(element)
        line, place, value = cell["row"], cell["column"] - 1, cell["value"]
        if element.find(FORMULA_TAG) is not None:
            gives_empty_text = element.get("t") == "str" and element.find(VALUE_TAG) is not None
            if value is None and not gives_empty_text:
                return place, NOT_CALCULATED
            self.formulas[place][line] = value == 0
        text = _as_text(value)
        if cell["data_type"] == "n" and cell["style_id"] and text:
            shown = self._format_of(cell["style_id"]).partition(";")[0]
            if "%" in shown:
                self.percents[place].append(line)
            elif text.isdigit() and re.fullmatch("0[0 -]*0", shown):
                text = text.zfill(shown.count("0"))
        return place, text if text.strip() else ""


def sample_size(sheet: Any) -> int:
    """The number of values in the sheet's first rows."""
    return sum(sum(map(bool, cells)) for _, cells in islice(_Parser(sheet).rows(), SAMPLE_ROWS))


def read_sheet(sheet: Any, review: Review) -> RawTable:
    parser = _Parser(sheet)
    rows = []  # all of them, since the merged ranges are listed last
    for line, cells in parser.rows():
        limits.require_within(columns=len(cells))
        rows.append((line, cells))
        if len(rows) % 1000 == 0:
            limits.require_room(cells=len(rows) * len(cells) // 2)
    notes = []
    filled = _fill_merged(rows, parser.merged_cells.mergeCell, review) if parser.merged_cells else 0
    if filled:
        notes.append(f"Gave {counted(filled, 'merged cell')} the value of their range.")
    _scale_typed_percents(rows, set(parser.percents))
    held = dict(rows)
    every = ((line, held.get(line, [])) for line in range(1, max(held, default=0) + 1))
    table = find_table(every, review)
    lines, fractions = table.frame.index, []
    for place, name in enumerate(table.names):
        shown = lines.intersection(parser.percents[place])
        if len(shown):
            fractions.append(name)
            value = float(table.frame.loc[shown[0], name])
            notes.append(
                f"{name!r} is shown as percentages, and was read as stored: {100 * value:g}% is "
                f"{value:g}."
            )
        zeros = parser.formulas[place]
        if len(lines.intersection(list(zeros))) and all(zeros.values()):
            notes.append(
                f"Every formula in {name!r} holds 0, as some programs leave one that was never "
                "calculated. If so, recalculate the workbook in Excel and save it."
            )
    return replace(table, fractions=tuple(fractions), notes=(*table.notes, *notes))


def _fill_merged(rows: list[Row], ranges: list[Any], review: Review) -> int:
    """Give each cell of a range the value of its first, and count the cells that this changes.

    Only rows that hold something are filled, so that a range never adds a person. A title, a name
    over several columns or a remark across the table is not spread sideways.
    """
    spans = []
    for merged in ranges:
        start = bisect_left(rows, merged.min_row, key=itemgetter(0))
        within = rows[start : bisect_right(rows, merged.max_row, key=itemgetter(0))]
        first = merged.min_col - 1
        if within and within[0][0] == merged.min_row and any(within[0][1][first : first + 1]):
            spans.append((within, first, merged.max_col))
            for _, cells in within:
                cells += [""] * (min(merged.max_col, len(rows[-1][1])) - len(cells))
                cells[first] = within[0][1][first]
    if not spans:
        return 0
    first_rows = [(line, [cell.strip() for cell in cells]) for line, cells in rows[:SAMPLE_ROWS]]
    top = rows[table_start(first_rows, review)][0]
    filled = 0
    for within, first, end in spans:
        for line, cells in within:
            if line >= top and (any(cells[:first]) or any(cells[end:])):
                width = min(end, len(cells)) - first
                cells[first:end] = [cells[first]] * width
                filled += width - (line == within[0][0]) if line > top else 0
    tiers = max((within for within, *_ in spans if within[0][0] == top), key=len, default=[])
    if len(tiers) > 1 and review.header_line != 0:
        _join_names([cells for _, cells in tiers])
    return filled


def _join_names(tiers: list[list[str]]) -> None:
    """A header of several rows as its first: "Income" above "2024" is "Income 2024"."""
    columns = zip_longest(*(map(str.strip, cells) for cells in tiers), fillvalue="")
    tiers[0][:] = [" ".join(dict.fromkeys(filter(None, words))) for words in columns]
    for cells in tiers[1:]:
        cells.clear()


def _scale_typed_percents(rows: list[Row], places: set[int]) -> None:
    """Turn the text "15%" into 0.15, in the columns whose other cells store 12% as 0.12."""
    for _, cells in rows:
        for place in places:
            if place >= len(cells):
                continue
            if typed := _TYPED_PERCENT.fullmatch(cells[place].strip()):
                cells[place] = _as_text(float(Decimal(typed[1].replace(",", ".")) / 100))


def _as_text(value: object) -> str:
    if isinstance(value, float):
        # A true number must not look like 1.234, which as text could also be a thousand and more.
        text = f"{value:.0f}" if value.is_integer() and abs(value) < 1e15 else repr(value)
        return f"{text}0" if re.fullmatch(r"-?\d{1,3}\.\d{3}", text) else text
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)
