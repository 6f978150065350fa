"""What a search for alternatives has found, and confirming one on the test rows."""

from __future__ import annotations

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.alternatives.form import tolerance_input
from fairexplain.dashboard.once import once
from fairexplain.dashboard.render import render
from fairexplain.dashboard.studies.candidate_view import choose_form
from fairexplain.dashboard.studies.live import clickable, pick_by_number, require_candidate
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import bound, next_steps
from fairexplain.errors import FairexplainError
from fairexplain.plots.alternatives import alternatives_chart
from fairexplain.present import alternatives as present
from fairexplain.present.names import file_name
from fairexplain.present.study import candidate_labels


def results_view(study: api.AlternativesStudy, candidates: pd.DataFrame) -> None:
    spec, champion = study.spec, study.champion
    found = api.finding_among(study, candidates)
    render([present.verdict(found, is_running=study.progress.is_active)])
    number = state.candidate(study)
    number = found.candidate if number is None else number
    require_candidate(number, candidates)
    figure = alternatives_chart(candidates, champion, spec, number)
    clickable(figure, alt="Candidates by AUC and lowest impact ratio. A table below lists them.")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        tolerance_input(
            value=None,
            **bound(f"{study.id}/tolerance", spec.tolerance, lambda v: _move_tolerance(study, v)),
        )
        reading = (
            f"Every point approves about {champion['approval_rate']:.0%} of the people. Further "
            "right ranks them better, and higher has less disparity. Click a point to select it."
        )
        st.caption(escape(" ".join([reading, *study.notes])))
    if number is not None:
        _candidate_view(study, candidates.loc[number])
    next_steps(_STEPS if number is not None else {"pages/report.py": "Report on the search"})
    render([present.front_table(candidates, champion, spec, number)])
    pick_by_number(candidates, candidates.loc[candidates["on_model_front"], "candidate"])
    with st.expander("The champion, by group"):
        render([present.groups_table(api.champion_groups(study), spec)])


def back_to_champion(study: api.AlternativesStudy) -> None:
    """Offered while the champion is a model in this workspace."""

    def go_back() -> None:
        champion = api.open_record(key)
        if champion.study is None:
            state.select(model=key)
        else:
            state.select_study(champion.study)
            state.select(candidate=champion.candidate)

    key = study.spec.champion.id or ""
    if key in fx.list_models() or key.rpartition("-")[0] in (s.id for s in fx.list_studies()):
        st.button("Back to the champion", icon=":material/arrow_back:", on_click=go_back)


_STEPS = {
    "pages/audit.py": "Audit it",
    "pages/options.py": "See a refused person's options",
    "pages/report.py": "Make the report",
}


def _candidate_view(study: api.AlternativesStudy, row: pd.Series) -> None:
    number = int(row["candidate"])
    role = " (recommended)" if row["knee"] else ""
    st.subheader(candidate_labels(pd.DataFrame([row]))[number] + role, anchor=False)
    render([present.figures(row, study.champion, study.spec)])
    note, recipe = api.recipe_blocks(study, number)
    render([note])
    looks = study.looks
    if (own := looks[looks["candidate"] == number]).size:
        if study.choice == number:
            st.markdown(f":green-badge[:material/check: Chosen] {escape(own['reason'].iloc[-1])}")
        inputs = study.id, number, len(looks)
        render(once(lambda: [*api.confirmation_blocks(study, number)], inputs, doing="Comparing"))
    if study.choice != number:
        choose_form(study, number)
    trained = " trained with sensitive" if row["trained_with_sensitive"] else ""
    st.download_button(
        "Download the model",
        lambda: api.model_to_bytes(study.model(number)),
        file_name(f"alternative {number}{trained} of {study.spec.champion.name}", "txt"),
        help="LightGBM's own text format. fairexplain.load_model reads its cut-off too.",
        on_click="ignore",
        icon=":material/download:",
    )
    with st.expander("How it was made"):
        render([recipe])


def _move_tolerance(study: api.AlternativesStudy, tolerance: float | None) -> None:
    if tolerance is None:
        raise FairexplainError("The tolerance cannot be empty. For none, enter 0.")
    study.update(tolerance=tolerance)
    state.select(candidate=None)
