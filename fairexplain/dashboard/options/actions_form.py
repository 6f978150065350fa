"""What a person may change, and toward which outcome. Each control holds one of the settings."""

from __future__ import annotations

from functools import partial
from typing import Any

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.fields import bound
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.options.limits_form import limits_form
from fairexplain.dashboard.options.rules_form import rules_form
from fairexplain.dashboard.text import escape
from fairexplain.errors import FairexplainError


def actions_form(case: api.Case) -> Any:
    """Returns the desired outcome."""
    data, names = case.data, [action.name for action in case.settings.actionable]
    usual, codebook = [name for name in data.features if name not in data.sensitive], data.codebook
    fixed = {*codebook.derived, *codebook.immutable}.difference(names)
    choices = [name for name in usual if name not in fixed]
    _take_from_address(case, usual)
    _followed_run(case)
    variables, goal = st.columns([3, 1])
    with goal:
        desired = _desired(case)
    freed = [name for name in names if name in data.sensitive]
    chosen = [name for name in names if name in choices]
    with variables:
        st.multiselect(
            "Variables that can change",
            choices,
            format_func=codebook.label,
            help="Each is an objective of its own: an option is kept if no other asks less or the "
            "same on every variable.",
            wrap=True,
            **bound(f"{case.owner}/variables", chosen, lambda new: _choose(case, new + freed)),
        )
    if desired == (None, None):
        raise FairexplainError("Give the desired prediction a lower end, an upper end, or both.")
    return desired


def limits_box(case: api.Case) -> None:
    data, actions = case.data, case.settings.actionable
    frozen = [name for name in data.features if name in data.sensitive]
    chosen = [action.name for action in actions if action.name not in frozen]
    with st.expander("Limits and rules", icon=":material/rule:"):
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
                        lambda on: _choose(case, chosen + frozen * on),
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
        st.info(
            "Nothing is actionable yet. Choose above at least one variable that a person can "
            "change by their own effort. Everything else stays as it is.",
            icon=":material/info:",
        )
    return bool(case.settings.actionable)


def _choose(case: api.Case, names: list[str]) -> None:
    """A variable that is taken out gets its limits back if it returns in this tab."""
    known: dict[str, fx.Action] = Memory(case.owner).value("actions", {})
    known |= {action.name: action for action in api.current(case).settings.actionable}
    api.update_case(case, actionable=[known.get(name, name) for name in names])


def _take_from_address(case: api.Case, choices: list[str]) -> None:
    places = (state.selected("change") or "").split("-")
    state.select(change=None)
    if linked := [name for place, name in enumerate(choices) if str(place) in places]:
        _choose(case, linked)
        st.rerun()


def _followed_run(case: api.Case) -> None:
    if case.followed and case.key(*api.REQUEST) != case.without_run.key(*api.REQUEST):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                f"These are the settings of the population run {case.followed.id}.",
                width="content",
            )
            back: Any = partial(api.update_case, case, cohort=None)
            st.button("Go back to the earlier ones", on_click=back, type="tertiary")


def _desired(case: api.Case) -> Any:
    """What no verb would take by default is stored, so that a report asks the same."""
    outcomes, stated = api.outcomes_of(case), case.settings.desired
    column = api.Column.of(outcomes)
    if column.kind == "numeric":
        return _interval(case, float(f"{outcomes.median():.3g}"))
    favorable = case.data.favorable if case.model is None else case.model.favorable
    usual = [each for each in (favorable, case.data.favorable) if each in column.levels][:1]
    if stated is None and not usual:
        api.update_case(case, desired=column.levels[-1])
        st.rerun()
    shown = [level for level in column.levels if str(level) == str(stated) or level == stated]
    name = api.name_of_decisions([case.model], case.data)

    def in_words(level: api.Level) -> str:
        """A bare 0 or True says little without its column."""
        words = case.data.codebook.level(name, level)
        return words if isinstance(words, str) else f"{name} {level}"

    return st.selectbox(
        "Desired outcome",
        column.levels,
        format_func=in_words,
        **state.setting(
            case,
            "desired",
            [*shown, *usual, *column.levels][0],
            lambda v: None if [v] == usual else v,
        ),
    )


def _interval(case: api.Case, middle: float) -> tuple[float | None, ...]:
    stated: Any = case.settings.desired
    if stated is None:
        api.update_case(case, desired=(middle, None))
        st.rerun()
    margin = case.settings.tolerance or 0
    ends = stated if isinstance(stated, tuple) else (float(stated) - margin, float(stated) + margin)

    def write(place: int, end: float | None) -> None:
        api.update_case(case, desired=(ends[0], end) if place else (end, ends[1]), tolerance=None)

    with st.container(horizontal=True, wrap=False):
        for place, label in enumerate(("At least", "At most")):
            st.number_input(
                label,
                value=None,
                format="%g",
                placeholder="Any",
                help="The desired prediction. For one value, give a narrow interval around it.",
                **bound(f"{case.owner}/{label}", ends[place], partial(write, place)),
            )
    return ends
