"""Excel workbooks: choosing the sheet that holds the table."""

from __future__ import annotations

import io
import zipfile
from dataclasses import replace

from fairexplain.concurrency import ignore_warnings
from fairexplain.datasets import limits
from fairexplain.datasets.other_formats import refuse_other_archive
from fairexplain.datasets.review import Review, Unclear
from fairexplain.datasets.table import RawTable
from fairexplain.errors import FairexplainError, listing, require_known

#: A sheet with this many times the cells of any other is the data, and the others are notes.
_CLEAR_LEAD = 3


def read_workbook(content: bytes, review: Review) -> RawTable:
    from openpyxl import load_workbook

    from fairexplain.datasets.sheet import read_sheet, sample_size

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            refuse_other_archive(archive.namelist())
            sizes = [member.file_size for member in archive.infolist()]
        limits.require_within(size=sum(sizes))
        limits.require_room(size=max(sizes))  # only one sheet is read
        with ignore_warnings():  # about styles, which are not read
            workbook = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in workbook.worksheets}
        name = review.sheet or _data_sheet({name: sample_size(s) for name, s in sheets.items()})
        require_known([name], sheets, "sheet")
        table = read_sheet(sheets[name], review)
    except (FairexplainError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged file
        raise FairexplainError(
            f"The file is not a readable Excel workbook ({error}). "
            "Save the table again as .xlsx or CSV."
        ) from error
    others = [other for other in sheets if other != name]
    notes = [f"Read the sheet {name!r}, and not {listing(others)}."] if others else []
    return replace(table, sheets=tuple(sheets), notes=(*notes, *table.notes))


def _data_sheet(sizes: dict[str, int]) -> str:
    rivals = [name for name, size in sizes.items() if size * _CLEAR_LEAD > max(sizes.values())]
    if len(rivals) > 1:
        raise Unclear(
            f"The workbook has several sheets with tables: {listing(rivals)}.",
            {f"Read {name}": {"sheet": name} for name in rivals},
        )
    return (rivals or list(sizes))[0]
