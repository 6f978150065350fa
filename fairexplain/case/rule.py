"""A decision rule as a case's settings hold it: applying it to a model, and writing a change."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from fairexplain.case.settings import RULE, UNRECORDED, Settings
from fairexplain.datasets.schema import Labels
from fairexplain.models.base import Model
from fairexplain.models.decision import Decision, DecisionRule, favorable_decision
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
    if "refer" in taken_back:
        given["refer"] = (
            False if added.rule is None or added.rule.refer is None else added.rule.refer
        )
    label = given.pop("favorable_decision", None)
    if "favorable_decision" in taken_back and model.favorable != added.favorable:
        label = added.favorable
    if is_own:
        given = {}
    elif label is None and model.favorable is None and given.keys() - {"refer"} == {"threshold"}:
        label = favorable_outcome
    decision = decision_of(wrap(model, favorable=label, **given))
    if decision == decision_of(added):
        return dict.fromkeys(RULE)
    in_full = rule_settings(decision)
    return in_full | {"threshold": "own"} if decision.rule is None and added.rule else in_full


def changed_file_rule(rule: dict[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
    """A file's decisions come from a cut-off or from a column, so naming one ends the other."""
    if rule.get("refer") is False:
        rule = rule | {"refer": None}
    if others.get("decision") is not None:
        return dict.fromkeys(["threshold", "refer", "favorable_decision"]) | rule
    if rule.get("threshold") is not None and "decision" not in others:
        return {"decision": None} | rule
    return rule
