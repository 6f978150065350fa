"""The choices that make a study. Each function returns arguments of ``optimize``."""

from __future__ import annotations

from typing import Any

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.jobs import where_to_run
from fairexplain.metrics import OBJECTIVES
from fairexplain.present.terms import TERMS

_SPACES = {"wide": "Wide (recommended)", "paper": "As in the paper"}
_SPLITS = {None: "At random", "split_time": "By time", "split_group": "Keeping groups together"}


def search_options(key: str, data: fx.Dataset) -> dict[str, Any]:
    left, right = st.columns(2)
    usual = [name for name in data.sensitive if name in data.features]
    sensitive = left.multiselect(
        "Sensitive attributes",
        data.features,
        usual,
        key=f"sensitive-{key}",
        help=TERMS["sensitive"],
        wrap=True,
    )
    models = right.multiselect(
        "Models",
        list(api.FAMILY_LABELS),
        api.DEFAULT_MODELS["wide"],
        api.FAMILY_LABELS.__getitem__,
        wrap=True,
    )
    options = {"sensitive": sensitive, "models": models, **budget_input()}
    with st.expander("Expert settings"):
        grid = st.grid(3, min_column_width=250, gap="medium")
        with grid.cell():
            options |= _method(key, sensitive)
        with grid.cell():
            options |= split_input(key, data)
        with grid.cell():
            options["floors"] = tuple(
                round(floor_input(place, value=100.0 * floor, key=f"floor-{place}-{key}") / 100, 6)
                for place, floor in enumerate(data.floors)
            )
            options["seed"] = st.number_input("Seed", 0, 2**31 - 1, 42)
            options |= where_to_run("search")
    return options


def floor_input(place: int, **widget: Any) -> float:
    """In percent, for the first objective or the second."""
    label = ("Accuracy floor (%)", "Fairness floor (%)")[place]
    return st.number_input(
        label, 0.0, 100.0, step=1.0, format="%.1f", help=TERMS["floors"], **widget
    )


def budget_input(seconds: int = 60, each: str = "model") -> dict[str, Any]:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        unit = st.segmented_control("Budget", ["Time", "Trials"], default="Time", required=True)
        if unit == "Time":
            return {"seconds": st.number_input("Seconds in all", 10, None, seconds, 10, width=200)}
        trials = st.number_input(
            f"Trials for each {each}", 1, None, 20, help=TERMS["trial"], width=200
        )
        return {"trials": trials}


def _method(key: str, sensitive: list[str]) -> dict[str, Any]:
    space = st.selectbox(
        "Search space",
        list(_SPACES),
        format_func=_SPACES.__getitem__,
        help="The paper has a forest, an MLP and SenSeI. The wide space adds more models, class "
        "weights, thresholds and blends.",
    )
    objective = st.selectbox(
        "Second objective", list(OBJECTIVES), format_func=lambda name: OBJECTIVES[name].gain_label
    )
    blend = st.toggle("Try blends", True, help=TERMS["blend"], disabled=space == "paper")
    options: dict[str, Any] = {"space": space, "objective": objective, "blend": blend}
    hidden = st.toggle(
        "Remove the sensitive columns",
        help="The models never see them. Consistency then swaps two levels of a proxy: another "
        "column that gives a sensitive attribute away.",
    )
    if hidden and sensitive:
        options |= {"protocol": "proxy", "proxy": _proxy(key, tuple(sensitive))}
    return options


def _proxy(key: str, sensitive: tuple[str, ...]) -> dict[str, list[Any]] | None:
    suggestions = _suggestions(key, sensitive)
    column = st.selectbox(
        "Proxy",
        suggestions.index,
        format_func=lambda name: "{0} (predicts {attribute}, strength {strength:.2f})".format(
            name, **suggestions.loc[name]
        ),
        help="Strongest first. Strength runs from 0, a guess, to 1.",
    )
    if column is None:
        return None
    levels = state.dataset(key).frame[column].dropna().unique().tolist()
    pair = suggestions.loc[column, ["first", "second"]].tolist()
    return {column: st.multiselect("Levels to swap", levels, pair, max_selections=2)}


@st.cache_data(max_entries=16, show_spinner="Looking for proxies")
def _suggestions(key: str, sensitive: tuple[str, ...]) -> pd.DataFrame:
    data = state.dataset(key)
    found = api.suggest_proxies(data.frame[data.features], sensitive)
    return found.drop_duplicates("column").set_index("column")


def split_input(key: str, data: fx.Dataset) -> dict[str, Any]:
    options: dict[str, Any] = {}
    how = st.selectbox(
        "Split the rows",
        list(_SPLITS),
        format_func=_SPLITS.__getitem__,
        help="60% train the models, 20% compare them, and 20% test the choice.",
    )
    if how is not None:
        options[how] = st.selectbox("Column to split by", data.features, key=f"split-{key}")
    if st.toggle("Cross-validate", help="Five folds. Slower, but steadier on small data."):
        options["folds"] = 5
    return options
