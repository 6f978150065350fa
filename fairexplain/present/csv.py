"""CSV that a spreadsheet opens as it was written."""

from __future__ import annotations

import re

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def to_csv(table: pd.DataFrame) -> bytes:
    """Write a table as CSV. Text that a spreadsheet would run gets a leading apostrophe.

    Numbers stay numbers, and an index is written only if it has a name.
    """
    flat = table.reset_index(allow_duplicates=True) if any(table.index.names) else table
    safe = flat.copy(deep=False)
    for position, dtype in enumerate(flat.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = [_defused(cell) for cell in flat.iloc[:, position]]
            safe.isetitem(position, pd.array(cells, dtype=object))
    text = safe.rename(columns=_defused).to_csv(index=False, lineterminator="\r\n")
    # Without a byte-order mark, Excel takes anything beyond ASCII for its local code page.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def with_named_rows(table: pd.DataFrame, name: str = "row") -> pd.DataFrame:
    """Name a table's index, so that it is written. An identifier keeps its own name."""
    return table.rename_axis([name if own is None else own for own in table.index.names])


def _defused(cell: object) -> object:
    is_risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_risky else cell
