"""Opening the workspace, and its transactions."""

from __future__ import annotations

import os
import secrets
import sqlite3
import time
import warnings
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from platformdirs import user_data_path

from fairexplain.concurrency import delay_forks
from fairexplain.workspace import integrity, privacy, scrubbing, upgrades
from fairexplain.workspace.faults import UNREADABLE, Damage, StorageError, decoding, storage_errors
from fairexplain.workspace.migrations import MIGRATIONS

Connection = sqlite3.Connection

_LOCK_SECONDS = 60
_SCRUB_SECONDS = 3
_BLOB_PART = 64_000_000  # SQLite refuses a single value of a gigabyte
#: Longer than a tick of any clock that dates files: with parts of a second, and without.
_FINE_TICK_NS, _COARSE_TICK_NS = 25_000_000, 2_500_000_000


@dataclass(frozen=True)
class Workspace:
    """A folder with one database, which any number of processes may share."""

    home: Path
    #: How long a write waits for another process's, if not the usual minute.
    lock_seconds: float | None = None

    @classmethod
    def open(cls, home: str | Path | None = None) -> Workspace:
        """Open ``home``, ``FAIREXPLAIN_HOME`` or the user's data folder, creating or upgrading.

        Its files become private to their owner. A damaged workspace is refused, and left as it is.
        """
        workspace = cls(_choose_home(home).resolve())
        try:
            workspace.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            if workspace._is_new():
                workspace._create()
        except OSError as error:
            raise StorageError(
                f"Cannot use {workspace.home} as the workspace: {error.strerror}. "
                "Set FAIREXPLAIN_HOME to a folder that you can write to."
            ) from error
        version = workspace._checked_version()
        privacy.make_private(workspace.home)
        if version < len(MIGRATIONS):
            with workspace.write() as db:
                workspace._migrate(db)
        if workspace.is_scrub_pending:
            workspace._try_to_scrub(seconds=0)
        return workspace

    @property
    def database(self) -> Path:
        return self.home / "workspace.sqlite"

    @property
    def is_scrub_pending(self) -> bool:
        """Whether something that was deleted may still be in the workspace's files."""
        return bool(scrubbing.reminders(self.home))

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
        """After a deletion: remove its remains from disk, or warn that a later opening will."""
        scrubbing.remind(self.home)
        if not self._try_to_scrub(_SCRUB_SECONDS):
            warnings.warn(scrubbing.PENDING, scrubbing.ScrubPendingWarning, stacklevel=3)

    def _try_to_scrub(self, seconds: float) -> bool:
        try:
            with self._connect() as db:
                return scrubbing.scrub(db, self.home, seconds)
        except StorageError:
            return False

    @contextmanager
    def _connect(self, mode: str = "rw") -> Iterator[Connection]:
        with storage_errors(self.database):
            integrity.check_file(self.database)
            with _connection(self.database, mode, self.lock_seconds) as db:
                yield db

    def _is_new(self) -> bool:
        """Without its database, a folder that has a log or cached fits is damaged, and not new."""
        was_used = integrity.has_log(self.database) or scrubbing.cache_folders(self.home)
        return not was_used and not self.database.exists()

    def _create(self) -> None:
        """The database gets its name only when it is whole, so an empty one is always damage."""
        draft = self.home / "new.sqlite"
        with storage_errors(self.database), _connection(self.home / "new.lock", "rwc") as lock:
            lock.execute("BEGIN EXCLUSIVE")  # a lock that ends with its process, on any system
            if self.database.exists():
                return
            for leftover in self.home.glob(f"{draft.name}*"):
                leftover.unlink()
            draft.touch(mode=0o600)  # SQLite gives its logs the same mode
            with _connection(draft, "rwc") as db:
                db.execute("BEGIN")
                self._migrate(db)
                db.execute("COMMIT")
                db.execute("PRAGMA journal_mode = WAL")
            draft.replace(self.database)

    def _checked_version(self) -> int:
        # On closing, a connection that may write would move the log into a damaged file.
        with self._connect("ro" if integrity.has_log(self.database) else "rw") as db:
            db.execute("BEGIN")
            version = self._version(db)
            integrity.check_tables(db, MIGRATIONS[:version])
            integrity.check_pages(db, self.database)
        return version

    def _migrate(self, db: Connection) -> None:
        version = self._version(db)
        for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
            if version and number in upgrades.BEFORE_SCRIPT:
                with decoding():
                    upgrades.BEFORE_SCRIPT[number](db)
            for statement in script.split(";\n"):  # executescript would commit midway
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self, db: Connection) -> int:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise StorageError(
                f"The workspace {self.home} has format {version}, which is newer than the "
                f"{len(MIGRATIONS)} that this fairexplain reads. Upgrade fairexplain, or set "
                "FAIREXPLAIN_HOME to another folder. Nothing was changed."
            )
        return version


