"""The Report page's parts: what only the user can say, what is still to do, and the file."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.downloads import download_button, stored_before_download
from fairexplain.dashboard.headline import Headline
from fairexplain.dashboard.jobs import live_status, progress_line
from fairexplain.dashboard.own.file_view import kept_file
from fairexplain.dashboard.population.runs_view import run_button
from fairexplain.dashboard.render import STATUSES, figure_cards, verdicts_view
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import next_steps
from fairexplain.errors import FairexplainError
from fairexplain.present.blocks import Figures, KeyFigure, Verdicts
from fairexplain.present.names import file_name


def offer(write: Callable[[], str], title: str) -> None:
    """The button that downloads the report, which ``write`` makes."""
    file = file_name(f"report {title}", "html")
    look = {"type": "primary", "icon": ":material/download:"}
    download_button("Download the report", write, file, key=f"report/{title}", **look)


def preview(write: Callable[[], str]) -> None:
    with st.spinner("Writing the report", show_time=True):
        html = write()
    st.iframe(html, height=900, alt="The report")


def what_is_missing(case: api.Case, top: Headline) -> None:
    """Say what the report lacks or holds out of date, and link to the pages that mend that."""
    steps = {}
    if case.search is not None and not case.is_chosen:
        top.warn(
            ["This candidate has not been chosen, so the report is a draft with no test scores."]
        )
        steps["pages/tradeoffs.py"] = "Choose it, and give your reason"
    if case.model is not None and not case.settings.actionable:
        steps["pages/population.py"] = "Set what people can change"
    if reason := api.why_reported_search_is_out_of_date(case):
        top.warn([reason])
        steps["pages/alternatives.py"] = "Search for alternatives again"
    with top.actions:
        next_steps(steps)


def previous_form(case: api.Case) -> api.PreviousReport | None:
    """The upload of the last report, whose findings then stand beside the new ones."""
    key = f"{case.id}/previous report"
    with st.expander("Set it beside the last report", icon=":material/compare:"):
        about = (
            "The HTML file as it was downloaded. Only its findings are read, and it is not kept."
        )
        file = kept_file("The last report", key, lambda file: file, about)
        with errors_as_messages():
            return None if file is None else api.previous_from_bytes(file.getvalue())
    return None


def case_preview(case: api.Case, previous: api.PreviousReport | None) -> None:
    """The preview of a model's report, with the progress of its recourse meanwhile."""
    if case.model is not None and api.finished_cohort(case) is None:
        # The report says why, if there is no recourse.
        with suppress(FairexplainError), progress_line() as show:
            state.survey(api.for_real_decision(case), show)
        _offer_whole_run(case)
    preview(partial(state.report, case, previous))


def _offer_whole_run(case: api.Case) -> None:
    """If the report's recourse is of a sample, say so, and offer a run of everyone."""
    _, recourse = state.report_parts(case)
    if not recourse.is_sample:
        return
    real = api.for_real_decision(case)
    cohort = api.current_cohort(real)
    with st.container(horizontal=True, vertical_alignment="center"):
        if cohort is None:
            run_button(real, "report", "Explain everyone", is_main=False)
        st.caption(
            "Recourse in this report is of a random sample, since everyone would take more than "
            "about a minute. It covers everyone once a run of them has finished."
        )
    if cohort is not None:
        live_status(cohort)


def count_findings(place: DeltaGenerator, findings: Verdicts | None = None) -> None:
    """Show how many findings have each status. With none yet, the figures keep their room."""
    statuses = [] if findings is None else [each.status for each in findings.items]
    unknown = "\N{HORIZONTAL ELLIPSIS}"
    figures = [
        KeyFigure(status, str(statuses.count(status)) if statuses else unknown)
        for status in STATUSES
    ]
    with place:
        figure_cards(Figures("Findings", figures))


def outdated_comments(findings: Verdicts) -> list[str]:
    """A warning, if any finding's comment was written about another figure."""
    titles = [f'"{each.title}"' for each in findings.items if each.comment_warning]
    said = f"The report marks your comment on {', '.join(titles)}. Check it under Comments."
    return [said] if titles else []


def about_form(case: api.Case) -> None:
    """The fields for what the model is for, and for who answers for it."""
    purpose, owner = (stored_before_download(state.setting(case, n)) for n in ("purpose", "owner"))
    left, right = st.columns([2, 1])
    left.text_area("Purpose", placeholder="What the model is for", height=68, **purpose)
    right.text_input("Owner", placeholder="Who answers for it", **owner)


def comments_form(case: api.Case) -> None:
    """Each finding with a field for a comment, which is marked if it is about another figure."""

    def confirm(name: str) -> None:
        api.confirm_comment(case, name)

    def comment(place: int) -> None:
        name, finding = findings.whole["finding"].iloc[place], findings.items[place]
        st.text_input(
            f"Comment on {escape(finding.title.lower())}",
            placeholder="Your comment, for the report",
            label_visibility="collapsed",
            **stored_before_download(state.entry(case, "comments", name, finding.comment)),
        )
        if not finding.comment_warning:
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f":orange[:material/history:] {escape(finding.comment_warning)}")
            st.button(
                "It still holds",
                key=f"{case.id}/holds/{name}",
                on_click=confirm,
                args=(name,),
                help="The report then shows the comment with no mark. Rewriting it does so too.",
                icon=":material/check:",
            )

    with st.spinner("Measuring", show_time=True):
        findings = api.findings_of(case, *state.report_parts(case))
    verdicts_view(findings, comment)
