"""A person's options: how much is known, a few in words, then all as a table and as charts."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from fairexplain.api.options.tables import CLOSENESS, STATUS_WORDS, Ranking
from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.once import once
from fairexplain.dashboard.options.diagnosis_view import diagnosis_view
from fairexplain.dashboard.options.method_form import cost_sliders, costs_of, total_of
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart, csv_button
from fairexplain.plots.option_lines import lines_chart
from fairexplain.plots.options import plane_chart, projections_chart, space_chart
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
    "Parallel coordinates": (lines_chart, 2, 7, None),
}


def answer_view(
    answer: Answer,
    question: Mapping[str, Any],
    memory: Memory,
    *,
    name: str = "options",
    remarks: pd.DataFrame | None = None,
) -> None:
    """``question`` is all that determines the answer, and ``name`` the stem of its CSV file."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.badge(STATUS_WORDS[answer.status], **_BADGES[answer.status])
        st.markdown(escape(answer.reason), width="stretch")
    for note in answer.notes:
        st.caption(escape(note))
    if len(answer.rows):
        names = list(answer.kinds)
        ranking = Ranking.of(answer, costs_of(names, memory), total_of(memory), remarks)
        _sentences(ranking)
        cost_sliders(names, memory)
        _table(ranking, name)
        _charts(ranking)
    elif answer.status != "already_met":
        diagnosis = once(answer.diagnose, question, doing="Looking for what would open a way")
        diagnosis_view(diagnosis, is_regression=isinstance(question["desired"], tuple))


def _sentences(ranking: Ranking) -> None:
    cards = st.columns(len(ranking.featured), border=True)
    for card, option in zip(cards, ranking.featured, strict=True):
        role = ", the least effort" if option == ranking.featured[0] else ""
        card.markdown(f"**Option {option + 1}**{role}  \n{escape(ranking.answer.sentence(option))}")
    st.caption(
        "An option describes the model: with these values it decides as desired. It promises "
        "nothing about what the change would bring about in the world."
    )


def _table(ranking: Ranking, name: str) -> None:
    count, table = len(ranking.effort), ranking.marked()
    extent = "in all" if ranking.answer.status == "complete" else "found"
    st.markdown(f"**{count:,} option{'s' * (count > 1)} {extent}**")
    # The grid sizes a column by its first rows, where a long label may not occur.
    labels = table.select_dtypes(exclude="number")
    longest = {each: max(len(each), labels[each].str.len().max()) for each in labels}
    st.dataframe(
        table,
        column_config={
            **{each: {"width": int(min(24 + 6.5 * n, 320))} for each, n in longest.items()},
            # By position: it gives up its name to a variable that is called "Effort".
            table.columns[0]: st.column_config.NumberColumn(format="%.3f", help=TERMS["effort"]),
            CLOSENESS: st.column_config.NumberColumn(format="%.3f"),
        },
        placeholder="\N{EN DASH}",
        height="auto" if count < 8 else 315,
    )
    still = [each for each in ranking.answer.kinds if each not in ranking.moving]
    with st.container(horizontal=True, vertical_alignment="center"):
        unused = f" No option changes {', '.join(still)}." if still else ""
        st.caption(
            escape(f"Only changes are filled in: a dash is no change or, for Now, a gap.{unused}")
        )
        csv_button(ranking.whole_rows(), name, "Download the options")


def _charts(ranking: Ranking) -> None:
    # Quantities first: they spread the points out, where categories stack them. Gaps have no place.
    person, kinds = ranking.answer.person, ranking.answer.kinds
    names = sorted(
        ranking.moving, key=lambda name: (person[name].hasnans, kinds[name] != "numeric")
    )
    views = [view for view, (_, fewest, _, _) in _VIEWS.items() if len(names) >= fewest]
    with st.container(horizontal=True, vertical_alignment="top"):
        view = st.segmented_control("View", views, default="2D", required=True, key="view")
        draw, fewest, usual, most = _VIEWS[view]
        shown = st.multiselect(
            "Axes", names, names[:usual], max_selections=most, select_all=False, wrap=True
        )
    if len(shown) < fewest:
        st.info(f"This view needs {fewest} or more axes. Add one above.", icon=":material/info:")
        return
    chart(draw(ranking, shown), alt="The options and the person. The table above lists them.")
    for name in shown:
        if ranking.answer.kinds[name] == "numeric" and ranking.answer.person[name].hasnans:
            st.caption(
                escape(f"The person has no {name}, so only options that set it are on its axis.")
            )
    if len(shown) < len(names):
        st.caption("Options that differ only in other variables lie on top of each other here.")
