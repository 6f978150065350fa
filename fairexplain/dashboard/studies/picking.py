"""Selecting a study's candidate: by a click on its chart, or by its number."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain.dashboard import state
from fairexplain.dashboard.fields import bound
from fairexplain.dashboard.widgets import chart
from fairexplain.errors import FairexplainError
from fairexplain.present.study import candidate_labels

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_SCRIPT = Path(__file__).with_name("clicks.js").read_text("utf-8")


@dataclass
class _Shown:
    """The chart that this tab last got, and the clicks on it since."""

    figure: Figure | None = None
    inputs: object = None
    clicks: int = 0
    #: The candidate to which the browser has just moved the mark of the selected one.
    marked: int | None = None


def clickable(
    study: fx.Study, draw: Callable[[], Figure], selected: int | None, inputs: object, *, alt: str
) -> None:
    """Show a chart on which a click selects a candidate, whose number leads ``customdata``.

    ``inputs`` differs wherever the chart does, apart from what is ``selected``. Then a click leaves
    the chart in the browser, which is quicker and keeps its zoom.
    """
    shown = st.session_state.setdefault("clickable chart", _Shown())

    def clicked() -> None:
        click = st.session_state["clicks"].get("click")
        if click:
            shown.clicks += 1
            shown.marked = click["candidate"] if click["is_marked"] else None
            state.pick(study, click["candidate"])

    inputs = study.id, study.spec, inputs
    if selected is None or (shown.marked, shown.inputs) != (selected, inputs):
        # With the count, it replaces an equal chart in which the browser has moved the mark.
        shown.figure, shown.inputs = draw().update_layout(meta=shown.clicks), inputs
    shown.marked = None
    with st.container(key="front", gap=None):
        chart(shown.figure, alt=alt)
        listener = st.components.v2.component("clicks", js=_SCRIPT)
        listener(key="clicks", data={"chart": "st-key-front"}, on_click_change=clicked)


def pick_by_number(study: fx.Study, offered: pd.DataFrame) -> None:
    """A box in which to select a candidate without a mouse.

    The box stays empty. While a search runs, the browser sends its value again and again, and an
    old one would undo a click. One that has left the fronts meanwhile comes as its bare label.
    """

    def pick(number: int) -> None:
        if number in labels:
            state.pick(study, number)

    labels = candidate_labels(offered)
    st.selectbox(
        "Select one of them",
        list(labels),
        None,
        labels.__getitem__,
        placeholder="Type its number",
        width=320,
        **bound("by-number", None, pick),
    )


def require_candidate(number: int | None, candidates: pd.DataFrame) -> None:
    if number is not None and number not in candidates.index:
        raise FairexplainError(f"The study has no candidate {number}. Open it from Studies.")
