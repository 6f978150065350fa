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


def get(db: Connection, owner: str) -> str | None:
    row = db.execute("SELECT stated FROM settings WHERE owner = ?", [owner]).fetchone()
    return row and row["stated"]


def put(db: Connection, owner: str, stated: str) -> None:
    db.execute("REPLACE INTO settings VALUES (?, ?)", [owner, stated])


def delete(db: Connection, owner: str) -> None:
    for table in ("settings", "edited_people"):
        db.execute(f"DELETE FROM {table} WHERE owner = ?", [owner])
    delete_blob(db, _baseline_of(owner))


def baseline(db: Connection, owner: str) -> bytes:
    return get_blob(db, _baseline_of(owner))


def put_baseline(db: Connection, owner: str, content: bytes) -> None:
    delete_blob(db, _baseline_of(owner))
    put_blob(db, _baseline_of(owner), content)


def _baseline_of(owner: str) -> str:
    return f"{owner}-baseline"


def person(db: Connection, owner: str, key: str) -> tuple[str | None, dict[str, Any]] | None:
    """The row that was edited, if the person was not typed in, and the edits."""
    query = "SELECT row, edits FROM edited_people WHERE id = ? AND owner = ?"
    found = db.execute(query, [key, owner]).fetchone()
    return found and (found["row"], json.loads(found["edits"]))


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
