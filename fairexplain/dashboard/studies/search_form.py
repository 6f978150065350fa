"""The choices that make a study. Each function returns arguments of ``optimize``."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.jobs import where_to_run
from fairexplain.dashboard.studies.data_view import hold_dataset
from fairexplain.dashboard.text import ask, escape
from fairexplain.errors import Unstated
from fairexplain.metrics import OBJECTIVES
from fairexplain.present.terms import TERMS

#: For a floor on each objective.
FLOOR_LABELS = ("Accuracy floor (%)", "Fairness floor (%)", "Floor on those not locked out (%)")
FLOOR_FIELD: dict[str, Any] = {"least": 0, "most": 100, "help": TERMS["floors"]}
_FORM = Form("search")
_SPACES = {"wide": "Wide (recommended)", "paper": "As in the paper"}
_SPLITS = {"": "At random", "split_time": "By time", "split_group": "Keeping groups together"}


def search_options(key: str, data: fx.Dataset) -> dict[str, Any]:
    # What depends on the columns is kept for each dataset.
    own = Form(f"search.{key}", changed=partial(hold_dataset, key))
    left, right = st.columns(2)
    with left:
        usual = [name for name in data.sensitive if name in data.features]
        sensitive = own.choices(
            "Sensitive attributes",
            "sensitive",
            _labeled(data, data.features),
            usual,
            help=TERMS["sensitive"],
        )
    options = {"sensitive": sensitive, "bands": _bands(own, data, sensitive), **budget_input(_FORM)}
    options |= recourse_input(own, data, sensitive)
    floors = (*data.floors, 0.0) if options.get("recourse") else data.floors
    with st.expander("Expert settings"):
        grid = st.grid(3, min_column_width=250, gap="medium")
        with grid.cell():
            options |= _method() | _protocol(own, key, sensitive)
        with grid.cell():
            options |= split_input(own, data)
        with grid.cell():
            options["floors"] = tuple(
                round(own.number(label, f"floor{k}", round(100 * floor, 4), **FLOOR_FIELD) / 100, 6)
                for k, (label, floor) in enumerate(zip(FLOOR_LABELS, floors, strict=False))
            )
            options |= {"seed": seed_input(_FORM), **where_to_run(_FORM)}
    with right:
        return options | {"models": _models(options["space"], "seconds" in options)}


def recourse_input(form: Form, data: fx.Dataset, sensitive: list[str]) -> dict[str, Any]:
    about = f"Adds a third objective, locked out. {TERMS['locked_out']}"
    if not form.switch(
        "Also look for a model that leaves people a way out", "recourse", help=about
    ):
        return {}
    codebook = data.codebook
    fixed = {*sensitive, *data.sensitive, *codebook.immutable, *codebook.derived}
    labels = _labeled(data, [name for name in data.features if name not in fixed])
    usual = [name for name in data.actionable if name in labels]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        actionable = form.choices("What people can change", "actionable", labels, usual)
        or_better = form.switch("It must hold if they go further", "or-better")
    unlimited = [labels[name] for name in actionable if name not in codebook.limits]
    if unlimited:
        said = f"No limits are stated for {', '.join(unlimited)}, so any value in the data is open."
        st.caption(escape(said))
    return {"recourse": True, "actionable": actionable, "or_better": or_better}


def budget_input(
    form: Form, seconds: int = 60, trials: int = 20, each: str = "model"
) -> dict[str, Any]:
    field: dict[str, Any] = {"whole": True, "width": 200}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        units, control = ["Time", "Trials"], st.segmented_control
        if form.choice("Budget", "budget", units, control=control, required=True) == "Time":
            field |= {"least": 10, "step": 10.0}
            return {"seconds": form.number("Seconds in all", "seconds", seconds, **field)}
        field |= {"least": 1, "help": TERMS["trial"]}
        return {"trials": form.number(f"Trials for each {each}", "trials", trials, **field)}


def seed_input(form: Form, default: int | None = 42, **field: Any) -> int | None:
    return form.number("Seed", "seed", default, least=0, most=2**31 - 1, whole=True, **field)


def split_input(form: Form, data: fx.Dataset) -> dict[str, Any]:
    options: dict[str, Any] = {}
    about = "60% train the models, 20% compare them, and 20% test the choice."
    how = form.choice("Split the rows", "split", _SPLITS, help=about)
    if how:
        columns = data.features if data.date is None else [data.date, *data.features]
        options[how] = form.choice("Column to split by", "by", _labeled(data, columns))
    if form.switch(
        "Cross-validate", "folds", help="Five folds. Slower, but steadier on small data."
    ):
        options["folds"] = 5
    return options


def _labeled(data: fx.Dataset, columns: Iterable[str]) -> dict[str, str]:
    return {name: data.codebook.label(name) for name in columns}


def _bands(form: Form, data: fx.Dataset, sensitive: list[str]) -> dict[str, Any]:
    """Ask about an attribute that looks like codes. The answer goes when the attribute does."""
    stated = form.get("bands", {}, lambda given: isinstance(given, dict))
    bands = {name: cut for name, cut in stated.items() if name in sensitive}
    if bands != stated:
        form.set("bands", bands, default={})
    try:
        api.require_stated_bands(data.collapsed.frame, sensitive, bands, data.codebook)
    except Unstated as question:
        choices = {words: each for words, each in question.choices.items() if "bands" in each}
        if len(choices) < len(question.choices):
            st.caption("A search cannot vary probabilities. An audit can estimate their groups.")
        asked = Unstated(question.question, choices, question.how)
        ask(asked, lambda choice: form.set("bands", choice["bands"]))
    return bands


def caption_uninstalled(models: Iterable[str]) -> None:
    """Say which of these models cannot be searched here, and why."""
    for family in map(api.FAMILIES.__getitem__, models):
        if not family.is_installed:
            st.caption(
                f"{family.label} is left out, since fairexplain was installed without its "
                f'"{family.extra}" extra.'
            )


def _models(space: str, is_timed: bool) -> list[str]:
    """Ask which models to search. Each space has its own, and keeps its own choice of them."""
    families = [name for name, each in api.FAMILIES.items() if getattr(each, space)]
    offered = {n: api.FAMILIES[n].label for n in families if api.FAMILIES[n].is_installed}
    models = _FORM.choices("Models", f"{space}-models", offered, api.DEFAULT_MODELS[space])
    caption_uninstalled(families)
    if is_timed and "sensei" in models and len(models) > 1:
        st.caption(
            "The models share the time evenly, and SenSeI is by far the slowest, so it gets few "
            "trials. A budget of trials gives each as many."
        )
    return models


def _method() -> dict[str, Any]:
    space = _FORM.choice(
        "Search space",
        "space",
        _SPACES,
        help="The paper has a forest, an MLP and SenSeI. The wide space adds more models, class "
        "weights, thresholds and blends.",
    )
    objectives = {name: metric.gain_label for name, metric in OBJECTIVES.items()}
    objective = _FORM.choice("Second objective", "objective", objectives, "consistency")
    blend = _FORM.switch(
        "Try blends", "blend", True, help=TERMS["blend"], disabled=space == "paper"
    )
    return {"space": space, "objective": objective, "blend": blend}


def _protocol(form: Form, key: str, sensitive: list[str]) -> dict[str, Any]:
    is_hidden = form.switch(
        "Remove the sensitive columns",
        "hidden",
        help="The models never see them. Consistency then swaps two levels of a proxy: another "
        "column that gives a sensitive attribute away.",
    )
    if not (is_hidden and sensitive):
        return {}
    data, found = state.dataset(key), _suggestions(key, tuple(sensitive))
    label = data.codebook.label
    words = {
        row.Index: f"{label(row.Index)} (predicts {label(row.attribute)}, "
        f"strength {row.strength:.2f})"
        for row in found.itertuples()
    }
    about = "Strongest first. Strength runs from 0, a guess, to 1."
    column = form.choice("Proxy", "proxy", words, help=about)
    if column is None:
        return {"protocol": "proxy"}
    levels, usual = api.levels_in(data.frame[column]), found.loc[column]
    pair = [level for level in levels if level in (usual["first"], usual["second"])]
    named = {level: data.codebook.level(column, level) for level in levels}
    pair = form.choices("Levels to swap", f"swap-{column}", named, pair, max_selections=2)
    return {"protocol": "proxy", "proxy": {column: pair}}


@st.cache_data(max_entries=16, show_spinner="Looking for proxies")
def _suggestions(key: str, sensitive: tuple[str, ...]) -> pd.DataFrame:
    data = state.dataset(key)
    found = api.suggest_proxies(data.frame[data.features], sensitive)
    return found.drop_duplicates("column").set_index("column")
