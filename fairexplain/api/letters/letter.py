"""``fairexplain.letter``: the decision, its reasons and ways to change it, for one person."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from fairexplain.api.letters.writing import letter_of, letterhead_of
from fairexplain.api.options.arguments import dataset_of
from fairexplain.api.options.explain import explain
from fairexplain.api.records import people
from fairexplain.api.records.arguments import as_record, with_limits
from fairexplain.api.records.record import Record
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Level
from fairexplain.models.base import bare
from fairexplain.models.wrapped import as_model
from fairexplain.recourse.actions import Action
from fairexplain.recourse.person import Person
from fairexplain.recourse.request import Distance, Interval
from fairexplain.recourse.rules import Rule


def letter(
    model: Any,
    person: Person,
    *,
    data: Dataset | pd.DataFrame | None = None,
    addressee: str | None = None,
    lender: str | None = None,
    contact: str | None = None,
    closing: str | None = None,
    refusal: str | None = None,
    approval: str | None = None,
    desired: Level | Interval | None = None,
    actionable: Iterable[str | Action] | None = None,
    rules: Sequence[Rule] | None = None,
    max_changes: int | None = None,
    distance: Distance | None = None,
    costs: Mapping[str, float] | None = None,
    must_hold: bool | None = None,
    seconds: float | None = None,
    seed: int | None = None,
) -> str:
    """One person's letter, as self-contained HTML.

    A saved model gives its settings, which arguments override for this call. Those from ``desired``
    on are as for :func:`fairexplain.explain`. Options that change a sensitive attribute are a
    probe, and get no letter.

    Args:
        addressee: Whose letter it is, such as a case number. By default, their row's label.
        lender: The sender's name. ``contact`` says how to reach them, and ``closing`` comes last.
        refusal: The decision in the lender's words. ``approval`` is for a person who is accepted.
    """
    given = {name: value for name, value in locals().items() if value is not None}
    settings = {n: v for n, v in given.items() if n not in ("model", "person", "data", "addressee")}
    record = as_record(model) if data is None else _unsaved(model, data)
    if actionable is not None:
        settings["actionable"] = with_limits(record, actionable)
    settings |= {} if desired is None else {"tolerance": None}
    record = record.changed(**settings)
    letterhead_of(record)  # a probe is refused before its search
    row = _label_of(person) if addressee is None else str(addressee)
    return letter_of(record, explain(record, person), people.Person(row, row, {}))


def _unsaved(model: Any, data: Dataset | pd.DataFrame) -> Record:
    known = dataset_of(data, model).expanded
    return Record("", "", as_model(bare(model), known.features), known)


def _label_of(person: Person) -> str:
    if isinstance(person, pd.DataFrame):
        return "".join(map(str, person.index[:1]))
    return str(person.name) if isinstance(person, pd.Series) and person.name is not None else ""
