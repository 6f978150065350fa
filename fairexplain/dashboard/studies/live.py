"""A study's results on a page, kept current while its search runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain.dashboard import state
from fairexplain.dashboard.jobs import status_line
from fairexplain.dashboard.studies.snapshot import Snapshot
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import chart, next_steps
from fairexplain.errors import FairexplainError
from fairexplain.present.study import MODEL_LABELS, candidate_labels

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def live_results(study: fx.Study, show: Callable[[pd.DataFrame], None]) -> None:
    """``show`` is given the candidates, once there are any."""
    before, snapshot = study.progress, Snapshot(study)

    @st.fragment(run_every=1.5 if before.is_active else None)
    @errors_as_messages()
    def results() -> None:
        st.markdown(f"**{escape(study.name)}**")
        status_line(study, before)
        if (candidates := snapshot.candidates()).empty:
            _nothing_yet(study)
            return
        absent = [model for model in study.spec.models if not (candidates["model"] == model).any()]
        if absent and not before.is_active:
            names = ", ".join(MODEL_LABELS[model] for model in absent)
            st.caption(f"No trial has given a model for: {names}. Add budget under Studies.")
        show(candidates)

    results()


def clickable(figure: Figure, *, alt: str) -> None:
    """A chart of candidates, on which a click selects one."""
    chart(figure, alt=alt, key="front", on_select=_select_clicked, selection_mode="points")


def pick_by_number(candidates: pd.DataFrame, offered: pd.Series) -> None:
    """For those who do not use a mouse."""
    st.selectbox(
        "Select one of them",
        offered,
        None,
        candidate_labels(candidates).__getitem__,
        placeholder="Type its number",
        key="by-number",
        on_change=lambda: state.select(candidate=st.session_state["by-number"]),
        width=320,
    )


def require_candidate(number: int | None, candidates: pd.DataFrame) -> None:
    if number is not None and number not in candidates.index:
        raise FairexplainError(f"The study has no candidate {number}. Open it from Studies.")


def _nothing_yet(study: fx.Study) -> None:
    progress = study.progress
    if study.status == "queued":
        st.caption("It starts as soon as the cores are free of other searches and runs.")
    elif progress.is_active:
        st.caption("The first models appear in a few seconds. The search goes on if you leave.")
    elif progress.trials_failed:
        with errors_as_messages():
            study.recommend()  # says why there is nothing
        next_steps({"pages/studies.py": "See the failed trials", "pages/search.py": "Search again"})
    else:
        st.caption("No trial has finished. Resume the study, or add to its budget.")
        next_steps({"pages/studies.py": "Add budget"})


def _select_clicked() -> None:
    """The chart forgets its selection when the front grows, so the number is copied out."""
    points = st.session_state["front"].selection.points
    if candidates := [point["customdata"][0] for point in points if "customdata" in point]:
        state.select(candidate=candidates[0])
