"""A person's options: how much is known, a few in words, then all as a table and as charts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st
from plotly.graph_objects import Figure

from fairexplain.api.option_tables import STATUS_WORDS, Ranking
from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.method_form import cost_sliders, costs_of, total_of
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart, csv_button
from fairexplain.plots.options import parallel_chart, plane_chart, projections_chart, space_chart
from fairexplain.recourse.answer import Answer

_BADGES: dict[str, dict[str, Any]] = {
    "complete": {"color": "green", "icon": ":material/verified:"},
    "partial": {"color": "blue", "icon": ":material/search:"},
    "impossible": {"color": "red", "icon": ":material/block:"},
    "not_found": {"color": "orange", "icon": ":material/search_off:"},
    "already_met": {"color": "green", "icon": ":material/check:"},
}
#: Each view's chart, and the fewest, the usual and the most variables that it takes.
_VIEWS: dict[str, tuple[Callable[[Ranking, Sequence[str]], Figure], int, int, int | None]] = {
    "2D": (plane_chart, 1, 2, 2),
    "3D": (space_chart, 3, 3, 3),
    "Projections": (projections_chart, 2, 3, 5),
    "Parallel coordinates": (parallel_chart, 1, 7, None),
}


def status_view(answer: Answer) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.badge(STATUS_WORDS[answer.status], **_BADGES[answer.status])
        st.markdown(escape(answer.reason), width="stretch")
    for note in answer.notes:
        st.caption(escape(note))


def options_view(answer: Answer, memory: Memory, name: str = "options") -> None:
    """For an answer with options. ``name`` is the stem of its CSV file."""
    names = list(answer.kinds)
    ranking = Ranking.of(answer, costs_of(names, memory), total_of(memory))
    cards = st.columns(len(ranking.featured), border=True)
    for card, option in zip(cards, ranking.featured, strict=True):
        role = ", the least effort" if option == ranking.featured[0] else ""
        card.markdown(f"**Option {option + 1}**{role}  \n{escape(answer.sentence(option))}")
    st.caption(
        "An option describes the model: with these values it decides as desired. It promises "
        "nothing about what the change would bring about in the world."
    )
    cost_sliders(names, memory)
    _table(ranking, name)
    _charts(ranking)


def _table(ranking: Ranking, name: str) -> None:
    count = len(ranking.effort)
    st.subheader("The option" if count == 1 else f"All {count:,} options", anchor=False)
    st.dataframe(
        ranking.marked(),
        column_config={
            "Effort": st.column_config.NumberColumn(format="%.3f", help=TERMS["effort"]),
            "Distance from the data": st.column_config.NumberColumn(format="%.3f"),
        },
        placeholder="\N{EN DASH}",
        height="auto" if count < 8 else 315,
    )
    still = [each for each in ranking.answer.kinds if each not in ranking.moving]
    with st.container(horizontal=True, vertical_alignment="center"):
        unused = f" No option changes {', '.join(still)}." if still else ""
        st.caption(escape(f"Only changes are filled in: a dash means no change.{unused}"))
        csv_button(ranking.whole_rows(), name, "Download the options")


def _charts(ranking: Ranking) -> None:
    # Quantities first: they spread the points out, where categories stack them.
    names = sorted(ranking.moving, key=lambda name: ranking.answer.kinds[name] != "numeric")
    views = [view for view, (_, fewest, _, _) in _VIEWS.items() if len(names) >= fewest]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        view = st.segmented_control("View", views, default="2D", required=True, key="view")
        draw, fewest, usual, most = _VIEWS[view]
        shown = st.multiselect("Axes", names, names[:usual], max_selections=most, select_all=False)
    if len(shown) < fewest:
        st.info(f"This view needs {fewest} or more axes. Add one above.", icon=":material/info:")
        return
    chart(draw(ranking, shown), alt="The options and the person. The table above lists them.")
    if view == "Parallel coordinates":
        st.caption(
            "Each line is an option, and the one that starts at no effort is the person now. Drag "
            "along an axis to narrow them down."
        )
    elif len(shown) < len(names):
        st.caption("Options that differ only in other variables lie on top of each other here.")
