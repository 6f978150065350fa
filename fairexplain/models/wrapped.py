"""A model made elsewhere, behind the one interface."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import (
    Labels,
    Level,
    as_labels,
    as_tuple,
    find_labels,
    is_among,
    plain,
)
from fairexplain.errors import FairexplainError, Unstated, require_known, require_type
from fairexplain.models.adapters import adapter_for
from fairexplain.models.adapters.fairlearn import Thresholder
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
    Decision,
    DecisionRule,
    Output,
    Side,
    complement,
    merit,
    refusal_beside,
)
from fairexplain.models.doubts import Doubts
from fairexplain.models.dtypes import Fitted, Numbers
from fairexplain.models.inputs import GIVEN_AS, Cells, Inputs
from fairexplain.models.knockouts import Knockout, as_knockouts, columns_of
from fairexplain.models.ranges import Range
from fairexplain.models.searched import SearchedModel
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
        self._adapter = adapter = adapter_for(estimator, stated)
        self._inputs = Inputs(adapter, self.features, self.cells, self.given_as, self.filled)
        self.classes_, self.is_randomized = adapter.classes, adapter.is_randomized
        #: Whether the estimator gives one number, which the rule cuts.
        self._cuts_number = rule is not None and adapter.classes is None
        if rule is not None and rule.score_of is None and self.output.classes is not None:
            rule = replace(rule, score_of=favorable)
        self.rule = rule
        if self._cuts_number and self.labels:
            self.classes_ = pd.Index(self.labels).to_numpy()
        elif self._cuts_number and rule is not None and favorable is not None:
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
        return self._adapter.estimator

    @property
    def output(self) -> Output:
        """What its estimator gives."""
        adapter = self._adapter
        if adapter.classes is not None:
            return Output(tuple(adapter.classes.tolist()))
        if self.labels:
            return Output(tuple(self.labels))
        return Output(is_class_0=adapter.is_class_0 if adapter.gives_chance else None)

    @property
    def gives_margin(self) -> bool:
        """Whether its estimator gives log-odds, of which the rule takes the probability."""
        return self._adapter.gives_margin and self._cuts_number and self.has_proba

    @property
    def names_columns(self) -> bool:
        """Whether its estimator says which columns it reads, as a function does not."""
        return self._adapter.names is not None

    def changed(self, **arguments: Any) -> WrappedModel:
        arguments = self.arguments | {"rule": self.rule} | arguments
        return WrappedModel(self.estimator, **arguments)

    def name_features(self, columns: Collection[Any]) -> None:
        """Spell the columns that it reads as ``columns`` does."""
        read, sources = self._inputs.read_among(columns), self._inputs.sources
        if read is not None and isinstance(self._adapter, Thresholder):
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
        if self._cuts_number and self.rule is not None:
            return self.rule.is_on_probability
        return self.classes_ is not None and self._adapter.has_proba

    def inputs(self, frame: pd.DataFrame) -> Any:
        """Exactly what the estimator is given for these rows: a frame, or else an array."""
        return self._adapter.prepared(self._inputs.of(frame))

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
        decisions = self._decide_by_score(frame)
        if not self.knockouts:
            return decisions
        refusal, is_refused = self._refusal, self.knocked_out(frame).any(axis=1)
        if is_refused.any():
            # Someone who gets one of several unfavorable classes keeps that one.
            is_refused &= is_among(decisions, (*as_tuple(self.favorable), REFERRED))
            decisions = decisions.astype(object if decisions.dtype.kind == "U" else decisions.dtype)
            decisions[is_refused] = refusal
        return decisions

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
        return next(c for c in self.classes_.tolist() if c not in as_tuple(self.favorable))

    def scores(self, frame: pd.DataFrame) -> np.ndarray:
        assert self.rule is not None
        if not self._cuts_number or self.rule.score_of is not None:
            return super().scores(frame)
        return self._numbers(as_pandas(frame))

    def merit_for(self, decision: Labels, frame: pd.DataFrame) -> np.ndarray | None:
        if self.rule is None or self.rule.score_of is not None:
            return super().merit_for(decision, frame)
        assert self.classes_ is not None
        side: Side = "above" if decision == self.classes_[1] else "below"
        return merit(self.scores(frame), side, is_probability=self.has_proba)

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        frame = as_pandas(frame)
        if self._cuts_number and self.has_proba:
            chance = self._numbers(frame)
            require_probability(chance)
            return np.column_stack([complement(chance), chance])
        if not self._adapter.has_proba:
            gives = "scores" if self.has_scores else "decisions"
            raise FairexplainError(f"This model gives {gives} but no probabilities. Use predict.")
        if not len(frame) and self.classes_ is not None:
            return np.empty((0, len(self.classes_)))
        chances = self._ask(self._adapter.predict_proba, frame)
        require_chances(chances, self.classes_)
        return chances

    def finest_answers(self, frame: pd.DataFrame) -> np.ndarray:
        """The estimator's probabilities if it has any, or else whatever it predicts."""
        if self._adapter.has_proba:
            return self._ask(self._adapter.predict_proba, frame)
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
        return list(level_cautions(self.estimator, given, types))

    def questions_about(
        self, frame: pd.DataFrame, confirmed: Collection[Any]
    ) -> Iterator[Unstated]:
        yield from super().questions_about(frame, confirmed)
        read = [*map(str, self.columns_read(frame))]
        require_known(self.given_as, read, "column in `given_as`")
        require_known(self.filled, read, "column in `filled`")
        yield from self._adapter.questions(self._inputs.columns_in(frame))
        settled = list(dict.fromkeys([*self.confirmed_columns, *map(str, confirmed)]))
        doubts = Doubts(settled, self.given_as, self.filled)
        for name, (value, cell) in self.cells.unsettled.items():
            yield doubts.about_spelling(name, value, cell)
        for name, levels in self.cells.merged.items():
            if name not in settled:
                yield doubts.about_merged(name, levels)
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
        numbers = self._outputs(frame)
        require_numbers(numbers)
        return self._adapter.chance(numbers) if self.has_proba else numbers

    def _outputs(self, frame: pd.DataFrame) -> np.ndarray:
        if not len(frame):  # scikit-learn refuses an empty batch
            return np.empty(0) if self.classes_ is None or self._cuts_number else self.classes_[:0]
        outputs = self._ask(partial(self._adapter.predict, **self._groups(frame)), frame)
        if outputs.size != len(frame):
            raise FairexplainError(
                f"The model returned {outputs.size // len(frame)} values a row. It must return "
                "one decision a row: wrap it in a function that picks one."
            )
        return outputs.reshape(len(frame))

    def _groups(self, frame: pd.DataFrame) -> dict[str, Any]:
        if not isinstance(self._adapter, Thresholder):
            return {}
        require_features(frame, ())
        if self.sensitive is None:  # found once, since a few rows may fit several columns
            self.sensitive = [self._adapter.group_column(frame)]
            self.name_features(frame.columns)
        names = spelled(self.sensitive, frame.columns)
        columns = [require_features(frame, names)[name] for name in names]
        return {"sensitive_features": self._adapter.groups_in(columns)}

    def _ask(self, method: Callable[[Any], Any], frame: pd.DataFrame) -> np.ndarray:
        return answers_to(partial(self._answer, method), frame, self.classes_)

    def _answer(self, method: Callable[[Any], Any], frame: pd.DataFrame) -> Any:
        rows = self._inputs.of(frame)
        given = self._adapter.prepared(rows)
        try:
            answer = method(given)
            return answer if isinstance(answer, pd.Series | pd.DataFrame) else np.asarray(answer)
        except FairexplainError:
            raise
        except Exception as error:  # someone else's code, which may raise anything
            hints = self.cautions_for(frame) if isinstance(frame, pd.DataFrame) else []
            raise FairexplainError(failure(self.estimator, rows, error, hints)) from error


