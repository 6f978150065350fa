"""A decision rule as a case's settings hold it: applying it, describing it and changing it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from fairexplain.case.settings import RULE, UNRECORDED, Settings
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.schema import Labels
from fairexplain.errors import FairexplainError
from fairexplain.fairness.direction import quoted
from fairexplain.models.base import Model
from fairexplain.models.decision import (
    BAND_IS_OUTDATED,
    Decision,
    DecisionRule,
    Percentage,
    favorable_decision,
)
from fairexplain.models.stating import (
    decision_of,
    with_decision,
    with_filled,
    with_given_as,
    with_knockouts,
    with_unrecorded,
    wrap,
)


def under_rule(model: Model, stated: Settings) -> Model:
    """The model under the rule that these settings state. If they state none, it is unchanged."""
    if stated.model_fields_set.isdisjoint(RULE):
        return model
    favorable = favorable_decision(stated.favorable_decision, model.favorable)
    if stated.threshold is None:
        return wrap(model, favorable=favorable)
    if stated.threshold == "own":
        return with_decision(model, Decision(favorable))
    side = stated.favorable_side or "above"
    rule = DecisionRule(stated.threshold, side, stated.score_of, stated.refer)
    return with_decision(model, Decision(favorable, rule))


def under_knockouts(model: Model, stated: Settings, favorable_outcome: Labels | None) -> Model:
    """The model with the knock-outs that these settings state, or else with its own."""
    if "knockouts" in stated.model_fields_set:
        model = with_knockouts(model, stated.knockouts)
    if model.knockouts and model.favorable is None:
        return wrap(model, favorable=favorable_outcome)
    return model


def as_fitted(model: Model, stated: Settings) -> Model:
    """The model, with what these settings say of how it was fitted."""
    names = stated.model_fields_set.intersection(UNRECORDED)
    model = with_filled(with_given_as(model, stated.given_as), stated.filled)
    return with_unrecorded(model, {name: getattr(stated, name) for name in names})


def rule_settings(decision: Decision) -> dict[str, Any]:
    """Every setting of a rule, with ``None`` for those that this decision does not use."""
    stated = dict.fromkeys(RULE) | {"favorable_decision": decision.favorable}
    return stated if decision.rule is None else stated | vars(decision.rule)


def rule_in_force(model: Model | None, settings: Settings) -> DecisionRule | None:
    """The cut-off on the model's score or, with no model, on a column of scores, if any."""
    if model is not None:
        return decision_of(model).rule
    if settings.score and isinstance(settings.threshold, float):
        side = settings.favorable_side or "above"
        return DecisionRule(settings.threshold, side, refer=settings.refer)
    return None


def describe_decisions(
    model: Model | None, settings: Settings, predicted_outcome: str | None, codebook: Codebook
) -> str:
    """Who is approved where there is no cut-off: by the model's label, or by a column."""
    wanted = favorable_decision(settings.favorable_decision, settings.favorable)
    if wanted is None:
        return "No decision is named as favorable, as for a model that predicts a quantity."
    if model is not None:
        return f"Approved where the model predicts {quoted(wanted, predicted_outcome, codebook)}."
    column = settings.decision or settings.target
    return f"Approved where {codebook.label(column)} is {quoted(wanted, column, codebook)}."


def changed_model_rule(
    added: Model, stated: Settings, changes: Mapping[str, Any], favorable_outcome: Labels | None
) -> dict[str, Any]:
    """A model's rule after these changes, written in full so that it is interpreted only once.

    ``added`` is the model as it was added, and ``stated`` the settings before the changes. A
    change to ``None`` goes back to the rule that it was added with.
    """
    given = {name: value for name, value in changes.items() if value is not None}
    taken_back = changes.keys() - given.keys()
    is_cut_taken_back = bool(taken_back - {"favorable_decision", "refer"})
    is_own = isinstance(given.get("threshold"), str) and given["threshold"] == "own"
    if is_own or (is_cut_taken_back and added.rule is None):
        favorable = favorable_decision(stated.favorable_decision, added.favorable)
        model = with_decision(added, Decision(favorable))
    else:
        model = added if is_cut_taken_back else under_rule(added, stated)
    first_band = None if added.rule is None else added.rule.refer
    if "refer" in taken_back:
        given["refer"] = False if first_band is None or is_own else first_band
    label = given.pop("favorable_decision", None)
    if "favorable_decision" in taken_back and model.favorable != added.favorable:
        label = added.favorable
    if is_own:
        given = {"refer": given["refer"]} if given.get("refer", False) is not False else {}
    elif label is None and model.favorable is None and given.keys() - {"refer"} == {"threshold"}:
        label = favorable_outcome
    decision = decision_of(wrap(model, favorable=label, **given))
    if "refer" in taken_back and added.rule and decision.rule and decision.rule.refer is not None:
        scales = {(rule.favorable_side, rule.score_of) for rule in (added.rule, decision.rule)}
        if len(scales) > 1:
            raise FairexplainError(BAND_IS_OUTDATED)
    if decision == decision_of(added):
        return dict.fromkeys(RULE)
    in_full = rule_settings(decision)
    return in_full | {"threshold": "own"} if decision.rule is None and added.rule else in_full


def changed_file_rule(
    stated: Settings, rule: dict[str, Any], others: Mapping[str, Any]
) -> dict[str, Any]:
    """A file's decisions come from a cut-off or from a column, so naming one ends the other.

    A referral band and knock-outs go with the cut-off. ``stated`` is as before the changes.
    """
    if rule.get("refer") is False:
        rule = rule | {"refer": None}
    if others.get("decision") is not None:
        ended = ["threshold", "refer", "favorable_decision"]
        return dict.fromkeys(ended if "knockouts" in others else [*ended, "knockouts"]) | rule
    if stated.refer is not None and "refer" not in rule:
        scale = {"score": stated.score, "favorable_side": stated.favorable_side}
        if "threshold" in rule and rule["threshold"] is None:
            rule = rule | {"refer": None}
        elif any({**others, **rule}.get(name, old) != old for name, old in scale.items()):
            raise FairexplainError(BAND_IS_OUTDATED)
    if isinstance(rule.get("refer"), Percentage):  # which a setting would not remember
        side = rule.get("favorable_side", stated.favorable_side)
        threshold = rule.get("threshold", stated.threshold)
        if side is not None and isinstance(threshold, int | float):
            DecisionRule(threshold, side, refer=rule["refer"])
    if rule.get("threshold") is not None and "decision" not in others:
        return {"decision": None} | rule
    return rule
