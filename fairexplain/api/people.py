"""One person of a case: a row of its table, or someone typed in, with any edits."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.case.case import Case
from fairexplain.datasets.codebook import without_codes
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.derived import Derived, derived_in, moved_by
from fairexplain.datasets.schema import Column, kind_of, plain
from fairexplain.errors import FairexplainError, listing
from fairexplain.recourse.actions import is_number
from fairexplain.recourse.person import values_of
from fairexplain.recourse.sentences import capitalized, format_number, value_in_words
from fairexplain.workspace import settings
from fairexplain.workspace.store import Workspace, new_id

#: The key of a person who is about to be typed in.
NEW = "new"
_MOST_LISTED = 50


@dataclass(frozen=True)
class Person:
    #: A row's number, ``NEW``, or the id under which edits are stored. It holds no value of theirs.
    key: str
    #: Their row's number. ``None`` for someone typed in, who begins with typical values.
    row: str | None
    original: dict[str, Any]
    edits: dict[str, Any] = field(default_factory=dict)
    #: What tables and letters call them: their identifier, or else their row's number.
    reference: str = ""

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
                usual = f"from {format_number(column.low)} to {format_number(column.high)}"
                said.append(
                    f"{capitalized(codebook.label(name))} is {format_number(value)}, and in the "
                    f"data it runs {usual}. Check it: the model knows nobody like this."
                )
        return said


def person_at(case: Case, row: object) -> Person:
    """The person in this row of their table, from 0. In a study, it may be in any of its parts."""
    places = np.flatnonzero(case.row_numbers.astype(str) == str(row))
    if len(places) != 1:
        rows = case.row_numbers
        raise FairexplainError(
            f"{len(places)} people have the row {row}. The rows run from {rows[0]} to {rows[-1]}."
        )
    return _person_in(case, places[0])


def person_named(case: Case, identifier: object) -> Person:
    """The person with this identifier."""
    name, people = case.settings.identifier, case.everyone
    if name is None:
        raise FairexplainError(
            "These people have no identifier, so they are known by their rows. Give the row, or "
            "name the column that identifies them."
        )
    places = np.flatnonzero(people.index.astype(str) == str(identifier).strip())
    if not len(places):
        raise FairexplainError(
            f"Nobody has {str(identifier)!r} as their {name}. The first person has "
            f"{str(people.index[0])!r}."
        )
    if len(places) > 1:
        raise FairexplainError(
            f"{len(places):,} rows have {str(identifier)!r} as their {name}. Give one of those "
            f"rows: {listing(case.row_numbers[places].tolist(), 5)}."
        )
    return _person_in(case, places[0])


def open_person(case: Case, key: str) -> Person | None:
    """The person with this key, with their edits. ``None`` if nobody has it."""
    with Workspace.open().read() as db:
        stored = settings.person(db, case.owner, key)
    row, edits = stored or (None if key == NEW else key, {})
    edits = {name: value for name, value in edits.items() if name in case.data.frame}
    if row is None:
        return Person(key, None, _typical(case.data), edits)
    places = np.flatnonzero(case.row_numbers.astype(str) == row)
    if stored and not len(places):  # edits may be stored under a label of the user's own index
        places = np.flatnonzero(case.everyone.index.astype(str) == row)
    return replace(_person_in(case, places[0]), key=key, edits=edits) if len(places) else None


def kept_people(case: Case) -> dict[str, str]:
    """By their keys, everyone who was typed in or edited, each with the first values entered."""
    with Workspace.open().read() as db:
        keys = list(settings.people(db, case.owner))[:_MOST_LISTED]
    codebook, labels = case.data.codebook, {}
    for person in filter(None, (open_person(case, key) for key in keys)):
        entered = [
            f"{codebook.label(name)} {value_in_words(name, value, codebook)}"
            for name, value in person.edits.items()
        ]
        who = "Typed in" if person.row is None else f"Person {person.reference}"
        if entered:
            labels[person.key] = f"{who}: {', '.join(entered[:3])}"
    return labels


def _person_in(case: Case, place: int) -> Person:
    found, row = case.everyone.iloc[[place]], str(case.row_numbers[place])
    return Person(row, row, values_of(found), reference=str(found.index[0]))


def edit_person(case: Case, key: str, name: str, value: Any) -> str:
    """Store one value, and return the person's key from now on."""
    person = open_person(case, key)
    if person is None:
        return key
    was, edits = person.original[name], {**person.edits, name: plain(value)}
    if person.row is not None and value == (None if pd.isna(was) else was):
        del edits[name]
    key = new_id("p") if key in (NEW, person.row) else key
    with Workspace.open().write() as db:
        settings.put_person(db, case.owner, key, person.row, edits)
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
    return {name: typical(frame[name].dropna()) for name in frame if name != data.target}


def _computed(derived: Derived, values: dict[str, Any]) -> float:
    cells = {name: np.array([values.get(name)], dtype=object) for name in derived.inputs}
    return float(derived.values(cells)[0])
