"""A study's front as it grows, and the choice of a candidate."""

import pandas as pd
import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.studies.candidate_view import candidate_view
from fairexplain.dashboard.studies.front_view import front_table, front_view
from fairexplain.dashboard.studies.live import live_results
from fairexplain.dashboard.widgets import heading, next_steps

heading("Trade-offs", "Choose a model by what it gives up in accuracy for consistency.")
study = state.study()


def results(candidates: pd.DataFrame) -> None:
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


if state.alternatives():
    st.switch_page("pages/alternatives.py")
else:
    live_results(study, results)
