"""A study's front as it grows, and the choice of a candidate."""

import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.jobs import status_line
from fairexplain.dashboard.studies.candidate_view import candidate_view
from fairexplain.dashboard.studies.front_view import front_table, front_view, missing_models
from fairexplain.dashboard.studies.snapshot import Snapshot
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import heading, next_steps

heading("Trade-offs", "Choose a model by what it gives up in accuracy for consistency.")
study = state.study()
before, snapshot = study.progress, Snapshot(study)


@st.fragment(run_every=1.5 if before.is_active else None)
@errors_as_messages()
def results() -> None:
    st.markdown(f"**{escape(study.name)}**")
    status_line(study, before)
    candidates = snapshot.candidates()
    if candidates.empty:
        if study.status == "queued":
            st.caption("It starts as soon as the cores are free of other searches and runs.")
        elif before.is_active:
            st.caption("The first models appear in a few seconds. The search goes on if you leave.")
        elif before.trials_failed:
            with errors_as_messages():
                study.recommend()  # says why there is nothing
            next_steps(
                {"pages/studies.py": "See the failed trials", "pages/search.py": "Search again"}
            )
        else:
            st.caption("No trial has finished. Resume the study, or add to its budget.")
            next_steps({"pages/studies.py": "Add budget"})
        return
    if not before.is_active:
        missing_models(study.spec, candidates)
    selected = front_view(study, candidates)
    if selected is not None:
        candidate_view(study, selected)
        next_steps(
            {
                "pages/options.py": "See a refused person's options",
                "pages/audit.py": "Audit it",
                "pages/insights.py": "See whether to search on",
            }
        )
    front_table(candidates, study.spec)


results()
