"""The table to find a person in, and the fields to edit their values with."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from fairexplain.api.options.decisions import DecisionTable
from fairexplain.dashboard import state
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import csv_button
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Column, plain


def people_table(decided: DecisionTable, data: Dataset) -> None:
    table, memory = decided.table(), Memory.of(data).within("filter")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        who = st.segmented_control(
            "Show", ["Everyone", "Refused", "Accepted"], default="Everyone", required=True
        )
        names = st.multiselect(
            "Filter by", table.columns, placeholder="Any columns", **memory.widget("columns")
        )
        st.number_input(
            "Go to person",
            min_value=0,
            value=None,
            placeholder="Number",
            key="go-to",
            on_change=lambda: state.select(person=st.session_state["go-to"]),
            width=160,
        )
    kept = (
        pd.Series(True, table.index) if who == "Everyone" else decided.refused == (who == "Refused")
    )
    for name in names:
        kept &= _matches(table[name], memory.within(name))
    shown = table[kept].rename_axis("Person")

    def pick() -> None:
        if cells := st.session_state["people"].selection.cells:
            state.select(person=shown.index[cells[0][0]])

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
    column = Column.of(values)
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


def values_form(
    data: Dataset, original: Mapping[str, Any], edits: dict[str, Any], memory: Memory
) -> None:
    """A field for each value. ``edits`` is kept to those that differ from ``original``."""
    names = [name for name in data.features if name in original]
    grid = st.grid(4, min_column_width=240, vertical_alignment="bottom")
    for name in names:
        was = _or_none(original[name])
        with grid:
            value = _field(data, name, was, memory.widget(f"field/{name}"))
        if value == was:
            edits.pop(name, None)
        else:
            edits[name] = value

    def undo() -> None:
        for name in edits:
            st.session_state[memory.key(f"field/{name}")] = _or_none(original[name])
        edits.clear()

    st.button("Undo the edits", on_click=undo, disabled=not edits, icon=":material/undo:")


def _field(data: Dataset, name: str, value: Any, widget: Mapping[str, Any]) -> Any:
    column, unit = Column.of(data.frame[name]), data.units.get(name)
    label = escape(f"{name} ({unit})" if unit else name)
    # A field that begins empty and is then filled is one that the user can empty again.
    st.session_state.setdefault(widget["key"], value)
    if column.kind == "numeric":
        return st.number_input(
            label, value=None, step=column.step, format="%.10g", placeholder="Missing", **widget
        )
    levels = [*column.levels, *([] if value is None or value in column.levels else [value])]
    return st.selectbox(label, levels, None, format_func=str, placeholder="Missing", **widget)


def _or_none(value: Any) -> Any:
    return None if pd.isna(value) else plain(value)
