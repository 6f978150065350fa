"""Cohorts, and the findings of each batch of their people."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.datasets.policy import Groups
from fairexplain.errors import FairexplainError
from fairexplain.recourse.cohorts.batch import Explanations
from fairexplain.workspace.faults import decoding
from fairexplain.workspace.frames import frame_from_bytes, frame_to_bytes
from fairexplain.workspace.store import Connection, delete_blob, get_blob, insert, new_id, put_blob

#: What the migrations add to a cohort's ``about``, to say how its efforts were measured.
_OF_EARLIER_RUNS = ("has_earlier_efforts", "efforts_are_sums")


@dataclass(frozen=True)
class StoredCohort:
    id: str
    name: str
    created: float
    #: What it examines: a study's candidate, a brought model, or else a model in its own content.
    study: str | None
    candidate: int | None
    model: str | None
    people: int
    #: The ``settings`` that it was made with, and whatever else decides its results.
    about: dict[str, Any]

    @property
    def copied(self) -> int:
        """How many people were taken over from another cohort. They are its first batch."""
        return self.about.get("copied", 0)

    @property
    def has_earlier_efforts(self) -> bool:
        """Whether an earlier version measured its efforts, against each number's whole range."""
        return self.about.get("has_earlier_efforts", False)


def create(
    db: Connection,
    groups: Groups,
    *,
    name: str,
    about: dict[str, Any],
    study: str | None = None,
    candidate: int | None = None,
    model: str | None = None,
    content: bytes = b"",
) -> str:
    """The people's groups are kept, so that reading the results needs no model."""
    key, labels = new_id("c"), groups.labels
    row = {"id": key, "name": name, "created": time.time(), "people": len(labels)}
    owner = {"study": study, "candidate": candidate, "model": model}
    insert(db, "cohorts", {**row, **owner, "about": json.dumps(about)})
    # Arrow would lose the rows of a table that has no column, so there always is this one.
    stored = labels.assign(**{"(weight)": groups.weights if len(groups.weights) else 0})
    stored.attrs["reference"] = dict(groups.reference)
    for name, each in groups.estimated.items():
        columns = [f"({name}, {place})" for place in range(len(each.names))]
        stored[columns] = each.probabilities
        about_groups = {"columns": columns, "names": [*each.names], "stated": [*each.stated]}
        stored.attrs.setdefault("estimated", {})[name] = about_groups
    put_blob(db, _labels_of(key), frame_to_bytes(stored))
    put_blob(db, key, content)
    return key


def get(db: Connection, key: str) -> StoredCohort:
    for stored in _select(db, "id = ?", str(key)):
        return stored
    raise FairexplainError(
        f"The workspace has no cohort {key!r}. List the cohorts with `fairexplain cohorts`."
    )


def listed(db: Connection, owner: str | None = None) -> list[StoredCohort]:
    """All of them, or those of one study or brought model. The newest first."""
    return _select(db, "1") if owner is None else _select(db, "? IN (study, model)", owner)


def content(db: Connection, key: str) -> bytes:
    return get_blob(db, key)


def groups(db: Connection, key: str) -> Groups:
    with decoding():
        stored = frame_from_bytes(get_blob(db, _labels_of(key)))
    reference, estimated = stored.attrs.pop("reference", {}), {}
    for name, each in stored.attrs.pop("estimated", {}).items():
        probabilities = np.column_stack([*map(stored.pop, each["columns"])])
        estimated[name] = EstimatedGroups(
            pd.Index(each["names"]), probabilities, (*each["stated"],)
        )
    weights = stored.select_dtypes(float).to_numpy().ravel()
    return Groups(stored.select_dtypes("category"), reference, weights, estimated)


def add_batch(db: Connection, key: str, found: Explanations) -> None:
    row = {"cohort": key, "people": len(found.people), "failed": found.failed}
    people = found.people.copy(deep=False)
    people.attrs = {"work": int(found.work)}  # by which a resumed run cuts the same batches
    tables = {"findings": frame_to_bytes(people), "ways": frame_to_bytes(found.move_sets)}
    insert(db, "batches", row | tables)


def batches(db: Connection, key: str) -> Iterator[Explanations]:
    """In the order in which they were added."""
    # The rows are listed first, since SQLite would sort them with their contents.
    query = "SELECT rowid FROM batches WHERE cohort = ? ORDER BY rowid"
    for (rowid,) in db.execute(query, [key]).fetchall():
        row = db.execute("SELECT findings, ways FROM batches WHERE rowid = ?", [rowid]).fetchone()
        with decoding():
            people, move_sets = map(frame_from_bytes, row)
        yield Explanations(people, move_sets, people.attrs.pop("work", 0))


def start_again(db: Connection, key: str) -> None:
    """Move a cohort's batches to a copy of it, and make it one of this version with none."""
    stored, copy = get(db, key), new_id("c")
    insert(db, "cohorts", vars(stored) | {"id": copy, "about": json.dumps(stored.about)})
    put_blob(db, copy, content(db, key))
    put_blob(db, _labels_of(copy), get_blob(db, _labels_of(key)))
    db.execute("UPDATE batches SET cohort = ? WHERE cohort = ?", [copy, key])
    about = {name: value for name, value in stored.about.items() if name not in _OF_EARLIER_RUNS}
    query = "UPDATE cohorts SET about = ?, created = ? WHERE id = ?"
    db.execute(query, [json.dumps(about), time.time(), key])


def counts(db: Connection, key: str) -> tuple[int, int]:
    """How many people are done, and for how many of those the search failed."""
    query = "SELECT total(people), total(failed) FROM batches WHERE cohort = ?"
    done, failed = db.execute(query, [key]).fetchone()
    return int(done), int(failed)


def delete(db: Connection, key: str) -> None:
    db.execute("DELETE FROM cohorts WHERE id = ?", [key])
    delete_blob(db, key)
    delete_blob(db, _labels_of(key))


def _labels_of(key: str) -> str:
    return f"{key}-labels"


def _select(db: Connection, condition: str, *values: Any) -> list[StoredCohort]:
    rows = db.execute(f"SELECT * FROM cohorts WHERE {condition} ORDER BY created DESC", values)
    return [StoredCohort(**{**dict(row), "about": json.loads(row["about"])}) for row in rows]
