"""Putting a panel together, and how its models compare."""

from __future__ import annotations

import streamlit as st

from fairexplain.api.options.panel import make_panel
from fairexplain.api.options.panel_tables import candidate_choices, confusion_table
from fairexplain.api.studies.study import Study
from fairexplain.api.subject import Subject
from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.once import once
from fairexplain.dashboard.tables import percent_column, show_table
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart, csv_button, side_by_side, warnings
from fairexplain.plots.panel import confusions_chart
from fairexplain.recourse.panel import Panel

_SOURCES = ("Four new models", "Candidates of this study")
_SHARES = {
    "accuracy": "The share of decisions that match the recorded outcome.",
    "precision": "Of those given the favorable outcome, the share who had it.",
    "recall": "Of those who had the favorable outcome, the share given it.",
}
_ERRORS = {"mean_absolute_error": "Mean error", "root_mean_squared_error": "RMS error", "r2": "R²"}


def panel_form(subject: Subject) -> tuple[str, Panel]:
    """A key for caches, and the panel. Until there is one, the page ends here."""
    memory = Memory.of(subject.data).within("panel")
    if subject.study is not None:
        source = st.segmented_control(
            "Panel", _SOURCES, default=_SOURCES[0], required=True, **memory.widget("source")
        )
        if source == _SOURCES[1]:
            return _of_candidates(subject, subject.study, memory)
    return _trained(subject, memory)


def _trained(subject: Subject, memory: Memory) -> tuple[str, Panel]:
    data = subject.data
    key = subject.key if subject.study is None else subject.study.id
    trained: set[str] = memory.value("trained", set())
    if key not in trained:
        st.markdown(
            "When the real decision maker cannot be asked, models of its past decisions stand in "
            "for it: a linear model, a support vector machine, a random forest and a neural "
            f"network, trained on **{escape(data.name)}**."
        )
        st.button("Train the four models", type="primary", on_click=trained.add, args=(key,))
        st.stop()
    panel = once(lambda: make_panel(data), key, doing="Training four models")
    st.info(
        escape(
            f"These models only approximate the decisions recorded in {data.name}. Every "
            "option below is an approximation too, and a proof holds only for these models."
        ),
        icon=":material/info:",
    )
    return key, panel


def _of_candidates(subject: Subject, study: Study, memory: Memory) -> tuple[str, Panel]:
    names, usual = candidate_choices(study)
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

    def assemble() -> tuple[Panel, list[str]]:
        members = {names[number]: Subject.of_candidate(study, number) for number in numbers}
        models = {name: member.model for name, member in members.items()}
        # Scores on the test rows would be a look at them that the study does not record.
        panel = make_panel(subject.data, models, people=study.rows("validation"))
        return panel, [f"{name}: {c}" for name, member in members.items() for c in member.cautions]

    key = f"{study.id}-{numbers}"
    panel, cautions = once(assemble, key, doing="Preparing the candidates")
    warnings(cautions)
    return key, panel


def comparison_view(panel: Panel) -> None:
    st.subheader("How the models compare", anchor=False)
    left, right = side_by_side(least=520)
    with left:
        st.markdown(f"**On {len(panel.people):,} held-out people**")
        columns = {name: percent_column(name.capitalize(), why) for name, why in _SHARES.items()}
        columns |= {n: st.column_config.NumberColumn(t, format="%.3f") for n, t in _ERRORS.items()}
        show_table(panel.scores.rename_axis("Model"), columns, hide_index=False)
    with right:
        distances = panel.disagreement.rename_axis("Model")
        if panel.is_regression:
            st.markdown("**Mean difference between their predictions**")
        else:
            st.markdown("**Hamming distance: how often two disagree**", help=TERMS["hamming"])
        number = (
            st.column_config.NumberColumn(format="%.3f")
            if panel.is_regression
            else percent_column()
        )
        show_table(distances, dict.fromkeys(distances, number), hide_index=False)
    if panel.confusions:
        chart(confusions_chart(panel.confusions), alt="Each model's confusion matrix")
    with st.container(horizontal=True):
        csv_button(panel.scores, "panel-scores", "Scores")
        csv_button(distances, "panel-distances", "Distances")
        if panel.confusions:
            csv_button(confusion_table(panel), "panel-confusions", "Confusion matrices")
