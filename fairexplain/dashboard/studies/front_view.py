"""A study's front: the chart to click on, the ways to narrow it, and its table."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.fields import number_field
from fairexplain.dashboard.form import Form, is_number
from fairexplain.dashboard.render import render
from fairexplain.dashboard.studies.candidate_view import candidate_details, candidate_panel
from fairexplain.dashboard.studies.live import follow_switch
from fairexplain.dashboard.studies.lockout_view import lockout_view
from fairexplain.dashboard.studies.picking import clickable, pick_by_number, require_candidate
from fairexplain.dashboard.studies.search_form import FLOOR_FIELD, FLOOR_LABELS
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart_and_panel, small_print
from fairexplain.errors import FairexplainError
from fairexplain.plots.front import front_chart
from fairexplain.plots.objectives import USUAL_AXES, objectives_chart
from fairexplain.present.study import model_fronts, published_table, summarize_recommended
from fairexplain.present.terms import TERMS

_SHOWN = {"all": "All candidates", "blind": "Blind to sensitive values", "unblended": "Unblended"}
_QUERIES = {"blind": "not reads_sensitive", "unblended": "blend == 0"}


def front_view(study: fx.Study, candidates: pd.DataFrame) -> None:
    spec, finding, (left, right) = study.spec, st.container(), chart_and_panel()
    lockouts = st.container()
    query, at_least, zoom = _controls(study)
    ranked = _ranked(candidates, query, spec)
    number = state.candidate(study)
    require_candidate(number, candidates)
    try:
        advised = api.recommended(ranked, spec, at_least)
    except FairexplainError as nothing:  # a normal state: the user can still click a point
        with finding:
            st.info(escape(nothing), icon=":material/info:")
            if at_least is None:
                _offer_floors(study, ranked)
    else:
        finding.markdown(escape(summarize_recommended(ranked.loc[advised], spec)))
        if number is None and (at_least is not None or query is not None):
            state.pick(study, advised)  # the other pages know nothing of these controls
        number = advised if number is None else number
    row = None
    if number is not None:
        row = ranked.loc[number] if number in ranked.index else candidates.loc[number]
        with right:
            candidate_panel(study, row)
        with lockouts:
            lockout_view(study, int(number))
    with left:
        alt = "Candidates by balanced accuracy and fairness. The table below lists the fronts."
        axes = _axes(study) if spec.weighs_recourse else None
        if axes:
            draw = partial(objectives_chart, ranked, spec, axes, selected=number, zoom=zoom)
            alt = "Candidates on two objectives, colored by the third. The table below lists them."
        else:
            draw = partial(front_chart, ranked, spec, selected=number, zoom=zoom)
        clickable(study, draw, number, (len(candidates), query, zoom, axes), alt=alt)
        with st.container(horizontal=True, vertical_alignment="center"):
            about = "Each point is a candidate, and a trial gives several. Click one."
            st.caption(about, width="content")
            small_print("How to read this chart", [_how_to_read(study)])
    table = model_fronts(ranked, spec, candidates)
    render([published_table(ranked, spec), table] if spec.published else [table])
    pick_by_number(study, ranked.loc[table.shown.index])
    if row is not None:
        candidate_details(study, row)


def _axes(study: fx.Study) -> tuple[str, str]:
    """Ask which two of three objectives go on the axes."""
    form, labels = Form(study.id), {m.name: m.label for m in study.spec.objectives.values()}
    with st.container(horizontal=True):
        across = form.choice("Across", "across", labels, USUAL_AXES[0], width=210)
        del labels[across]
        usual = next(name for name in reversed(USUAL_AXES) if name in labels)
        return across, form.choice("Up", "up", labels, usual, width=210)


def _offer_floors(study: fx.Study, ranked: pd.DataFrame) -> None:
    """A button that lowers the floors just enough for a knee, if any floors would give one."""
    floors = api.suggest_floors(ranked, study.spec)
    if floors is not None:
        label = f"Lower the floors to {api.describe_floors(floors)}"
        st.button(label, on_click=partial(study.update, floors=floors))


def _controls(study: fx.Study) -> tuple[str | None, float | None, bool]:
    """Which candidates to show, the least consistency to recommend, and whether to zoom."""
    form = Form(study.id, changed=partial(_pick_recommended, study))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        form.choice("Show", "show", _SHOWN, help=TERMS["reads_sensitive"], width=210)
        form.number(
            "Most accurate with consistency of at least (%)",
            "consistency",
            least=0,
            most=100,
            step=0.1,
            placeholder="Leave empty for the recommended one",
            width=310,
        )
        with st.popover("Floors", help=TERMS["floors"]):
            for place, floor in enumerate(study.spec.floors):
                key, write = f"{study.id}/floor/{place}", partial(_move_floor, study, place)
                shown_floor = round(100 * floor, 4)
                number_field(
                    FLOOR_LABELS[place], key, shown_floor, write, required=True, **FLOOR_FIELD
                )
        zoom = Form(study.id).switch("Zoom to the fronts", "zoom")
        follow_switch(study)
    return *_filters(study), zoom


def _filters(study: fx.Study) -> tuple[str | None, float | None]:
    """The query for the candidates to show, and the least consistency as a share."""
    form = Form(study.id)
    shown = form.get("show", "all", [*_SHOWN].__contains__)
    percent = form.get("consistency", fits=is_number)
    return _QUERIES.get(shown), None if percent is None else percent / 100


def _ranked(candidates: pd.DataFrame, query: str | None, spec: api.Spec) -> pd.DataFrame:
    return candidates if query is None else api.rank(candidates.query(query), spec)


def _pick_recommended(study: fx.Study) -> None:
    """Select what the filters recommend, at the moment that the user changes one.

    A filter that is only still set from earlier never displaces a chosen candidate.
    """
    query, at_least = _filters(study)
    number = None
    if query is not None or at_least is not None:
        with suppress(FairexplainError):  # the page says that nothing meets them
            ranked = _ranked(study.candidates, query, study.spec)
            number = api.recommended(ranked, study.spec, at_least)
    state.pick(study, number)


def _move_floor(study: fx.Study, place: int, percent: float) -> None:
    """Change one floor. The rest stay as they are stored, and not as this tab last saw them."""
    floors = list(study.spec.floors)
    floors[place] = round(percent / 100, 6)
    study.update(floors=floors)


def _how_to_read(study: fx.Study) -> str:
    spec = study.spec
    if spec.weighs_recourse:
        return (
            "The colored points are the front, which no other beats on all three objectives, and "
            "darker is better on the third. The open star is the knee of the first two. The yellow "
            "star, which is recommended, locks out the fewest among those within noise of it."
        )
    changed = api.varied_in_words(study)
    higher = (
        f"more consistent: decisions more often stay the same when nothing but {changed} changes"
        if spec.objective == "consistency"
        else f"better on {spec.metrics[1].noun}"
    )
    reading = (
        f"Further right is more accurate, and higher is {higher}. A front joins the candidates "
        "that no other beats on both. The star is the knee, the recommended compromise, and each "
        "model's own knee is drawn larger."
    )
    if spec.published:
        reading += " The open stars are the paper's knees."
    return reading