def wrap(
    estimator: Any,
    *,
    threshold: float | None = None,
    favorable_side: Side | None = None,
    score_of: Level | Sequence[Level] | None = None,
    favorable: Level | Sequence[Level] | None = None,
    refer: float | Literal[False] | None = None,
    knockouts: Sequence[Knockout] | None = None,
    features: Sequence[str] | None = None,
    sensitive: Sequence[str] | None = None,
    levels: Mapping[str, Sequence[Level]] | None = None,
    iterations: int | None = None,
    missing: float | None = None,
    given_as: Mapping[str, str] | None = None,
    filled: Mapping[str, Level] | None = None,
    confirmed_columns: Sequence[str] | None = None,
) -> Model:
    """Give a model its decision rule, as its owner states it.

    ``threshold=0.2, favorable_side="below"`` approves up to a 20% chance of class 1, and
    ``threshold=530, favorable_side="above"`` approves from 530 points. For a model that has a rule
    already, a threshold alone keeps that rule's scale and side.

    Args:
        threshold: The cut-off. A score that equals it is approved.
        favorable_side: "below" or "above". The threshold is then on the model's own number: what
            a function, a regressor or a bare booster returns, or a classifier's probability of
            ``score_of``.
        score_of: The class whose probability is cut. By default it is 1, and it must be named
            where the classes are not 0 and 1.
        favorable: The label of the decision that people want, or a list of several. With a
            threshold and no side, its probability must be at least the threshold, and a plain
            function must return that probability. A bare booster's labels are 0 and 1.
        refer: The far end of a referral band, on the threshold's scale. Past the threshold, and up
            to and including this score, the decision is "referred". ``False`` removes the band.
        knockouts: Rules that refuse a person whatever the score. They replace any earlier ones.
        features: The columns, in order, of a model that does not name its own.
        sensitive: For Fairlearn's ``ThresholdOptimizer``, the columns of its sensitive features.
        levels: For a booster that has only codes, each categorical column's levels in their order.
        iterations: For a booster that stopped early, how many of its rounds it predicts with.
        missing: For XGBoost's file, the number that the model was told to take as missing.
        given_as: For some columns, the form in which the model takes them: "fraction" (13.5 in the
            table is 0.135 to the model), "percentage" (the reverse), or a file's cells as they
            were "written" or as they were "read".
        filled: For some columns, what was put in their gaps before fitting, such as "Missing".
        confirmed_columns: Columns that are right, though the model was fitted on no such values.
    """
    before = _as_wrapped(model_itself(estimator))
    if sensitive is not None and not isinstance(before._adapter, Thresholder):
        raise FairexplainError(
            "Only a fitted Fairlearn ThresholdOptimizer is wrapped with `sensitive`. For other "
            "models, name the sensitive columns in the audit or the data."
        )
    is_cut = any(each is not None for each in (threshold, favorable_side, refer))
    earlier = decision_of(before) if is_cut else Decision(before.favorable, before.rule)
    decision = earlier.restated(
        before.output,
        favorable=as_labels(favorable),
        threshold=threshold,
        favorable_side=favorable_side,
        score_of=as_labels(score_of),
        refer=refer,
    )
    if decision.rule is not None:
        _require_scores(before, decision.rule)
    columns = {"features": features, "sensitive": sensitive}
    named = {key: as_tuple(names) for key, names in columns.items() if names is not None}
    model: Any = before.changed(favorable=decision.favorable, rule=decision.rule, **named)
    if confirmed_columns is not None:
        model = model.changed(confirmed_columns=[*map(str, as_tuple(confirmed_columns))])
    model = with_knockouts(with_filled(with_given_as(model, given_as), filled), knockouts)
    return with_unrecorded(model, {"levels": levels, "iterations": iterations, "missing": missing})


