"""Models that users brought. Unlike a study's fits they cannot be rebuilt, so they are stored."""

from __future__ import annotations

import json
import time
from dataclasses import dataclass
from typing import Any

from fairexplain.errors import FairexplainError
from fairexplain.workspace import settings
from fairexplain.workspace.store import Connection, delete_blob, get_blob, insert, new_id, put_blob


@dataclass(frozen=True)
class StoredModel:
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
    db: Connection,
    content: bytes,
    *,
    name: str,
    dataset: str,
    format: str,
    about: dict[str, Any],
    key: str | None = None,
) -> str:
    key = key or new_id("m")
    row = {"name": name, "created": time.time(), "dataset": dataset, "format": format}
    insert(db, "models", {"id": key, **row, "about": json.dumps(about)})
    put_blob(db, key, content)
    return key


def listed(db: Connection) -> list[StoredModel]:
    """The newest first, each under the name that it was added with."""
    rows = db.execute("SELECT * FROM models ORDER BY created DESC")
    return [StoredModel(**{**dict(row), "about": json.loads(row["about"])}) for row in rows]


def get(db: Connection, key: str) -> StoredModel:
    for stored in listed(db):
        if stored.id == key:
            return stored
    raise FairexplainError(f"The workspace has no model {key!r}. It may have been deleted.")


def content(db: Connection, key: str) -> bytes:
    return get_blob(db, key)


def delete(db: Connection, key: str) -> None:
    db.execute("DELETE FROM models WHERE id = ?", [key])
    delete_blob(db, key)
    delete_blob(db, holdout_of(key))
    settings.delete(db, key)


def holdout_of(key: str) -> str:
    """The name of the blob with the holdout that a model was added with."""
    return f"{key}-holdout"
