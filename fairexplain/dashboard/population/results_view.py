"""What a cohort found: its headline, and then its tables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.headline import Headline
from fairexplain.dashboard.jobs import live_status, progress_line
from fairexplain.dashboard.once import once
from fairexplain.dashboard.options.person_view import decisions_of
from fairexplain.dashboard.population.comparison_view import comparison_view
from fairexplain.dashboard.population.people_view import people_view
from fairexplain.dashboard.population.runs_view import run_button
from fairexplain.dashboard.render import section_tabs
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import main_step, small_print
from fairexplain.errors import FairexplainError
from fairexplain.present.blocks import Block, Notes


def results_view(
    case: api.Case, cohort: api.KeptCohort, shown: set[str], top: Headline, details: DeltaGenerator
) -> None:
    """``shown`` are the cohorts whose status is on the page. This adds to them."""
    out_of_date = api.why_out_of_date(case, cohort)
    if out_of_date:
        top.warn([out_of_date])
        _out_of_date_view(case, cohort)
    shown.add(cohort.id)
    progress = cohort.progress
    if progress.status != "finished":
        live_status(cohort)
    if progress.is_active or not progress.people_done:
        running = "The results appear when this run ends. It goes on without this tab."
        top.say(running if progress.is_active else "This run has no results yet.")
        small_print("What it asks", [cohort.in_words])
        return
    inputs = cohort.id, cohort.stored.created, progress.people_done
    read = once(lambda: cohort, inputs, doing="Opening the run")  # it keeps its tables
    headline, *sections = read.sections()
    blocks = once(lambda: list(headline.blocks()), inputs, doing="Reading the results")
    top.show(_with_one_gap(blocks), [cohort.in_words])
    if progress.status == "finished" and not out_of_date:
        with top.main_action:
            main_step("Make the report", "pages/report.py", "description")
    views: dict[str, Callable[[], None]] = {"People": partial(people_view, case, read)}
    if case.search is not None:
        study = state.opened_study(case.search.id)
        views["Compare candidates"] = partial(comparison_view, study, cohort, shown)
    if sections:
        with details:
            section_tabs(sections, views)


@errors_as_messages()
def survey_view(case: api.Case, top: Headline, details: DeltaGenerator) -> None:
    """The same for a model with no run: what its report has too, found while the page waits."""
    with progress_line() as show:
        survey = state.survey(case, show)
    headline, *sections = survey.sections()
    top.show(_with_one_gap(headline.blocks()), [survey.in_words])
    st.session_state["surveyed"] = case.key(api.Affects.COHORT)
    with top.main_action:
        if survey.sampled_from:
            run_button(case, "survey", f"Explain all {survey.sampled_from:,} people")
        else:
            main_step("Make the report", "pages/report.py", "description")
    views = {} if survey.sampled_from else {"People": partial(people_view, case, survey)}
    if sections:
        with details:
            section_tabs(sections, views)


def count_refused(case: api.Case, top: Headline) -> None:
    """Open on how many are refused, which is known long before their ways out are."""
    if st.session_state.get("surveyed") == case.key(api.Affects.COHORT):
        return  # the sentence would flicker at every click
    with suppress(FairexplainError):  # the search for those says what is wrong
        top.say(decisions_of(case, case.settings.desired).in_words)


def _with_one_gap(headline: Iterable[Block]) -> Iterator[Block]:
    """Keep the first gap between groups in the banner, and fold the others away."""
    for block in headline:
        if isinstance(block, Notes) and block.warnings and len(block.items) > 1:
            first, *others = block.items
            more = f"The tab Groups has this gap and {len(others)} more."
            yield Notes([f"{first} {more}"], warnings=True)
            yield Notes(others, label="More gaps")
        else:
            yield block


@errors_as_messages()
def _out_of_date_view(case: api.Case, cohort: api.KeptCohort) -> None:
    about = (
        "What can change, the limits, the rules and the method of this run replace the model's "
        "own, on every page."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        if case.settings.actionable and api.current_cohort(case) is None:
            run_button(case, "again", "Explain everyone again")
        if api.has_limits_of(case, cohort):
            return
        if st.button("Use this run's limits", help=about, icon=":material/rule:"):
            api.update_case(case, cohort=cohort.id)
            st.rerun()
