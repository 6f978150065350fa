"""What counts as a small change, and how the options are looked for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import streamlit as st

from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.text import escape
from fairexplain.recourse.request import Request

_METHODS = {"auto": "Automatic", "nsga3": "NSGA-III"}
_DISTANCES = {"each": "One for each variable", "weighted": "Weighted sum", "euclidean": "Euclidean"}
_EXTRAS = {"changes": "Fewest changes", "gower": "Closeness to the data"}
_COSTS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0)


def method_form(names: Sequence[str], memory: Memory) -> dict[str, Any]:
    """Arguments of ``explain``, for the actionable variables with these ``names``."""
    with st.expander("Objectives and method", icon=":material/tune:"):
        left, right = st.columns(2)
        distance = left.selectbox(
            "Distance",
            list(_DISTANCES),
            format_func=_DISTANCES.__getitem__,
            help="With one for each variable you get every trade-off between them. A single "
            "distance gives only the least effort, under the relative costs.",
            **memory.widget("distance"),
        )
        objectives = right.multiselect(
            "Extra objectives",
            list(_EXTRAS),
            format_func=_EXTRAS.__getitem__,
            placeholder="None",
            help="Closeness is the mean Gower distance to the nearest people in the data.",
            **memory.widget("objectives"),
        )
        options = {"distance": distance, "objectives": objectives, **_search(memory)}
    # Costs only rank a whole set, so there they must not cause a new search.
    return options if distance == "each" else {**options, "costs": costs_of(names, memory)}


def seconds_input(memory: Memory) -> int:
    about = "A search for one set of options that takes longer stops with what it has."
    usual = int(Request.seconds)
    return st.number_input(
        "Seconds at most", 1, 600, usual, help=about, width=150, **memory.widget("seconds")
    )


def costs_of(names: Sequence[str], memory: Memory) -> dict[str, float]:
    """Where ``cost_sliders`` stand, which is needed before they are drawn."""
    return {name: st.session_state.get(memory.key(f"cost/{name}"), 1.0) for name in names}


def total_of(memory: Memory) -> str:
    """How the distances add up to one effort: as the single distance does, if there is one."""
    single = st.session_state.get(memory.key("distance"), "each")
    return st.session_state.get(memory.key("total"), "weighted") if single == "each" else single


def cost_sliders(names: Sequence[str], memory: Memory) -> None:
    with st.expander("Relative costs: what is hard for this person?", icon=":material/balance:"):
        grid = st.grid(4, min_column_width=180, gap=("small", "medium"))
        for name in names:
            grid.select_slider(
                escape(name), _COSTS, 1.0, "{:g}x".format, **memory.widget(f"cost/{name}")
            )
        if st.session_state.get(memory.key("distance"), "each") == "each":
            st.segmented_control(
                "Rank by",
                ["weighted", "euclidean"],
                default="weighted",
                required=True,
                format_func=_DISTANCES.__getitem__,
                **memory.widget("total"),
            )


def _search(memory: Memory) -> dict[str, Any]:
    def number(label: str, least: int, most: int, usual: int | None, about: str) -> int | None:
        return st.number_input(
            label,
            least,
            most,
            usual,
            help=about,
            placeholder="Automatic",
            width=150,
            **memory.widget(label),
        )

    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = st.segmented_control(
            "Method",
            list(_METHODS),
            default="auto",
            required=True,
            format_func=_METHODS.__getitem__,
            help="Automatic takes the strongest route, and proves its answer where it can. "
            "NSGA-III is the published genetic search: slower, and never a proof.",
            **memory.widget("method"),
        )
        options: dict[str, Any] = {"method": method, "seconds": seconds_input(memory)}
        if method == "nsga3":
            options |= {
                "population": number("Population", 4, 5000, Request.population, "Options at once."),
                "generations": number(
                    "Generations", 1, 100_000, Request.generations, "Rounds of breeding."
                ),
                "partitions": number(
                    "Partitions", 1, 100, None, "Reference directions along each objective."
                ),
            }
    return options
