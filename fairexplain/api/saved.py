"""Saved models: handing one in, and the handle through which Python users hold it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.api.deletion import delete_model
from fairexplain.case.adding import new_case, store_dataset, store_model
from fairexplain.case.appending import add_rows
from fairexplain.case.case import Case, CaseHolder
from fairexplain.case.opening import current, open_case
from fairexplain.case.resolve import with_arguments
from fairexplain.case.settings import RULE, Settings
from fairexplain.case.settings_file import read_settings, settings_to_bytes
from fairexplain.case.updating import as_settings, require_sound, update_case
from fairexplain.datasets.appending import Repeats
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.holdout import open_like, respell_like
from fairexplain.datasets.loading import Source, load
from fairexplain.datasets.review import Review
from fairexplain.datasets.schema import Level, as_labels
from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model, as_pandas, model_itself, spelled
from fairexplain.models.estimator import FittedEstimator
from fairexplain.models.knockouts import columns_of
from fairexplain.paths import write_file


class SavedModel(FittedEstimator, CaseHolder):
    """A model stored with its data and settings. Functions that take it need no ``data``.

    Get one from :func:`fairexplain.open_model` or ``Study.model``. It predicts as its model does,
    and has that model's attributes. Pickled or copied, it is the model alone.
    """

    def __init__(self, case: Case) -> None:
        self._held = case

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
        if self._held.search is not None and hasattr(self.model, name):
            return getattr(self.model, name)  # as the study lists it, even once that is deleted
        return getattr(self.settings if name in Settings.model_fields else self.model, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "_held":
            raise FairexplainError(f"Change a saved model with update({name}=...).")
        super().__setattr__(name, value)

    @property
    def id(self) -> str:
        return self._held.id

    @property
    def name(self) -> str:
        return self._case.title

    @property
    def model(self) -> Model | None:
        """The model under its rule, with no rows. ``None`` for past decisions."""
        return self._case.model if self._held.search is None else self._held.added

    @property
    def settings(self) -> Settings:
        """Its settings, with defaults for those not stated. Each is also an attribute."""
        return self._case.settings

    @property
    def data(self) -> Dataset:
        """The table that it was added with, which gives each column's range and levels."""
        return self._case.data.expanded

    @property
    def people(self) -> pd.DataFrame:
        """The rows that audits examine: its holdout, or else its data."""
        return self._case.data.sets.expanded(self._case.people).copy(deep=False)

    @property
    def rule_in_words(self) -> str:
        """Its whole policy, such as "Approved where the chance of default is at most 20%."."""
        return self._case.rule_in_words

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        model, frame = self._predictor, as_pandas(frame)
        if model.knockouts and isinstance(frame, pd.DataFrame):
            # Or else " Rent" would pass a knock-out on "rent".
            names = spelled(columns_of(model.knockouts), frame.columns)
            frame = respell_like(self.data, frame, names)
        return model.predict(frame)

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        return self._predictor.predict_proba(frame)

    def update(self, **settings: Any) -> None:
        """Check and store new values of any settings. ``None`` restores a setting's first value.

        A study's candidate keeps its rule. Given another rule, it is copied to a model of your own,
        and this object then stands for the copy, with a new ``id``.

        Args:
            name: What lists, pages and reports call it.
            threshold: A cut-off, which alone keeps the scale and the side of its rule. "own"
                leaves a classifier to decide by itself.
            refer: The far end of its referral band. ``False`` removes the band.
            knockouts: All of its knock-outs, as a list of :class:`fairexplain.Knockout`.
            holdout: Other people to examine, as a frame or a file. A copy of them is kept. With
                ``False``, it is examined on its data.
            identifier: The column that tells its people apart. With ``False``, they are numbered.
            date: The column that says when each row was decided on. With ``False``, none does.
            recorded_score: The column of its owner's own scores, which it must reproduce.
            training_rows: Whether it was fitted on its data.
            baseline: Earlier rows, as a frame or a file. A copy of them is kept.
            challenger: A saved model or its id, or a column, for the report to compare with.
            work: The budget for each person's options, as for :func:`fairexplain.explain`. No
                deadline is stored: ``seconds`` is kept as 100,000 of work each.
            cohort: A stored population run of this model. The model adopts that run's limits on
                what people can change.
        """
        self._held = updated(self._case, **settings)

    def add_rows(
        self, rows: Source, *, join: Source | None = None, repeats: Repeats | None = None
    ) -> None:
        """Append later rows, such as this quarter's, to its people. Nothing else changes.

        Args:
            rows: A frame or a file, which is read as its data was. The outcomes may be left out.
            join: A second table for these rows, such as demographics, as for
                :func:`fairexplain.load`.
            repeats: What becomes of rows that it has already: "skip" them, "replace" the earlier
                ones, or "keep" both. Without it, such rows raise a question. A customer who comes
                back on another date is no repeat.
        """
        case = self._case
        if join is not None:
            rows = open_like(case.described, rows, join, case.settings.identifier)
        self._held = add_rows(case, rows, repeats)

    def export_settings(self, path: str | Path) -> None:
        """Write its settings as JSON, with no rows. :func:`fairexplain.add_model` takes the file.

        The file also says how the table is read. It leaves out the name, the comments, the holdout
        and the baseline, which do not apply to a later table.
        """
        write_file(path, settings_to_bytes(self._case))

    def delete(self) -> None:
        """Delete it with its holdout and population runs, and its data if nothing else uses that.

        Its searches for alternatives stay. A model that had it as a challenger loses that setting.
        """
        if self._held.search is not None:
            raise FairexplainError("A candidate is deleted only with its study.")
        delete_model(self.id)

    @property
    def _predictor(self) -> Model:
        return self.model or self._held.require_model()

    @property
    def _case(self) -> Case:
        self._held = current(self._held)
        return self._held


