"""What counts as a small change, and how the options are looked for."""

from __future__ import annotations

from functools import partial
from typing import Any

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.fields import bound, number_field
from fairexplain.dashboard.text import escape
from fairexplain.present.terms import TERMS

_METHODS = {"auto": "Automatic", "nsga3": "NSGA-III"}
_DISTANCES = {"each": "One for each variable", "weighted": "Weighted sum", "euclidean": "Euclidean"}
_EXTRAS = {"changes": "Fewest changes", "gower": "Closeness to the data"}
_COSTS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0)
_NSGA3 = {
    "population": "Options at once.",
    "generations": "Rounds of breeding.",
    "partitions": "Reference directions along each objective.",
}


def method_form(case: api.Case) -> None:
    left, right = st.columns(2)
    left.selectbox(
        "Distance",
        list(_DISTANCES),
        format_func=_DISTANCES.__getitem__,
        help="With one for each variable you get every trade-off between them. A single "
        "distance gives only the least effort, under the relative costs.",
        **state.setting(case, "distance"),
    )
    right.multiselect(
        "Extra objectives",
        list(_EXTRAS),
        format_func=_EXTRAS.__getitem__,
        placeholder="None",
        help="Closeness is the mean Gower distance to the nearest people in the data.",
        **state.setting(case, "objectives", list(case.settings.objectives)),
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.segmented_control(
            "Method",
            list(_METHODS),
            required=True,
            format_func=_METHODS.__getitem__,
            help="Automatic takes the strongest route, and proves its answer where it can. "
            "NSGA-III is the published genetic search: slower, and never a proof.",
            **state.setting(case, "method"),
        )
        work_input(case)
        if case.settings.method == "nsga3":
            _genetic_form(case)


def _genetic_form(case: api.Case) -> None:
    field: dict[str, Any] = {"least": 1, "whole": True, "placeholder": "Automatic", "width": 150}
    for name, about in _NSGA3.items():
        state.number_setting(case, name, name.capitalize(), help=about, **field)


def work_input(case: api.Case) -> None:
    about = (
        "How long to look for one person's options, counted in the changes that the model is asked "
        "about. More can find further options, or prove that there are none. It is counted and not "
        "timed, so a busy machine gives the same answer."
    )
    label = "Work allowed, in changes tried"
    state.number_setting(case, "work", label, least=1, whole=True, help=about, width=250)


def robustness_form(case: api.Case) -> None:
    """The ways to ask for advice that still works when something turns out otherwise."""
    st.toggle(
        "Only dependable options", help=TERMS["dependable"], **state.setting(case, "or_better")
    )
    st.toggle("Only advice that holds", help=TERMS["holds"], **state.setting(case, "must_hold"))
    _survival_field(case)


def _survival_field(case: api.Case) -> None:
    """The share of advice that must survive a refit, in percent. Empty asks for none."""

    def write(percent: float | None) -> None:
        api.update_case(case, survival=None if percent is None else percent / 100)

    share = case.settings.survival
    number_field(
        "Advice that survives a refit, in %",
        f"{case.owner}/survival",
        None if share is None else round(100 * share, 6),
        write,
        least=1,
        most=99,
        placeholder="Any. Try 85",
        help=TERMS["survival"],
        width=250,
    )


def costs_form(case: api.Case) -> None:
    """A slider for the cost of each variable, and how the costs add up."""

    def write(name: str, cost: float) -> None:
        costs = {**api.current(case).settings.costs, name: cost}
        api.update_case(case, costs={each: c for each, c in costs.items() if c != 1})

    st.caption("What is hard to change? A higher cost puts options that change it further down.")
    grid = st.grid(4, min_column_width=180, gap=("small", "medium"))
    for name in (action.name for action in case.settings.actionable):
        cost = case.settings.costs.get(name, 1.0)
        tie = bound(f"{case.owner}/cost/{name}", cost, partial(write, name))
        label = escape(case.data.codebook.label(name))
        grid.select_slider(label, sorted({*_COSTS, cost}), format_func="{:g}x".format, **tie)
    if case.settings.distance == "each":
        st.segmented_control(
            "Rank by",
            ["weighted", "euclidean"],
            required=True,
            format_func=_DISTANCES.__getitem__,
            **state.setting(case, "rank_by"),
        )
