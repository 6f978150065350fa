"""One file for a model validator: the data, the choice, the audit, recourse and the limits."""

import streamlit as st

from fairexplain.api.cohorts.of_subject import cohorts_of, reported_cohort
from fairexplain.dashboard import state
from fairexplain.dashboard.once import once
from fairexplain.dashboard.widgets import empty_page, heading, next_steps, subject_line
from fairexplain.exports.names import file_name
from fairexplain.exports.report import report_inputs, report_of

heading("Report", "Take the evidence away as one file, which opens anywhere and prints well.")
subject = state.subject()
if subject.model is None and (subject.data.favorable is None or not subject.data.sensitive):
    empty_page(
        "A report needs a model, or past decisions with a favorable value and sensitive columns.",
        {"pages/search.py": "Search for models", "pages/models.py": "Bring your own model"},
    )
subject_line(subject)

steps = {}
if subject.open_parts == ["validation"]:
    st.info(
        "This candidate has not been chosen, so the report is a draft without test scores. "
        "Making a report never looks at the test rows first.",
        icon=":material/info:",
    )
    steps["pages/tradeoffs.py"] = "Choose it, and give your reason"
if any(cohort.progress.is_active for cohort in cohorts_of(subject)):
    st.info("A population run is still going, and is not in this report.", icon=":material/info:")
    steps["pages/population.py"] = "See how it is going"
elif subject.model is not None and reported_cohort(subject) is None:
    steps["pages/population.py"] = "Set what people can change, and explain everyone"
next_steps(steps)

html = once(lambda: report_of(subject), report_inputs(subject), doing="Writing the report")
st.download_button(
    "Download the report",
    html,
    file_name(f"report {subject.title}", "html"),
    "text/html",
    type="primary",
    on_click="ignore",
    icon=":material/download:",
)
st.iframe(html, height=900, alt="The report")
