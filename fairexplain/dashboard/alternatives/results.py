"""What a search for alternatives has found, and confirming one on the test rows."""

from __future__ import annotations

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.alternatives.form import TOLERANCE_FIELD, TOLERANCE_LABEL, show_search
from fairexplain.dashboard.downloads import download_button
from fairexplain.dashboard.fields import number_field
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.jobs import live_status
from fairexplain.dashboard.once import once
from fairexplain.dashboard.render import figures_view, render
from fairexplain.dashboard.studies.candidate_view import choose_form, proofs_view
from fairexplain.dashboard.studies.live import follow_switch, live_results
from fairexplain.dashboard.studies.lockout_view import lockout_switch, lockout_view
from fairexplain.dashboard.studies.picking import clickable, pick_by_number, require_candidate
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart_and_panel, next_steps, small_print, warnings
from fairexplain.errors import FairexplainError
from fairexplain.plots.alternatives import alternatives_chart
from fairexplain.present import alternatives as present
from fairexplain.present.blocks import Block, Notes
from fairexplain.present.names import file_name
from fairexplain.present.study import candidate_labels
from fairexplain.present.terms import TERMS


def search_beside_champion(champion: api.Case, study: api.AlternativesStudy) -> None:
    """Show a search for alternatives to the open model.

    If the model's settings have changed since, its results are shown only on request.
    """
    reason = api.why_search_is_out_of_date(champion, study)
    live_status(study)
    if reason:
        warnings([reason])
    is_known_to_differ = bool(reason) and study.spec.champion.settings is not None
    if is_known_to_differ and not Form(study.id).switch("Show its earlier results", "earlier"):
        return
    live_results(study, partial(_results, study, is_current=not reason))


def opened_search(study: api.AlternativesStudy) -> None:
    """Show a search that is itself the open study, with the way back to its champion."""
    champion, reason = _champion_now(study), ""
    if champion is not None:
        go_back = partial(_open_champion, champion, study)
        st.button("Back to the champion", icon=":material/arrow_back:", on_click=go_back)
        reason = api.why_search_is_out_of_date(champion, study)
    live_status(study)
    if reason:
        warnings([reason])
    live_results(study, partial(_results, study, is_current=not reason))


def _champion_now(study: api.AlternativesStudy) -> api.Case | None:
    """The search's champion with today's settings, while it is a model in this workspace."""
    key = study.spec.champion.id
    if key is None:
        return None
    try:
        return api.current(once(lambda: api.open_case(key), key, doing="Opening the champion"))
    except FairexplainError:  # it has been deleted, and the search stands on its own
        return None


def _open_champion(champion: api.Case, search: api.AlternativesStudy) -> None:
    show_search(search)
    study = api.study_of(champion)
    if study is None:
        state.select_model(champion.id)
    else:
        state.select_study(study, champion.candidate)


def _results(study: api.AlternativesStudy, candidates: pd.DataFrame, *, is_current: bool) -> None:
    spec, champion = study.spec, study.champion
    if not is_current:
        then = "These figures are of the champion as it was when this search began."
        st.markdown(f"**{then}** {escape(spec.champion.rule)}")
    found = api.finding_among(study, candidates)
    render([present.verdict(found, is_running=study.progress.is_active, is_brief=True)])
    if found.caution:
        st.caption(escape(found.caution))
    number = state.candidate(study)
    number = found.candidate if number is None else number
    require_candidate(number, candidates)
    left, right = chart_and_panel()
    if number is not None:
        lockout_view(study, number)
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
        draw = partial(alternatives_chart, candidates, champion, spec, number)
        clickable(study, draw, number, (len(candidates), found.candidate), alt=alt)
        with st.container(horizontal=True, vertical_alignment="center"):
            rate = f"Every point approves about {champion['approval_rate']:.0%}. Click one."
            st.caption(rate, width="content")
            reading = "Further right ranks people better, and higher has less disparity."
            small_print("About this search", [reading, found.details])
        st.caption("The champion is your model. A booster is a new model of boosted trees.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key, write = f"{study.id}/tolerance", partial(_move_tolerance, study)
        number_field(TOLERANCE_LABEL, key, spec.tolerance, write, required=True, **TOLERANCE_FIELD)
        if spec.recourse is not None:
            _limit_field(study)
        follow_switch(study)
    render([Notes([note]) for note in study.notes])
    if number is not None:
        _candidate_details(study, candidates.loc[number])
    label = api.current_codebook(study).label
    render([present.front_table(candidates, champion, spec, number, label=label)])
    pick_by_number(study, candidates[candidates["on_model_front"]])
    with st.expander("The champion, by group"):
        render([present.groups_table(api.champion_groups(study), spec, label)])


def _candidate_panel(study: api.AlternativesStudy, row: pd.Series) -> None:
    number, role = int(row["candidate"]), " (recommended)" if row["knee"] else ""
    st.subheader(candidate_labels(pd.DataFrame([row]))[number] + role, anchor=False)
    figures_view(present.figures(row, study.champion, study.spec), border=False)
    lockout_switch(study)
    choose_form(study, number)
    looks = study.looks
    if number in looks["candidate"].tolist():
        render(_confirmation(study, number, len(looks))[:1])


def _candidate_details(study: api.AlternativesStudy, row: pd.Series) -> None:
    number, looks = int(row["candidate"]), study.looks
    note, recipe = api.recipe_blocks(study, number)
    st.markdown(f"Candidate {number}: {escape(api.candidate_rule_in_words(study, row))}")
    render([note])
    if number in looks["candidate"].tolist():
        render(_confirmation(study, number, len(looks))[1:])
    trained = " trained with sensitive" if row["trained_with_sensitive"] else ""
    with st.container(horizontal=True):
        about = "It becomes the open model, in place of the champion."
        if st.button("Open and audit it", help=about, icon=":material/fact_check:"):
            state.select_study(study, number)
            st.switch_page("pages/audit.py")
        download_button(
            "Download the model",
            lambda: api.model_to_bytes(api.open_candidate(study, number)),
            file_name(f"alternative {number}{trained} of {study.spec.champion.name}", "txt"),
            help="LightGBM's own text format, with its rule stated at the top.",
            key=f"{study.id}-{number}",
            icon=":material/download:",
        )
    with st.expander("How it was made"):
        render([recipe])
    if study.choice == number:
        proofs_view(study, number)


def _confirmation(study: api.AlternativesStudy, number: int, looks: int) -> list[Block]:
    inputs = study.id, number, looks
    return once(lambda: [*api.confirmation_blocks(study, number)], inputs, doing="Comparing")


def _limit_field(study: api.AlternativesStudy) -> None:
    def move(percent: float) -> None:
        study.update(max_locked_out=percent / 100)
        state.pick(study, None)

    percent, key = round(100 * study.spec.max_locked_out, 2), f"{study.id}/most-locked-out"
    field: dict[str, Any] = {"least": 0, "most": 100, "width": 170, "help": TERMS["locked_out"]}
    number_field("Most locked out (%)", key, percent, move, required=True, **field)


def _move_tolerance(study: api.AlternativesStudy, tolerance: float) -> None:
    study.update(tolerance=tolerance)
    state.pick(study, None)
