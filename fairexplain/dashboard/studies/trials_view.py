"""One model's trials: what each tried, what mattered, and where the search went."""

from __future__ import annotations

import streamlit as st

from fairexplain.api.studies.study import Study
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.once import once
from fairexplain.dashboard.widgets import chart, csv_button, side_by_side
from fairexplain.fairness.wording import LABELS
from fairexplain.models.families import FAMILIES
from fairexplain.plots.landscape import landscape_chart
from fairexplain.plots.parallel import parallel_chart
from fairexplain.plots.ranking import ranking_chart
from fairexplain.search.insights.importance import LEAST_TO_RANK, WEAKLY_EXPLAINED, importance
from fairexplain.search.insights.landscape import LEAST_TO_MAP, landscape, trial_map
from fairexplain.search.insights.settings import Tried

_LOSSES = {
    "consistency": "Inconsistency",
    "demographic_parity": LABELS["demographic_parity_gap"],
    "equalized_odds": LABELS["equalized_odds_gap"],
}


def trials_view(study: Study) -> None:
    model, tried = _tried(study)
    chart(parallel_chart(tried, model), alt="Each trial's hyperparameters and scores")
    st.caption(
        "Each line is a trial: one fit, with one set of hyperparameters. It is scored by its most "
        "accurate candidate with no blend, since a blend would hide what the hyperparameters do. "
        "It is bold if any of its candidates is on this model's front."
    )
    csv_button(tried.table, "trials")


def importance_view(study: Study) -> None:
    model, tried = _tried(study)
    if len(tried) < LEAST_TO_RANK:
        st.caption(f"This needs at least {LEAST_TO_RANK} finished trials of this model.")
        return
    inputs = study.id, model, len(tried)
    table = once(lambda: importance(tried), inputs, doing="Weighing the hyperparameters")
    for column, objective in zip(side_by_side(least=320), tried.scores, strict=True):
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


def map_view(study: Study) -> None:
    model, tried = _tried(study)
    if len(tried) < LEAST_TO_MAP:
        st.caption(f"A map needs at least {LEAST_TO_MAP} finished trials of this model.")
        return
    inputs = study.id, model, len(tried), tried.on_front.tolist()
    mapped = once(lambda: trial_map(tried), inputs, doing="Drawing the map")
    losses = {"error": "Balanced error", "unfairness": _LOSSES[study.spec.objective]}
    for column, (loss, label) in zip(side_by_side(), losses.items(), strict=True):
        with column:
            st.markdown(f"**{label}**")
            figure = landscape_chart(mapped, landscape(mapped, loss), loss, label)
            chart(figure, alt=f"{label} over a map of the tried hyperparameters")
    st.caption(
        "Trials with like hyperparameters lie close together (multidimensional scaling), and the "
        "directions mean nothing. Lighter is better. Between the trials, the color is a guess."
    )
    csv_button(mapped, "map")


def _tried(study: Study) -> tuple[str, Tried]:
    """Ask which model, once for all of these views."""
    candidates, spec = study.candidates, study.spec
    finished = [model for model in spec.models if (candidates["model"] == model).any()]
    model = st.pills(
        "Model",
        finished,
        default=finished[0],
        required=True,
        format_func=lambda name: FAMILIES[name].label,
        **Memory(study.id).widget("insights-model"),
    )
    return model, Tried.of(study.trials, candidates, spec, model)
