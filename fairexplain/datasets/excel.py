"""Excel workbooks: choosing the sheet, and writing its cells out as text."""

from __future__ import annotations

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from fairexplain.datasets import limits
from fairexplain.datasets.review import Review, Unclear
from fairexplain.datasets.table import SAMPLE_ROWS, Row, Table, find_table
from fairexplain.errors import FairexplainError, listing, require_known

#: A sheet with this many times the cells of any other is the data, and the others are notes.
_CLEAR_LEAD = 3


def read_workbook(content: bytes, review: Review) -> Table:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            limits.require_within(size=sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            workbook = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in workbook.worksheets}
        name = review.sheet or _data_sheet(sheets)
        require_known([name], sheets, "sheet")
        table = find_table(_rows(sheets[name]), review)
    except FairexplainError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged file
        raise FairexplainError(
            f"The file is a zip archive, but not a readable Excel workbook ({error}). "
            "Unpack it, or save the table again as .xlsx or CSV."
        ) from error
    others = [other for other in sheets if other != name]
    notes = [f"Read the sheet {name!r}, and not {listing(others)}."] if others else []
    return replace(table, sheets=tuple(sheets), notes=(*notes, *table.notes))


def _data_sheet(sheets: dict[str, Any]) -> str:
    sizes = {
        name: sum(sum(map(bool, cells)) for _, cells in islice(_rows(sheet), SAMPLE_ROWS))
        for name, sheet in sheets.items()
    }
    rivals = [name for name in sheets if sizes[name] * _CLEAR_LEAD > max(sizes.values())]
    if len(rivals) > 1:
        raise Unclear(
            f"The workbook has several sheets with tables: {listing(rivals)}.",
            {f"Read {name}": {"sheet": name} for name in rivals},
        )
    return (rivals or list(sheets))[0]


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state too small a range, which would cut rows off
    for line, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        limits.require_within(rows=line - SAMPLE_ROWS)
        yield line, [_as_text(value) for value in values]


def _as_text(value: object) -> str:
    if isinstance(value, float):
        # A true number must not look like 1.234, which as text could also be a thousand and more.
        text = f"{value:.0f}" if value.is_integer() and abs(value) < 1e15 else repr(value)
        return f"{text}0" if re.fullmatch(r"-?\d{1,3}\.\d{3}", text) else text
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)
