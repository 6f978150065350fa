"""A record as Python users hold it, and how the verbs take one."""

from __future__ import annotations

from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.api.records import storage
from fairexplain.api.records.adding import store_model
from fairexplain.api.records.checks import require_sound
from fairexplain.api.records.record import Record
from fairexplain.api.records.settings import DECIDING, Settings
from fairexplain.datasets.dataset import Dataset
from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model, ModelHolder
from fairexplain.models.estimator import FittedEstimator


class SavedModel(FittedEstimator, ModelHolder):
    """A model with its data and settings, which every verb takes in place of both.

    Get one from :func:`fairexplain.open_model` or ``Study.model``. It predicts as its model does,
    and has that model's attributes. Pickled or copied, it is the model alone.
    """

    def __init__(self, record: Record) -> None:
        self._held = record

    def __repr__(self) -> str:
        return f"SavedModel({self.id!r}, {self._held.label!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return itemgetter(0), ([self._predictor],)

    def __getstate__(self) -> Any:
        raise FairexplainError(
            "This would write the model's rows too. Save its estimator or, for a study's "
            "candidate, use fairexplain.save_model."
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if self._held.study is not None and hasattr(self.model, name):
            return getattr(self.model, name)  # as the study lists it, even once that is deleted
        return getattr(self.settings if name in Settings.model_fields else self.model, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "_held":
            super().__setattr__(name, value)
        elif self._held.study is not None:  # on this copy of the candidate alone
            setattr(self.model, name, value)
        else:
            raise FairexplainError(f"Change a saved model with update({name}=...).")

    @property
    def id(self) -> str:
        return self._held.id

    @property
    def name(self) -> str:
        return self._held.title

    @property
    def model(self) -> Model | None:
        """With its cut-off, and with no rows. ``None`` for past decisions."""
        return self._record.model if self._held.study is None else self._held.added

    @property
    def settings(self) -> Settings:
        """What was stated for it, with the rest filled in. Each is also an attribute here."""
        return self._record.settings

    @property
    def data(self) -> Dataset:
        """The rows that give ranges and categories."""
        return self._record.data.expanded

    @property
    def people(self) -> pd.DataFrame:
        """The rows that it is examined on."""
        return self._record.data.sets.expanded(self._record.people).copy(deep=False)

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return self._predictor.predict(frame)

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        return self._predictor.predict_proba(frame)

    def update(self, **settings: Any) -> None:
        """Check and keep some of ``settings``. ``None`` takes one back to what it was at first.

        A study's candidate never changes. With another ``threshold`` or ``favorable_decision``, it
        is added as a model of your own, and this is then that model, with a new ``id``.

        Args:
            baseline: Earlier rows, as a frame or a file. A copy of them is kept.
            challenger: A saved model or its id, or a column, for the report to compare with.
            cohort: Besides the settings: a kept cohort of this model, for its report to show.
        """
        if isinstance(challenger := settings.get("challenger"), SavedModel):
            settings["challenger"] = challenger.id
        record, check = self._record, partial(require_sound, changed=settings)
        if record.study is not None and settings.keys() & set(DECIDING):
            wanted = record.changed(**{n: v for n, v in settings.items() if n != "cohort"})
            check(wanted)
            if wanted.deciding:
                self._held = _added_as_own(wanted)
                return
            settings = {name: value for name, value in settings.items() if name not in DECIDING}
        self._held = storage.update_record(record, check, **settings)

    def delete(self) -> None:
        """Delete it with its holdout and cohorts, and its data once nothing else needs that."""
        if self._held.study is not None:
            raise FairexplainError("A candidate is deleted only with its study.")
        storage.delete_model(self.id)

    @property
    def _predictor(self) -> Model:
        return self.model or self._held.require_model()

    @property
    def _record(self) -> Record:
        self._held = storage.current(self._held)
        return self._held


def open_model(model: str) -> SavedModel:
    """The model with this id from :func:`fairexplain.add_model`, or the example "cards".

    A study's id gives its chosen candidate, or else its knee.
    """
    return SavedModel(storage.open_record(model))


def list_models() -> dict[str, str]:
    """Each brought model's name by its id, the newest first."""
    return {stored.id: stored.name for stored in storage.list_stored_models()}


def _added_as_own(candidate: Record) -> Record:
    """On the rows that the candidate is examined on now, and with its settings."""
    holdout = Dataset(
        candidate.data.sets.expanded(candidate.people), f"the {candidate.settings.rows} rows"
    )
    name = f"{candidate.title}, with its own cut-off"
    key = store_model(candidate.added, candidate.data.expanded, name=name, holdout=holdout)
    stated = {**candidate.stated.stated, "rows": None}
    stated |= {name: getattr(candidate.settings, name) for name in ("proxy", "bands", "reference")}
    stated["comments"] = None  # they were on other decisions
    return storage.update_record(storage.open_record(key), **stated)
