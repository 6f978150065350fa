"""A model made elsewhere, behind the one interface."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import (
    Labels,
    Level,
    as_labels,
    as_tuple,
    is_among,
    plain,
)
from fairexplain.errors import FairexplainError, Unstated, require_known
from fairexplain.models.adapters import adapter_for
from fairexplain.models.adapters.fairlearn import Thresholder
from fairexplain.models.adapters.scorecards import PointsModel
from fairexplain.models.answers import (
    answers_to,
    require_chances,
    require_numbers,
    require_probability,
)
from fairexplain.models.base import Model, as_pandas, model_itself, require_features, spelled
from fairexplain.models.cautions import failure, level_cautions
from fairexplain.models.decision import (
    REFERRED,
    DecisionRule,
    Output,
    Side,
    complement,
    merit,
    refusal_beside,
)
from fairexplain.models.doubts import Doubts
from fairexplain.models.dtypes import Fitted, Numbers
from fairexplain.models.inputs import Cells, Inputs
from fairexplain.models.knockouts import Knockout, as_knockouts, columns_of
from fairexplain.models.ranges import Range
from fairexplain.models.stored_rules import upgraded_arguments
from fairexplain.models.unrecorded import Unrecorded


class WrappedModel(Model):
    """Anything with ``predict``, or a plain function, with an optional decision rule.

    Stored models are rebuilt from these arguments, so a new one's default must keep their meaning.
    """

    def __init__(
        self,
        estimator: Any,
        favorable: Labels | None = None,
        rule: DecisionRule | None = None,
        features: Sequence[Any] | None = None,
        sensitive: Sequence[Any] | None = None,
        saved_with: str | None = None,
        labels: Sequence[Level] | None = None,
        trained_with: Sequence[str] = (),
        unrecorded: Mapping[str, Any] | None = None,
        file_sha256: str | None = None,
        cells: Mapping[str, Any] | None = None,
        given_as: Mapping[str, str] | None = None,
        confirmed_columns: Sequence[str] = (),
        filled: Mapping[str, Level] | None = None,
        knockouts: Sequence[Knockout | Mapping[str, str]] = (),
    ) -> None:
        self.estimator, self.favorable = estimator, favorable
        self.features = None if features is None else [plain(name) for name in features]
        #: The columns that tell Fairlearn's ``ThresholdOptimizer`` each person's group.
        self.sensitive = None if sensitive is None else [plain(name) for name in sensitive]
        self.saved_with, self.file_sha256 = saved_with, file_sha256
        #: For an estimator that gives the chance of class 1, the names of classes 0 and 1.
        self.labels = None if labels is None else [*map(plain, labels)]
        self.trained_with = tuple(trained_with)
        stated = Unrecorded(**(unrecorded or {}))
        #: The fields of ``Unrecorded`` that its owner has stated.
        self.unrecorded = stated.stated
        #: What it is given in place of the values of the tables that it has met.
        self.cells = Cells.from_plain(cells or {})
        #: Its owner's answers: the form that it takes columns in, and which are right as they are.
        self.given_as, self.confirmed_columns = dict(given_as or {}), tuple(confirmed_columns)
        #: What its owner put in the gaps of some columns.
        self.filled = dict(filled or {})
        self.knockouts = as_knockouts(knockouts)
        self.adapter = adapter = adapter_for(estimator, stated)
        self._inputs = Inputs(adapter, self.features, self.cells, self.given_as, self.filled)
        self.classes_, self.is_randomized = adapter.classes, adapter.is_randomized
        #: Whether the rule is on a scorecard's points, and not on what that predicts.
        self.is_cut_in_points = adapter.has_points and rule is not None and rule.score_of is None
        self.counts_points = self.is_cut_in_points or isinstance(adapter, PointsModel)
        #: Whether the estimator gives one number, which the rule cuts.
        self.cuts_number = self.is_cut_in_points or (rule is not None and adapter.classes is None)
        is_on_class = self.output.classes is not None and not self.is_cut_in_points
        if rule is not None and rule.score_of is None and is_on_class:
            rule = replace(rule, score_of=favorable)
        self.rule = rule
        if self.cuts_number and self.labels:
            self.classes_ = pd.Index(self.labels).to_numpy()
        elif self.cuts_number and rule is not None and favorable is not None:
            labels = self.output.classes_under(favorable, rule)
            self.classes_ = np.array(labels, dtype=object)
            if isinstance(favorable, tuple):
                self.favorable = labels[rule.favorable_side == "above"]
                self.rule = replace(rule, score_of=rule.score_of and labels[1])
        self.name_features(())

    def __getstate__(self) -> dict[str, Any]:
        return {"estimator": self.estimator, **self.arguments}

    def __setstate__(self, state: dict[str, Any]) -> None:
        WrappedModel.__init__(self, state["estimator"], **_read(upgraded_arguments(state)))

    def __repr__(self) -> str:
        name = getattr(self.estimator, "__name__", type(self.estimator).__name__)
        return f"WrappedModel({name}, favorable={self.favorable!r}, rule={self.rule!r})"

    @classmethod
    def from_arguments(cls, estimator: Any, arguments: Mapping[str, Any]) -> WrappedModel:
        """The model whose ``arguments`` were stored. What they mean was settled at that time."""
        return cls(estimator, **_read(arguments))

    @property
    def arguments(self) -> dict[str, Any]:
        """All that makes this model of its estimator, as plain values that JSON can hold."""
        return {
            "favorable": self.favorable,
            "rule": None if self.rule is None else asdict(self.rule),
            "features": self.input_names if self.features is None else self.features,
            "sensitive": self.sensitive,
            "saved_with": self.saved_with,
            "labels": self.labels,
            "trained_with": self.trained_with,
            "unrecorded": self.unrecorded,
            "file_sha256": self.file_sha256,
            "cells": self.cells.as_plain(),
            "given_as": self.given_as,
            "confirmed_columns": self.confirmed_columns,
            "filled": self.filled,
            "knockouts": [*map(asdict, self.knockouts)],
        }

    @property
    def completed(self) -> Any:
        """The estimator that is asked: its own, or a copy with what its owner has stated."""
        return self.adapter.estimator

    @property
    def output(self) -> Output:
        """What its estimator gives."""
        adapter = self.adapter
        if adapter.classes is not None:
            points_range = adapter.points_range if adapter.has_points else None
            return Output(tuple(adapter.classes.tolist()), points_range=points_range)
        if self.labels:
            return Output(tuple(self.labels))
        return Output(is_class_0=adapter.is_class_0 if adapter.gives_chance else None)

    @property
    def gives_margin(self) -> bool:
        """Whether its estimator gives log-odds, of which the rule takes the probability."""
        return self.adapter.gives_margin and self.cuts_number and self.has_proba

    @property
    def names_columns(self) -> bool:
        """Whether its estimator says which columns it reads, as a function does not."""
        return self.adapter.names is not None

    def changed(self, **arguments: Any) -> WrappedModel:
        arguments = self.arguments | {"rule": self.rule} | arguments
        return WrappedModel(self.estimator, **arguments)

    def name_features(self, columns: Collection[Any]) -> None:
        """Spell the columns that it reads as ``columns`` does."""
        read, sources = self._inputs.read_among(columns), self._inputs.sources
        if read is not None and isinstance(self.adapter, Thresholder):
            groups = spelled(self.sensitive or list(columns), columns)  # until known, any column
            read = list(dict.fromkeys([*read, *groups])) if groups else None
        if read is not None and self.knockouts:
            read = list(dict.fromkeys([*read, *spelled(columns_of(self.knockouts), columns)]))
        self.feature_names_in_ = None if read is None else np.array(read, dtype=object)
        self.input_names = None if sources is None else spelled(sources, columns)

    @property
    def fitted_names(self) -> list[Any]:
        inner = self.estimator.fitted_names if isinstance(self.estimator, Model) else []
        return [*super().fitted_names, *inner]

    @property
    def has_proba(self) -> bool:
        if self.cuts_number and self.rule is not None:
            return self.rule.is_on_probability
        return self.classes_ is not None and self.adapter.has_proba

    def inputs(self, frame: pd.DataFrame) -> Any:
        """Exactly what the estimator is given for these rows: a frame, or else an array."""
        return self.adapter.prepared(self._inputs.of(frame))

    @property
    def without_policy(self) -> Model:
        if not self.has_policy:
            return self
        model = self.changed(knockouts=(), rule=self.rule and replace(self.rule, refer=None))
        model.name_features(
            () if self.feature_names_in_ is None else self.feature_names_in_.tolist()
        )
        return model

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        frame = as_pandas(frame)
        if not self.knockouts:
            return self._decide_by_score(frame)
        refusal, is_refused = self._refusal, self.knocked_out(frame).any(axis=1)
        decisions = self._ask_scorable(self._decide_by_score, frame, refusal)
        if is_refused.any():
            # Someone who gets one of several unfavorable classes keeps that one.
            is_refused &= is_among(decisions, (*as_tuple(self.favorable), REFERRED))
            decisions = decisions.astype(object if isinstance(refusal, str) else decisions.dtype)
            decisions[is_refused] = refusal
        return decisions

    def find_unscorable(self, frame: pd.DataFrame) -> np.ndarray:
        is_unscorable = super().find_unscorable(frame)
        if not self.knockouts:
            return is_unscorable
        places = np.flatnonzero(self.knocked_out(frame).any(axis=1))
        if not self._can_score(frame.iloc[places]):
            rows = frame.iloc[places]
            read = require_features(rows, names := self.columns_read(frame))[names]
            # People with the same gaps and the same knock-outs are tried together.
            traits = np.column_stack([self.knocked_out(rows), read.isna()])
            kinds = np.unique(traits, axis=0, return_inverse=True)[1].ravel()
            for kind in np.unique(kinds):
                is_unscorable[places[kinds == kind]] = not self._can_score(rows[kinds == kind])
        return is_unscorable

    def _can_score(self, frame: pd.DataFrame) -> bool:
        try:
            if self.cuts_number:
                self._numbers(frame)
            else:
                (self._chances if self.has_proba else self._outputs)(frame)
        except Unstated:
            raise
        except FairexplainError:
            return False
        return True

    def _ask_scorable(
        self, ask: Callable[[pd.DataFrame], np.ndarray], frame: pd.DataFrame, filler: Any = np.nan
    ) -> np.ndarray:
        """The answers for these rows, with the ``filler`` for those who are unscorable."""
        try:
            return ask(frame)
        except FairexplainError:
            if not self.knockouts or not (is_unscorable := self.find_unscorable(frame)).any():
                raise
        answers = ask(frame[~is_unscorable])
        dtype = object if isinstance(filler, str) else np.result_type(answers.dtype, filler)
        filled = np.full((len(frame), *answers.shape[1:]), filler, dtype)
        filled[~is_unscorable] = answers
        return filled

    def _decide_by_score(self, frame: pd.DataFrame) -> np.ndarray:
        if self.rule is None or self.classes_ is None:
            return self._outputs(frame)
        is_favorable = np.array([c in as_tuple(self.favorable) for c in self.classes_.tolist()])
        if len(self.classes_) == 2:
            scores = self.scores(frame)
            places = np.where(
                self.rule.approves(scores), is_favorable.argmax(), is_favorable.argmin()
            )
        else:  # the rule picks a side, and the likeliest class on that side is the decision
            chances = self.predict_proba(frame)
            scores = chances[:, is_among(self.classes_, self.rule.score_of)].sum(axis=1)
            is_on_side = self.rule.approves(scores)[:, None] == is_favorable
            places = np.where(is_on_side, chances, -1).argmax(axis=1)
        if self.rule.refer is None:
            return self.classes_[places]
        return np.where(self.rule.refers(scores), REFERRED, self.classes_.astype(object)[places])

    @property
    def _refusal(self) -> Level:
        """The label of those whom a knock-out refuses."""
        if self.favorable is None:
            raise FairexplainError(
                "A knock-out refuses people, so the model must say which of its decisions is "
                "favorable. Name that one, or state its cut-off and the side that is approved."
            )
        if self.classes_ is None:
            return refusal_beside(self.favorable)
        others = [c for c in self.classes_.tolist() if c not in as_tuple(self.favorable)]
        return next((label for label in others if label != REFERRED), "refused")

    def scores(self, frame: pd.DataFrame) -> np.ndarray:
        assert self.rule is not None
        if not self.cuts_number or self.rule.score_of is not None:
            return super().scores(frame)
        return self._ask_scorable(self._numbers, as_pandas(frame))

    def merit_for(self, decision: Labels, frame: pd.DataFrame) -> np.ndarray | None:
        if self.rule is None or self.rule.score_of is not None:
            return super().merit_for(decision, frame)
        assert self.classes_ is not None
        side: Side = "above" if decision == self.classes_[1] else "below"
        return merit(self.scores(frame), side, is_probability=self.has_proba)

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        return self._ask_scorable(self._chances, as_pandas(frame))

    def _chances(self, frame: pd.DataFrame) -> np.ndarray:
        if self.cuts_number and self.has_proba:
            chance = self._numbers(frame)
            require_probability(chance)
            return np.column_stack([complement(chance), chance])
        if not self.adapter.has_proba or self.is_cut_in_points:
            gives = "scores" if self.has_scores else "decisions"
            raise FairexplainError(f"This model gives {gives} but no probabilities. Use predict.")
        if not len(frame) and self.classes_ is not None:
            return np.empty((0, len(self.classes_)))
        chances = self._ask(self.adapter.predict_proba, frame)
        require_chances(chances, self.classes_)
        return chances

    def finest_answers(self, frame: pd.DataFrame) -> np.ndarray:
        """The estimator's probabilities if it has any, or else whatever it predicts."""
        if self.adapter.has_proba:
            return self._ask(self.adapter.predict_proba, frame)
        return self._outputs(frame)

    def columns_read(self, frame: pd.DataFrame) -> list[Any]:
        return self._inputs.read_among(frame.columns) or list(frame.columns)

    def types_in(self, frame: pd.DataFrame) -> dict[Any, Fitted]:
        """What the frame's columns were fitted as, where the estimator records that."""
        return self._inputs.types_in(frame)

    def ranges_in(self, frame: pd.DataFrame) -> dict[Any, Range]:
        """Where the numbers of the frame's columns lay in fitting, if it records that."""
        return self._inputs.ranges_in(frame)

    def cautions_for(self, frame: pd.DataFrame) -> list[str]:
        types, given = self.types_in(frame), frame.copy(deep=False)
        for place, name in enumerate(frame.columns):
            if str(name) in self.cells.values or str(name) in self.filled:
                given.isetitem(place, self._inputs.respelled(frame.iloc[:, place]))
        return [*self.adapter.cautions(), *level_cautions(self.estimator, given, types)]

    def questions_about(
        self, frame: pd.DataFrame, confirmed: Collection[Any]
    ) -> Iterator[Unstated]:
        yield from super().questions_about(frame, confirmed)
        read = [*map(str, self.columns_read(frame))]
        require_known(self.given_as, read, "column in `given_as`")
        require_known(self.filled, read, "column in `filled`")
        yield from self.adapter.questions(self._inputs.columns_in(frame))
        settled = list(dict.fromkeys([*self.confirmed_columns, *map(str, confirmed)]))
        doubts = Doubts(settled, self.given_as, self.filled)
        for name, (value, cell) in self.cells.unsettled.items():
            yield doubts.about_spelling(name, value, cell)
        for name, levels in self.cells.merged.items():
            if name not in settled:
                yield doubts.about_merged(name, levels)
        if doubt := self.adapter.find_doubt(self._inputs.columns_in(frame), settled):
            yield doubts.about_file(doubt)
        ranges = self.ranges_in(frame)
        for name, fitted in self.types_in(frame).items():
            is_numeric = isinstance(fitted, Numbers)
            if str(name) in settled or (is_numeric and not frame[name].hasnans):
                continue
            column = self._inputs.respelled(frame[name])
            if not isinstance(fitted, Numbers):
                yield from doubts.about_levels(column, fitted)
            if column.hasnans:
                yield from doubts.about_gaps(column, fitted, ranges.get(name))
        for name, seen in ranges.items():
            if str(name) not in settled:
                yield from doubts.about_numbers(frame[name], seen)

    def _numbers(self, frame: pd.DataFrame) -> np.ndarray:
        """What an estimator of one number gives, as a probability if the rule is on one."""
        if self.is_cut_in_points and len(frame):
            return self._ask(self.adapter.points, frame)
        numbers = self._outputs(frame)
        require_numbers(numbers)
        return self.adapter.chance(numbers) if self.has_proba else numbers

    def _outputs(self, frame: pd.DataFrame) -> np.ndarray:
        if not len(frame):  # scikit-learn refuses an empty batch
            return np.empty(0) if self.classes_ is None or self.cuts_number else self.classes_[:0]
        outputs = self._ask(partial(self.adapter.predict, **self._groups(frame)), frame)
        if outputs.size != len(frame):
            raise FairexplainError(
                f"The model returned {outputs.size // len(frame)} values a row. It must return "
                "one decision a row: wrap it in a function that picks one."
            )
        return outputs.reshape(len(frame))

    def _groups(self, frame: pd.DataFrame) -> dict[str, Any]:
        if not isinstance(self.adapter, Thresholder):
            return {}
        require_features(frame, ())
        if self.sensitive is None:  # found once, since a few rows may fit several columns
            self.sensitive = [self.adapter.group_column(frame)]
            self.name_features(frame.columns)
        names = spelled(self.sensitive, frame.columns)
        columns = [require_features(frame, names)[name] for name in names]
        return {"sensitive_features": self.adapter.groups_in(columns)}

    def _ask(self, method: Callable[[Any], Any], frame: pd.DataFrame) -> np.ndarray:
        return answers_to(partial(self._answer, method), frame, self.classes_)

    def _answer(self, method: Callable[[Any], Any], frame: pd.DataFrame) -> Any:
        rows = self._inputs.of(frame)
        given = self.adapter.prepared(rows)
        try:
            answer = method(given)
            return answer if isinstance(answer, pd.Series | pd.DataFrame) else np.asarray(answer)
        except FairexplainError:
            raise
        except Exception as error:  # someone else's code, which may raise anything
            hints = self.cautions_for(frame) if isinstance(frame, pd.DataFrame) else []
            raise FairexplainError(failure(self.estimator, rows, error, hints)) from error


