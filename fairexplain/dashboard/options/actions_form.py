"""What a person may change, and toward which outcome. The choices carry over between pages."""

from __future__ import annotations

from typing import Any

import streamlit as st

from fairexplain.api.options.decisions import name_of_decisions, outcomes_of
from fairexplain.api.subject import Subject
from fairexplain.dashboard import state
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.options.limits_form import limits_form
from fairexplain.dashboard.options.rules_form import rules_form
from fairexplain.dashboard.text import escape
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Column, Level
from fairexplain.errors import FairexplainError
from fairexplain.recourse.actions import Action
from fairexplain.recourse.request import Interval


def actions_form(subject: Subject) -> dict[str, Any]:
    """``desired``, ``actionable``, ``rules`` and ``max_changes``, as arguments of ``explain``.

    ``actionable`` is a list of actions. It is empty until the user has chosen a variable.
    """
    data, memory = subject.data, Memory.of(subject.data)
    variables, goal = st.columns([3, 1])
    with goal:
        desired = _desired(subject, memory)
    with st.expander("Limits and rules", icon=":material/rule:"):
        with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
            most = st.number_input(
                "Most changes in one option",
                min_value=1,
                value=None,
                placeholder="No cap",
                width=220,
                **memory.widget("cap"),
            )
            freed = bool(data.sensitive) and st.toggle(
                "Free the sensitive attributes",
                help="They are frozen otherwise. Options that change one probe the model for "
                "bias, and are no advice.",
                **memory.widget("freed"),
            )
        with variables:
            names = _variables(data, memory)
        names += [name for name in data.sensitive if freed and name in data.features]
        limits = {}
        for name, tab in zip(names, st.tabs([*map(escape, names)]) if names else [], strict=True):
            with tab:
                limits[name] = limits_form(data, name, memory.within(f"limits/{name}"))
        rules = rules_form(data.features, memory)
    if desired == (None, None):
        raise FairexplainError("Give the desired prediction a lower end, an upper end, or both.")
    return {
        "desired": desired,
        # Built last, so that a mistake leaves every widget on screen to mend it with.
        "actionable": [Action(name, **given) for name, given in limits.items()],
        "rules": rules,
        "max_changes": most,
    }


def has_actions(actions: dict[str, Any]) -> bool:
    """Whether the form has a variable yet. If not, this shows a prompt."""
    if not actions["actionable"]:
        st.info(
            "Nothing is actionable yet. Choose above at least one variable that a person can "
            "change by their own effort. Everything else stays as it is.",
            icon=":material/info:",
        )
    return bool(actions["actionable"])


def _variables(data: Dataset, memory: Memory) -> list[str]:
    choices = [name for name in data.features if name not in data.sensitive]
    usual = [name for name in data.actionable if name in choices]
    # By position, which keeps the address short.
    places = (state.selected("change") or "").split("-")
    linked = [name for place, name in enumerate(choices) if str(place) in places]
    chosen = st.multiselect(
        "Variables that can change",
        choices,
        linked or usual,
        help="Each is an objective of its own: an option is kept if no other asks less or the "
        "same on every variable.",
        wrap=True,
        **memory.widget("variables"),
    )
    in_address = "-".join(str(choices.index(name)) for name in chosen)
    state.select(change=in_address if chosen and set(chosen) != set(usual) else None)
    return list(chosen)


def _desired(subject: Subject, memory: Memory) -> Level | Interval:
    outcomes = outcomes_of(subject)
    column = Column.of(outcomes)
    if column.kind == "numeric":
        middle = float(f"{outcomes.median():.3g}")
        with st.container(horizontal=True, wrap=False):
            low, high = (
                st.number_input(
                    label,
                    value=default,
                    format="%g",
                    placeholder="Any",
                    help="The desired prediction. For one value, give a narrow interval around it.",
                    **memory.widget(label),
                )
                for label, default in (("At least", middle), ("At most", None))
            )
        return low, high
    favorable = subject.data.favorable if subject.model is None else subject.model.favorable
    usual = [each for each in (favorable, subject.data.favorable) if each in column.levels]
    name = name_of_decisions([subject.model], subject.data)
    return st.selectbox(
        "Desired outcome",
        column.levels,
        column.levels.index(usual[0]) if usual else len(column.levels) - 1,
        # A bare 0 or True says little without its column.
        format_func=lambda level: level if isinstance(level, str) else f"{name} {level}",
        **memory.widget(f"desired/{column.levels}"),
    )
