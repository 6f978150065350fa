"""Dataset snapshots. The id is a hash of the content, so that studies share one copy."""

from __future__ import annotations

import hashlib
import json
import sqlite3
import time
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import plain
from fairexplain.errors import FairexplainError
from fairexplain.workspace import settings
from fairexplain.workspace.faults import decoding
from fairexplain.workspace.frames import fingerprint, frame_from_bytes, frame_to_bytes
from fairexplain.workspace.store import Connection, delete_blob, get_blob, insert, put_blob


def put(db: Connection, data: Dataset) -> str:
    described = about(data := data.expanded)
    review = json.dumps(data._review, sort_keys=True) if data._review else ""
    digest = hashlib.sha256((fingerprint(data.frame) + described + review).encode()).hexdigest()
    key = f"d-{digest[:12]}"
    if not db.execute("SELECT 1 FROM datasets WHERE id = ?", [key]).fetchone():
        row = {"name": data.name, "created": time.time(), "rows": len(data.frame)}
        insert(db, "datasets", {"id": key, **row, "about": described})
        put_blob(db, key, frame_to_bytes(data.frame))
        put_blob(db, _review_of(key), review.encode())
    return key


def get(db: Connection, key: str) -> Dataset:
    row = db.execute("SELECT about FROM datasets WHERE id = ?", [key]).fetchone()
    if row is None:
        raise FairexplainError(f"The workspace has no dataset {key!r}. It may have been deleted.")
    with decoding():
        data = rebuild(frame_from_bytes(get_blob(db, key)), row["about"])
        return replace(data, _review=json.loads(get_blob(db, _review_of(key)) or "{}"))


def listed(db: Connection) -> list[sqlite3.Row]:
    """The newest first."""
    return db.execute("SELECT * FROM datasets ORDER BY created DESC").fetchall()


def delete_if_unused(db: Connection, key: str) -> bool:
    """Delete the rows, unless a study or a model needs them, and say whether they are gone.

    Rows with settings are a record of past decisions, which needs them too.
    """
    if settings.get(db, key) is not None:
        return False
    try:
        db.execute("DELETE FROM datasets WHERE id = ?", [key])
    except sqlite3.IntegrityError:
        return False
    delete_blob(db, key)
    delete_blob(db, _review_of(key))
    settings.delete(db, key)
    return True


def _review_of(key: str) -> str:
    return f"{key}-review"


def about(data: Dataset) -> str:
    """Everything but the frame and the review, as JSON."""
    values = {each.name: plain(getattr(data, each.name)) for each in fields(data)}
    del values["frame"], values["_review"], values["_codebook"], values["_dtypes"]
    if data.date is None:  # so a table has the id that earlier versions gave it
        del values["date"]
    values["reading"] = {name: v for name, v in sorted(values.pop("_reading").items()) if v}
    # In the form that an export has, so that an import finds the same dataset again.
    codebook = Codebook(**data._codebook).model_dump(mode="json", exclude_defaults=True)
    return json.dumps(values | ({"codebook": codebook} if codebook else {}))


def rebuild(frame: pd.DataFrame, described: str) -> Dataset:
    values: Any = {
        k: tuple(v) if isinstance(v, list) else v for k, v in json.loads(described).items()
    }
    private = {"_codebook": values.pop("codebook", {}), "_reading": values.pop("reading")}
    return Dataset(frame, **private, **values)
