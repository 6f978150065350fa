"""The person being explained: picked from a table or typed in, and open to edits."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.once import once
from fairexplain.dashboard.options.outcome_form import decision_in_words, outcome_in_words
from fairexplain.dashboard.options.person_form import people_table, values_form
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import warnings


def decisions_of(case: api.Case, desired: Any) -> api.DecisionTable:
    """The model's decision on each of its people. ``None`` desires the favorable decision."""
    models = {"Decision": case.require_model()}
    return once(
        lambda: api.DecisionTable.of(models, case.people, case.data, desired),
        (case.key(), case.data.codebook, desired),
        doing="Asking the model about everyone",
    )


def person_view(case: api.Case, decided: api.DecisionTable, row_numbers: pd.Index) -> api.Person:
    """Show the selected person with the ways to another, and return them.

    ``row_numbers`` are those of the people that ``decided`` was made of. The address holds a row
    number, and the page shows the person's identifier.
    """
    rows, data = row_numbers[decided.positions].astype(str), case.data
    person = _selected(case, rows[decided.start])
    values, edited = person.values(data), Memory(case.owner).value("edited", dict[object, str]())
    edited[person.row] = person.key

    def go(row: object) -> None:
        state.select(person=edited.get(str(row), row))

    with st.container(gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(_heading(person), width="stretch")
            _steps(rows, person.row, go)
            finding = st.toggle("Find a person", key="finding")
            st.session_state.setdefault("editing", person.key != person.row)
            editing = st.toggle("Edit values", key="editing")
            st.button("Type one in", on_click=_begin_typing, type="tertiary", icon=":material/add:")
            _kept_people_menu(case, person)
        decisions = st.container()
        if finding:
            people_table(case, decided, rows, go)
        if editing:
            values_form(case, person)
        with decisions:
            _decisions(case, decided, person, values)
            warnings(person.warnings(data))
    return person


def decision_badges(
    case: api.Case, decided: api.DecisionTable, verdicts: Mapping[str, api.Verdict]
) -> None:
    """One badge for each model's decision."""
    models = [model for model, _ in decided.models.values()]
    for label, verdict in verdicts.items():
        look: dict[str, Any] = {"color": "orange", "icon": ":material/close:"}
        if verdict.is_desired:
            look = {"color": "green", "icon": ":material/check:"}
        elif verdict.is_referred:
            look = {"color": "blue", "icon": ":material/hourglass_empty:"}
        words = decision_in_words(verdict.decision, models, case.data)
        st.badge(escape(f"{label}: {words}"), **look)


def _kept_people_menu(case: api.Case, person: api.Person) -> None:
    """The way back to everyone else who was typed in or edited."""
    others = {key: label for key, label in api.kept_people(case).items() if key != person.key}
    if others:
        st.menu_button(
            "Typed in or edited",
            list(others),
            format_func=lambda key: escape(others[key]),
            key="kept people",
            on_click=lambda: state.select(person=st.session_state["kept people"]),
            type="tertiary",
            icon=":material/history:",
        )


def _heading(person: api.Person) -> str:
    if person.row is None:
        return "**A new person**"
    heading = f"**Person {escape(person.reference)}**"
    return f"{heading}, edited" if person.edits else heading


def _selected(case: api.Case, usual: str) -> api.Person:
    key = state.selected("person") or usual
    person = api.open_person(case, key)
    if person is None:
        st.info(escape(f"There is no person {key}, so here is another."), icon=":material/info:")
        state.select(person=None)
        return _selected(case, usual)
    state.select(person=key)
    return person


def _steps(rows: pd.Index, row: str | None, go: Callable[[object], None]) -> None:
    for label, icon, step in (("Previous", "chevron_left", -1), ("Next", "chevron_right", 1)):
        place = 0
        if row in rows:
            place = (int((rows == row).argmax()) + step) % len(rows)
        st.button(
            label, icon=f":material/{icon}:", type="tertiary", on_click=go, args=(rows[place],)
        )


def _begin_typing() -> None:
    state.select(person=api.NEW)
    st.session_state.update(editing=True, finding=False)


def _decisions(
    case: api.Case, decided: api.DecisionTable, person: api.Person, values: Mapping[str, Any]
) -> None:
    """Each model's decision on the person, one model's score, and the recorded outcome."""
    data, now = case.data, decided.verdicts(values)
    models = [model for model, _ in decided.models.values()]
    with st.container(horizontal=True, vertical_alignment="center"):
        decision_badges(case, decided, now)
        said = []
        if len(now) == 1:
            (verdict,) = now.values()
            (before,) = decided.verdicts(person.original).values() if person.edits else [verdict]
            said += [verdict.knockout_sentence, verdict.score_sentence(case.score_name)]
            if before != verdict:
                was = decision_in_words(before.decision, models, data)
                score = "" if before.score is None else f", at {before.shown_score}"
                said.append(f"Before the edits: {was}{score}.")
        recorded = values.get(data.target or "")
        if not pd.isna(recorded):
            outcome = outcome_in_words(data.codebook.level(data.target, recorded))
            said.append(f"Recorded {data.codebook.label(data.target)}: {outcome}.")
        st.caption(escape(" ".join(filter(None, said))))
