"""A model that the user brought: what it is, and where it stands beside a study's front."""

from __future__ import annotations

import numpy as np
import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.once import once
from fairexplain.dashboard.own.decision_rule import cut_off_in, cut_off_input, favorable_input
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import (
    ask_to_delete,
    bound,
    chart,
    key_figure,
    next_steps,
    warnings,
)
from fairexplain.plots.front import front_chart
from fairexplain.present.terms import TERMS


def model_picker() -> str | None:
    """Returns the id of the data that the picked model was added with."""
    by_id = {stored.id: stored for stored in api.list_stored_models()}
    if not by_id:
        return None

    def pick(key: str | None) -> None:
        state.select(model=key, **({"dataset": by_id[key].dataset} if key else {}))

    current = state.selected("model")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = st.selectbox(
            "Model",
            list(by_id),
            None,
            lambda key: f"{by_id[key].name} ({key})",
            placeholder="Choose one of your models",
            **bound("model-picker", current if current in by_id else None, pick),
        )
        if st.button("Delete", disabled=key is None) and key:
            _delete(key, by_id[key].name)
    return by_id[key].dataset if key else None


def model_summary(record: api.Record) -> None:
    model, saved, holdout = record.require_model(), api.SavedModel(record), record.holdout
    sentences = [f"It is examined on the {record.whom} of {(holdout or record.dataset).name!r}."]
    if model.favorable is not None:
        rule = f" where that has a probability of at least {model.threshold}"
        sentences.append(
            f"Its favorable decision is {model.favorable}{'' if model.threshold is None else rule}."
        )
    st.caption(escape(" ".join([*sentences, *(holdout.notes if holdout else ())])))
    warnings(once(lambda: api.warnings_of(record), record.key(), doing="Checking the model"))
    if model.classes_ is None:
        return
    with st.expander("Change how it decides"), st.container(horizontal=True):
        tie = bound(
            f"{record.id}/favorable", model.favorable, lambda v: saved.update(favorable_decision=v)
        )
        favorable_input(model.classes_.tolist(), index=None, **tie)
        if model.has_proba:
            shown = "" if model.threshold is None else str(model.threshold)
            tie = bound(
                f"{record.id}/cut-off", shown, lambda text: saved.update(threshold=cut_off_in(text))
            )
            cut_off_input(placeholder="The model's own", **tie)


def beside_front(record: api.Record, dataset: str) -> None:
    st.subheader("Beside a study's front", anchor=False, help=TERMS["front"])
    studies = {study.id: study for study in state.trade_off_studies()}
    if not studies:
        st.caption("Search the same data, to see whether another model does better on both counts.")
        next_steps({"pages/search.py": "Search for models"})
        return
    alike = [k for k, study in enumerate(studies.values()) if api.dataset_key_of(study) == dataset]
    key = st.selectbox(
        "Study",
        list(studies),
        alike[0] if alike else None,
        lambda key: f"{studies[key].name} ({key})",
        placeholder="Choose a study whose data has the model's columns",
    )
    if key is None:
        return
    study = studies[key]
    candidates, spec = study.candidates, study.spec
    inputs = record.key(), key, len(candidates)
    found = once(lambda: study.score(record), inputs, doing="Scoring the model on the study's rows")
    warnings(found.warnings)
    first, second = point = found.scores[spec.axes].tolist()
    if np.isnan(point).any():
        return
    with st.container(horizontal=True):
        for metric, value in zip(spec.metrics, point, strict=True):
            key_figure(metric.gain_label, format(value, metric.format))
        key_figure("Candidates that beat it", f"{len(found.beaten_by)} of {len(candidates)}")
    figure = front_chart(candidates, spec, others=[(record.label, first, second)])
    chart(figure, alt="The study's candidates, with this model as a six-pointed star")
    st.caption(
        f"The six-pointed star is this model, scored like the candidates on the study's "
        f"{found.rows:,} validation rows. If it was fitted on any of them, its accuracy here "
        "flatters it. A candidate beats it by being better on one axis and no worse on the other."
    )


def _delete(key: str, name: str) -> None:
    def delete() -> None:
        api.delete_model(key)
        state.forget()

    consequence = (
        "It and its population runs go for good, and so does its data unless something else needs "
        "that."
    )
    ask_to_delete("model", name, consequence, delete)
