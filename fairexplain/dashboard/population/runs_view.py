"""Starting a cohort, picking one, and listing them all."""

from __future__ import annotations

from functools import partial

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.audit.form import groups_form
from fairexplain.dashboard.fields import action_button, bound_choice
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.jobs import cluster_switch, live_status
from fairexplain.dashboard.options.actions_form import actions_form, has_actions
from fairexplain.dashboard.options.settings_panel import settings_panel
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import ask_to_delete


def cohort_form(case: api.Case, *, is_first: bool) -> None:
    """The model's settings, and the button that starts a run under them.

    Before the first run the page shows their results already, so the button only keeps those.
    """
    # Whether it is open must not follow the settings, or it would close as they are being made.
    is_open = st.session_state.setdefault(f"{case.owner}/is-fixed", not case.settings.actionable)
    with st.expander("What people can change", is_open, icon=":material/edit_note:"):
        _settings_form(case, is_first=is_first)


@errors_as_messages()
def _settings_form(case: api.Case, *, is_first: bool) -> None:
    actions_form(case)
    action = st.container(horizontal=True, vertical_alignment="center")
    is_ready = has_actions(case)
    groups_form(case, is_for_audit=False)
    settings_panel(case)
    with action:
        label = "Keep as a run" if is_first else "Explain everyone"
        run_button(case, "cohort", label, is_ready=is_ready, is_main=not is_first)


def run_button(
    case: api.Case, key: str, label: str, *, is_ready: bool = True, is_main: bool = True
) -> None:
    """Start a kept run of everyone under the case's settings, which the page then shows."""
    about = "The run is stored, goes on without this tab, and serves the report and the letters."
    is_pressed = action_button(
        label,
        type="primary" if is_main else "secondary",
        icon=":material/play_arrow:",
        help=about,
        disabled=not is_ready,
    )
    scheduler = cluster_switch(key)
    if is_pressed:
        with st.spinner("Checking the request"):
            cohort = api.cohort_for(case)
        api.ensure_started(cohort, scheduler=scheduler)
        Form("population").set("run", cohort.id)
        st.rerun()


def runs_to_show(case: api.Case) -> list[api.KeptCohort]:
    """The case's runs, or none if they were made for letters and cannot replace its survey."""
    cohorts = api.cohorts_of(case)
    is_for_letters = all(cohort.has_letters for cohort in cohorts)
    return [] if is_for_letters and api.finished_cohort(case) is None else cohorts


def picked(case: api.Case, cohorts: list[api.KeptCohort]) -> api.KeptCohort:
    """The run that was picked here, or else one with the model's settings, or else the newest.

    Picking a run only shows it, and changes no setting.
    """
    form, by_id = Form("population"), {cohort.id: cohort for cohort in cohorts}
    key = form.get("run", fits=list(by_id).__contains__)
    cohort = by_id.get(key) or api.current_cohort(case) or cohorts[0]
    if len(cohorts) > 1:
        labels = api.run_labels(cohorts)
        for each in cohorts:
            if api.why_out_of_date(case, each):
                labels[each.id] += " (out of date)"
        pick = partial(form.set, "run")
        tie = bound_choice(f"{case.id}/run", labels, cohort.id, pick)
        st.selectbox("Run", label_visibility="collapsed", **tie)
    return cohort


def runs_view(shown: set[str]) -> None:
    """Every cohort in the workspace. Those ``shown`` have their status on the page already."""
    cohorts = fx.list_cohorts()
    if not cohorts:
        return
    with st.expander(f"All runs in the workspace ({len(cohorts)})", icon=":material/list:"):
        labels: dict[str, str] = {}
        for name in {cohort.name for cohort in cohorts}:
            labels |= api.run_labels([cohort for cohort in cohorts if cohort.name == name])
        for cohort in cohorts:
            with st.container(border=True):
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.markdown(f"**{escape(cohort.name)}**")
                    st.caption(escape(labels[cohort.id]))
                    if st.button("Delete", key=f"delete-{cohort.id}", icon=":material/delete:"):
                        _delete(cohort)
                if cohort.id not in shown:
                    live_status(cohort)


def _delete(cohort: api.KeptCohort) -> None:
    def delete() -> None:
        cohort.delete()
        st.cache_resource.clear()

    ask_to_delete("run", cohort.name, "All that it holds about its people goes for good.", delete)
