"""How large a table may be. Sizes are checked before the content is unpacked or parsed."""

from __future__ import annotations

from fairexplain.errors import FairexplainError

MOST_ROWS = 5_000_000
MOST_COLUMNS = 2_000
#: The largest size of a file, and of what it unpacks to.
MOST_BYTES = 4 * 1024**3
#: Lets an endless line be refused long before it has filled ``MOST_BYTES``.
MOST_LINE_BYTES = 16 * 1024**2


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
            "limit. Use a sample of its rows, or fewer columns."
        )