def name_of(model: Any) -> str:
    """A function's name, or else the name of the estimator's class."""
    estimator = model.estimator if isinstance(model, WrappedModel) else model
    return getattr(estimator, "__name__", type(estimator).__name__)


def to_model(estimator: Any) -> Model:
    """Anything that a verb takes as a model, behind the one interface."""
    estimator = model_itself(estimator)
    return estimator if isinstance(estimator, Model) else as_wrapped(estimator)


def as_model(estimator: Any, columns: Sequence[str]) -> Model:
    """Any model as a ``Model`` that names its features: its own, or else ``columns``."""
    model = to_model(estimator)
    if not isinstance(model, WrappedModel):
        return model
    if model.feature_names_in_ is None or not set(model.feature_names_in_) <= set(columns):
        takes_any = model.input_names is None and not model.adapter.needs_features
        model = model.changed(features=columns) if takes_any else model.changed()
        model.name_features(columns)
    return model


def as_wrapped(estimator: Any) -> WrappedModel:
    if isinstance(estimator, WrappedModel):
        return estimator
    if isinstance(estimator, type) or not (hasattr(estimator, "predict") or callable(estimator)):
        raise FairexplainError(
            "A model must be a fitted object with a predict method, or a function; got "
            f"{type(estimator).__name__}. Read a model file with fairexplain.load_model."
        )
    if isinstance(estimator, Model):
        saved_with, file_sha256 = estimator.saved_with, estimator.file_sha256
        return WrappedModel(estimator, saved_with=saved_with, file_sha256=file_sha256)
    return WrappedModel(estimator)


def _read(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Stored arguments as the constructor takes them."""
    rule = arguments.get("rule")
    typed = {"favorable": as_labels(arguments["favorable"]), "rule": rule and DecisionRule(**rule)}
    return {**arguments, **typed}
