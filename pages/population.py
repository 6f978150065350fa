"""Recourse for everyone whom a model refuses, by sensitive group."""

import streamlit as st

from fairexplain.api.cohort_subject import cohorts_of, settings_in_words
from fairexplain.dashboard import cohort_view, state
from fairexplain.dashboard.cohort_comparison import comparison_view
from fairexplain.dashboard.cohort_runs import cohort_form, cohort_status, picked, runs_view
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import empty_page, heading, next_steps

VIEWS = {
    "Groups": cohort_view.groups_view,
    "What helps": cohort_view.actions_view,
    "Does the advice hold?": cohort_view.holds_view,
    "People": cohort_view.people_view,
}
COMPARISON = "Compare candidates"

heading("Population", "See who has a way to turn their refusal, and who has none.")
top, shown = st.container(), set[str]()
if not (state.selected("study") or state.selected("model")):
    runs_view(shown)
    with top:
        empty_page(
            "There is no model to ask yet.",
            {"pages/search.py": "Search for models", "pages/models.py": "Bring your own model"},
        )

subject = state.subject()
st.markdown(f"**{escape(subject.label)}**")
for caution in subject.cautions:
    st.warning(escape(caution), icon=":material/warning:")
cohorts = cohorts_of(subject)
with st.expander("New run", icon=":material/add:") if cohorts else st.container():
    cohort_form(subject)

if cohorts:
    cohort = picked(subject, cohorts)
    shown.add(cohort.id)
    progress = cohort_status(cohort)
    st.caption(escape(settings_in_words(cohort._record.about)))
    results = cohort_view.results_of(cohort)
    if progress.is_active:
        st.caption("The results appear when it ends. It goes on without this tab.")
    elif results.summary["refused"]:
        cohort_view.headline_view(results)
        names = [*VIEWS, *[COMPARISON] * (subject.study is not None)]
        for name, tab in zip(
            names, st.tabs(names, key="cohort-view", on_change="rerun"), strict=True
        ):
            with tab:
                if tab.open and name in VIEWS:  # only the open tab is computed
                    VIEWS[name](results)
                elif tab.open and subject.study is not None:
                    comparison_view(subject.study, cohort, shown)
        next_steps({"pages/report.py": "Make the report"})
    elif progress.status == "finished":
        st.info("Everyone has the desired outcome already.", icon=":material/info:")
runs_view(shown)
