"""A model that the user brought: what it is, and where it stands beside a study's front."""

from __future__ import annotations

import streamlit as st

from fairexplain.api.catalog import dataset_key_of
from fairexplain.api.models import delete_model
from fairexplain.api.studies.placing import Placing, place
from fairexplain.api.studies.study import Study, list_studies
from fairexplain.api.subject import Subject
from fairexplain.dashboard import state
from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import ask_to_delete, chart, key_figure, next_steps, warnings
from fairexplain.plots.front import front_chart
from fairexplain.search.ranking import OBJECTIVE_LABELS
from fairexplain.workspace.models import ModelRecord


def model_picker(records: list[ModelRecord]) -> ModelRecord | None:
    by_id = {record.id: record for record in records}
    current = state.selected("model")
    st.session_state["model-picker"] = current if current in by_id else None

    def pick() -> None:
        key = st.session_state["model-picker"]
        state.select(model=key, **({"dataset": by_id[key].dataset} if key else {}))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = st.selectbox(
            "Model",
            list(by_id),
            None,
            lambda key: f"{by_id[key].name} ({key})",
            key="model-picker",
            on_change=pick,
            placeholder="Choose one of your models",
        )
        if st.button("Delete", disabled=key is None) and key:
            _delete(by_id[key])
    return by_id.get(key or "")


def model_summary(record: ModelRecord, subject: Subject) -> None:
    model, holdout = subject.model, record.about["holdout"]
    source = holdout["name"] if holdout else subject.data.name
    sentences = [f"It is examined on the {len(subject.people):,} rows of {source!r}."]
    if model is not None and model.favorable is not None:
        rule = f" where that has a probability of at least {model.threshold}"
        sentences.append(
            f"Its favorable decision is {model.favorable}{'' if model.threshold is None else rule}."
        )
    st.caption(escape(" ".join([*sentences, *(holdout["notes"] if holdout else ())])))
    warnings(subject.warnings)


def beside_front(record: ModelRecord, subject: Subject) -> None:
    st.subheader("Beside a study's front", anchor=False, help=TERMS["front"])
    studies = {study.id: study for study in list_studies()}
    if not studies:
        st.caption("Search the same data, to see whether another model does better on both counts.")
        next_steps({"pages/search.py": "Search for models"})
        return
    alike = [
        k for k, study in enumerate(studies.values()) if dataset_key_of(study) == record.dataset
    ]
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
    placing, objective = _placed(subject.key, key, subject, study), OBJECTIVE_LABELS[spec.objective]
    warnings(placing.warnings)
    if placing.fairness is None:
        return
    with st.container(horizontal=True):
        figures = {
            "Balanced accuracy": f"{placing.balanced_accuracy:.2%}",
            objective: f"{placing.fairness:.2%}",
            "Candidates that beat it": f"{len(placing.beaten_by(candidates))} of {len(candidates)}",
        }
        for label, value in figures.items():
            key_figure(label, value)
    point = (record.name, placing.balanced_accuracy, placing.fairness)
    figure = front_chart(candidates, floors=spec.floors, objective=objective, others=[point])
    chart(figure, alt="The study's candidates, with this model as a six-pointed star")
    st.caption(
        f"The six-pointed star is this model, scored like the candidates on the study's "
        f"{placing.rows:,} validation rows. If it was fitted on any of them, its accuracy here "
        "flatters it. A candidate beats it by being better on one axis and no worse on the other."
    )


@st.cache_data(max_entries=32, show_spinner="Scoring the model on the study's rows")
def _placed(model: str, study: str, _subject: Subject, _study: Study) -> Placing:
    assert _subject.model is not None
    return place(_subject.model, _study)


def _delete(record: ModelRecord) -> None:
    def delete() -> None:
        delete_model(record.id)
        state.forget()

    consequence = (
        "It and its population runs go for good, and so does its data unless something else needs "
        "that."
    )
    ask_to_delete("model", record.name, consequence, delete)
