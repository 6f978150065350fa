"""A person's options: how much is known, a few in words, then all as a table and as charts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.letters import letter_button
from fairexplain.dashboard.once import once
from fairexplain.dashboard.options.deadline import Deadline
from fairexplain.dashboard.options.method_form import DISTANCES, cost_sliders
from fairexplain.dashboard.render import render, table_view
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart
from fairexplain.plots.option_lines import lines_chart
from fairexplain.plots.options import plane_chart, projections_chart, space_chart
from fairexplain.present import reasons
from fairexplain.present.answer import featured, least_effort, options_table, status
from fairexplain.present.blocks import Block, Chart, Notes, Table, mapped
from fairexplain.present.terms import TERMS

#: Each view's chart, and the fewest, the usual and the most variables that it takes.
_VIEWS: dict[str, tuple[Any, int, int, int | None]] = {
    "2D": (plane_chart, 1, 2, 2),
    "3D": (space_chart, 3, 3, 3),
    "Projections": (projections_chart, 2, 3, 5),
    "Parallel coordinates": (lines_chart, 2, 7, None),
}


def options_view(case: api.Case, person: api.Person, details: DeltaGenerator) -> None:
    """The finding and the letter go where this is called, and the rest in ``details``."""
    # Costs only rank a whole set, so there they must not cause a new search.
    asked = case.changed(costs=None) if case.settings.distance == "each" else case
    deadline = Deadline(case, person)
    answer, question = _answer(asked, person, deadline)
    if answer.status in ("partial", "not_found") and not answer.cut_short:
        answer, question = _answer(case, person, deadline)
    ranking = finding_view(case, answer, deadline)
    letter_button(case, person)
    with details:
        details_view(case, person, ranking, question, deadline)
        inputs = question, answer.rows.to_numpy().tolist() if answer.cut_short else None
        holding = once(answer.holding, inputs, doing="Checking whether the advice holds")
        render(_named_after(person, holding))


def _answer(case: api.Case, person: api.Person, deadline: Deadline) -> tuple[api.Answer, object]:
    values = person.values(case.data)
    question = case.key(api.Affects.OPTIONS), values
    search = partial(fx.explain, case, values, work=case.settings.work, seconds=deadline.seconds)
    return deadline.search(search, question, doing="Looking for options"), question


def finding_view(
    case: api.Case, answer: api.Answer, deadline: Deadline, remarks: pd.DataFrame | None = None
) -> api.Ranking:
    """Show the answer's status and its best few options, and return them all in their order."""
    render(status(answer))
    ranking = answer.ranking(case.settings.costs, case.settings.total, remarks)
    render(featured(ranking) if len(answer.rows) else ())
    if len(answer.rows) and answer.has_cut_ranges(ranking.featured):
        deadline.mark_cut_short()
    return ranking


def details_view(
    case: api.Case,
    person: api.Person,
    ranking: api.Ranking,
    question: object,
    deadline: Deadline,
    name: str = "options",
) -> None:
    """``question`` is all that determines the answer, and ``name`` the stem of its CSV file."""
    answer: Any = ranking.answer
    if len(answer.rows):
        box = cost_sliders(case)
        if case.settings.distance == "each":
            box.segmented_control(
                "Rank by",
                ["weighted", "euclidean"],
                required=True,
                format_func=DISTANCES.__getitem__,
                **state.setting(case, "rank_by"),
            )
        table = options_table(ranking, _file_stem(name, person))
        table_view(table, height="auto" if len(answer.rows) < 8 else 315)
        _charts(ranking)
    elif answer.status != "already_met":
        render([Notes(least_effort(ranking))])
        found = deadline.search(
            answer.diagnose, question, doing="Looking for what would open a way"
        )
        render(_named_after(person, answer.diagnosis(found)))


def reasons_view(case: api.Case, person: api.Person) -> None:
    """The reasons for the real decision, as in the letter, whatever outcome is explored."""
    st.subheader("Why this decision", anchor=False, help=TERMS["reasons"])
    real, values = api.for_real_decision(case), person.values(case.data)
    # No limit changes the reasons, so a new limit must not have them weighed again.
    settings = real.settings
    inputs = real.key(), real.data.codebook, settings.desired, settings.tolerance, values
    found = once(lambda: api.attribution_of(real, values), inputs, doing="Weighing the reasons")
    names = [action.name for action in settings.actionable]
    render(_named_after(person, reasons.blocks(found, values, names, case.data)))


def _named_after(person: api.Person, blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks, with the person's identifier in the name of each CSV file."""

    def renamed(block: Block) -> Block:
        if isinstance(block, Table):
            return replace(block, name=_file_stem(block.stem, person))
        if isinstance(block, Chart) and block.csv is not None:
            table, stem, *label = block.csv
            return replace(block, csv=(table, _file_stem(stem, person), *label))
        return block

    return mapped(renamed, blocks)


def _file_stem(content: str, person: api.Person) -> str:
    return f"{content} typed in" if person.row is None else f"{content} {person.reference}"


def _charts(ranking: api.Ranking) -> None:
    names, answer = ranking.axes, ranking.answer
    views = [view for view, (_, fewest, _, _) in _VIEWS.items() if len(names) >= fewest]
    with st.container(horizontal=True, vertical_alignment="top"):
        view = st.segmented_control("View", views, default="2D", required=True, key="view")
        draw, fewest, usual, most = _VIEWS[view]
        shown = st.multiselect(
            "Axes",
            names,
            names[:usual],
            format_func=answer.codebook.label,
            max_selections=most,
            select_all=False,
            wrap=True,
        )
    if len(shown) < fewest:
        st.info(f"This view needs {fewest} or more axes. Add one above.", icon=":material/info:")
        return
    chart(draw(ranking, shown), alt="The options and the person. The table above lists them.")
    for name in shown:
        if answer.kinds[name] == "numeric" and answer.own_values[name].hasnans:
            st.caption(
                escape(f"The person has no {name}, so only options that set it are on its axis.")
            )
    if len(shown) < len(names):
        st.caption("Options that differ only in other variables lie on top of each other here.")
