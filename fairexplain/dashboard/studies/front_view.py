"""A study's front: the chart to click on, the ways to narrow it, and its table."""

from __future__ import annotations

from functools import partial

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.render import render
from fairexplain.dashboard.studies.live import clickable, pick_by_number, require_candidate
from fairexplain.dashboard.studies.search_form import floor_input
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import bound
from fairexplain.errors import FairexplainError
from fairexplain.plots.front import front_chart
from fairexplain.present.study import model_fronts, published_table
from fairexplain.present.terms import TERMS

_FILTERS = {
    "All candidates": None,
    "Blind to sensitive values": "not reads_sensitive",
    "Unblended": "blend == 0",
}


def front_view(study: fx.Study, candidates: pd.DataFrame) -> pd.Series | None:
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
            for place, floor in enumerate(spec.floors):
                write = partial(_move_floor, study, place)
                floor_input(
                    place,
                    value=None,
                    **bound(f"{study.id}/floor/{place}", round(100 * floor, 4), write),
                )
        zoom = st.toggle("Zoom to the fronts")
    kept = _FILTERS[shown]
    ranked = candidates if kept is None else api.rank(candidates.query(kept), spec)
    narrowed = at_least is not None or kept is not None
    number = state.candidate(study) if not narrowed or state.selected("candidate") else None
    require_candidate(number, candidates)
    try:
        advised = api.recommended(ranked, spec, None if at_least is None else at_least / 100)
    except FairexplainError as nothing:  # a normal state: the user can still click a point
        st.info(escape(nothing), icon=":material/info:")
    else:
        if number is None and narrowed:
            state.select(candidate=advised)  # the other pages know nothing of these controls
        number = advised if number is None else number
    figure = front_chart(ranked, spec, selected=number, zoom=zoom)
    alt = "Candidates by balanced accuracy and fairness. The table below lists the fronts."
    clickable(figure, alt=alt)
    st.caption(escape(_how_to_read(spec)))
    return (
        None if number is None else (ranked if number in ranked.index else candidates).loc[number]
    )


def front_table(candidates: pd.DataFrame, spec: api.Spec) -> None:
    table = model_fronts(candidates, spec)
    render([published_table(candidates, spec), table] if spec.published else [table])
    pick_by_number(candidates, table.shown["candidate"])


def _move_floor(study: fx.Study, place: int, percent: float | None) -> None:
    """The other one stays as it is stored, and not as this tab last saw it."""
    if percent is None:
        raise FairexplainError("A floor cannot be empty. For none, enter 0.")
    floor, (first, second) = round(percent / 100, 6), study.spec.floors
    study.update(floors=(first, floor) if place else (floor, second))


def _how_to_read(spec: api.Spec) -> str:
    changed = " and ".join(spec.proxy or spec.sensitive)
    higher = (
        f"more consistent: decisions more often stay the same when nothing but {changed} changes"
        if spec.objective == "consistency"
        else f"better on {spec.metrics[1].noun}"
    )
    return (
        f"Each point is a candidate model. Further right is more accurate, and higher is {higher}. "
        "A front joins the candidates that no other beats on both. The star is the knee, the "
        "recommended compromise, and each model's own knee is drawn larger. Click any point to "
        "select it." + " The open stars are the paper's knees." * bool(spec.published)
    )
