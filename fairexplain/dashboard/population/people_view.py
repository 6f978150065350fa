"""A cohort's refused people, any of whom can be taken to Options."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.render import render, table_view
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.plots.labels import literal
from fairexplain.present.blocks import Chart
from fairexplain.present.cohort import people_chart, people_table

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def people_view(case: api.Case, cohort: api.KeptCohort | api.Survey) -> None:
    """The refused by their identifier, with their scores on the owner's scale."""
    results, scored_by = api.results_of(cohort), api.scored_by(case, cohort)
    for chart in people_chart(results):
        if scored_by is not None and isinstance(chart, Chart):
            render([replace(chart, draw=partial(_with_score_axis, chart, scored_by))])
        else:
            render([chart])
    table = people_table(results)
    picked = table_view(table, on_select="rerun", selection_mode="single-row-required").selection
    place = picked.rows[0] if picked.rows else 0
    rows = api.refused_rows(case, cohort)
    if rows is None:
        st.caption("The model has other people now, so Options cannot show those of this run.")
    else:
        _options_buttons(case, cohort, str(table.shown.index[place]), rows[place])


@errors_as_messages()
def _options_buttons(
    case: api.Case, cohort: api.KeptCohort | api.Survey, person: str, row: object
) -> None:
    """Options always has the model's own settings, so this says where the run's differ."""
    differing = case.changed_since(cohort.recorded, api.Affects.OPTIONS)
    label, icon = f"See the options of person {person}", ":material/arrow_forward:"
    if differing:
        said = f"Options has the model's own settings, which differ from this run's in {differing}."
        st.caption(escape(said))
        label += " under the model's settings"
    with st.container(horizontal=True):
        is_pressed = st.button(escape(label), icon=icon)
        if differing and isinstance(cohort, api.KeptCohort):
            can_take_limits = not api.has_limits_of(case, cohort)
            if can_take_limits and st.button("Use this run's limits, and see them", icon=icon):
                api.update_case(case, cohort=cohort.id)
                is_pressed = True
    if is_pressed:
        state.select(person=row)
        st.switch_page("pages/options.py")


def _with_score_axis(chart: Chart, case: api.Case) -> Figure:
    rule, name = case.require_model().rule, case.score_name.removeprefix("the ")
    is_share = rule is not None and rule.is_on_probability
    title = literal(name[:1].upper() + name[1:])
    return chart.draw().update_xaxes(title=title, tickformat=".0%" if is_share else "")
