"""The choices that start a search for alternatives to the open model."""

from __future__ import annotations

from typing import Any

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.audit.form import sensitive_input
from fairexplain.dashboard.audit.policy_form import policy_form
from fairexplain.dashboard.jobs import where_to_run
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.studies.search_form import budget_input, split_input
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.present.terms import TERMS


def search_form(champion: api.Record) -> None:
    memory = Memory(f"{champion.id}/alternatives")
    sensitive_input(champion)
    policy_form(champion, has_weights=False)
    options: dict[str, Any] = {}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        options["tolerance"] = tolerance_input(
            value=api.DEFAULT_TOLERANCE, **memory.widget("tolerance")
        )
        options |= budget_input(30, "kind")
    options["tilt"] = st.toggle(
        "Allow the sensitive attributes in training",
        True,
        help=f"This allows tilting. {TERMS['tilt']} No alternative ever reads a sensitive column.",
        **memory.widget("tilt"),
    )
    has_holdout = champion.holdout is not None and champion.settings.target in champion.people
    has_own_rows = has_holdout or champion.study is not None
    if not has_own_rows:
        options["refit"] = st.toggle(
            "Compare with a refitted copy of the champion",
            help="This model has no holdout. If it was fitted on these rows, it looks better on "
            "them than it is. A scikit-learn classifier can be fitted again on the search's "
            "training rows, and a booster's own file cannot.",
            **memory.widget("refit"),
        )
    with st.expander("Expert settings"):
        options |= _expert(champion, memory, can_split=not has_own_rows)
    if st.button("Search for alternatives", type="primary", icon=":material/play_arrow:"):
        with errors_as_messages(), st.spinner("Scoring the champion", show_time=True):
            state.select_study(fx.alternatives(champion, wait=False, **options))
            st.rerun()


def tolerance_input(**widget: Any) -> float:
    look: dict[str, Any] = {"step": 0.005, "format": "%.3f", "width": 170}
    return st.number_input("Tolerance (AUC)", 0.0, 0.5, help=TERMS["tolerance"], **look, **widget)


def earlier_searches(champion: api.Record) -> None:
    searches = api.searches_of(champion)
    if searches:
        st.subheader("Earlier searches", anchor=False)
    for study in searches:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Open", key=f"open-{study.id}", on_click=state.select_study, args=(study,))
            about = f"{api.created_at(study):%Y-%m-%d %H:%M} · {study.progress.words}"
            st.markdown(f"{escape(study.name)} :gray[· {about}]")


def _expert(champion: api.Record, memory: Memory, *, can_split: bool) -> dict[str, Any]:
    readable = [n for n in champion.data.features if n not in champion.settings.sensitive]
    columns = st.multiselect(
        "Columns that an alternative may read",
        readable,
        placeholder="The champion's own",
        wrap=True,
        **memory.widget("columns"),
    )
    options: dict[str, Any] = {"columns": columns or None}
    grid = st.grid(2, min_column_width=250, gap="medium")
    with grid.cell():
        options["seed"] = st.number_input("Seed", 0, 2**31 - 1, 42, **memory.widget("seed"))
        options |= where_to_run("alternatives")
    with grid.cell():
        return options | (split_input(champion.id, champion.data) if can_split else {})
