"""The Report page's parts: what only the user can say, what is still to do, and the file."""

from __future__ import annotations

from collections.abc import Callable

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.render import verdicts_view
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import next_steps
from fairexplain.present.names import file_name


def offer(write: Callable[[], str], title: str) -> None:
    st.download_button(
        "Download the report",
        write,
        file_name(f"report {title}", "html"),
        "text/html",
        type="primary",
        on_click="ignore",
        icon=":material/download:",
    )


def preview(write: Callable[[], str]) -> None:
    with st.spinner("Writing the report", show_time=True):
        html = write()
    st.iframe(html, height=900, alt="The report")


def what_is_missing(case: api.Case) -> None:
    said, steps = [], {}
    if case.search is not None and not case.is_chosen:
        said.append(
            "This candidate has not been chosen, so the report is a draft without test scores."
        )
        steps["pages/tradeoffs.py"] = "Choose it, and give your reason"
    cohort = None if case.model is None else api.current_cohort(case)
    if cohort is not None and cohort.progress.is_active:
        said.append("A population run is still going, and is not in this report.")
        steps["pages/population.py"] = "See how it is going"
    elif case.model is not None and (cohort is None or cohort.status != "finished"):
        steps["pages/population.py"] = "Set what people can change, and explain everyone"
    if said:
        st.info(" ".join(said), icon=":material/info:")
    next_steps(steps)


def about_form(case: api.Case) -> None:
    left, right = st.columns([2, 1])
    left.text_area(
        "Purpose",
        placeholder="What the model is for",
        height=68,
        **state.setting(case, "purpose"),
    )
    right.text_input("Owner", placeholder="Who answers for it", **state.setting(case, "owner"))


def comments_form(case: api.Case) -> None:
    def comment(place: int) -> None:
        name, each = findings.whole["finding"].iloc[place], findings.items[place]
        st.text_input(
            f"Comment on {escape(each.title.lower())}",
            placeholder="Your comment, for the report",
            label_visibility="collapsed",
            **state.entry(case, "comments", name, each.comment),
        )

    with st.spinner("Measuring", show_time=True):
        findings = api.findings_of(case, *state.report_parts(case))
    verdicts_view(findings, comment)
