"""``fairexplain.reasons``: the main reasons for a decision, unchangeable ones included."""

from __future__ import annotations

from typing import Any

import pandas as pd

from fairexplain.api.explain import person_values
from fairexplain.case.case import Case
from fairexplain.case.question import for_real_decision
from fairexplain.case.resolve import resolve, resolve_for_one
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.loading import Source
from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model
from fairexplain.present.csv import with_named_rows
from fairexplain.recourse.actions import require_positive
from fairexplain.recourse.features import Features, features_read
from fairexplain.recourse.goal import Goal, goal_for
from fairexplain.recourse.person import Person
from fairexplain.recourse.reason_codes import MOST_CODES, Attribution, attribution
from fairexplain.recourse.reasons import Reasons, shapley


def reasons(
    model: Any,
    person: Person,
    *,
    data: Dataset | pd.DataFrame | None = None,
    desired: Level | None = None,
    target: str | None = None,
    samples: int = 200,
    seed: int | None = None,
    allow_reversed: bool | None = None,
) -> Reasons:
    """Seeded Shapley values over the original columns, against ``samples`` rows of ``data``.

    They share out the probability of ``desired`` (by default the favorable outcome), a regressor's
    prediction, or the decision itself for a model that has only ``predict``. A saved model gives
    its own data. The result's ``codes`` are the reasons to give a person, and use no seed.
    """
    case = resolve_for_one(model, locals(), data)
    require_positive(samples, "`samples`", whole=True)
    table, asked, goal = read_goal(case)
    row = table.row(person_values(person, table.data), features_read([asked]))
    if goal.label is None and not pd.api.types.is_number(asked.predict(row)[0]):
        raise FairexplainError("The model predicts labels. Name the `desired` one to explain.")
    return shapley(asked, goal, row, table, samples=samples, seed=case.settings.seed)


def reason_codes(model: Any, people: Source | None = None) -> pd.DataFrame:
    """The reason codes of everyone whom a saved model refuses, one row a person.

    It is indexed by their identifier or else their row, and has ``code 1``, ``text 1``,
    ``contribution 1`` and so on. Everyone has a first reason. Those who are referred are not
    refused, and have no row.

    Args:
        people: Other rows than its own, such as this week's applicants. They need no outcomes, and
            no sensitive column that the model does not read.
    """
    case = for_real_decision(resolve(model, {}, people=people))
    refused = find_refused(case)
    codes = attribution_of(case, refused).codes
    codes = codes.assign(rank=codes.groupby("position").cumcount() + 1)
    columns = {
        f"{name} {rank}": codes[codes["rank"] == rank].set_index("position")[name]
        for rank in range(1, max([MOST_CODES, *codes["rank"]]) + 1)
        for name in ("code", "text", "contribution")
    }
    found = pd.DataFrame(columns, index=range(len(refused))).set_axis(refused.index)
    return with_named_rows(found, "person")


def find_refused(case: Case) -> pd.DataFrame:
    """Those of the case's people who miss the outcome to be explained, and are not referred."""
    table, model, goal = read_goal(case)
    rows = table.refreshed(case.people)
    return rows[goal.refused(model, rows)]


def attribution_of(case: Case, people: Person) -> Attribution:
    """The Shapley values of one person, or of the rows of a frame with the data's dtypes."""
    table, model, goal = read_goal(case)
    is_table = isinstance(people, pd.DataFrame)
    rows = table.refreshed(people) if is_table else table.row(people, features_read([model]))
    return attribution(model, goal, table, rows)


def read_goal(case: Case) -> tuple[Features, Model, Goal]:
    """The case's variables, its model over them, and the outcome that is to be explained."""
    if case.partners:
        raise FairexplainError("Reasons belong to one model. Ask for each model's in turn.")
    table, settings = case.features, case.settings
    (model,) = table.models(case.require_model())
    if model.classes_ is None and settings.desired is None and case.favorable_decision is None:
        return table, model, Goal()
    return table, model, goal_for(model, table, settings.desired, settings.tolerance)
