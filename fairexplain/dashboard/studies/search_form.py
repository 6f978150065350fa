"""The choices that make a study. Each function returns arguments of ``optimize``."""

from __future__ import annotations

from typing import Any

import pandas as pd
import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.jobs import where_to_run
from fairexplain.datasets.dataset import Dataset
from fairexplain.fairness.proxies import suggest_proxies
from fairexplain.models.families import FAMILIES
from fairexplain.search.ranking import OBJECTIVE_LABELS
from fairexplain.search.spec import DEFAULT_MODELS

_SPACES = {"wide": "Wide (recommended)", "paper": "As in the paper"}
_SPLITS = {None: "At random", "split_time": "By time", "split_group": "Keeping groups together"}


def search_options(key: str, data: Dataset) -> dict[str, Any]:
    left, right = st.columns(2)
    with left:
        sensitive = sensitive_input(data, f"sensitive-{key}")
    models = right.multiselect(
        "Models", list(FAMILIES), DEFAULT_MODELS["wide"], lambda m: FAMILIES[m].label, wrap=True
    )
    options = {"sensitive": sensitive, "models": models, **_budget()}
    with st.expander("Expert settings"):
        grid = st.grid(3, min_column_width=250, gap="medium")
        with grid.cell():
            options |= _method(key, sensitive)
        with grid.cell():
            options |= _rows(key, data)
        with grid.cell():
            options["floors"] = floors_input(data.floors, key)
            options["seed"] = st.number_input("Seed", 0, 2**31 - 1, 42)
            options |= where_to_run("search")
    return options


def sensitive_input(data: Dataset, key: str) -> list[str]:
    usual = [name for name in data.sensitive if name in data.features]
    return st.multiselect(
        "Sensitive attributes", data.features, usual, key=key, help=TERMS["sensitive"], wrap=True
    )


def floors_input(floors: tuple[float, float], key: str) -> tuple[float, float]:
    first, second = (
        st.number_input(
            label, 0.0, 100.0, 100 * floor, 1.0, "%.1f", f"{label}-{key}", TERMS["floors"]
        )
        for label, floor in zip(("Accuracy floor (%)", "Fairness floor (%)"), floors, strict=True)
    )
    return round(first / 100, 6), round(second / 100, 6)


def _budget() -> dict[str, Any]:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        unit = st.segmented_control("Budget", ["Time", "Trials"], default="Time", required=True)
        if unit == "Time":
            return {"seconds": st.number_input("Seconds in all", 10, None, 60, 10, width=200)}
        trials = st.number_input(
            "Trials for each model", 1, None, 20, help=TERMS["trial"], width=200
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
        "Second objective", list(OBJECTIVE_LABELS), format_func=OBJECTIVE_LABELS.__getitem__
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
    found = suggest_proxies(data.frame[data.features], sensitive)
    return found.drop_duplicates("column").set_index("column")


def _rows(key: str, data: Dataset) -> dict[str, Any]:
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
