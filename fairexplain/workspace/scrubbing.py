"""Removing what a deletion leaves on disk: old pages in the file and its log, and cached fits.

Another program that is reading can hold that up. Each deletion therefore leaves an empty file as
a reminder until it has been scrubbed.
"""

from __future__ import annotations

import secrets
import shutil
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

PENDING = (
    "What was deleted has not yet left the workspace's files: another program is using them, or "
    "the disk is too full to rewrite them. Close that program or free some space. It then goes "
    "when the workspace is next opened."
)


class ScrubPendingWarning(UserWarning):
    """Deleted rows are gone from the workspace, but can still be recovered from its files."""


def remind(home: Path) -> None:
    with suppress(OSError):  # deleting must work on a full disk
        (home / f"unscrubbed-{secrets.token_hex(4)}").touch()


def reminders(home: Path) -> list[Path]:
    return list(home.glob("unscrubbed-*"))


def cache_folders(home: Path) -> list[Path]:
    """One a study, named by its id."""
    return list(home.glob("cache/s-*"))


def scrub(db: sqlite3.Connection, home: Path, seconds: float) -> bool:
    """Scrub, waiting up to ``seconds`` for other programs, and say whether nothing is left."""
    due, folders = reminders(home), cache_folders(home)  # first: whatever comes later must stay
    studies = {row[0] for row in db.execute("SELECT id FROM studies")}
    orphans = [folder for folder in folders if folder.name not in studies]
    for folder in orphans:
        shutil.rmtree(folder, ignore_errors=True)
    # The log is emptied first too, so that the file is not rebuilt in vain at every attempt.
    if not _empty_log(db, seconds) or any(folder.exists() for folder in orphans):
        return False
    if not (_rebuild(db, home, seconds) and _empty_log(db, seconds)):
        return False
    for reminder in due:
        with suppress(OSError):
            reminder.unlink()
    return True


def _rebuild(db: sqlite3.Connection, home: Path, seconds: float) -> bool:
    """``secure_delete`` zeroes a row, but not a copy that it left when it moved between pages."""
    query = """
        SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size
    """
    if shutil.disk_usage(home).free < 2 * db.execute(query).fetchone()[0]:
        return False
    db.execute(f"PRAGMA busy_timeout = {1000 * seconds:.0f}")
    db.execute("VACUUM")
    return True


def _empty_log(db: sqlite3.Connection, seconds: float) -> bool:
    """Copy the log's pages over the file's older ones, and truncate it."""
    deadline = time.monotonic() + seconds
    db.execute("PRAGMA busy_timeout = 100")  # briefly, since every writer waits meanwhile
    while db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:  # busy, which is no error
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True
