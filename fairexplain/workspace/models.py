"""Models that users brought. Unlike a study's fits they cannot be rebuilt, so they are records."""

from __future__ import annotations

import json
import time
from dataclasses import dataclass
from typing import Any

from fairexplain.errors import FairexplainError
from fairexplain.workspace.store import Connection, delete_blob, get_blob, insert, new_id, put_blob


@dataclass(frozen=True)
class ModelRecord:
    id: str
    name: str
    created: float
    #: The dataset that it is examined on.
    dataset: str
    #: How to read its content.
    format: str
    #: Its cut-off and whatever else its content does not say.
    about: dict[str, Any]


def put(
    db: Connection, content: bytes, *, name: str, dataset: str, format: str, about: dict[str, Any]
) -> str:
    key = new_id("m")
    row = {"name": name, "created": time.time(), "dataset": dataset, "format": format}
    insert(db, "models", {"id": key, **row, "about": json.dumps(about)})
    put_blob(db, key, content)
    return key


def listed(db: Connection) -> list[ModelRecord]:
    rows = db.execute("SELECT * FROM models ORDER BY created DESC")
    return [ModelRecord(**{**dict(row), "about": json.loads(row["about"])}) for row in rows]


def get(db: Connection, key: str) -> ModelRecord:
    for record in listed(db):
        if record.id == key:
            return record
    raise FairexplainError(f"The workspace has no model {key!r}. It may have been deleted.")


def content(db: Connection, key: str) -> bytes:
    return get_blob(db, key)


def delete(db: Connection, key: str) -> None:
    db.execute("DELETE FROM models WHERE id = ?", [key])
    delete_blob(db, key)
