"""What can go wrong with the workspace's storage, as errors that say what to do."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path

from fairexplain.errors import FairexplainError

_OBSTACLES = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space",
    sqlite3.SQLITE_IOERR: "the disk is full or failing. Free some space",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Check its permissions and the free space",
    sqlite3.SQLITE_READONLY: "it is read-only. Check its permissions",
    sqlite3.SQLITE_BUSY: "another program keeps it locked. Close that program",
}
MALFORMED = "is cut short or has unreadable pages"
UNREADABLE = "holds a record that cannot be read"
_DAMAGE = {sqlite3.SQLITE_CORRUPT: MALFORMED, sqlite3.SQLITE_NOTADB: "is not a database"}
#: SQLite and its Python module have no error code for these.
_DAMAGE_BY_MESSAGE = {
    "no such table": "has lost a table",
    "unsupported file format": MALFORMED,
    "Could not decode": UNREADABLE,
}


class StorageError(FairexplainError):
    """The workspace cannot be used, whatever was asked of it."""


class Damage(Exception):
    """The database is not as it was written. The message says how, as in "is empty"."""


@contextmanager
def storage_errors(database: Path) -> Iterator[None]:
    """Raise the block's storage faults as ``StorageError``. A mistake in our SQL stays as it is."""
    try:
        yield
    except (Damage, JSONDecodeError, UnicodeDecodeError, sqlite3.DatabaseError) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _OBSTACLES:
            raise StorageError(
                f"Cannot use the workspace {database}: {_OBSTACLES[code]}, then try again or "
                "resume."
            ) from error
        if damage := _DAMAGE.get(code) or _damage_of(error):
            raise StorageError(
                f"The workspace is damaged: {database} {damage}. It was left as it is. Restore "
                "its folder from a backup. To start with an empty workspace instead, move that "
                "folder aside, or set FAIREXPLAIN_HOME to another."
            ) from error
        raise


@contextmanager
def decoding() -> Iterator[None]:
    """Raise ``Damage`` if the block cannot decode a stored value."""
    try:
        yield
    except (ValueError, OSError) as error:  # Arrow raises both
        raise Damage(UNREADABLE) from error


def _damage_of(error: Exception) -> str | None:
    if isinstance(error, Damage):
        return str(error)
    if isinstance(error, JSONDecodeError | UnicodeDecodeError):
        return UNREADABLE
    return next((how for said, how in _DAMAGE_BY_MESSAGE.items() if said in str(error)), None)
