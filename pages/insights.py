"""What a study's trials say: whether to search on, what mattered, and how it compares."""

import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.studies.insights_view import comparison_view, growth_view
from fairexplain.dashboard.studies.trials_view import importance_view, map_view, trials_view
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import empty_page, heading, lazy_tabs, next_steps

VIEWS = {
    "Trials": trials_view,
    "What mattered": importance_view,
    "Map": map_view,
    "Search on?": growth_view,
    "Compare studies": comparison_view,
}

heading("Insights", "See what mattered in a search, and whether to search on.")
study = state.study()
st.markdown(f"**{escape(study.name)}**")
if study.candidates.empty:
    empty_page(
        "No trial has given a model yet.", {"pages/tradeoffs.py": "See how the study is going"}
    )

lazy_tabs(VIEWS, study)
next_steps({"pages/studies.py": "Add budget", "pages/audit.py": "Audit the selected candidate"})
