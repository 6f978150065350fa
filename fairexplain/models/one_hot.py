"""A model that reads one-hot columns, asked about rows that have one column for each set."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.corrections import with_codebook
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.one_hot import OneHotSets
from fairexplain.datasets.schema import Labels
from fairexplain.models.base import Model, model_itself
from fairexplain.models.searched import SearchedModel
from fairexplain.models.wrapped import as_model


class OverSets(Model):
    """A model that reads one-hot columns, adapted to rows with one column for each set.

    A panel hands these out, so stored pickles may name this class: keep its name and module.
    """

    def __init__(self, inner: Model, sets: OneHotSets) -> None:
        self.inner, self.sets = inner, sets
        for name in ("classes_", "favorable", "rule", "knockouts", "is_randomized", "trained_with"):
            setattr(self, name, getattr(inner, name))
        self.counts_points = inner.counts_points
        self.feature_names_in_ = _variables_read(inner, sets)
        self.input_names = inner.input_names and sets.variables(inner.input_names)

    @property
    def fitted_names(self) -> list[Any]:
        return self.sets.variables(self.inner.fitted_names)

    @property
    def has_proba(self) -> bool:
        return self.inner.has_proba

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return self.inner.predict(self.sets.expanded(frame))

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        return self.inner.predict_proba(self.sets.expanded(frame))

    def scores(self, frame: pd.DataFrame) -> np.ndarray:
        return self.inner.scores(self.sets.expanded(frame))

    def knocked_out(self, frame: pd.DataFrame) -> np.ndarray:
        return self.inner.knocked_out(self.sets.expanded(frame))

    def find_unscorable(self, frame: pd.DataFrame) -> np.ndarray:
        return self.inner.find_unscorable(self.sets.expanded(frame))

    @property
    def without_policy(self) -> Model:
        inner = self.inner.without_policy
        return self if inner is self.inner else OverSets(inner, self.sets)

    def merit_for(self, decision: Labels, frame: pd.DataFrame) -> np.ndarray | None:
        return self.inner.merit_for(decision, self.sets.expanded(frame))

    def cautions_for(self, frame: pd.DataFrame) -> list[str]:
        return self.inner.cautions_for(self.sets.expanded(frame))


def over_variables(model: Any, variables: Sequence[Any], sets: OneHotSets) -> Model:
    """Adapt any model to read the ``variables`` of a collapsed table."""
    model = model.inner if isinstance(model, OverSets) else model_itself(model)
    if not sets.sets:
        return as_model(model, variables)
    columns = sets.columns(variables)
    model = as_model(model, [*dict.fromkeys([*(n for n in sets.dtypes if n in columns), *columns])])
    if isinstance(model, SearchedModel) and sets.variables(model.input_names) == model.input_names:
        model = copy(model)  # it was fitted on the variables
        model.feature_names_in_ = _variables_read(model, sets)
        return model
    return OverSets(model, sets)


def collapsed_for(data: Dataset, models: Iterable[Any]) -> Dataset:
    """Collapse the data by its one-hot sets, and by those that a study's model was fitted on."""
    fitted = (getattr(model, "estimator", model) for model in models)
    theirs = [model.one_hot for model in fitted if isinstance(model, SearchedModel)]
    own = data._codebook.get("one_hot", {})
    added = {name: list(columns) for each in theirs for name, columns in each.items()}
    if added.keys() <= own.keys():
        return data.collapsed
    return with_codebook(data, {"one_hot": added | own}).collapsed


def _variables_read(model: Model, sets: OneHotSets) -> np.ndarray:
    read = () if model.feature_names_in_ is None else model.feature_names_in_.tolist()
    return np.array(sets.variables(read), dtype=object)
