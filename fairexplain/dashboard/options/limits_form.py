"""One variable's limits: its range, step, direction, allowed levels, order or distances."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.directions_form import DIRECTIONS
from fairexplain.dashboard.fields import bound
from fairexplain.dashboard.text import escape

#: An action has one of these at most.
_SPACINGS = {"step": "Step", "multiple": "Multiple of"}
_MOST_LEVELS_FOR_A_MATRIX = 30

#: Ties a widget to an action: its name, its value, and the action's fields for a new value.
_Tie = Callable[[str, Any, Callable[[Any], dict[str, Any]]], dict[str, Any]]


def limits_form(case: api.Case, action: fx.Action) -> None:
    """What the user leaves empty is left to the data."""

    def write(fields: dict[str, Any]) -> None:
        actions = api.current(case).settings.actionable
        changed = [
            replace(each, **fields) if each.name == action.name else each for each in actions
        ]
        api.update_case(case, actionable=changed)

    def tie(name: str, value: Any, fields: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        return bound(f"{case.owner}/{action.name}/{name}", value, lambda new: write(fields(new)))

    known = api.without_codes(case.data.frame[[action.name]], case.data.codebook)
    column = api.Column.of(known[action.name])
    if column.kind == "numeric":
        _quantity(column, action, case.data.units.get(action.name), tie)
        return

    def words(level: api.Level) -> str:
        return str(case.data.codebook.level(action.name, level))

    _category(column, action, words, tie)
    if action.distances is not None:
        levels = action.labels or action.order or column.levels
        _distances([*map(words, levels)], action, f"{case.owner}/{action}", write)


def _quantity(column: api.Column, action: fx.Action, unit: str | None, tie: _Tie) -> None:
    def limit(field: str, number: float | None) -> dict[str, Any]:
        cleared = dict.fromkeys(_SPACINGS if field in _SPACINGS and number else ())
        return cleared | {field: int(number) if number is not None and not number % 1 else number}

    with st.container(horizontal=True, vertical_alignment="bottom"):
        for field, label in ({"low": "Lowest", "high": "Highest"} | _SPACINGS).items():
            value = getattr(action, field)
            st.number_input(
                f"{label} ({escape(unit)})" if unit else label,
                value=None,
                step=float(column.step or 1),
                format="%.10g",
                placeholder="Any" if field == "multiple" else f"{getattr(column, field):,.6g}",
                width=150,
                **tie(field, None if value is None else float(value), partial(limit, field)),
            )
        _direction(action, tie)
    if action.allowed:
        st.multiselect(
            "Allowed values",
            action.allowed,
            help="Clear them to allow any value.",
            wrap=True,
            **tie("allowed", list(action.allowed), lambda kept: {"allowed": kept or None}),
        )


def _category(
    column: api.Column, action: fx.Action, words: Callable[[api.Level], str], tie: _Tie
) -> None:
    is_ranked, count = column.kind == "ordinal", len(column.levels)

    def levels(label: str, field: str, placeholder: str) -> None:
        def fields(chosen: list[api.Level]) -> dict[str, Any]:
            is_unordered = field == "order" and not (chosen or is_ranked)
            return {field: chosen or None, **({"direction": None} if is_unordered else {})}

        now = list(getattr(action, field) or ())
        options = list(dict.fromkeys([*column.levels, *now]))
        st.multiselect(
            label, options, format_func=words, placeholder=placeholder, **tie(field, now, fields)
        )

    def matrix(is_on: bool) -> dict[str, Any]:
        apart = np.abs(np.subtract.outer(range(count), range(count)))
        usual = {"distances": apart if is_ranked else np.sign(apart), "labels": column.levels}
        return usual if is_on else dict.fromkeys(usual)

    left, right = st.columns(2)
    with left:
        levels("Allowed categories", "allowed", "All of them")
    with right:
        own_order = ", ".join(map(words, column.levels)) if is_ranked else "None: pick each in turn"
        levels("Order, from low to high", "order", own_order)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        if action.order or is_ranked:
            _direction(action, tie)
        st.toggle(
            "Give my own distances",
            help="Otherwise a change counts 1, or the number of ranks where there is an order. "
            f"For {_MOST_LEVELS_FOR_A_MATRIX} categories at most.",
            disabled=not 1 < count <= _MOST_LEVELS_FOR_A_MATRIX,
            **tie("matrix", action.distances is not None, matrix),
        )


def _direction(action: fx.Action, tie: _Tie) -> None:
    st.segmented_control(
        "Direction",
        list(DIRECTIONS),
        format_func=DIRECTIONS.__getitem__,
        help="With none chosen, options move it both ways, and letters leave it out.",
        **tie("direction", action.direction, lambda direction: {"direction": direction}),
    )


def _distances(
    levels: Sequence[str],
    action: fx.Action,
    key: str,
    write: Callable[[dict[str, Any]], None],
) -> None:
    """Asked for pair by pair, so that the matrix cannot come out asymmetric."""
    matrix, pairs = np.array(action.distances), list(combinations(range(len(levels)), 2))

    def keep() -> None:
        for row, edit in st.session_state[key]["edited_rows"].items():
            matrix[pairs[int(row)]] = matrix[pairs[int(row)][::-1]] = edit["Distance"]
        write({"distances": matrix})

    table = pd.DataFrame(np.array(levels, dtype=str)[np.array(pairs)], columns=["Between", "And"])
    st.data_editor(
        table.assign(Distance=[matrix[pair] for pair in pairs]),
        column_config={"Distance": st.column_config.NumberColumn(min_value=0.0, required=True)},
        disabled=["Between", "And"],
        hide_index=True,
        key=key,
        on_change=keep,
    )
