"""A person's options: the verdict, the explorer, and then all options as a table and charts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.concurrency import cached_property
from fairexplain.dashboard.once import once
from fairexplain.dashboard.options.deadline import Deadline
from fairexplain.dashboard.options.explorer import explorer_view
from fairexplain.dashboard.render import render, table_view
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart
from fairexplain.plots.option_lines import lines_chart
from fairexplain.plots.options import projections_chart
from fairexplain.present import reasons
from fairexplain.present.answer import featured, options_table, small_print, status
from fairexplain.present.blocks import Block, Chart, Row, Table, mapped
from fairexplain.present.terms import TERMS

#: Each further chart of the options, with the usual and the most variables that it takes.
_CHARTS: dict[str, tuple[Any, int, int | None]] = {
    "Projections": (projections_chart, 3, 5),
    "Parallel coordinates": (lines_chart, 7, None),
}


@dataclass(frozen=True, eq=False)
class Explained:
    """One person with an answer, as a page shows them."""

    case: api.Case
    person: api.Person
    answer: api.Answer
    #: All that determines the answer.
    question: object
    deadline: Deadline
    #: Further columns for the table of options.
    remarks: pd.DataFrame | None = None

    @cached_property
    def ranking(self) -> api.Ranking:
        settings = self.case.settings
        return self.answer.ranking(settings.costs, settings.total, self.remarks)


def explain(case: api.Case, person: api.Person) -> Explained:
    # Costs only rank a whole set, so there they must not cause a new search.
    asked = case
    if case.settings.costs and case.settings.distance == "each":
        asked = case.reused("without costs", lambda: case.asking(costs=None))
    deadline = Deadline(case, person)
    answer, question = _answer(asked, person, deadline)
    if answer.status in ("partial", "not_found") and not answer.cut_short:
        answer, question = _answer(case, person, deadline)
    return Explained(case, person, answer, question, deadline)


def _answer(case: api.Case, person: api.Person, deadline: Deadline) -> tuple[api.Answer, object]:
    values = person.values(case.data)
    question = case.key(api.Affects.OPTIONS), values
    search = partial(fx.explain, case, values, work=case.settings.work, seconds=deadline.seconds)
    return deadline.search(search, question, doing="Looking for options"), question


def finding_view(explained: Explained, decided: api.DecisionTable) -> None:
    """The verdict with the least effort or the nearest miss, the explorer, and other options."""
    answer, ranking, deadline = explained.answer, explained.ranking, explained.deadline
    render([status(answer)])
    ways = st.container()
    least, *others = featured(ranking).cells if len(answer.rows) else [[]]
    with ways:
        render(least[:1])
    explorer_view(explained.case, explained.person, decided, answer, ranking)
    if others:
        render([Row(others, bordered=True)])
    if len(answer.rows) and answer.has_cut_ranges(ranking.featured):
        deadline.mark_cut_short()
    if notes := [*answer.notes, *small_print(ranking)]:
        st.caption(escape(" ".join(notes)))
    if answer.status in ("impossible", "not_found"):
        with ways:  # last, since it runs further searches
            doing = "Looking for what would open a way"
            found = deadline.search(answer.diagnose, explained.question, doing=doing)
            diagnosis = list(_named_after(explained.person, answer.diagnosis(found, most=1)))
            render(block for block in diagnosis if not isinstance(block, Table))
        render(block for block in diagnosis if isinstance(block, Table))  # below the map


def all_options_view(explained: Explained, name: str = "options") -> None:
    """``name`` is the stem of the table's CSV file."""
    answer, person = explained.answer, explained.person
    table = options_table(explained.ranking, _file_stem(name, person))
    table_view(table, height="auto" if len(answer.rows) < 8 else 315)
    _charts(explained.ranking)
    inputs = explained.question, answer.rows.to_numpy().tolist() if answer.cut_short else None
    holding = once(answer.holding, inputs, doing="Checking whether the advice holds")
    render(_named_after(person, holding))


def reasons_view(case: api.Case, person: api.Person) -> None:
    """The reasons for the real decision, as in the letter, whatever outcome is explored."""
    st.caption(TERMS["reasons"])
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
    """Views of the options on more variables than a map has, for whoever asks."""
    names, answer = ranking.axes, ranking.answer
    if len(names) < 3:
        return
    with st.container(horizontal=True, vertical_alignment="top"):
        view = st.segmented_control("Draw them as", list(_CHARTS), key="options chart")
        if view is None:
            return
        draw, usual, most = _CHARTS[view]
        shown = st.multiselect(
            "Axes",
            names,
            names[:usual],
            format_func=answer.codebook.label,
            max_selections=most,
            select_all=False,
            wrap=True,
        )
    if len(shown) < 2:
        st.info("This view needs 2 or more axes. Add one above.", icon=":material/info:")
        return
    chart(draw(ranking, shown), alt="The options and the person. The table above lists them.")
    for name in shown:
        if answer.kinds[name] == "numeric" and answer.own_values[name].hasnans:
            label = escape(answer.codebook.label(name))
            st.caption(f"The person has no {label}, so only options that set it are on its axis.")
    if len(shown) < len(names):
        st.caption("Options that differ only in other variables lie on top of each other here.")
