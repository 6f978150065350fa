"""What a study's trials say about its search."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from fairexplain.api.studies.comparison import compare_studies
from fairexplain.api.studies.study import Study, list_studies
from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.tables import percent_column
from fairexplain.dashboard.widgets import chart, csv_button
from fairexplain.fairness.wording import LABELS
from fairexplain.models.families import FAMILIES
from fairexplain.plots.growth import growth_chart
from fairexplain.plots.landscape import landscape_chart
from fairexplain.plots.parallel import parallel_chart
from fairexplain.plots.ranking import ranking_chart
from fairexplain.search.insights.growth import advice, growth
from fairexplain.search.insights.importance import LEAST_TO_RANK, WEAKLY_EXPLAINED, importance
from fairexplain.search.insights.landscape import LEAST_TO_MAP, landscape, trial_map
from fairexplain.search.insights.settings import Tried

_LOSSES = {
    "consistency": "Inconsistency",
    "demographic_parity": LABELS["demographic_parity_gap"],
    "equalized_odds": LABELS["equalized_odds_gap"],
}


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


def hyperparameters_view(study: Study) -> None:
    candidates, spec = study.candidates, study.spec
    finished = [model for model in spec.models if (candidates["model"] == model).any()]
    model = st.pills(
        "Model",
        finished,
        default=finished[0],
        required=True,
        format_func=lambda m: FAMILIES[m].label,
    )
    tried = Tried.of(study.trials, candidates, spec, str(model))
    st.subheader("What each trial tried", anchor=False, help=TERMS["trial"])
    chart(parallel_chart(tried, str(model)), alt="Each trial's hyperparameters and scores")
    st.caption(
        "A trial is scored by its most accurate candidate with no blend, since a blend would hide "
        "what the hyperparameters do. It is bold if any of its candidates is on this model's front."
    )
    csv_button(tried.table, "trials")
    key = study.id, model, len(tried)
    _importance_view(tried, _importance(tried, key))
    st.subheader("The map of the search", anchor=False)
    if len(tried) < LEAST_TO_MAP:
        st.caption(f"A map needs at least {LEAST_TO_MAP} finished trials of this model.")
    else:
        _map_view(_trial_map(tried, key), spec.objective)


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
    st.dataframe(table[list(columns)], hide_index=True, column_config=columns, placeholder="")
    st.caption(
        "Each model's knee, on its own study's validation rows. Studies with other data or another "
        "seed are scored on other people, so a difference within a standard error or two is noise."
    )
    csv_button(table, "knees")


def _importance_view(tried: Tried, table: pd.DataFrame) -> None:
    st.subheader("Which hyperparameters mattered", anchor=False)
    if len(tried) < LEAST_TO_RANK:
        st.caption(f"This needs at least {LEAST_TO_RANK} finished trials of this model.")
        return
    for column, objective in zip(st.columns(2, gap="large"), tried.scores, strict=True):
        rows = table[table["objective"] == objective]
        with column:
            st.markdown(f"**{objective}**")
            if rows.empty:
                st.caption("Every trial scored the same.")
                continue
            shares = rows.set_index("hyperparameter")["importance"]
            figure = ranking_chart(shares, title="Share of the effect", number_format=".0%")
            chart(figure, alt=f"Each hyperparameter's effect on {objective}", key=objective)
            explained = rows["explained"].iloc[0]
            doubt = ", so this order is mostly noise" if explained < WEAKLY_EXPLAINED else ""
            st.caption(f"Together they predict {explained:.0%} of its variation{doubt}.")
    csv_button(table, "importance")


def _map_view(mapped: pd.DataFrame, objective: str) -> None:
    losses = {"error": "Balanced error", "unfairness": _LOSSES[objective]}
    for column, (loss, label) in zip(st.columns(2, gap="large"), losses.items(), strict=True):
        with column:
            st.markdown(f"**{label}**")
            figure = landscape_chart(mapped, landscape(mapped, loss), loss, label)
            chart(figure, alt=f"{label} over a map of the tried hyperparameters")
    st.caption(
        "Trials with like hyperparameters lie close together (multidimensional scaling), and the "
        "directions mean nothing. Lighter is better. Between the trials, the color is a guess."
    )
    csv_button(mapped, "map")


@st.cache_data(max_entries=16, show_spinner="Weighing the hyperparameters")
def _importance(_tried: Tried, key: tuple[object, ...]) -> pd.DataFrame:
    return importance(_tried)


@st.cache_data(max_entries=16, show_spinner="Drawing the map")
def _trial_map(_tried: Tried, key: tuple[object, ...]) -> pd.DataFrame:
    return trial_map(_tried)
