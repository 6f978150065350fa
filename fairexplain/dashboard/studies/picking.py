"""Selecting a study's candidate: by a click on its chart, or by its number."""

from __future__ import annotations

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


def clickable(study: fx.Study, figure: Figure, *, alt: str) -> None:
    """Draw a chart on which a click selects a candidate, whose number leads ``customdata``."""

    def clicked() -> None:
        click = st.session_state["clicks"].get("click")
        if click:
            state.pick(study, click["candidate"])

    with st.container(key="front", gap=None):
        chart(figure, alt=alt)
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
