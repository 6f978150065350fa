"""The person being explained: picked from a table or typed in, and open to edits."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.once import once
from fairexplain.dashboard.options.person_form import people_table, values_form
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import warnings
from fairexplain.present.terms import amount


def decisions_of(case: api.Case, desired: Any) -> api.DecisionTable:
    models = {"Decision": case.require_model()}
    return once(
        lambda: api.DecisionTable.of(models, case.people, case.data, desired),
        (case.key(), desired),
        doing="Asking the model about everyone",
    )


def person_view(case: api.Case, decided: api.DecisionTable) -> api.Person:
    keys, data = decided.people.index.astype(str), case.data
    person = _selected(case, keys[decided.start])
    values, edited = person.values(data), Memory(case.owner).value("edited", dict[object, str]())
    edited[person.row] = person.key

    def go(row: object) -> None:
        state.select(person=edited.get(str(row), row))

    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            known = f"**Person {escape(person.row)}**{', edited' if person.edits else ''}"
            st.markdown("**A new person**" if person.row is None else known, width="stretch")
            _steps(keys, person.row, go)
            finding = st.toggle("Find a person", key="finding")
            st.session_state.setdefault("editing", person.key != person.row)
            editing = st.toggle("Edit values", key="editing")
            st.button("Type one in", on_click=_begin_typing, type="tertiary", icon=":material/add:")
        decisions = st.container()
        if finding:
            people_table(decided, case, go)
        if editing:
            values_form(case, person)
        with decisions:
            now = decided.verdicts(values)
            before = decided.verdicts(person.original) if person.edits else now
            name = api.name_of_decisions((model for model, _ in decided.models.values()), data)
            _verdicts(now, before, name, values.get(data.target or ""), data)
            warnings(person.warnings(data))
    return person


def _selected(case: api.Case, usual: str) -> api.Person:
    key = state.selected("person") or usual
    person = api.open_person(case, key)
    if person is None:
        st.info(escape(f"There is no person {key}, so here is another."), icon=":material/info:")
        state.select(person=None)
        return _selected(case, usual)
    state.select(person=key)
    return person


def _steps(keys: pd.Index, row: str | None, go: Callable[[object], None]) -> None:
    for label, icon, step in (("Previous", "chevron_left", -1), ("Next", "chevron_right", 1)):
        place = (int((keys == row).argmax()) + step) % len(keys) if row in keys else 0
        st.button(
            label, icon=f":material/{icon}:", type="tertiary", on_click=go, args=(keys[place],)
        )


def _begin_typing() -> None:
    state.select(person=api.NEW)
    st.session_state.update(editing=True, finding=False)


def _verdicts(
    now: Mapping[str, api.Verdict],
    before: Mapping[str, api.Verdict],
    name: str,
    recorded: Any,
    data: fx.Dataset,
) -> None:
    codebook = data.codebook

    def named(decision: Any) -> str:
        """A bare number says little without its name."""
        words = codebook.level(name, decision)
        return words if isinstance(words, str) else f"{name} {_shown(decision)}"

    with st.container(horizontal=True, vertical_alignment="center"):
        for label, verdict in now.items():
            st.badge(
                escape(f"{label}: {named(verdict.decision)}"),
                color="green" if verdict.is_desired else "orange",
                icon=":material/check:" if verdict.is_desired else ":material/close:",
            )
        said = []
        if len(now) == 1:
            (verdict,), (was,) = now.values(), before.values()
            if verdict.probability is not None:
                said.append(
                    "Probability of the desired outcome: "
                    f"{_chance(verdict.probability, verdict.needed)}."
                )
            if was != verdict:
                chance = "" if was.probability is None else f", at {was.probability:.1%}"
                said.append(f"Before the edits: {named(was.decision)}{chance}.")
        if not pd.isna(recorded):
            outcome = _shown(codebook.level(data.target, recorded))
            said.append(f"Recorded {codebook.label(data.target)}: {outcome}.")
        st.caption(escape(" ".join(said)))


def _chance(probability: float, needed: float | None) -> str:
    """With as many decimals as it takes for a near miss not to look like a pass."""
    if needed is None:
        return f"{probability:.1%}"
    decimals = next((d for d in range(1, 6) if f"{probability:.{d}%}" != f"{needed:.{d}%}"), 1)
    return f"{probability:.{decimals}%} ({needed:.{decimals}%} needed)"


def _shown(outcome: Any) -> str:
    return amount(outcome) if isinstance(outcome, float) else str(outcome)
