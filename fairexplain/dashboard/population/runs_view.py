"""Starting a cohort, picking one, and listing them all."""

from __future__ import annotations

from datetime import datetime

import streamlit as st

from fairexplain.api.cohorts.cohort import KeptCohort, list_cohorts, record_of
from fairexplain.api.cohorts.of_subject import cohort_for, ensure_started, settings_of
from fairexplain.api.subject import Subject
from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.jobs import cluster_switch, live_status
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.options.actions_form import actions_form, has_actions
from fairexplain.dashboard.options.holding_view import hold_switch
from fairexplain.dashboard.options.method_form import seconds_input
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import ask_to_delete


@errors_as_messages()
def cohort_form(subject: Subject) -> None:
    data, memory = subject.data, Memory.of(subject.data)
    options = actions_form(subject)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        columns = [name for name in data.features if name in subject.people]
        sensitive = st.multiselect(
            "Sensitive attributes",
            columns,
            [name for name in data.sensitive if name in columns],
            help=TERMS["sensitive"],
            **memory.widget("groups"),
        )
        part = None
        if len(parts := subject.open_parts) > 1:
            part = st.segmented_control(
                "Rows", parts, default=parts[-1], format_func=str.capitalize, required=True
            )
        options["seconds"] = seconds_input(memory)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        pressed = st.button(
            "Explain everyone",
            type="primary",
            icon=":material/play_arrow:",
            disabled=not options["actionable"],
        )
        must_hold, scheduler = hold_switch(memory), cluster_switch("cohort")
    if has_actions(options) and pressed:
        settings = settings_of(
            subject, options, sensitive=sensitive, part=part, must_hold=must_hold
        )
        with st.spinner("Checking the request"):
            cohort = cohort_for(subject, settings)
        ensure_started(cohort, scheduler=scheduler)
        st.session_state[f"cohort-{subject.key}"] = cohort.id
        st.rerun()


def picked(subject: Subject, cohorts: list[KeptCohort]) -> KeptCohort:
    """The run that was last started or picked, or else the newest."""
    by_id, key = {cohort.id: cohort for cohort in cohorts}, f"cohort-{subject.key}"
    if st.session_state.get(key) not in by_id:
        st.session_state[key] = cohorts[0].id
    if len(cohorts) > 1:
        st.selectbox("Run", list(by_id), format_func=lambda each: _title(by_id[each]), key=key)
    return by_id[st.session_state[key]]


def runs_view(shown: set[str]) -> None:
    """Every cohort in the workspace. Those ``shown`` have their status on the page already."""
    if not (cohorts := list_cohorts()):
        return
    with st.expander(f"All runs in the workspace ({len(cohorts)})", icon=":material/list:"):
        for cohort in cohorts:
            with st.container(border=True):
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.markdown(f"**{escape(cohort.name)}**")
                    st.caption(escape(_title(cohort)))
                    if st.button("Delete", key=f"delete-{cohort.id}", icon=":material/delete:"):
                        _delete(cohort)
                if cohort.id not in shown:
                    live_status(cohort)


def _delete(cohort: KeptCohort) -> None:
    def delete() -> None:
        cohort.delete()
        st.cache_resource.clear()

    ask_to_delete("run", cohort.name, "All that it holds about its people goes for good.", delete)


def _title(cohort: KeptCohort) -> str:
    record = record_of(cohort)
    parts = [f"{datetime.fromtimestamp(record.created):%Y-%m-%d %H:%M}", record.id]
    parts += [f"{record.about['part']} rows"] if record.about.get("part") else []
    return ", ".join(parts + ["only advice that holds"] * record.about["hold"])
