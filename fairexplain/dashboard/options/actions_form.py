"""What a person may change, and toward which outcome. Each control holds one of the settings."""

from __future__ import annotations

from typing import Any

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.fields import bound, bound_choice
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.options.limits_form import limits_form
from fairexplain.dashboard.options.outcome_form import outcome_form
from fairexplain.dashboard.options.rules_form import rules_form
from fairexplain.dashboard.text import escape

_CHOOSING = "choosing variables"


def actions_form(case: api.Case, *, asks_outcome: bool = True) -> Any:
    """Ask what can change, and return the desired outcome, or ``None`` for the favorable one."""
    data, names = case.data, [action.name for action in case.settings.actionable]
    codebook = data.codebook
    fixed: set[Any] = {*data.sensitive, *{*codebook.derived, *codebook.immutable}.difference(names)}
    fixed.add(case.settings.recorded_score)
    choices = {name: codebook.label(name) for name in data.features if name not in fixed}
    freed = [name for name in names if name in data.sensitive]
    chosen = [name for name in names if name in choices]
    variables, goal = st.columns([3, 1])
    with variables:
        st.multiselect(
            "Variables that can change",
            help="Each is an objective of its own: an option is kept if no other asks less or the "
            "same on every variable.",
            wrap=True,
            **bound_choice(
                f"{case.owner}/variables", choices, chosen, lambda new: _choose(case, new + freed)
            ),
        )
    with goal:
        return outcome_form(case) if asks_outcome else None


def limits_and_rules_form(case: api.Case) -> None:
    """Each variable's limits, the rules between variables, and the cap on changes."""
    data, actions = case.data, case.settings.actionable
    frozen = [name for name in data.features if name in data.sensitive]
    chosen = [action.name for action in actions if action.name not in frozen]
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        cap: dict[str, Any] = {"least": 1, "whole": True, "placeholder": "No cap", "width": 220}
        state.number_setting(case, "max_changes", "Most changes in one option", **cap)
        if frozen:
            st.toggle(
                "Free the sensitive attributes",
                help="They are frozen otherwise. Options that change one probe the model for "
                "bias, and are no advice.",
                **bound(
                    f"{case.owner}/freed",
                    len(chosen) < len(actions),
                    lambda on: _choose(case, chosen + frozen if on else chosen),
                ),
            )
    labels = [escape(data.codebook.label(action.name)) for action in actions]
    for action, tab in zip(actions, st.tabs(labels) if actions else [], strict=True):
        with tab:
            limits_form(case, action)
    rules_form(case)


def has_actions(case: api.Case) -> bool:
    """Whether the form has a variable yet. If not, this shows a prompt."""
    if not case.settings.actionable:
        st.session_state[_CHOOSING] = case.owner, state.selected("person")
        st.info(
            "Choose at least one variable that a person can change by their own effort. "
            "Everything else stays as it is.",
            icon=":material/info:",
        )
    return bool(case.settings.actionable)


def is_choosing_variables(case: api.Case) -> bool:
    """Whether the form belongs above the answer: from its first variable to the next person.

    It would otherwise jump below the map while its list is open.
    """
    began_with = st.session_state.get(_CHOOSING)
    return not case.settings.actionable or began_with == (case.owner, state.selected("person"))


def _choose(case: api.Case, names: list[str]) -> None:
    """A variable that is taken out gets its limits back if it returns in this tab."""
    known: dict[str, fx.Action] = Memory(case.owner).value("actions", {})
    known |= {action.name: action for action in api.current(case).settings.actionable}
    api.update_case(case, actionable=[known.get(name, name) for name in names])
