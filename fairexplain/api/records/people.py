"""One person under a record: a row of its data, or someone typed in, with any edits."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.api.records.record import Record
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.derived import Derived, derived_in, moved_by
from fairexplain.datasets.schema import Column, kind_of, plain
from fairexplain.datasets.special import without_codes
from fairexplain.errors import FairexplainError
from fairexplain.recourse.actions import is_number
from fairexplain.recourse.person import values_of
from fairexplain.recourse.sentences import capitalized, shown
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
        if self.is_what_if and data.codebook.derived:
            moved = moved_by(
                derived_in(data.frame, data.codebook), self.edits if self.row else edited
            )
            edited |= {each.name: _computed(each, edited) for each in moved}
        return {n: value for n, value in edited.items() if not self.edits or n != data.target}

    @property
    def is_what_if(self) -> bool:
        return bool(self.edits) or self.row is None

    def assumed(self, data: Dataset) -> list[str]:
        """For someone typed in, the values that are still the typical ones."""
        given = (*self.edits, *data.codebook.derived)
        return [name for name in self.original if self.row is None and name not in given]

    def warnings(self, data: Dataset) -> list[str]:
        """Of the numbers that were typed, those that nobody in the data comes near."""
        codebook, said = data.codebook, []
        for name, value in self.edits.items():
            if name not in data.frame or not is_number(value) or codebook.is_special(name, value):
                continue
            column = Column.of(without_codes(data.frame[[name]], codebook)[name])
            if column.kind == "numeric" and not column.low <= value <= column.high:
                usual = f"from {shown(column.low)} to {shown(column.high)}"
                said.append(
                    f"{capitalized(codebook.label(name))} is {shown(value)}, and in the data it "
                    f"runs {usual}. Check it: the model knows nobody like this."
                )
        return said


def row_of(record: Record, row: object) -> pd.DataFrame:
    """A person as tables name them: by their row, which in a study may be in any of its parts."""
    people = record.everyone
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
    edits = {name: value for name, value in edits.items() if name in record.data.frame}
    if row is None:
        return Person(key, None, _typical(record.data), edits)
    people = record.everyone
    found = people[people.index.astype(str) == row]
    return Person(key, row, values_of(found.iloc[:1]), edits) if len(found) else None


def edit_person(record: Record, key: str, name: str, value: Any) -> str:
    """Store one value, and return the person's key from now on."""
    person = open_person(record, key)
    if person is None:
        return key
    was, edits = person.original[name], {**person.edits, name: plain(value)}
    if person.row is not None and value == (None if pd.isna(was) else was):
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

    frame = without_codes(data.frame, data.codebook)
    return {name: typical(frame[name].dropna()) for name in data.features}


def _computed(derived: Derived, values: dict[str, Any]) -> float:
    cells = {name: np.array([values.get(name)], dtype=object) for name in derived.inputs}
    return float(derived.values(cells)[0])
