"""What an owner states about a model: its rule, its knock-outs, and how it was fitted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from fairexplain.datasets.schema import Level, as_labels, as_tuple, find_labels, plain
from fairexplain.errors import FairexplainError, require_known, require_type
from fairexplain.models.adapters.fairlearn import Thresholder
from fairexplain.models.base import Model, model_itself
from fairexplain.models.decision import Decision, DecisionRule, Side
from fairexplain.models.inputs import GIVEN_AS
from fairexplain.models.knockouts import Knockout, as_knockouts
from fairexplain.models.searched import SearchedModel
from fairexplain.models.wrapped import WrappedModel, as_wrapped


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
        estimator: Anything with ``predict``, or a function of a DataFrame.
        threshold: The score at which the decision turns. A score that equals it is approved.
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
        filled: What replaced each column's missing values before fitting, such as "Missing".
        confirmed_columns: Columns to accept, though the model was fitted on no such values.
    """
    before = as_wrapped(model_itself(estimator))
    if sensitive is not None and not isinstance(before.adapter, Thresholder):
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
    wrapped = as_wrapped(model)
    return wrapped.changed(given_as=wrapped.given_as | {str(n): f for n, f in given_as.items()})


def with_filled(model: Model, filled: Mapping[str, Level] | None) -> Model:
    """The model, with what its owner puts in the gaps of some columns."""
    if not filled:
        return model
    require_type(filled, Mapping, "`filled` must be a dict, such as {'home': 'Missing'}")
    fillers = {str(name): plain(filler) for name, filler in filled.items()}
    if not all(isinstance(x, str | int | float) and not pd.isna(x) for x in fillers.values()):
        raise FairexplainError("What fills a column's gaps must be one text or one number.")
    wrapped = as_wrapped(model)
    return wrapped.changed(filled=wrapped.filled | fillers)


def with_knockouts(model: Model, knockouts: Sequence[Knockout] | None) -> Model:
    """The model, with these knock-outs in place of its own. ``None`` says nothing."""
    if knockouts is None or as_knockouts(knockouts) == model.knockouts:
        return model
    decision = decision_of(model)
    return as_wrapped(model).changed(knockouts=knockouts, **vars(decision))


def with_unrecorded(model: Model, stated: Mapping[str, Any]) -> Model:
    """The model, with what its owner says of how it was fitted. ``None`` says nothing."""
    given = {name: value for name, value in stated.items() if value is not None}
    if not given:
        return model
    wrapped = as_wrapped(model)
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
    wrapped = as_wrapped(model)
    if rule is None and wrapped.cuts_number and not wrapped.is_cut_in_points:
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


def _require_scores(model: WrappedModel, rule: DecisionRule) -> None:
    """Refuse a rule for an estimator that does not give the score which the rule is on."""
    adapter, estimator = model.adapter, model.estimator
    if adapter.has_points and rule.score_of is None:
        has_score = True
    elif adapter.classes is not None:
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
