"""One file for a model validator: the data, the choice, the audit, recourse and the limits."""

from functools import partial

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.audit.views import criteria_form
from fairexplain.dashboard.codebook_form import codebook_form
from fairexplain.dashboard.once import once
from fairexplain.dashboard.report_form import about_form, comments_form
from fairexplain.dashboard.widgets import empty_page, heading, next_steps, record_line
from fairexplain.present.names import file_name


def offer(html: str, title: str) -> None:
    st.download_button(
        "Download the report",
        html,
        file_name(f"report {title}", "html"),
        "text/html",
        type="primary",
        on_click="ignore",
        icon=":material/download:",
    )


def preview(html: str) -> None:
    st.iframe(html, height=900, alt="The report")


heading("Report", "Take the evidence away as one file, which opens anywhere and prints well.")
if not state.selected("candidate") and (search := api.without_alternative(state.alternatives())):
    offer(html := fx.report(search), search.name)
    preview(html)
    st.stop()
record = state.record()
if record.model is None and not record.settings.sensitive:
    empty_page(
        "A report needs a model, or past decisions with sensitive columns.",
        {"pages/search.py": "Search for models", "pages/models.py": "Bring your own model"},
    )
record_line(record)

steps = {}
if record.study is not None and not record.is_chosen:
    st.info(
        "This candidate has not been chosen, so the report is a draft without test scores. "
        "Making a report never looks at the test rows first.",
        icon=":material/info:",
    )
    steps["pages/tradeoffs.py"] = "Choose it, and give your reason"
cohort = None if record.model is None else api.current_cohort(record)
if cohort is not None and cohort.progress.is_active:
    st.info("A population run is still going, and is not in this report.", icon=":material/info:")
    steps["pages/population.py"] = "See how it is going"
elif record.model is not None and (cohort is None or cohort.status != "finished"):
    steps["pages/population.py"] = "Set what people can change, and explain everyone"
next_steps(steps)

about_form(record)
with st.spinner("Writing the report", show_time=True):
    audit, recourse = state.report_parts(record)
    html = once(
        lambda: api.written(record, audit, recourse), api.report_inputs(record), doing="Writing"
    )
offer(html, record.title)
shown, commented, judged, named = st.tabs(
    ["Preview", "Comments", "Thresholds", "Labels"], key="tab", on_change="rerun"
)
with shown:
    preview(html)
with commented:
    comments_form(record, api.findings_of(record, audit, recourse))
with judged:
    criteria_form(record)
if named.open:
    with named:
        codebook_form(record.owner, record.data, partial(state.update, record))
