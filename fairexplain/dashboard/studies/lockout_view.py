"""Who is locked out under the selected candidate, and the way to each one's nearest miss."""

from __future__ import annotations

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.once import once
from fairexplain.dashboard.render import render, table_view
from fairexplain.dashboard.widgets import side_by_side
from fairexplain.present.lockouts import group_table, people_table

_SWITCH = "locked-out"


def lockout_switch(study: fx.Study) -> None:
    if study.spec.recourse is not None:
        Form(study.id).switch("Show who is locked out", _SWITCH)


def lockout_view(study: fx.Study, candidate: int) -> None:
    if study.spec.recourse is None or not Form(study.id).get(_SWITCH):
        return
    case = api.open_candidate(study, candidate)
    inputs = case.id, case.data.codebook, case.settings.identifier
    found = once(lambda: study.lockouts(candidate), inputs, doing="Finding who is locked out")
    left, right = side_by_side()
    with right:
        render([group_table(found.groups, found.note)])
    with left:
        if found.people.empty:
            st.markdown("Everyone who was examined and refused has a way out.")
            return
        note = "Click a person to see their nearest miss."
        if not api.has_limits_of_search(case, study.spec):
            note += " It is found under the model's settings, which have changed since the search."
        picked = table_view(
            people_table(found.people, note),
            key=f"{case.id}/locked-out",
            on_select="rerun",
            selection_mode="single-cell",
        )
    if picked.selection.cells:
        state.select_study(study, candidate)
        state.select(person=api.row_numbers(found)[picked.selection.cells[0][0]])
        st.switch_page("pages/options.py")
