"""Checks that the database is whole, made without writing to it.

SQLite takes a missing or empty file for a new database, and finds a bad page only on reading it.
The file is never opened here: closing it would drop the locks that SQLite holds for this process.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from pathlib import Path

from fairexplain.workspace.faults import MALFORMED, Damage

#: A larger file has its pages checked once in a process, and not after every change.
_RECHECKED_BYTES = 16_000_000
#: Each database's file, as it was when its pages were last found sound.
_sound: dict[Path, tuple[int, ...]] = {}


def has_log(database: Path) -> bool:
    """Whether the write-ahead log holds anything."""
    return bool(_size(database.with_name(f"{database.name}-wal")))


def check_file(database: Path) -> None:
    """Call it before connecting, or SQLite would make a new file and delete the old one's log."""
    if not (size := _size(database)):
        raise Damage("is missing" if size is None else "is empty")


def check_tables(db: sqlite3.Connection, scripts: Sequence[str]) -> None:
    """``scripts`` are the migrations that the database has had."""
    if not scripts:
        raise Damage("is not a fairexplain database")
    if lost := _columns_made_by("".join(scripts)) - _columns(db):
        raise Damage(f"has lost all or part of its table {min(lost)[0]!r}")


def check_pages(db: sqlite3.Connection, database: Path) -> None:
    file = database.stat()
    is_small = file.st_size <= _RECHECKED_BYTES
    stamp = (file.st_ino, file.st_size, file.st_ctime_ns, file.st_mtime_ns)[: 4 if is_small else 1]
    # SQLite fills a last page that is cut short with zeros. The log may hold it whole.
    if file.st_size % db.execute("PRAGMA page_size").fetchone()[0] and not has_log(database):
        raise Damage(MALFORMED)
    if _sound.get(database) != stamp and db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise Damage(MALFORMED)
    _sound[database] = stamp


def _size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return None


def _columns(db: sqlite3.Connection) -> set[tuple[str, str]]:
    query = """
        SELECT t.name, c.name FROM sqlite_master t JOIN pragma_table_info(t.name) c
        WHERE t.type = 'table'
    """
    return {(table, column) for table, column in db.execute(query)}


@cache
def _columns_made_by(script: str) -> set[tuple[str, str]]:
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(script)
        return _columns(db)
