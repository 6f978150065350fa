"""The choices that start a search for alternatives to the open model."""

from __future__ import annotations

from typing import Any, cast

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.audit.form import sensitive_input
from fairexplain.dashboard.audit.policy_form import policy_form
from fairexplain.dashboard.fields import action_button
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.jobs import where_to_run
from fairexplain.dashboard.own.fitting import training_rows_field
from fairexplain.dashboard.render import render
from fairexplain.dashboard.studies.search_form import budget_input, seed_input, split_input
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.present.names import abbreviate
from fairexplain.present.terms import TERMS

TOLERANCE_LABEL = "Tolerance (AUC)"
TOLERANCE_FIELD: dict[str, Any] = {
    "least": 0,
    "most": 0.5,
    "step": 0.005,
    "width": 170,
    "help": TERMS["tolerance"],
}
_FORM = Form("alternatives")


def shown_search(champion: api.Case) -> api.AlternativesStudy | None:
    """The search that the user picked, or else the newest that is up to date, or the newest."""
    searches = {study.id: study for study in api.searches_of(champion)}
    if not searches:
        return None
    current = (
        key for key, study in searches.items() if not api.why_search_is_out_of_date(champion, study)
    )
    key = next(current, next(iter(searches)))
    if len(searches) > 1:
        labels = {each: label for each, label in api.study_labels().items() if each in searches}
        key = _FORM.choice("Search", "search", abbreviate(labels), key)
    return cast(api.AlternativesStudy, state.opened_study(key))


def show_search(study: fx.Study) -> None:
    _FORM.set("search", study.id)


def search_form(champion: api.Case) -> None:
    finding = st.container()
    sensitive_input(champion)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        tolerance = _FORM.number(
            TOLERANCE_LABEL, "tolerance", api.DEFAULT_TOLERANCE, **TOLERANCE_FIELD
        )
        options = {"tolerance": tolerance, **budget_input(_FORM, 30, 50, "kind")}
    options["tilt"] = _FORM.switch(
        "Allow the sensitive attributes in training",
        "tilt",
        help=f"This allows tilting. {TERMS['tilt']} No alternative ever reads a sensitive column.",
    )
    can_keep = bool(champion.settings.monotone)
    options["monotone"] = can_keep & _FORM.switch(
        "Keep the stated directions",
        "monotone",
        disabled=not can_keep,
        help="Search only models under which doing better, such as paying more, never hurts. The "
        "recommended one is proved to. State the directions under Individuals, on the Audit page.",
    )
    options |= _recourse_input(champion)
    has_holdout = champion.holdout is not None and champion.settings.target in champion.people
    has_own_rows = has_holdout or champion.search is not None
    if champion.holdout is None and champion.search is None:
        _ask_training_rows(champion)
    names_columns = api.names_columns(champion)
    if not names_columns:
        options["columns"] = _columns_input(champion, "Those that are known before a decision")
    action = st.container()
    with st.expander("Groups", icon=":material/groups:"):
        policy_form(champion)
    with st.expander("Expert settings"):
        if names_columns:
            options["columns"] = _columns_input(champion, "The champion's own")
        options |= _expert(champion, can_split=not has_own_rows)
    with action, errors_as_messages():
        if action_button("Search for alternatives", type="primary", icon=":material/play_arrow:"):
            with st.spinner("Scoring the champion", show_time=True):
                show_search(fx.alternatives(champion, wait=False, **options))
            st.rerun()
    if champion.settings.sensitive:
        with finding, errors_as_messages():
            render(api.lowest_ratio(state.audit(champion)))


def _recourse_input(champion: api.Case) -> dict[str, Any]:
    can_ask = bool(champion.settings.actionable)
    about = f"{TERMS['locked_out']} State what people can change on the Options page."
    is_on = _FORM.switch("Report who is locked out", "recourse", disabled=not can_ask, help=about)
    if not (can_ask and is_on):
        return {}
    is_limited = _FORM.switch("Lock out no more than this model does", "limit-locked-out")
    return {"recourse": True, "max_locked_out": "champion" if is_limited else None}


def _ask_training_rows(champion: api.Case) -> None:
    training_rows_field(champion, champion.owner, lambda new: state.update(champion, **new))
    if champion.settings.training_rows is not False:
        st.caption("Where it can, the search refits the champion and compares on unseen rows.")


def _columns_input(champion: api.Case, placeholder: str) -> list[str] | None:
    readable = [n for n in champion.data.features if n not in champion.settings.sensitive]
    own, label = Form(f"alternatives.{champion.owner}"), "Columns that an alternative may read"
    labels = {name: champion.data.codebook.label(name) for name in readable}
    return own.choices(label, "columns", labels, [], placeholder=placeholder) or None


def _expert(champion: api.Case, *, can_split: bool) -> dict[str, Any]:
    own, options = Form(f"alternatives.{champion.owner}"), dict[str, Any]()
    grid = st.grid(2, min_column_width=250, gap="medium")
    with grid.cell():
        options["seed"] = seed_input(_FORM, None, placeholder="The model's own, or 42")
        options |= where_to_run(_FORM)
    with grid.cell():
        return options | (split_input(own, champion.data) if can_split else {})