def read_stamp(home: Path | None = None) -> tuple[int, ...] | None:
    """A value that any write to the workspace changes, read without opening it.

    It is ``None`` where the files cannot show that: while the log holds anything, or so soon after
    a write that another could still get the same time.
    """
    database, now = Workspace(_choose_home(home)).database, time.time_ns()
    try:
        if integrity.has_log(database):  # first, since a write moves from there into the file
            return None
        file = database.stat()
    except OSError:
        return None
    has_fine_times = file.st_mtime_ns % 10**9 != 0
    if now - file.st_mtime_ns < (_FINE_TICK_NS if has_fine_times else _COARSE_TICK_NS):
        return None
    return file.st_dev, file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns


def _choose_home(home: str | Path | None) -> Path:
    chosen = home or os.environ.get("FAIREXPLAIN_HOME") or user_data_path("fairexplain")
    return Path(chosen).expanduser()


@contextmanager
def _connection(path: Path, mode: str, seconds: float | None = None) -> Iterator[Connection]:
    """``mode`` is SQLite's: ``ro`` to read, ``rw`` to write too, and ``rwc`` to create."""
    uri = f"file:{quote(bytes(path))}?mode={mode}"
    timeout = seconds or _LOCK_SECONDS
    # A child would inherit SQLite's record of the connection's locks, and wait for them.
    with (
        delay_forks(),
        closing(sqlite3.connect(uri, uri=True, timeout=timeout, isolation_level=None)) as db,
    ):
        db.row_factory = sqlite3.Row
        for setting in ("foreign_keys = ON", "secure_delete = ON", "synchronous = FULL"):
            db.execute(f"PRAGMA {setting}")
        yield db


def new_id(prefix: str) -> str:
    return f"{prefix}-{secrets.token_hex(4)}"


def insert(db: Connection, table: str, row: Mapping[str, Any]) -> int:
    """``table`` and the keys of ``row`` come from the code, never from a user."""
    marks = ", ".join("?" * len(row))
    cursor = db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])
    return cursor.lastrowid or 0


def put_blob(db: Connection, owner: str, content: bytes) -> None:
    """Store ``content`` in parts. An empty part with a negative number carries its checksum."""
    for start in range(0, len(content), _BLOB_PART):
        part = memoryview(content)[start : start + _BLOB_PART]
        insert(db, "blobs", {"owner": owner, "part": start // _BLOB_PART, "content": part})
    insert(db, "blobs", {"owner": owner, "part": ~zlib.crc32(content), "content": b""})


def get_blob(db: Connection, owner: str) -> bytes:
    query = "SELECT part, content FROM blobs WHERE owner = ? ORDER BY part"
    parts = dict(db.execute(query, [owner]))
    content = b"".join(parts.values())
    if any(number < 0 and ~number != zlib.crc32(content) for number in parts):
        raise Damage(UNREADABLE)
    return content


def delete_blob(db: Connection, owner: str) -> None:
    db.execute("DELETE FROM blobs WHERE owner = ?", [owner])
