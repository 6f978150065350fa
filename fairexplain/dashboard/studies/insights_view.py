"""A study as a whole: whether to search on, and how it compares with others."""

from __future__ import annotations

import streamlit as st

from fairexplain.api.studies.comparison import compare_studies
from fairexplain.api.studies.study import Study, list_studies
from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.tables import percent_column, show_table
from fairexplain.dashboard.widgets import chart, csv_button
from fairexplain.fairness.wording import LABELS
from fairexplain.plots.growth import growth_chart
from fairexplain.search.insights.growth import advice, growth


def growth_view(study: Study) -> None:
    candidates = study.candidates
    grown = growth(study.trials, candidates)
    st.markdown(advice(grown, candidates))
    chart(growth_chart(grown), alt="Hypervolume over the study's running time")
    st.caption(
        "Hypervolume is the area under the front, from 0 for a guess to 1 for a model that is "
        "perfect on both objectives. A curve that has gone flat has little more to give."
    )
    csv_button(grown, "hypervolume")


def comparison_view(study: Study) -> None:
    studies = {other.id: other for other in list_studies()}
    names = {key: f"{other.name} ({key})" for key, other in studies.items()}
    first = list(dict.fromkeys([study.id, *studies]))[:4]
    chosen = st.multiselect("Studies", list(names), first, format_func=names.__getitem__)
    if not chosen:
        return
    table = compare_studies([studies[key] for key in chosen])
    columns = {
        "study": "Study",
        "model": "Model",
        "balanced_accuracy": percent_column("Balanced accuracy", TERMS["balanced_accuracy"]),
        "consistency": percent_column("Consistency", TERMS["consistency"]),
        "note": "Note",
        "standard_error": percent_column("Standard error", LABELS["standard_error"]),
        "varied": "Varied",
        "space": "Space",
    }
    if any(studies[key].spec.objective != "consistency" for key in chosen):
        columns |= {"objective": "Second objective", "fairness": percent_column("Its score")}
    show_table(table[list(columns)], columns)
    st.caption(
        "Each model's knee, on its own study's validation rows. Studies with other data or another "
        "seed are scored on other people, so a difference within a standard error or two is noise."
    )
    csv_button(table, "knees")
