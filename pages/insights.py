"""What a study's trials say: whether to search on, what mattered, and how it compares."""

import streamlit as st

import fairexplain as fx
from fairexplain.dashboard import state
from fairexplain.dashboard.once import once
from fairexplain.dashboard.render import render, section_tabs
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import empty_page, heading, next_steps
from fairexplain.present.insights import comparison_table, sections

heading("Insights", "See what mattered in a search, and whether to search on.")
study = state.study()
st.markdown(f"**{escape(study.name)}**")
if study.candidates.empty:
    empty_page(
        "No trial has given a model yet.", {"pages/tradeoffs.py": "See how the study is going"}
    )


def comparison_view() -> None:
    studies = {other.id: other for other in state.trade_off_studies()}
    names = {key: f"{other.name} ({key})" for key, other in studies.items()}
    first = sorted(studies, key=lambda key: key != study.id)[:4]
    if chosen := st.multiselect("Studies", list(names), first, format_func=names.__getitem__):
        render([comparison_table(fx.compare_studies([studies[key] for key in chosen]))])


inputs = study.id, study.spec, study.progress.trials_done
insights = once(study.insights, inputs, doing="Reading the trials")
section_tabs(sections(insights), {"Compare studies": comparison_view})
next_steps({"pages/studies.py": "Add budget", "pages/audit.py": "Audit the selected candidate"})
