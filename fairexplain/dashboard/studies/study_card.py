"""One study in the list, with everything that can be done to it."""

from __future__ import annotations

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.downloads import download_button
from fairexplain.dashboard.fields import action_button
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.jobs import live_status, where_to_run
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import ask_to_delete, warnings
from fairexplain.errors import FairexplainError
from fairexplain.present.names import file_name
from fairexplain.present.study import MODEL_LABELS, budget_in_words, lifted_budget, models_in_words


def import_form() -> str | None:
    """Offer to import a study, and return the id of the one that this visit last imported."""
    if "study to import" not in st.session_state:  # the page has been left since
        st.session_state.pop("imported", None)
    with st.expander("Import a study"), st.form("import", clear_on_submit=True, border=False):
        label = "A study exported from fairexplain"
        upload = st.file_uploader(label, type="fxstudy", key="study to import")
        if st.form_submit_button("Import"):
            st.session_state.pop("imported", None)
            with errors_as_messages(), st.spinner("Checking the file", show_time=True):
                if upload is None:
                    raise FairexplainError("Choose a file first, and wait until it has arrived.")
                st.session_state["imported"] = api.study_from_bytes(upload.getvalue()).id
    return st.session_state.get("imported")


def study_card(study: fx.Study, label: str) -> None:
    progress, spec = study.progress, study.spec
    with st.container(border=True, key=f"study-{study.id}"):
        title = f"**{escape(label)}**"
        if state.selected("study") == study.id:
            title += " :blue-badge[The open study]"
        st.markdown(title, help=f"Its id in this workspace is {study.id}.")
        about = [models_in_words(spec), budget_in_words(spec), f"seed {spec.seed}"]
        st.caption(escape(" · ".join([f"{api.created_at(study):%Y-%m-%d %H:%M}", *about])))
        live_status(study)
        with st.container(horizontal=True):
            if st.button("Open", key=f"open-{study.id}", type="primary"):
                state.select_study(study)
                has_champion = isinstance(study, api.AlternativesStudy)
                st.switch_page("pages/alternatives.py" if has_champion else "pages/tradeoffs.py")
            if st.button("Add budget", key=f"add-{study.id}", disabled=progress.is_active):
                _add_budget(study)
            if st.button("Rename", key=f"rename-{study.id}"):
                _rename(study)
            download_button(
                "Export",
                lambda: api.study_to_bytes(study),
                file_name(study.name, "fxstudy"),
                key=f"export-{study.id}",
                help="One file with the study and its data, but not its population runs.",
            )
            if st.button("Delete", key=f"delete-{study.id}"):
                _delete(study, label)
            if progress.trials_failed and st.button("Failed trials", key=f"logs-{study.id}"):
                _failed_trials(study)


@st.dialog("Add budget")
@errors_as_messages()
def _add_budget(study: fx.Study) -> None:
    form, units = Form("budget"), {"trials": "Trials for each model", "seconds": "Seconds in all"}
    unit = form.choice("Add", "unit", units, control=st.radio, horizontal=True)
    amount = form.number(units[unit], unit, 20, least=1, whole=True)
    warnings(lifted_budget(study.spec, unit))
    settings = where_to_run(form, "As before") | {f"add_{unit}": amount}
    if action_button("Add and resume", type="primary"):
        study.resume(wait=False, **settings)
        st.rerun()


@st.dialog("Rename")
@errors_as_messages()
def _rename(study: fx.Study) -> None:
    with st.form("rename", border=False):
        name = st.text_input("Name", study.name)
        if st.form_submit_button("Save", type="primary"):
            study.update(name=name)
            st.rerun()


def _delete(study: fx.Study, label: str) -> None:
    def delete() -> None:
        study.delete()
        state.forget()

    def show_dependents() -> None:
        for sentence in api.dependents_of(study.id).in_words():
            st.markdown(escape(sentence))

    consequence = (
        "Its trials and population runs go for good, and so does its data unless something else "
        "needs that."
    )
    ask_to_delete("study", label, consequence, delete, show_dependents)


@st.dialog("Failed trials", width="large")
def _failed_trials(study: fx.Study) -> None:
    for trial in study.trials.query("status == 'failed'").itertuples():
        st.markdown(f"**Trial {trial.trial}, {MODEL_LABELS[trial.model]}**")
        cause, *trace = reversed(trial.log.strip().splitlines() or ["No cause was recorded."])
        st.markdown(escape(cause))
        if trace:
            st.expander("Details, for a bug report").code(trial.log, language=None, wrap_lines=True)
