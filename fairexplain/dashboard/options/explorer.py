"""The explorer: a person's map, with sliders and clicks that try other values."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairexplain import api
from fairexplain.dashboard.fields import bound_choice
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.options.person_view import decision_badges
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import chart, small_print
from fairexplain.plots.maps import map_chart, space_chart
from fairexplain.present.answer import how_to_read_map, map_caption

#: By its number of axes, each view's name and those of its axes.
_VIEWS = {2: "Map", 3: "3D"}
_AXES = {2: ("Across", "Up"), 3: ("Across", "Back", "Up")}
#: Further sliders are folded away, so that the map stays beside them.
_SLIDERS_IN_VIEW = 4


@dataclass
class _Trial:
    """The values that are being tried, as places on the scales. The address never holds them."""

    #: The person and the limits that they were tried under.
    subject: str = ""
    places: dict[str, float] = field(default_factory=dict)
    #: The places of the last click, which each slider offers beside its even stops.
    clicked: dict[str, float] = field(default_factory=dict)

    def jump(self, places: dict[str, float]) -> None:
        self.places, self.clicked = places, dict(places)


@st.fragment
@errors_as_messages()
def explorer_view(
    case: api.Case,
    person: api.Person,
    decided: api.DecisionTable,
    answer: api.Answer,
    ranking: api.Ranking,
) -> None:
    """Only this part of the page runs again when a value is tried."""
    neighborhood = answer.neighborhood
    trial = Memory(case.owner).value("trial", _Trial())
    subject = repr([person.values(case.data), case.settings.actionable])
    if trial.subject != subject:
        trial.subject = subject
        trial.jump({})
    point = neighborhood.point(trial.places)

    left, right = st.columns([2, 1], gap="medium")
    with left.container(gap="xsmall"):
        drawing = st.container()
        names = _ask_axes(neighborhood)
        _map_view(neighborhood.map(names, point), neighborhood, ranking, trial, drawing)
    with right.container(border=True, gap="xsmall"):
        _verdict_view(case, decided, neighborhood, trial, point)
        _shortcuts(neighborhood, ranking, trial)
        _sliders(case, neighborhood, trial, point, names)


def _map_view(
    found: api.Map,
    neighborhood: api.Neighborhood,
    ranking: api.Ranking,
    trial: _Trial,
    drawing: DeltaGenerator,
) -> None:
    """The chart goes into ``drawing``, and the words about it where this is called."""
    names = [scale.name for scale in found.scales]

    def try_click() -> None:
        for clicked in st.session_state["map"].selection.points[-1:]:
            if "customdata" in clicked:
                trial.jump(neighborhood.option(clicked["customdata"] - 1))
            else:
                trial.jump(trial.places | dict(zip(names, map(clicked.get, "xy"), strict=False)))

    alt = "Where this person would be accepted. The sliders beside it try the same values."
    with drawing:
        if len(names) == 3:
            chart(space_chart(found, ranking), alt=alt, key="space")
        else:
            figure = map_chart(found, ranking, clickable=True)
            chart(figure, alt=alt, key="map", on_select=try_click, selection_mode="points")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(map_caption(found), width="stretch")
        small_print("How to read it", how_to_read_map(found))


def _ask_axes(neighborhood: api.Neighborhood) -> list[str]:
    """With one or two variables there is nothing to choose."""
    if len(neighborhood.scales) < 3:
        return neighborhood.choose_axes()
    form, names = Form("map"), list[str]()
    hidden: dict[str, Any] = {"label_visibility": "collapsed"}
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        count = form.choice(
            "View", "view", _VIEWS, control=st.segmented_control, required=True, **hidden
        )
        usual = neighborhood.choose_axes(count)
        for axis in _AXES[count]:
            left = {
                n: f"{axis}: {s.label}" for n, s in neighborhood.scales.items() if n not in names
            }
            default = next(name for name in usual if name in left)
            name = form.get(axis, default, list(left).__contains__)
            st.selectbox(
                axis,
                width=240,
                **hidden,
                **bound_choice(f"map/{axis}", left, name, partial(form.set, axis)),
            )
            names.append(name)
    return names


def _verdict_view(
    case: api.Case,
    decided: api.DecisionTable,
    neighborhood: api.Neighborhood,
    trial: _Trial,
    point: np.ndarray,
) -> None:
    verdicts = decided.verdicts(neighborhood.values(point))
    title = "With these values" if (point != neighborhood.own).any() else "Try other values"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{title}**", width="stretch")
        look: dict[str, Any] = {"type": "tertiary", "icon": ":material/undo:"}
        st.button("Start over", on_click=trial.jump, args=[{}], **look)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="tried"):
        (verdict, *others) = verdicts.values()
        if not others and verdict.score is not None:
            st.metric(escape(verdict.score_label(case.score_name)), verdict.shown_score)
        decision_badges(case, decided, verdicts)
        if not neighborhood.allows(point):
            st.badge("Outside the limits", color="gray", icon=":material/block:")
    if not others and verdict.knockouts:
        st.caption(escape(verdict.knockout_sentence))


def _shortcuts(neighborhood: api.Neighborhood, ranking: api.Ranking, trial: _Trial) -> None:
    """Buttons that do what a click on a point does, for those who use a keyboard."""
    with st.container(horizontal=True, gap="xsmall"):
        for rank, option in enumerate(ranking.featured):
            label, places = f"Option {option + 1}", neighborhood.option(option)
            st.button(label, key=f"try option {rank}", on_click=trial.jump, args=[places])


def _sliders(
    case: api.Case,
    neighborhood: api.Neighborhood,
    trial: _Trial,
    point: np.ndarray,
    axes: list[str],
) -> None:
    """One for each variable, with those on the map's ``axes`` first."""

    def move(scale: api.Scale, index: int) -> None:
        trial.places[scale.name] = scale.place(index)

    def slider(name: str) -> None:
        scale, place = scales[name], list(scales).index(name)
        now = int(point[place])
        stops = scale.stops([int(clicked[place]), now])
        if len(stops) > 1:
            key, write = f"{case.owner}/try/{name}", partial(move, scale)
            st.select_slider(escape(scale.label), **bound_choice(key, stops, now, write))

    scales, clicked = neighborhood.scales, neighborhood.point(trial.clicked)
    names = list(dict.fromkeys([*axes, *scales]))
    for name in names[:_SLIDERS_IN_VIEW]:
        slider(name)
    if folded := names[_SLIDERS_IN_VIEW:]:
        more = st.expander(f"{len(folded)} more", key="more sliders", on_change="rerun")
        with more:
            for name in folded if more.open else ():
                slider(name)
