"""What identifies a case's people: a column that the owner names, or the one that plainly does."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.identifiers import identified, likely_identifiers
from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model, spelled
from fairexplain.models.cells import match_cells
from fairexplain.models.wrapped import WrappedModel, as_model

_ROWS_TRIED = 50


@dataclass(frozen=True, eq=False)
class Identity:
    #: The identifier. ``None`` where the rows are numbered.
    name: Any
    #: The model, which does not ask for that column.
    model: Model | None

    @classmethod
    def of(
        cls,
        model: Model | None,
        examined: Dataset,
        data: pd.DataFrame,
        stated: Any,
        target: Any,
        in_use: Collection[Any],
        results: Collection[Any] = (),
        knocked_on: Collection[str] = (),
    ) -> Identity:
        """``stated`` is the setting. The columns ``in_use`` have other roles, and identify nobody.

        Nor do the ``results``, or those that knock-outs read, ``knocked_on``, unless one is stated.

        A stated column that these people lack counts as not stated, since they may be a new batch.
        A batch may also be too small to tell, or hold someone twice. Then the ``data`` tells.
        """
        people = examined.frame
        if stated is False:
            return cls(None, model)
        if stated is not None and stated in people:
            found = _without(model, stated, examined, target)
            if found is None:
                raise FairexplainError(
                    f"The model reads {stated!r}, so that column cannot be the identifier. Name "
                    "another one."
                )
            return found
        if people.index.name is not None or people.index.nlevels > 1:
            return cls(people.index.name, model)
        for table in (people,) if people is data else (people, data):
            likely = likely_identifiers(table, besides=[target, *in_use])
            filled = [name for name in likely if name in people and not people[name].hasnans]
            unread = [*filter(None, (_without(model, name, examined, target) for name in filled))]
            free = [each for each in unread if str(each.name) not in knocked_on]
            if len(free) == 1:
                return free[0]
            if len(unread) == 1:
                return cls(None, _withholding(unread[0], people, results))
        return cls(None, model)

    def applied_to(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows, indexed by the identifier if they have it."""
        if self.name is not None and self.name in rows and rows.index.name != self.name:
            return identified(rows, self.name)
        if self.name is None and rows.index.name is not None:
            return rows.reset_index(drop=True)
        return rows


def not_given(model: Model, names: Collection[Any], examined: Dataset, target: Any) -> Model:
    """A function that was stored with these columns, without them if it answers the same."""
    if not isinstance(model, WrappedModel) or model.names_columns or model.features is None:
        return model
    features = [each for each in model.features if each not in names]
    if features == model.features:
        return model
    rows = examined.frame.head(_ROWS_TRIED).drop(columns=[target], errors="ignore")
    narrowed = model.changed(features=features)
    usual, answers = (_answers(each, replace(examined, frame=rows)) for each in (model, narrowed))
    return narrowed if answers is not None and answers.equals(usual) else model


def _withholding(found: Identity, people: pd.DataFrame, results: Collection[Any]) -> Model | None:
    """The model, which is not given the column that would have been the identifier."""
    if found.model is None:
        return None
    inputs = [name for name in people if name != found.name and name not in results]
    return as_model(found.model, inputs)


def _without(model: Model | None, name: Any, examined: Dataset, target: Any) -> Identity | None:
    """The identity by this column, or ``None`` if the model reads the column."""
    people = examined.frame
    read = None if model is None else model.without_policy.feature_names_in_
    if model is None or (read is not None and name not in spelled(read.tolist(), people.columns)):
        return Identity(name, model)
    if not isinstance(model, WrappedModel) or model.names_columns:
        return None
    # A function does not say what it reads, so it is asked with the column and without it.
    rows = people.head(_ROWS_TRIED).drop(columns=[target], errors="ignore")
    narrowed = model
    if model.features is not None:
        narrowed = model.changed(features=[each for each in model.features if each != name])
    answers = _answers(narrowed, replace(examined, frame=identified(rows, name)))
    if answers is None:
        return None
    usual = _answers(model, replace(examined, frame=rows))
    return Identity(name, narrowed) if usual is None or usual.equals(answers) else None


def _answers(model: Model, table: Dataset) -> pd.Series | None:
    rows = table.frame
    try:
        model = as_model(model.without_policy, list(rows.columns))
        model = match_cells(model, [table]).applied_to(model)
        return pd.Series(np.ravel(model.scores(rows) if model.rule else model.predict(rows)))
    except FairexplainError:
        return None
