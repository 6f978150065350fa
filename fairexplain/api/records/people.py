"""One person under a record: a row of its data, or someone typed in, with any edits."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fairexplain.api.records.record import Record
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import kind_of, plain
from fairexplain.errors import FairexplainError
from fairexplain.recourse.person import values_of
from fairexplain.workspace import settings
from fairexplain.workspace.store import Workspace, new_id

#: The key of a person who is about to be typed in.
NEW = "new"


@dataclass(frozen=True)
class Person:
    #: A row's label, ``NEW``, or the id under which edits are stored. It holds no value of theirs.
    key: str
    #: ``None`` for someone typed in, who begins with typical values.
    row: str | None
    original: dict[str, Any]
    edits: dict[str, Any] = field(default_factory=dict)

    def values(self, data: Dataset) -> dict[str, Any]:
        """Their recorded outcome is among them only while nothing is edited."""
        edited = self.original | self.edits
        return {n: value for n, value in edited.items() if not self.edits or n != data.target}


def row_of(record: Record, row: object) -> pd.DataFrame:
    """A person as tables name them: by their row, which in a study may be in any of its parts."""
    people = record.people if record.study is None else record.dataset.frame
    found = people[people.index.astype(str) == str(row)]
    if len(found) != 1:
        raise FairexplainError(
            f"{len(found)} people have the row {row}. The rows run from {people.index[0]} to "
            f"{people.index[-1]}."
        )
    return found


def open_person(record: Record, key: str) -> Person | None:
    """``None`` if nobody has this key. Of rows that share a label, it is the first."""
    with Workspace.open().read() as db:
        stored = settings.person(db, record.owner, key)
    row, edits = stored or (None if key == NEW else key, {})
    if row is None:
        return Person(key, None, _typical(record.data), edits)
    people = record.people if record.study is None else record.dataset.frame
    found = people[people.index.astype(str) == row]
    return Person(key, row, values_of(found.iloc[:1]), edits) if len(found) else None


def edit_person(record: Record, key: str, name: str, value: Any) -> str:
    """Store one value, and return the person's key from now on."""
    person = open_person(record, key)
    if person is None:
        return key
    was, edits = person.original[name], {**person.edits, name: plain(value)}
    if value == (None if pd.isna(was) else was):
        del edits[name]
    key = new_id("p") if key in (NEW, person.row) else key
    with Workspace.open().write() as db:
        settings.put_person(db, record.owner, key, person.row, edits)
    return key


def undo_edits(person: Person) -> str:
    """Remove them from the workspace, and return the person's key without them."""
    workspace = Workspace.open()
    with workspace.write() as db:
        settings.delete_person(db, person.key)
    workspace.scrub()
    return NEW if person.row is None else person.row


def _typical(data: Dataset) -> dict[str, Any]:
    """Each column's middle or most common value."""

    def typical(values: pd.Series) -> Any:
        if values.empty:
            return None
        is_number = kind_of(values) == "numeric"
        return values.quantile(interpolation="lower") if is_number else values.mode().iloc[0]

    return {name: typical(data.frame[name].dropna()) for name in data.features}
