"""``fairexplain.reasons``: the main reasons for a decision, unchangeable ones included."""

from __future__ import annotations

from typing import Any

import pandas as pd

from fairexplain.api.options.arguments import dataset_of, person_of
from fairexplain.api.records.arguments import takes_record
from fairexplain.api.records.record import Record
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Level, plain
from fairexplain.errors import FairexplainError
from fairexplain.recourse.actions import require_positive
from fairexplain.recourse.explainer import feature_table, features_read, models_of
from fairexplain.recourse.goal import Goal, desired_for, goal_of
from fairexplain.recourse.person import Person, typed_row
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
    its own data.
    """
    require_positive(samples, "`samples`", whole=True)
    known = dataset_of(data, model, target=target)
    frame = feature_table(known)
    first, *others = models_of(model, frame)
    if others:
        raise FairexplainError("Reasons belong to one model. Ask for each model's in turn.")
    if isinstance(model, Record) and model.settings.tolerance is not None:
        desired = None  # a number to come near, and no label
    label = desired_for(first, known, plain(desired))
    is_quantity = first.classes_ is None and (label is None or isinstance(label, tuple))
    goal = Goal() if is_quantity else goal_of(first, label, None, frame)
    features = features_read([first])
    row = typed_row(person_of(person, known), frame, features)
    if is_quantity and not pd.api.types.is_number(first.predict(row)[0]):
        raise FairexplainError("The model predicts labels. Name the `desired` one to explain.")
    return shapley(first, goal, row, frame, features, samples=samples, seed=seed)