def with_given_as(model: Model, given_as: Mapping[str, str] | None) -> Model:
    """The model, with the forms in which its owner says that it takes some columns."""
    if not given_as:
        return model
    require_type(given_as, Mapping, "`given_as` must be a dict, such as {'rate': 'fraction'}")
    require_known(given_as.values(), GIVEN_AS, "form in `given_as`")
    wrapped = _as_wrapped(model)
    return wrapped.changed(given_as=wrapped.given_as | {str(n): f for n, f in given_as.items()})


def with_filled(model: Model, filled: Mapping[str, Level] | None) -> Model:
    """The model, with what its owner puts in the gaps of some columns."""
    if not filled:
        return model
    require_type(filled, Mapping, "`filled` must be a dict, such as {'home': 'Missing'}")
    fillers = {str(name): plain(filler) for name, filler in filled.items()}
    if not all(isinstance(x, str | int | float) and not pd.isna(x) for x in fillers.values()):
        raise FairexplainError("What fills a column's gaps must be one text or one number.")
    wrapped = _as_wrapped(model)
    return wrapped.changed(filled=wrapped.filled | fillers)


def with_knockouts(model: Model, knockouts: Sequence[Knockout] | None) -> Model:
    """The model, with these knock-outs in place of its own. ``None`` says nothing."""
    if knockouts is None or as_knockouts(knockouts) == model.knockouts:
        return model
    decision = decision_of(model)
    return _as_wrapped(model).changed(knockouts=knockouts, **vars(decision))


