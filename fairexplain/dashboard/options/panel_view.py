"""Putting a panel together."""

from __future__ import annotations

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.once import once
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import warnings
from fairexplain.present.study import MODEL_LABELS

_SOURCES = ("Four new models", "Candidates of this study")


def panel_form(record: api.Record) -> tuple[str, api.Panel]:
    """A key for caches, and the panel. Until there is one, the page ends here."""
    memory = Memory(record.owner).within("panel")
    if record.study is not None:
        source = st.segmented_control(
            "Panel", _SOURCES, default=_SOURCES[0], required=True, **memory.widget("source")
        )
        if source == _SOURCES[1]:
            return _of_candidates(record, record.study, memory)
    key, panel = _trained(record, memory)
    return key, api.with_words_of(panel, record.data)


def _trained(record: api.Record, memory: Memory) -> tuple[str, api.Panel]:
    data = record.data
    key = f"{record.owner} {data.target} {data.favorable} {record.settings.one_hot}"
    trained: set[str] = memory.value("trained", set())
    if key not in trained:
        st.markdown(
            "When the real decision maker cannot be asked, models of its past decisions stand in "
            "for it: a linear model, a support vector machine, a random forest and a neural "
            f"network, trained on **{escape(data.name)}**."
        )
        st.button("Train the four models", type="primary", on_click=trained.add, args=(key,))
        st.stop()
    panel = once(lambda: fx.make_panel(data), key, doing="Training four models")
    st.info(
        escape(
            f"These models only approximate the decisions recorded in {data.name}. Every "
            "option below is an approximation too, and a proof holds only for these models."
        ),
        icon=":material/info:",
    )
    return key, panel


def _of_candidates(record: api.Record, study: fx.Study, memory: Memory) -> tuple[str, api.Panel]:
    table = study.candidates
    names = {number: f"{MODEL_LABELS[model]} {number}" for number, model in table["model"].items()}
    usual = table.index[table["model_knee"]].tolist()
    numbers = st.multiselect(
        "Candidates",
        list(names),
        usual,
        format_func=names.__getitem__,
        help="To begin with, each model's own knee.",
        select_all=False,
        wrap=True,
        **memory.widget(study.id),
    )
    if len(numbers) < 2:
        st.info("A panel needs two or more models. Add a candidate.", icon=":material/info:")
        st.stop()

    def assemble() -> tuple[api.Panel, list[str]]:
        members = {names[number]: api.candidate_record(study, number) for number in numbers}
        models = {name: member.model for name, member in members.items()}
        # Scores on the test rows would be a look at them that the study does not record.
        panel = fx.make_panel(record.data, models, people=study.rows("validation"))
        return panel, [f"{name}: {c}" for name, member in members.items() for c in member.cautions]

    key = f"{study.id}-{numbers}"
    panel, cautions = once(assemble, (key, record.key()), doing="Preparing the candidates")
    warnings(cautions)
    return key, panel
