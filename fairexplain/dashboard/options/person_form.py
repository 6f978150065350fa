"""The table to find a person in, and the fields to edit their values with."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.fields import bound, number_field
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import csv_button


def people_table(decided: api.DecisionTable, case: api.Case, go: Callable[[object], None]) -> None:
    table, memory = decided.table(), Memory(case.owner).within("filter")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        who = st.segmented_control(
            "Show",
            ["Everyone", "Refused", "Accepted"],
            default="Everyone",
            required=True,
            **memory.widget("who"),
        )
        names = st.multiselect(
            "Filter by", table.columns, placeholder="Any columns", **memory.widget("columns")
        )
        number_field("Go to person", "go-to", None, go, whole=True, placeholder="Number", width=160)
    kept = (
        pd.Series(True, table.index) if who == "Everyone" else decided.refused == (who == "Refused")
    )
    for name in names:
        kept &= _matches(table[name], memory.within(name))
    shown = table[kept].rename_axis("Person")

    def pick() -> None:
        if cells := st.session_state["people"].selection.cells:
            go(shown.index[cells[0][0]])

    st.dataframe(
        shown,
        key="people",
        on_select=pick,
        selection_mode="single-cell",
        height=280,
        placeholder="",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{len(shown):,} of {len(table):,} people, the nearest misses first. Click one.")
        csv_button(shown, "people", "Download these people")


def _matches(values: pd.Series, memory: Memory) -> pd.Series:
    column = api.Column.of(values)
    if column.kind != "numeric":
        levels = st.multiselect(
            escape(column.name), column.levels, format_func=str, **memory.widget("levels")
        )
        return values.isin(levels) | (not levels)
    with st.container(horizontal=True):
        low, high = (
            st.number_input(
                f"{escape(column.name)} {end}",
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
    for name in (name for name in data.features if name in now):
        value = None if pd.isna(now[name]) else np.asarray(now[name]).item()
        with grid:
            _field(
                data,
                name,
                value,
                bound(f"{case.owner}/{person.row}/{name}", value, partial(write, name)),
                " :orange-badge[assumed]" * (name in assumed),
            )
    st.button(
        "Undo the edits",
        on_click=lambda: state.select(person=api.undo_edits(person)),
        disabled=not person.edits,
        help="Edits are kept in the workspace, so that a reload finds them. This removes them.",
        icon=":material/undo:",
    )


def _field(data: fx.Dataset, name: str, value: Any, widget: Mapping[str, Any], mark: str) -> None:
    codebook, column, unit = data.codebook, api.Column.of(data.frame[name]), data.units.get(name)
    label = escape(f"{codebook.label(name)} ({unit})" if unit else codebook.label(name)) + mark
    if formula := codebook.derived.get(name):
        widget = {**widget, "disabled": True, "help": escape(f"It is {formula}.")}
    # A field that begins empty and is then filled is one that the user can empty again.
    if column.kind == "numeric":
        st.number_input(
            label, value=None, step=column.step, format="%.10g", placeholder="Missing", **widget
        )
    else:
        levels = [*column.levels, *([] if value is None or value in column.levels else [value])]
        words = {level: str(codebook.level(name, level)) for level in levels}
        st.selectbox(label, levels, None, words.__getitem__, placeholder="Missing", **widget)
