"""One study in the list, with everything that can be done to it."""

from __future__ import annotations

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.jobs import live_status, where_to_run
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import ask_to_delete
from fairexplain.present.names import file_name
from fairexplain.present.study import MODEL_LABELS


def study_card(study: fx.Study) -> None:
    progress, spec = study.progress, study.spec
    with st.container(border=True):
        st.markdown(f"**{escape(study.name)}**")
        models = ", ".join(MODEL_LABELS[model] for model in spec.models)
        st.caption(
            f"{api.created_at(study):%Y-%m-%d %H:%M} · {models} · seed {spec.seed} · {study.id}"
        )
        live_status(study)
        with st.container(horizontal=True):
            if st.button("Open", key=f"open-{study.id}", type="primary"):
                state.select_study(study)
                st.switch_page("pages/tradeoffs.py")
            if st.button("Add budget", key=f"add-{study.id}", disabled=progress.is_active):
                _add_budget(study)
            if st.button("Rename", key=f"rename-{study.id}"):
                _rename(study)
            st.download_button(
                "Export",
                lambda: api.study_to_bytes(study),
                file_name(study.name, "fxstudy"),
                key=f"export-{study.id}",
                help="One file with the study and its data, but not its population runs.",
                on_click="ignore",
            )
            if st.button("Delete", key=f"delete-{study.id}"):
                _delete(study)
            if progress.trials_failed and st.button("Failed trials", key=f"logs-{study.id}"):
                _failed_trials(study)


@st.dialog("Add budget")
@errors_as_messages()
def _add_budget(study: fx.Study) -> None:
    unit = st.radio("Add", ["Trials for each model", "Seconds in all"], horizontal=True)
    amount = st.number_input(unit, min_value=1, value=20)
    settings = where_to_run(study.id, "As before")
    if st.button("Add and resume", type="primary"):
        trials, seconds = (amount, None) if unit == "Trials for each model" else (None, amount)
        study.resume(add_trials=trials, add_seconds=seconds, wait=False, **settings)
        st.rerun()


@st.dialog("Rename")
@errors_as_messages()
def _rename(study: fx.Study) -> None:
    with st.form("rename", border=False):
        name = st.text_input("Name", study.name)
        if st.form_submit_button("Save", type="primary"):
            study.update(name=name)
            st.rerun()


def _delete(study: fx.Study) -> None:
    def delete() -> None:
        study.delete()
        state.forget()

    consequence = (
        "Its trials and population runs go for good, and so does its data unless something else "
        "needs that."
    )
    ask_to_delete("study", study.name, consequence, delete)


@st.dialog("Failed trials", width="large")
def _failed_trials(study: fx.Study) -> None:
    for trial in study.trials.query("status == 'failed'").itertuples():
        st.markdown(f"**Trial {trial.trial}, {MODEL_LABELS[trial.model]}**")
        st.code(trial.log, language=None, wrap_lines=True)
