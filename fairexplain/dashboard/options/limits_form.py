"""One variable's limits: its range, step, direction, allowed levels, order or distances."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.text import escape
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Column, Level

_DIRECTIONS = {"both": "Either way", "up": "Only up", "down": "Only down"}
_MOST_LEVELS_FOR_A_MATRIX = 30


def limits_form(data: Dataset, name: str, memory: Memory) -> dict[str, Any]:
    """Arguments of ``Action``. What the user leaves empty is left to the data."""
    column = Column.of(data.frame[name])
    if column.kind == "numeric":
        return _quantity(column, data.units.get(name), memory)
    return _category(column, memory)


def _quantity(column: Column, unit: str | None, memory: Memory) -> dict[str, Any]:
    fields = {"low": "Lowest", "high": "Highest", "step": "Step"}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        limits = {
            field: st.number_input(
                f"{label} ({escape(unit)})" if unit else label,
                value=None,
                step=column.step,
                format="%g",
                placeholder=f"{getattr(column, field):,.6g}",
                width=170,
                **memory.widget(field),
            )
            for field, label in fields.items()
        }
        return {**limits, "direction": _direction(memory)}


def _category(column: Column, memory: Memory) -> dict[str, Any]:
    def levels(label: str, placeholder: str) -> list[Level] | None:
        chosen = st.multiselect(
            label, column.levels, format_func=str, placeholder=placeholder, **memory.widget(label)
        )
        return chosen or None

    left, right = st.columns(2)
    with left:
        allowed = levels("Allowed categories", "All of them")
    with right:
        own_order = ", ".join(map(str, column.levels)) if column.kind == "ordinal" else None
        order = levels("Order, from low to high", own_order or "None: pick each in turn")
    limits: dict[str, Any] = {"allowed": allowed, "order": order}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        if order or own_order:
            limits["direction"] = _direction(memory)
        has_matrix = st.toggle(
            "Give my own distances",
            help="Otherwise a change counts 1, or the number of ranks where there is an order. "
            f"For {_MOST_LEVELS_FOR_A_MATRIX} categories at most.",
            disabled=not 1 < len(column.levels) <= _MOST_LEVELS_FOR_A_MATRIX,
            **memory.widget("matrix"),
        )
    if has_matrix:
        distances = _distances(column.levels, column.kind == "ordinal", memory)
        limits |= {"distances": distances, "labels": column.levels}
    return limits


def _direction(memory: Memory) -> str:
    return st.segmented_control(
        "Direction",
        list(_DIRECTIONS),
        default="both",
        required=True,
        format_func=_DIRECTIONS.__getitem__,
        **memory.widget("direction"),
    )


def _distances(levels: Sequence[Level], is_ranked: bool, memory: Memory) -> np.ndarray:
    """Asked for pair by pair, so that the matrix cannot come out asymmetric."""
    pairs = list(combinations(range(len(levels)), 2))
    usual = [float(second - first) if is_ranked else 1.0 for first, second in pairs]
    distances = memory.value(f"distances/{levels}", usual)

    def keep() -> None:  # the editor itself forgets on a page switch
        for row, edit in st.session_state[memory.key("editor")]["edited_rows"].items():
            distances[int(row)] = edit["Distance"]

    table = pd.DataFrame(np.array(levels, dtype=str)[np.array(pairs)], columns=["Between", "And"])
    st.data_editor(
        table.assign(Distance=np.array(distances, dtype=float)),
        column_config={"Distance": st.column_config.NumberColumn(min_value=0.0, required=True)},
        disabled=["Between", "And"],
        hide_index=True,
        key=memory.key("editor"),
        on_change=keep,
    )
    matrix = np.zeros((len(levels), len(levels)))
    matrix[np.triu_indices(len(levels), 1)] = distances
    return matrix + matrix.T
