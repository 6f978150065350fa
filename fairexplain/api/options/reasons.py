"""``fairexplain.reasons``: the main reasons for a decision, unchangeable ones included."""

from __future__ import annotations

from typing import Any

import pandas as pd

from fairexplain.api.options.arguments import dataset_of, person_of
from fairexplain.api.records.arguments import as_record, takes_record
from fairexplain.api.records.record import Record
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Level, plain
from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model
from fairexplain.recourse.actions import require_positive
from fairexplain.recourse.features import Features, features_read
from fairexplain.recourse.goal import Goal, desired_for, goal_for
from fairexplain.recourse.person import Person
from fairexplain.recourse.reason_codes import MOST_CODES, Attribution, attribution
from fairexplain.recourse.reasons import Reasons, shapley


@takes_record
def reasons(
    model: Any,
    person: Person,
    *,
    data: Dataset | pd.DataFrame | None = None,
    desired: Level | None = None,
    target: str | None = None,
    samples: int = 200,
    seed: int = 0,
) -> Reasons:
    """Seeded Shapley values over the original columns, against ``samples`` rows of ``data``.

    They share out the probability of ``desired`` (by default the favorable outcome), a regressor's
    prediction, or the decision itself for a model that has only ``predict``. A saved model gives
    its own data. The result's ``codes`` are the reasons to give a person, and use no seed.
    """
    require_positive(samples, "`samples`", whole=True)
    is_own_goal = isinstance(model, Record) and desired == model.settings.desired
    tolerance = model.settings.tolerance if is_own_goal else None
    table = Features(dataset_of(data, model, target=target))
    first, goal = _asked(model, table, plain(desired), tolerance)
    row = table.row(person_of(person, table.data), features_read([first]))
    if goal.label is None and not pd.api.types.is_number(first.predict(row)[0]):
        raise FairexplainError("The model predicts labels. Name the `desired` one to explain.")
    return shapley(first, goal, row, table, samples=samples, seed=seed)


def reason_codes(model: Any) -> pd.DataFrame:
    """The reason codes of everyone whom a saved model refuses, one row a person.

    It is indexed as its people are, and has ``code 1``, ``text 1``, ``contribution 1`` and so on.
    """
    people, found = attribution_of_refused(as_record(model))
    codes = found.codes.assign(rank=found.codes.groupby("position").cumcount() + 1)
    columns = {
        f"{name} {rank}": codes[codes["rank"] == rank].set_index("position")[name]
        for rank in range(1, MOST_CODES + 1)
        for name in ("code", "text", "contribution")
    }
    table = pd.DataFrame(columns, index=range(len(people))).set_axis(people.index)
    return table.rename_axis([name or "person" for name in people.index.names])


def attribution_of(record: Record, people: Person) -> Attribution:
    """Of one person, or of the rows of a frame with the data's dtypes."""
    table, model, goal = _of_record(record)
    is_table = isinstance(people, pd.DataFrame)
    rows = table.refreshed(people) if is_table else table.row(people, features_read([model]))
    return attribution(model, goal, table, rows)


def attribution_of_refused(record: Record) -> tuple[pd.DataFrame, Attribution]:
    table, model, goal = _of_record(record)
    people = table.refreshed(record.people)
    refused = people[~goal.met(model, people)]
    return refused, attribution(model, goal, table, refused)


def _of_record(record: Record) -> tuple[Features, Model, Goal]:
    table, settings = Features(dataset_of(record.data, record.require_model())), record.settings
    return table, *_asked(record, table, settings.desired, settings.tolerance)


def _asked(model: Any, table: Features, desired: Any, tolerance: Any) -> tuple[Model, Goal]:
    first, *others = table.models(model)
    if others:
        raise FairexplainError("Reasons belong to one model. Ask for each model's in turn.")
    if first.classes_ is None and desired_for(first, table.data, desired) is None:
        return first, Goal()
    return first, goal_for(first, table, desired, tolerance)
