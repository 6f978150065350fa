"""Rules between variables, put together from lists and numbers."""

from __future__ import annotations

from collections.abc import Mapping

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.fields import action_button
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.text import escape

_MOVES: dict[api.Move, str] = {"up": "rises", "down": "falls", "any": "changes"}


def rules_form(case: api.Case) -> None:
    def toggle(rule: api.Rule) -> None:
        now = api.current(case).settings.rules
        others = [each for each in now if each != rule]
        api.update_case(case, rules=others if rule in rules else [*others, rule])

    label, rules = case.data.codebook.label, case.settings.rules
    names = {name: label(name) for name in case.data.features}
    for rule in dict.fromkeys(rules):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"Rule: {escape(rule.renamed(label))}", width="content")
            st.button(
                "Remove",
                key=repr(rule),
                on_click=toggle,
                args=(rule,),
                type="tertiary",
                icon=":material/close:",
            )
    kind = st.segmented_control(
        "New rule between variables", ["One stays at or below another", "One moves another"]
    )
    if kind is not None:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            new = _if_then(names) if kind == "One moves another" else _at_most(names)
            is_usable = new.name != new.other and new not in rules
            if action_button("Add the rule", disabled=not is_usable):
                toggle(new)
                st.rerun()


def _at_most(names: Mapping[str, str]) -> api.Rule:
    name = _variable("Variable", names, 0)
    times = st.number_input("stays at or below", value=1.0, step=1.0, format="%g", width=150)
    other = _variable("times", names, len(names) - 1)
    plus = st.number_input("plus", value=0.0, step=1.0, format="%g", width=150)
    return fx.AtMost(name, other, times=times, plus=plus)


def _if_then(names: Mapping[str, str]) -> api.Rule:
    name = _variable("If", names, 0)
    moves = st.selectbox("moves", list(_MOVES), format_func=_MOVES.__getitem__, width=120)
    other = _variable("then", names, len(names) - 1)
    follows = st.selectbox("follows", list(_MOVES), format_func=_MOVES.__getitem__, width=120)
    by = Form("rule").number("by at least", "by", 0.0, least=0, width=150)
    return fx.IfThen(name, moves, other, follows, by=by)


def _variable(label: str, names: Mapping[str, str], usual: int) -> str:
    return st.selectbox(label, list(names), usual, format_func=names.__getitem__)
