"""A model that the user brought: how it decides, what can be changed of it, and deleting it."""

from __future__ import annotations

from collections.abc import Callable

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.downloads import download_button
from fairexplain.dashboard.own import upload
from fairexplain.dashboard.own.added_rows import add_rows_form, date_inputs
from fairexplain.dashboard.own.decision_rule import (
    is_refused,
    model_entries,
    offer_to_keep,
    outcome_form,
)
from fairexplain.dashboard.own.fitting import fitting_form, show_reconciliation
from fairexplain.dashboard.own.knockouts_form import policy_form, stored_rows
from fairexplain.dashboard.own.new_rows import batch_form, holdout_form
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import (
    ask_to_delete,
    cautions_about,
    main_step,
    next_steps,
    warnings,
)

_REVERSED = (
    "Its direction looks reversed. Nothing new is computed for it until you settle that under "
    '"Change how it decides".'
)
_NEXT_STEPS = {
    "pages/options.py": "See a person's options",
    "pages/population.py": "Write the letters",
    "pages/report.py": "Make the report",
    "pages/alternatives.py": "Look for a better model",
}


def model_list() -> None:
    labels = api.model_labels()
    others = [key for key in labels if key != state.selected("model")]
    if others:
        st.subheader("Other models in the workspace", anchor=False)
    for key in others:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Open", key=f"open-{key}", on_click=state.select_model, args=[key])
            st.markdown(escape(labels[key]), width="stretch")
            _delete_button(key, labels[key])


def model_card(case: api.Case) -> None:
    """Each part shows its own errors, since another part may be what mends them."""
    label, is_reversed = api.model_labels()[case.id], is_refused(case)
    with st.container(border=True):
        st.subheader(escape(label), anchor=False)
        st.markdown(escape(case.rule_in_words))
        with st.container(), errors_as_messages():
            warnings([*cautions_about(case), *([_REVERSED] if is_reversed else [])])
            api.require_own_model(case)
            _show_people(case)
            show_reconciliation(case)
        with st.container(horizontal=True, vertical_alignment="center"):
            main_step("Audit it", "pages/audit.py")
            next_steps(_NEXT_STEPS)
        # Whether it is open must not follow the rule, or it would close as that is corrected.
        was_reversed = st.session_state.setdefault(f"{case.id}/was reversed", is_reversed)
        _folded(case, "Change how it decides", "rule", _rule_form, is_open=was_reversed)
        _folded(case, "Its recorded scores, and how it was fitted", "fact_check", _fitting_form)
        _folded(case, "Change its name, identifier or holdout", "edit", _details_form)
        _folded(case, "Add new rows", "playlist_add", _over_time_form)
        _folded(case, "Reason codes and letters for a new batch", "mail", batch_form)
        with st.container(horizontal=True, vertical_alignment="center"):
            settings_download(case)
            _delete_button(case.id, label)


def _show_people(case: api.Case) -> None:
    table, added = (case.holdout or case.dataset).name, case.added_rows
    said = f"It is examined on the {case.whom} of {table!r}."
    if added:
        first = len(case.people) - added
        said = f"It is examined on {case.whom}: {first:,} of {table!r}, and {added:,} added later."
    if case.favorable_decision is not None:
        said += f" {api.preview_rule(case).approvals}"
    st.markdown(escape(" ".join([said, *(case.holdout.notes if case.holdout else ())])))


def settings_download(case: api.Case) -> None:
    download_button(
        "Download its settings",
        lambda: api.settings_to_bytes(api.current(case)),
        "settings.json",
        key="settings",
        icon=":material/download:",
        type="tertiary",
        help="How its table is read, its rule, groups, criteria and wording, with no rows. Use the "
        "file for the next review.",
    )


def _folded(
    case: api.Case, title: str, icon: str, form: Callable[[api.Case], None], is_open: bool = False
) -> None:
    """The form is built only while it is open, since it reads every row."""
    key = f"{case.id}/{title}"
    box = st.expander(title, is_open, icon=f":material/{icon}:", key=key, on_change="rerun")
    if box.open:
        with box, errors_as_messages():
            form(case)


def _fitting_form(case: api.Case) -> None:
    fitting_form(case, case.id, lambda changes: state.update(case, **changes))


def _over_time_form(case: api.Case) -> None:
    date_inputs(case)
    add_rows_form(case)


def _details_form(case: api.Case) -> None:
    with st.container(horizontal=True):
        with st.container():
            st.text_input("Its name", **state.setting(case, "name"))
        with st.container():
            identifier_input(case)
    holdout_form(case)


def identifier_input(case: api.Case) -> None:
    key = "identifiers", case.key(api.Affects.AUDIT)
    choices = case.remembered(key, lambda: api.identifier_choices(case))
    st.selectbox(
        "Identify people by",
        index=None,
        placeholder="Their row number",
        help="A column such as an application number. It names each person in tables and letters.",
        width=260,
        **state.column_setting(case, "identifier", choices, if_empty=False),
    )


def _rule_form(case: api.Case) -> None:
    stored = {"favorable": case.settings.favorable, "knockouts": stored_rows(case)}
    entries = model_entries(f"{case.id}/rule", case, **stored)
    rule, outcome = policy_form(case, entries), outcome_form(case, entries)
    if rule is not None and outcome is not None:
        offer_to_keep(case, entries, rule | outcome)


def _delete_button(key: str, label: str) -> None:
    if not st.button("Delete", key=f"delete-{key}", icon=":material/delete:", type="tertiary"):
        return
    dependents = api.dependents_of(key)

    def details() -> None:
        for sentence in dependents.in_words():
            st.markdown(escape(sentence))
        if dependents.searches:
            st.checkbox("Delete its searches for alternatives too", key=f"delete-{key}/searches")

    def delete() -> None:
        if st.session_state.get(f"delete-{key}/searches"):
            for search in dependents.searches:
                fx.open_study(search).delete()
        api.delete_model(key)
        for rows in ("holdout", "batch", "added"):
            upload.discard(f"{key}/{rows}")
        state.forget()

    gone = "The model, its settings and its holdout go for good."
    if dependents.cohorts:
        gone += f" So do its population runs ({dependents.cohorts:,})."
    if not (dependents.data_users or dependents.searches):
        gone += " So does its data, unless that is also audited with no model."
    ask_to_delete("model", label, gone, delete, details)
