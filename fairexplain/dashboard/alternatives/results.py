"""What a search for alternatives has found, and confirming one on the test rows."""

from __future__ import annotations

from functools import partial

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.alternatives.form import TOLERANCE_FIELD, TOLERANCE_LABEL, show_search
from fairexplain.dashboard.fields import number_field
from fairexplain.dashboard.jobs import live_status
from fairexplain.dashboard.once import once
from fairexplain.dashboard.render import figures_view, render
from fairexplain.dashboard.studies.candidate_view import choose_form
from fairexplain.dashboard.studies.live import live_results
from fairexplain.dashboard.studies.picking import clickable, pick_by_number, require_candidate
from fairexplain.dashboard.studies.snapshot import follow_switch
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart_and_panel, next_steps
from fairexplain.plots.alternatives import alternatives_chart
from fairexplain.present import alternatives as present
from fairexplain.present.blocks import Block
from fairexplain.present.names import file_name
from fairexplain.present.study import candidate_labels


def search_view(study: api.AlternativesStudy) -> None:
    live_status(study)
    live_results(study, partial(_results, study))


def back_to_champion(study: api.AlternativesStudy) -> None:
    """Offered while the champion is a model in this workspace."""

    def go_back() -> None:
        champion = api.open_case(key)
        show_search(study)
        if champion.study is None:
            state.select_model(key)
        else:
            state.select_study(champion.study, champion.candidate)

    key = study.spec.champion.id or ""
    if key in fx.list_models() or key.rpartition("-")[0] in api.study_labels():
        st.button("Back to the champion", icon=":material/arrow_back:", on_click=go_back)


def _results(study: api.AlternativesStudy, candidates: pd.DataFrame) -> None:
    spec, champion = study.spec, study.champion
    found = api.finding_among(study, candidates)
    render([present.verdict(found, is_running=study.progress.is_active)])
    number = state.candidate(study)
    number = found.candidate if number is None else number
    require_candidate(number, candidates)
    left, right = chart_and_panel()
    with right:
        if number is None:
            st.markdown("Click a point to see a candidate beside the champion.")
        else:
            _candidate_panel(study, candidates.loc[number])
        next_steps(
            {"pages/options.py": "See a person's options", "pages/report.py": "Make the report"}
        )
    with left:
        alt = "Candidates by AUC and lowest impact ratio. A table below lists them."
        clickable(study, alternatives_chart(candidates, champion, spec, number), alt=alt)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key, write = f"{study.id}/tolerance", partial(_move_tolerance, study)
        number_field(TOLERANCE_LABEL, key, spec.tolerance, write, required=True, **TOLERANCE_FIELD)
        follow_switch(study)
    reading = (
        f"Every point approves about {champion['approval_rate']:.0%} of the people. Further "
        "right ranks them better, and higher has less disparity. Click a point to select it."
    )
    st.caption(escape(" ".join([reading, *study.notes])))
    if number is not None:
        _candidate_details(study, candidates.loc[number])
    render([present.front_table(candidates, champion, spec, number)])
    pick_by_number(study, candidates[candidates["on_model_front"]])
    with st.expander("The champion, by group"):
        render([present.groups_table(api.champion_groups(study), spec)])


def _candidate_panel(study: api.AlternativesStudy, row: pd.Series) -> None:
    number, role = int(row["candidate"]), " (recommended)" if row["knee"] else ""
    st.subheader(candidate_labels(pd.DataFrame([row]))[number] + role, anchor=False)
    figures_view(present.figures(row, study.champion, study.spec), border=False)
    choose_form(study, number)
    if number in (looks := study.looks)["candidate"].tolist():
        render(_confirmation(study, number, len(looks))[:1])


def _candidate_details(study: api.AlternativesStudy, row: pd.Series) -> None:
    number, looks = int(row["candidate"]), study.looks
    note, recipe = api.recipe_blocks(study, number)
    render([note])
    if number in looks["candidate"].tolist():
        render(_confirmation(study, number, len(looks))[1:])
    trained = " trained with sensitive" if row["trained_with_sensitive"] else ""
    with st.container(horizontal=True):
        about = "It becomes the open model, in place of the champion."
        if st.button("Open and audit it", help=about, icon=":material/fact_check:"):
            state.select_study(study, number)
            st.switch_page("pages/audit.py")
        st.download_button(
            "Download the model",
            lambda: api.model_to_bytes(study.model(number)),
            file_name(f"alternative {number}{trained} of {study.spec.champion.name}", "txt"),
            help="LightGBM's own text format, with the cut-off in its second line.",
            on_click="ignore",
            icon=":material/download:",
        )
    with st.expander("How it was made"):
        render([recipe])


def _confirmation(study: api.AlternativesStudy, number: int, looks: int) -> list[Block]:
    inputs = study.id, number, looks
    return once(lambda: [*api.confirmation_blocks(study, number)], inputs, doing="Comparing")


def _move_tolerance(study: api.AlternativesStudy, tolerance: float) -> None:
    study.update(tolerance=tolerance)
    state.pick(study, None)
