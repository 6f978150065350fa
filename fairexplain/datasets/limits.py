"""How large a table may be. Sizes are checked before the content is unpacked or parsed."""

from __future__ import annotations

from fairexplain.errors import FairexplainError
from fairexplain.memory import require_memory, within_memory

MOST_ROWS = 5_000_000
MOST_COLUMNS = 2_000
#: The largest size of a file, and of what it unpacks to.
MOST_BYTES = 4 * 1024**3
#: Lets an endless line be refused long before it has filled ``MOST_BYTES``.
MOST_LINE_BYTES = 16 * 1024**2
#: The least that reading takes at its peak, for each byte of content and for each cell.
_MEMORY_A_BYTE, _MEMORY_A_CELL = 3, 16
_REMEDY = "Use a sample of its rows, or fewer columns."

#: Decorates a step of reading, so that running out of memory there is a refusal too.
refusing_too_large = within_memory("the table", _REMEDY)


def require_room(*, size: int = 0, cells: int = 0) -> None:
    """Refuse a table of so many bytes, unpacked, and cells, if the free memory cannot hold it."""
    require_memory(_MEMORY_A_BYTE * size + _MEMORY_A_CELL * cells, "the table", _REMEDY)


def require_within(*, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    if rows > MOST_ROWS:
        raise FairexplainError(
            f"The table has more than {MOST_ROWS:,} rows, which is the limit. Use a sample of them."
        )
    if columns > MOST_COLUMNS:
        raise FairexplainError(
            f"The table has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Leave out those that the model does not use."
        )
    if size > MOST_BYTES:
        raise FairexplainError(
            f"The file holds more than {MOST_BYTES / 1024**3:g} GB once unpacked, which is the "
            f"limit. {_REMEDY}"
        )