def add_model(
    model: Any,
    data: Source,
    *,
    name: str | None = None,
    target: str | None = None,
    favorable: Level | Sequence[Level] | None = None,
    sensitive: Sequence[str] | None = None,
    identifier: str | None = None,
    date: str | None = None,
    holdout: Source | None = None,
    recorded_score: str | None = None,
    training_rows: bool | None = None,
    allow_reversed: bool | None = None,
    settings: str | Path | None = None,
) -> str:
    """Store a model with its data, and return the id that :func:`fairexplain.open_model` takes.

    Args:
        model: Anything with ``predict``, or a function. :func:`fairexplain.wrap` gives it a rule.
            With ``None``, the data is stored as past decisions.
        data: A table of people like those whom it decides on. Their outcomes may be unknown.
        favorable: The outcome that people want, or several. The model's own favorable decision
            may differ: :func:`fairexplain.wrap` sets that.
        identifier: The column that tells people apart. By default it is the one column that looks
            like that, and that the model does not read.
        date: The column that says when each row was decided on, as for :func:`fairexplain.load`.
        holdout: People whom the model was not fitted on, for audits to examine. ``data`` then gives
            only each column's range and levels. The holdout is read as ``data`` was. If it spells
            the outcomes differently, load it first with its own ``favorable``.
        recorded_score: The column of the scores that the model gave in use. It must reproduce
            them to the column's last digit, or it is refused.
        training_rows: Whether it was fitted on ``data``. That is taken to be so with a holdout,
            and is otherwise unknown.
        allow_reversed: Store it though its decisions clearly run against the outcomes.
        settings: A file from ``SavedModel.export_settings``. The data is read by it, and it takes
            precedence over the model's own rule. The other arguments take precedence over it.
    """
    file = read_settings(settings)
    review = file.table if date is None else file.table.changed(date=str(date))
    dataset = examined_rows(data, target, favorable, sensitive, review, identifier=identifier)
    arguments = {
        "recorded_score": recorded_score,
        "training_rows": training_rows,
        "allow_reversed": allow_reversed,
        "identifier": identifier if "identifier" in file.values else None,
    }
    stated = file.under(arguments, dataset)
    if model_itself(model) is not None:
        model = file.with_columns(model)
        return store_model(new_case(model, dataset, name=name, holdout=holdout, **stated))
    if holdout is not None:
        raise FairexplainError("Past decisions have no holdout. Give them as the data.")
    if recorded_score is not None or training_rows is not None:
        raise FairexplainError("Only a model has recorded scores and training rows. Give one.")
    dataset = replace(dataset, name=name or dataset.name)
    require_sound(with_arguments(None, stated, data=dataset), stated)  # before anything is stored
    key = store_dataset(dataset, as_decisions=True)
    if stated:
        update_case(open_case(key), **stated)
    return key


def open_model(model: str) -> SavedModel:
    """Open a saved model by the id that :func:`fairexplain.add_model` returned.

    "cards" and "scorecard" open the examples. A study's id opens its chosen candidate, or else the
    recommended one.
    """
    return SavedModel(open_case(model))


def examined_rows(
    source: Source,
    target: str | None = None,
    favorable: Level | Sequence[Level] | None = None,
    sensitive: Sequence[str] | None = None,
    review: Review | None = None,
    *,
    identifier: str | None = None,
    join: Source | None = None,
) -> Dataset:
    """Load rows for a model to decide on.

    With no target, ``favorable`` is the label of the decision that people want.
    """
    data = load(
        source, target=target, sensitive=sensitive, identifier=identifier, join=join, review=review
    )
    if favorable is None:
        return data
    if data.target is None:
        return replace(data, favorable=as_labels(favorable))
    return load(data, favorable=favorable)


def updated(case: Case, /, **changes: Any) -> Case:
    """Store these settings. A candidate with another rule becomes a brought model."""
    deciding = {*RULE, "knockouts", "target", "favorable"}
    if case.search is None or deciding.isdisjoint(changes):
        return update_case(case, **changes)
    case = current(case)
    settings = as_settings(case, changes)
    wanted = case.changed(**settings)
    require_sound(wanted, settings)
    if wanted.stated.model_fields_set.isdisjoint(deciding):
        return update_case(case, **{n: value for n, value in changes.items() if n not in deciding})
    return _added_as_own(wanted)


def _added_as_own(candidate: Case) -> Case:
    """Store a candidate as a brought model, with its settings and its people."""
    settings = candidate.settings
    holdout = Dataset(candidate.data.sets.expanded(candidate.people), f"the {settings.rows} rows")
    name = f"{candidate.title}, with its own {'policy' if settings.knockouts else 'cut-off'}"
    key = store_model(Case("", name, candidate.added, candidate.data.expanded, holdout))
    stated = candidate.stated.stated | {
        n: getattr(settings, n) for n in ("proxy", "bands", "reference")
    }
    for setting in ("rows", "comments", "commented_under"):  # the comments were on other decisions
        stated.pop(setting, None)
    return update_case(open_case(key), **stated)