def with_unrecorded(model: Model, stated: Mapping[str, Any]) -> Model:
    """The model, with what its owner says of how it was fitted. ``None`` says nothing."""
    given = {name: value for name, value in stated.items() if value is not None}
    if not given:
        return model
    wrapped = _as_wrapped(model)
    return wrapped.changed(unrecorded=wrapped.unrecorded | given)


def with_decision(model: Model, decision: Decision) -> Model:
    """The model under a decision that has been settled already. No rule leaves it its own."""
    rule = decision.rule
    if isinstance(model, SearchedModel) and decision.favorable == model.favorable:
        if rule is None:
            return model
        if rule.favorable_side == "above" and rule.refer is None:
            # As itself, it scores a blend in one pass.
            candidate = copy(model)
            candidate.rule = replace(model.rule, threshold=rule.threshold)
            return candidate
    wrapped = _as_wrapped(model)
    if rule is None and wrapped._cuts_number:
        raise FairexplainError(
            "This model gives a score and no decision, so it has no rule of its own. Give a "
            "cut-off."
        )
    favorable, classes = decision.favorable, wrapped.output.classes
    if classes is not None and favorable is not None:
        favorable = find_labels(favorable, classes, "the model's classes")
    return wrapped.changed(favorable=favorable, rule=rule)


def decision_of(model: Model) -> Decision:
    """Its favorable decision and its rule. A wrapper that states neither has its inner model's."""
    inner = getattr(model, "estimator", None)
    if (
        isinstance(inner, Model)
        and model.rule is None
        and model.favorable in (None, inner.favorable)
    ):
        return decision_of(inner)
    return Decision(model.favorable, model.rule)


def name_of(model: Any) -> str:
    """A function's name, or else the name of the estimator's class."""
    estimator = model.estimator if isinstance(model, WrappedModel) else model
    return getattr(estimator, "__name__", type(estimator).__name__)


def to_model(estimator: Any) -> Model:
    """Anything that a verb takes as a model, behind the one interface."""
    estimator = model_itself(estimator)
    return estimator if isinstance(estimator, Model) else _as_wrapped(estimator)


def as_model(estimator: Any, columns: Sequence[str]) -> Model:
    """Any model as a ``Model`` that names its features: its own, or else ``columns``."""
    model = to_model(estimator)
    if not isinstance(model, WrappedModel):
        return model
    if model.feature_names_in_ is None or not set(model.feature_names_in_) <= set(columns):
        model = model.changed(features=columns) if model.input_names is None else model.changed()
        model.name_features(columns)
    return model


def _as_wrapped(estimator: Any) -> WrappedModel:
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


def _require_scores(model: WrappedModel, rule: DecisionRule) -> None:
    """Refuse a rule for an estimator that does not give the score which the rule is on."""
    adapter, estimator = model._adapter, model.estimator
    if adapter.classes is not None:
        has_score = adapter.has_proba
    elif adapter.gives_chance or not hasattr(estimator, "predict"):
        has_score = True
    else:  # a regressor's prediction is a score, but no probability
        has_score = rule.score_of is None and not adapter.has_proba
    if not has_score and adapter.gives_raw_score:
        raise FairexplainError(
            "This classifier was fitted with a loss of its own, so it gives a raw score and no "
            "probability. Put the cut-off on that score and say which side is approved, or hand in "
            "a function that turns the score into a probability."
        )
    if not has_score:
        raise FairexplainError(
            "A threshold needs a fitted classifier with predict_proba and classes_, which this "
            f"{type(estimator).__name__} lacks. Hand in a function that returns its score, with "
            "`favorable_side`, or leave the threshold out."
        )


def _read(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Stored arguments as the constructor takes them."""
    rule = arguments.get("rule")
    typed = {"favorable": as_labels(arguments["favorable"]), "rule": rule and DecisionRule(**rule)}
    return {**arguments, **typed}
