"""The controls of an audit's tabs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.audit.challenger_view import challenger_view
from fairexplain.dashboard.audit.people_view import pairs_view, people_view
from fairexplain.dashboard.fields import bound, bound_choice
from fairexplain.dashboard.own import upload
from fairexplain.dashboard.own.added_rows import add_rows_form


def views(case: api.Case, audit: api.Audit) -> dict[str, Callable[[], None]]:
    return {
        "Findings": partial(_findings, case),
        "Individuals": partial(_individuals, case, audit),
        "Soundness": partial(_over_time, case),
        "Challenger": partial(challenger_view, case, audit),
    }


def criteria_form(case: api.Case) -> None:
    st.caption("The defaults are conventions. Set those of your own policy.")
    grid = st.grid(4, min_column_width=210)
    for name, each in api.CRITERIA.items():
        stated = case.settings.criteria.get(name)
        grid.cell().number_input(
            f"{each.label}, at {'least' if each.is_least else 'most'}",
            value=None,
            step=0.01,
            format="%g",
            placeholder=f"{each.default:g}",
            **state.entry(case, "criteria", name, stated),
        )


def _findings(case: api.Case) -> None:
    with st.expander("Thresholds", icon=":material/tune:"):
        criteria_form(case)


def _individuals(case: api.Case, audit: api.Audit) -> None:
    if audit.affected is not None:
        _directions(case)
    pairs_view(audit, case.data.codebook.label)
    if comment := case.settings.comments.get("pairs"):
        st.text_input(
            "Your comment on the pairs", **state.entry(case, "comments", "pairs", comment)
        )
    people_view(case, audit)


def _directions(case: api.Case) -> None:
    """Choose the columns that get better upward, and those that get better downward."""
    data, stated = case.data, case.settings.monotone

    def write(direction: str, chosen: list[str]) -> None:
        now = api.current(case).settings.monotone
        others = {name: way for name, way in now.items() if way != direction}
        state.update(case, monotone=others | dict.fromkeys(chosen, direction))

    labels = {name: data.codebook.label(name) for name in api.directable_columns(case)}
    with st.expander("What counts as doing better?", not stated, icon=":material/signpost:"):
        for direction, words in (("up", "Higher is better"), ("down", "Lower is better")):
            chosen = [name for name, way in stated.items() if way == direction]
            key = f"{case.owner}/monotone/{direction}"
            tie = bound_choice(key, labels, chosen, partial(write, direction))
            st.multiselect(words, placeholder="No column", wrap=True, **tie)
        st.caption("At first these are the directions in which advice may move a variable.")


def _over_time(case: api.Case) -> None:
    if case.search is None:
        _baseline(case)
        add_rows_form(case)


def _baseline(case: api.Case) -> None:
    usable = {upload.KEY, *fx.list_datasets()} - {case.id}
    stored = {key: name for key, name in upload.choices().items() if key in usable}
    is_stated = case.settings.baseline is not None
    options = {"own": "The copy that is kept"} if is_stated else {}

    def write(key: str | None) -> None:
        rows = upload.data() if key == upload.KEY else key and state.dataset(key)
        state.update(case, baseline=rows)

    st.selectbox(
        "Earlier rows, for stability",
        [*options, *stored],
        None,
        (options | stored).__getitem__,
        placeholder="The model's own data" if case.holdout and not case.extends_data else "None",
        help="Any table from Your data. A copy of it is kept with these settings.",
        **bound(f"{case.owner}/baseline", "own" if is_stated else None, write),
    )
