"""What an owner has said about a model, and the people that they typed in or edited.

The owner of these rows is a brought model, a study for all its candidates, or a dataset.
"""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from typing import Any

from fairexplain.workspace.store import Connection, delete_blob, get_blob, put_blob

KEPT_DAYS = 30
#: The tables that settings name by a digest, and the description of one of them.
ROWS = ("baseline", "new-holdout", "new-holdout-about")


def get(db: Connection, owner: str) -> str | None:
    row = db.execute("SELECT stated FROM settings WHERE owner = ?", [owner]).fetchone()
    return row and row["stated"]


def put(db: Connection, owner: str, stated: str) -> None:
    db.execute("REPLACE INTO settings VALUES (?, ?)", [owner, stated])


def delete(db: Connection, owner: str) -> None:
    db.execute("DELETE FROM settings WHERE owner = ?", [owner])
    delete_people(db, owner)
    for part in ROWS:
        delete_blob(db, f"{owner}-{part}")


def every(db: Connection) -> dict[str, dict[str, Any]]:
    """What has been stated, by its owner."""
    return {row["owner"]: json.loads(row["stated"]) for row in db.execute("SELECT * FROM settings")}


def rows(db: Connection, owner: str, part: str) -> bytes:
    """``part`` is one of ``ROWS``."""
    return get_blob(db, f"{owner}-{part}")


def put_rows(db: Connection, owner: str, part: str, content: bytes) -> None:
    delete_blob(db, f"{owner}-{part}")
    put_blob(db, f"{owner}-{part}", content)


def person(db: Connection, owner: str, key: str) -> tuple[str | None, dict[str, Any]] | None:
    """The row that was edited, if the person was not typed in, and the edits."""
    query = "SELECT row, edits FROM edited_people WHERE id = ? AND owner = ?"
    found = db.execute(query, [key, owner]).fetchone()
    return found and (found["row"], json.loads(found["edits"]))


def people(db: Connection, owner: str) -> dict[str, str | None]:
    """By its key, the row of each stored person, or ``None`` if typed in. The latest come first."""
    query = "SELECT id, row FROM edited_people WHERE owner = ? ORDER BY changed DESC"
    return {found["id"]: found["row"] for found in db.execute(query, [owner])}


def put_person(
    db: Connection, owner: str, key: str, row: str | None, edits: Mapping[str, Any]
) -> None:
    """It also drops everyone who was last edited over ``KEPT_DAYS`` ago."""
    now = time.time()
    db.execute("DELETE FROM edited_people WHERE changed < ?", [now - KEPT_DAYS * 86_400])
    values = [key, owner, now, row, json.dumps(edits, default=str)]
    db.execute("REPLACE INTO edited_people VALUES (?, ?, ?, ?, ?)", values)


def delete_person(db: Connection, key: str) -> None:
    db.execute("DELETE FROM edited_people WHERE id = ?", [key])


def delete_people(db: Connection, owner: str, *, keep_typed: bool = False) -> None:
    """With ``keep_typed``, only the edits of rows go, and not the people who were typed in."""
    query = "DELETE FROM edited_people WHERE owner = ? AND (row IS NOT NULL OR NOT ?)"
    db.execute(query, [owner, keep_typed])
