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
from fairexplain.dashboard.render import render
from fairexplain.dashboard.studies.search_form import budget_input, seed_input, split_input
from fairexplain.dashboard.text import errors_as_messages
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
        key = _FORM.choice("Search", "search", labels, key)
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
        options = {"tolerance": tolerance, **budget_input(_FORM, 30, "kind")}
    options["tilt"] = _FORM.switch(
        "Allow the sensitive attributes in training",
        "tilt",
        True,
        help=f"This allows tilting. {TERMS['tilt']} No alternative ever reads a sensitive column.",
    )
    has_holdout = champion.holdout is not None and champion.settings.target in champion.people
    has_own_rows = has_holdout or champion.search is not None
    if not has_own_rows:
        options["refit"] = _FORM.switch(
            "Compare with a refitted copy of the champion",
            "refit",
            help="This model has no holdout. If it was fitted on these rows, it looks better on "
            "them than it is. A scikit-learn classifier can be fitted again on the search's "
            "training rows, and a booster's own file cannot.",
        )
    action = st.container()
    with st.expander("Groups", icon=":material/groups:"):
        policy_form(champion, has_weights=False)
    with st.expander("Expert settings"):
        options |= _expert(champion, can_split=not has_own_rows)
    with action, errors_as_messages():
        if action_button("Search for alternatives", type="primary", icon=":material/play_arrow:"):
            with st.spinner("Scoring the champion", show_time=True):
                show_search(fx.alternatives(champion, wait=False, **options))
            st.rerun()
    if champion.settings.sensitive:
        with finding, errors_as_messages():
            render(api.lowest_ratio(state.audit(champion)))


def _expert(champion: api.Case, *, can_split: bool) -> dict[str, Any]:
    own = Form(f"alternatives.{champion.owner}")
    readable = [n for n in champion.data.features if n not in champion.settings.sensitive]
    label = "Columns that an alternative may read"
    columns = own.choices(label, "columns", readable, [], placeholder="The champion's own")
    options: dict[str, Any] = {"columns": columns or None}
    grid = st.grid(2, min_column_width=250, gap="medium")
    with grid.cell():
        options["seed"] = seed_input(_FORM, None, placeholder="The model's own, or 42")
        options |= where_to_run(_FORM)
    with grid.cell():
        return options | (split_input(own, champion.data) if can_split else {})
