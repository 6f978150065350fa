"""One candidate: its scores, what they do and do not mean, and choosing it."""

from __future__ import annotations

from functools import partial

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.downloads import csv_download, download_button
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.once import once
from fairexplain.dashboard.render import figures_view, render
from fairexplain.dashboard.studies.lockout_view import lockout_switch
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import chart, side_by_side, small_print
from fairexplain.plots.holdout import holdout_chart
from fairexplain.plots.matrix import matrix_chart
from fairexplain.present.blocks import Points
from fairexplain.present.names import file_name
from fairexplain.present.study import (
    candidate_figures,
    candidate_labels,
    cautions,
    holdout_table,
    hyperparameter_table,
)
from fairexplain.present.terms import TERMS


def candidate_panel(study: fx.Study, row: pd.Series) -> None:
    role = " (recommended)" if row["knee"] else ""
    title = candidate_labels(pd.DataFrame([row]))[row.name] + role
    st.subheader(title, anchor=False, help=TERMS["knee" if row["knee"] else "candidate"])
    figures_view(candidate_figures(row, _last_look(study, row), study.spec), border=False)
    lockout_switch(study)
    choose_form(study, int(row["candidate"]))
    with st.container(horizontal=True, vertical_alignment="center"):
        arrow = ":material/arrow_forward:"
        st.page_link("pages/audit.py", label="Audit it", icon=arrow)
        if st.button("See a refused person's options", type="tertiary", icon=arrow):
            state.select(person=None)  # this candidate may accept whoever was open before
            st.switch_page("pages/options.py")


def candidate_details(study: fx.Study, row: pd.Series) -> None:
    spec = study.spec
    st.subheader("More about the selected one", anchor=False)
    described = api.candidate_in_words(study, row, is_recommended=False)
    render([described, Points([api.candidate_rule_in_words(study, row), *cautions(row, spec)])])
    small_print("About this study", study.notes)
    left, right = side_by_side()
    with left:
        st.markdown("**Fairness-accuracy matrix on validation rows**", help=TERMS["matrix"])
        chart(matrix_chart(row), alt="Shares of people by correctness and consistency")
    with right:
        render([hyperparameter_table(row, study.trials, spec)])
    tested = _last_look(study, row)
    if tested is not None:
        st.markdown("**Scores on test rows**", help=TERMS["test_rows"])
        scores = holdout_table(row, tested, spec)
        chart(holdout_chart(scores), alt="Validation scores beside test scores")
        with st.container(horizontal=True):
            csv_download(scores, "validation-and-test", "Download the scores")
            _download_model(study, row)
    if study.choice == row["candidate"]:
        proofs_view(study, int(row["candidate"]))


@errors_as_messages()
def proofs_view(study: fx.Study, candidate: int) -> None:
    """Show what is proved about a chosen candidate."""
    st.subheader("What is proved about it", anchor=False)
    case = api.open_candidate(study, candidate)
    render(once(lambda: api.proofs_as_audited(case), case.key(api.Affects.AUDIT), doing="Proving"))


def choose_form(study: fx.Study, candidate: int) -> None:
    """Ask for a reason and record the choice of a candidate.

    Each control is that candidate's own, so no reason or click can pass to another.
    """

    def choose() -> None:
        hold()
        if study.choice == candidate:  # a double click is one look
            return
        for caution in api.open_candidate(study, candidate).cautions:
            st.toast(escape(caution), duration="infinite")
        study.choose(candidate, reason=st.session_state.get(memory.key("reason"), ""))

    hold, memory = partial(state.pick, study, candidate), Memory(f"{study.id}-{candidate}")
    looks, choice = study.looks, study.choice
    if choice == candidate:
        st.markdown(f":green-badge[:material/check: Chosen] {escape(looks['reason'].iloc[-1])}")
    elif study.progress.is_active and state.picked(study) is None:
        about = "The search may recommend another. This holds it while you give a reason."
        st.button("Consider this one", key=memory.key("hold"), on_click=hold, help=about)
    else:
        st.text_input(
            "Why this candidate?",
            placeholder="Why this candidate? Optional, for the report",
            label_visibility="collapsed",
            on_change=hold,
            **memory.widget("reason"),
        )
        label = "Choose it and see test scores"
        st.button(label, type="primary", key=memory.key("choose"), on_click=choose)
    if len(looks):
        caption = f"Looks at the test rows recorded in this study: {len(looks)}."
        if choice != candidate:
            caption += f" This would replace your choice of candidate {choice}."
        st.caption(caption)


def _last_look(study: fx.Study, row: pd.Series) -> pd.Series | None:
    looks = study.looks
    own = looks[looks["candidate"] == row["candidate"]]
    return own.iloc[-1] if len(own) else None


def _download_model(study: fx.Study, row: pd.Series) -> None:
    number = int(row["candidate"])
    name, about = f"{study.name} {number}", "The file keeps its blend, and states its rule."
    if row["reads_sensitive"]:
        name += " reads sensitive"
        about += f" {TERMS['reads_sensitive']}"
    download_button(
        "Download the model",
        lambda: api.model_to_bytes(api.open_candidate(study, number)),
        file_name(name, api.SUFFIX.lstrip(".")),
        help=about,
        key=f"{study.id}-{number}",
        icon=":material/download:",
    )
