"""A study's front as it grows, and the choice of a candidate."""

import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.candidate_view import candidate_view
from fairexplain.dashboard.front_view import front_table, front_view
from fairexplain.dashboard.study_status import study_status
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import heading, next_steps

heading("Trade-offs", "Choose a model by what it gives up in accuracy for consistency.")
study = state.study()
was_active = study.progress.is_active


@st.fragment(run_every=1.5 if was_active else None)
@errors_as_messages()
def results() -> None:
    progress = study.progress
    if progress.is_active != was_active:
        st.rerun()
    st.markdown(f"**{escape(study.name)}**")
    study_status(study, progress)
    candidates = study.candidates
    if candidates.empty:
        if not progress.is_active:
            study.recommend()  # says why there is nothing
        st.caption("The first models appear in a few seconds. The search goes on if you leave.")
        return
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
    front_table(candidates)


results()
