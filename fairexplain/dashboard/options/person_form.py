"""The table to find a person in, and the fields to edit their values with."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.downloads import csv_download
from fairexplain.dashboard.fields import bound, bound_choice
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.options.outcome_form import decision_in_words
from fairexplain.dashboard.text import escape
from fairexplain.errors import FairexplainError
from fairexplain.present.csv import with_named_rows


def people_table(
    case: api.Case, decided: api.DecisionTable, rows: pd.Index, go: Callable[[object], None]
) -> None:
    """Everyone by their identifier, with filters. ``go`` is given one of their ``rows``."""
    table = with_named_rows(decided.table(), "Person")
    for place, (label, (model, _)) in enumerate(decided.models.items()):
        decisions = decided.decisions[label]
        if model.classes_ is not None:
            labels = decisions.unique()
            words = {each: decision_in_words(each, [model], case.data) for each in labels}
            table.isetitem(place, pd.Categorical(decisions.map(words)))
    codebook, memory = case.data.codebook, Memory(case.owner).within("filter")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kept = _by_decision(case, decided, memory)
        names = st.multiselect(
            "Filter by",
            table.columns,
            format_func=codebook.label,
            placeholder="Any columns",
            **memory.widget("columns"),
        )
        sought = _identifier_field(case, go)
    if sought:
        namesakes = table.index.astype(str) == sought
        if namesakes.sum() > 1:
            kept = kept & namesakes
            found = f"{namesakes.sum():,} people have this {table.index.name}. Click one."
        elif namesakes.any():  # the others who have it are not among these people
            kept, found = namesakes, "Click this person to see them."
        else:
            found = f'Nobody here has "{sought}" as their {case.settings.identifier or "number"}.'
        st.info(escape(found), icon=":material/info:")
    for name in names:
        kept = kept & _matches(table[name], case.data, memory.within(name)).to_numpy()
    shown, shown_rows = table[kept], rows[kept]

    def pick() -> None:
        if cells := st.session_state["people"].selection.cells:
            go(shown_rows[cells[0][0]])

    st.dataframe(
        shown,
        column_config={str(name): codebook.label(name) for name in shown},
        key="people",
        on_select=pick,
        selection_mode="single-cell",
        height=280,
        placeholder="",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{len(shown):,} of {len(table):,} people, the nearest misses first. Click one.")
        csv_download(shown, "people", "Download these people")


def _by_decision(case: api.Case, decided: api.DecisionTable, memory: Memory) -> np.ndarray:
    """Ask whom to show, and return for each person whether they are shown."""
    without, having = "Refused", "Accepted"
    if api.explores_another_outcome(case):
        without, having = "Without the desired outcome", "With it"
    refused, referred = decided.refused.to_numpy(), decided.referred.to_numpy()
    shown = {
        "Everyone": np.ones(len(refused), dtype=bool),
        without: refused,
        **({"Referred": referred} if referred.any() else {}),
        having: ~(refused | referred),
    }
    tie = memory.widget(f"{without} or referred" if referred.any() else without)
    return shown[st.segmented_control("Show", [*shown], default="Everyone", required=True, **tie)]


def _identifier_field(case: api.Case, go: Callable[[object], None]) -> str:
    """Go to the person whose identifier is typed. Returns the text if not just one has it."""
    identifier = case.settings.identifier
    find = api.person_at if identifier is None else api.person_named

    def look_up() -> None:
        with suppress(FairexplainError):  # the text stays, and the table says who has it
            go(find(case, st.session_state["go-to"].strip()).row)
            st.session_state["go-to"] = ""

    example = "Number" if identifier is None else str(identifier)
    typed = st.text_input(
        "Go to person", placeholder=example, key="go-to", on_change=look_up, width=200
    )
    return typed.strip()


def _matches(values: pd.Series, data: fx.Dataset, memory: Memory) -> pd.Series:
    """Ask for a filter on one column, and return for each person whether they pass it."""
    column, label = api.Column.of(values), escape(data.codebook.label(values.name))
    if column.kind != "numeric":
        words = {level: str(data.codebook.level(values.name, level)) for level in column.levels}
        levels = st.multiselect(
            label, column.levels, format_func=words.__getitem__, **memory.widget("levels")
        )
        return values.isin(levels) | (not levels)
    with st.container(horizontal=True):
        low, high = (
            st.number_input(
                f"{label} {end}",
                value=None,
                step=column.step,
                format="%g",
                placeholder=f"{usual:,.6g}",
                **memory.widget(end),
            )
            for end, usual in (("from", column.low), ("to", column.high))
        )
    within = values.between(
        column.low if low is None else low, column.high if high is None else high
    )
    return within.fillna(False).astype(bool) | (low is None and high is None)


def values_form(case: api.Case, person: api.Person) -> None:
    """A field for each value. An edit goes to the workspace, and only its id to the address."""

    def write(name: str, value: Any) -> None:
        key = state.selected("person") or person.key  # another field may have stored it just now
        state.select(person=api.edit_person(case, key, name, value))

    data, now = case.data, person.values(case.data)
    assumed = person.assumed(data)
    if assumed:
        st.caption("A value that is marked as assumed is a typical one, until you enter theirs.")
    grid = st.grid(4, min_column_width=240, vertical_alignment="bottom")
    for name in (n for n in data.features if n in now and n != case.settings.recorded_score):
        value = None if pd.isna(now[name]) else np.asarray(now[name]).item()
        mark = " (assumed)" if name in assumed else ""
        with grid:
            key = f"{case.owner}/{person.row}/{name}"
            _field(data, name, key, value, partial(write, name), mark)
    st.button(
        "Remove this person" if person.row is None else "Undo the edits",
        on_click=lambda: state.select(person=api.undo_edits(person)),
        disabled=not person.edits,
        help="Edits are kept in the workspace, so that a reload finds them. This removes them.",
        icon=":material/undo:",
    )


def _field(
    data: fx.Dataset, name: str, key: str, value: Any, write: Callable[[Any], None], mark: str
) -> None:
    """The field for one of a person's values. ``mark`` follows its label."""
    codebook, column, unit = data.codebook, api.Column.of(data.frame[name]), data.units.get(name)
    label = escape(f"{codebook.label(name)} ({unit})" if unit else codebook.label(name)) + mark
    look: dict[str, Any] = {"placeholder": "Missing"}
    if formula := codebook.derived.get(name):
        look |= {"disabled": True, "help": escape(f"It is {formula}.")}
    # A field that begins empty and is then filled is one that the user can empty again.
    if column.kind == "numeric":
        tie = bound(key, value, write)
        st.number_input(label, value=None, step=column.step, format="%.10g", **look, **tie)
        return
    levels = list(column.levels)
    if value is not None and value not in levels:
        levels.append(value)
    words = {level: codebook.level(name, level) for level in levels}
    st.selectbox(label, index=None, **look, **bound_choice(key, words, value, write))
