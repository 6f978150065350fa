"""A study's front: the chart to click on, the ways to narrow it, and its table."""

from __future__ import annotations

from functools import partial

import pandas as pd
import streamlit as st

from fairexplain.api.studies.study import Study
from fairexplain.api.studies.tables import candidate_label
from fairexplain.dashboard import state
from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.studies.search_form import floors_input
from fairexplain.dashboard.tables import percent_column, show_table
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart, csv_button
from fairexplain.errors import FairexplainError
from fairexplain.fairness.wording import LABELS
from fairexplain.models.families import FAMILIES
from fairexplain.plots.front import front_chart
from fairexplain.search.ranking import OBJECTIVE_LABELS, rank, recommended
from fairexplain.search.spec import Spec

_FILTERS = {
    "All candidates": None,
    "Blind to sensitive values": "not reads_sensitive",
    "Unblended": "blend == 0",
}


def front_view(study: Study, candidates: pd.DataFrame) -> pd.Series | None:
    """Draw the front, and return the candidate that is selected or else recommended."""
    spec = study.spec
    with st.container(horizontal=True, vertical_alignment="bottom"):
        deselect = partial(state.select, candidate=None)
        shown = st.selectbox(
            "Show", list(_FILTERS), help=TERMS["reads_sensitive"], on_change=deselect, width=210
        )
        at_least = st.number_input(
            "Most accurate with consistency of at least (%)",
            0.0,
            100.0,
            None,
            0.1,
            placeholder="Leave empty for the knee",
            on_change=deselect,
            width=310,
        )
        with st.popover("Floors", help=TERMS["floors"]):
            if (floors := floors_input(spec.floors, study.id)) != spec.floors:
                study.update(floors=floors)
                st.rerun()
        zoom = st.toggle("Zoom to the fronts")
    kept = _FILTERS[shown]
    ranked = candidates if kept is None else rank(candidates.query(kept), spec)
    narrowed = at_least is not None or kept is not None
    number = state.candidate(study) if not narrowed or state.selected("candidate") else None
    if number is not None and number not in candidates.index:
        raise FairexplainError(f"The study has no candidate {number}. Open it from Studies.")
    try:
        advised = recommended(ranked, spec, None if at_least is None else at_least / 100)
    except FairexplainError as nothing:  # a normal state: the user can still click a point
        st.info(escape(nothing), icon=":material/info:")
    else:
        if number is None and narrowed:
            state.select(candidate=advised)  # the other pages know nothing of these controls
        number = advised if number is None else number
    figure = front_chart(
        ranked,
        floors=spec.floors,
        objective=OBJECTIVE_LABELS[spec.objective],
        selected=number,
        zoom=zoom,
    )
    chart(
        figure,
        alt="Candidates by balanced accuracy and fairness. The table below lists the fronts.",
        key="front",
        on_select=_select_clicked,
        selection_mode="points",
    )
    st.caption(escape(_how_to_read(spec)))
    return (
        None if number is None else (ranked if number in ranked.index else candidates).loc[number]
    )


def missing_models(spec: Spec, candidates: pd.DataFrame) -> None:
    if absent := [model for model in spec.models if not (candidates["model"] == model).any()]:
        names = ", ".join(FAMILIES[model].label for model in absent)
        st.caption(f"No trial has finished for: {names}. Add budget under Studies.")


def front_table(candidates: pd.DataFrame) -> None:
    rows = candidates[candidates["on_model_front"]].sort_values(
        "balanced_accuracy", ascending=False
    )
    scores = ["balanced_accuracy", "consistency", "accuracy", "demographic_parity_gap"]
    columns = {
        "candidate": st.column_config.NumberColumn("Candidate", help=TERMS["candidate"]),
        "model": "Model",
        **{name: percent_column(LABELS[name], TERMS[name]) for name in scores},
        "threshold": st.column_config.NumberColumn("Threshold", help=TERMS["threshold"]),
        "blend": st.column_config.NumberColumn("Blend", help=TERMS["blend"]),
        "on_front": st.column_config.CheckboxColumn("Combined front", help=TERMS["front"]),
        "model_knee": st.column_config.CheckboxColumn("Model's knee", help=TERMS["knee"]),
        "trivial": st.column_config.CheckboxColumn("Trivially fair", help=TERMS["trivial"]),
    }
    st.subheader("Each model's front", anchor=False, help=TERMS["front"])
    show_table(
        rows.assign(model=[FAMILIES[model].label for model in rows["model"]])[list(columns)],
        columns,
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Select one of them",
            rows["candidate"],
            None,
            lambda number: candidate_label(rows.loc[number]),
            placeholder="Type its number",
            key="by-number",
            on_change=lambda: state.select(candidate=st.session_state["by-number"]),
            width=320,
        )
        csv_button(candidates, "trade-offs", "Download every candidate as CSV")


def _how_to_read(spec: Spec) -> str:
    changed = " and ".join(spec.proxy or spec.sensitive)
    higher = (
        f"more consistent: decisions more often stay the same when nothing but {changed} changes"
        if spec.objective == "consistency"
        else "more even between groups"
    )
    return (
        f"Each point is a candidate model. Further right is more accurate, and higher is {higher}. "
        "A front joins the candidates that no other beats on both. The star is the knee, the "
        "recommended compromise, and each model's own knee is drawn larger. Click any point to "
        "select it."
    )


def _select_clicked() -> None:
    """The chart forgets its selection when the front grows, so the number is copied out."""
    if points := st.session_state["front"].selection.points:
        state.select(candidate=points[0]["customdata"][0])
