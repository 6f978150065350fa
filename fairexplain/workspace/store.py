"""Opening the workspace, and its transactions."""

from __future__ import annotations

import os
import secrets
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from fairexplain.errors import FairexplainError
from fairexplain.workspace.migrations import MIGRATIONS

Connection = sqlite3.Connection

_LOCK_SECONDS = 60
_BLOB_PART = 64_000_000  # SQLite refuses a single value of a gigabyte
_STORAGE_FAULTS = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space",
    sqlite3.SQLITE_IOERR: "the disk is full or failing. Free some space",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Check its permissions and the free space",
    sqlite3.SQLITE_READONLY: "it is read-only. Check its permissions",
    sqlite3.SQLITE_BUSY: "another program keeps it locked. Close that program",
    sqlite3.SQLITE_CORRUPT: "it is damaged. Restore it from a backup",
    sqlite3.SQLITE_NOTADB: "it is not a database. Restore it from a backup",
}


@dataclass(frozen=True)
class Workspace:
    """A folder with one database, which any number of processes may share."""

    home: Path

    @classmethod
    def open(cls, home: str | Path | None = None) -> Workspace:
        """Open ``home``, ``FAIREXPLAIN_HOME`` or the user's data folder, creating or upgrading."""
        chosen = home or os.environ.get("FAIREXPLAIN_HOME") or user_data_path("fairexplain")
        workspace = cls(Path(chosen).expanduser().resolve())
        try:
            workspace.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise FairexplainError(
                f"Cannot use {workspace.home} as the workspace: {error.strerror}. "
                "Set FAIREXPLAIN_HOME to a folder that you can write to."
            ) from error
        workspace._migrate()
        return workspace

    @property
    def database(self) -> Path:
        return self.home / "workspace.sqlite"

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent snapshot. It neither waits for writers nor holds them up."""
        with self._connect() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk, whole, when the block ends, or else not at all."""
        with self._connect() as db:
            db.execute("BEGIN IMMEDIATE")  # upgrading a read lock would fail instead of waiting
            yield db
            db.execute("COMMIT")

    def scrub(self) -> None:
        """Empty the write-ahead log, which would keep copies of deleted rows."""
        with self._connect() as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            db = sqlite3.connect(self.database, timeout=_LOCK_SECONDS, isolation_level=None)
            with closing(db):
                db.row_factory = sqlite3.Row
                for setting in ("foreign_keys = ON", "secure_delete = ON", "synchronous = FULL"):
                    db.execute(f"PRAGMA {setting}")
                yield db
        except sqlite3.DatabaseError as error:
            fault = _STORAGE_FAULTS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if fault is None:
                raise
            raise FairexplainError(
                f"Cannot use the workspace {self.database}: {fault}, then try again or resume."
            ) from error

    def _migrate(self) -> None:
        with self._connect() as db:
            if self._version(db) == len(MIGRATIONS):
                return
            _use_write_ahead_log(db)
        with self.write() as db:
            for script in MIGRATIONS[self._version(db) :]:
                for statement in script.split(";\n"):  # executescript would commit midway
                    db.execute(statement)
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self, db: Connection) -> int:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise FairexplainError(
                f"The workspace {self.home} has format {version}, which is newer than the "
                f"{len(MIGRATIONS)} that this fairexplain reads. Upgrade fairexplain, or set "
                "FAIREXPLAIN_HOME to another folder. Nothing was changed."
            )
        return version


def _use_write_ahead_log(db: Connection) -> None:
    """Unlike other statements, this one fails at once if another process is doing the same."""
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def new_id(prefix: str) -> str:
    return f"{prefix}-{secrets.token_hex(4)}"


def insert(db: Connection, table: str, row: Mapping[str, Any]) -> int:
    """``table`` and the keys of ``row`` come from the code, never from a user."""
    marks = ", ".join("?" * len(row))
    cursor = db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])
    return cursor.lastrowid or 0


def put_blob(db: Connection, owner: str, content: bytes) -> None:
    for start in range(0, len(content), _BLOB_PART):
        part = memoryview(content)[start : start + _BLOB_PART]
        insert(db, "blobs", {"owner": owner, "part": start // _BLOB_PART, "content": part})


def get_blob(db: Connection, owner: str) -> bytes:
    parts = db.execute("SELECT content FROM blobs WHERE owner = ? ORDER BY part", [owner])
    return b"".join(part[0] for part in parts)


def delete_blob(db: Connection, owner: str) -> None:
    db.execute("DELETE FROM blobs WHERE owner = ?", [owner])
