"""Putting a panel together."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.once import once
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import warnings
from fairexplain.present.study import MODEL_LABELS

_SOURCES = {"new": "Four new models", "study": "Candidates of this study"}


@dataclass(frozen=True, eq=False)
class ChosenPanel:
    """The panel that the page asks, and the people whom it offers."""

    panel: api.Panel
    #: For caches: it differs wherever the panel's models do.
    key: str
    people: pd.DataFrame
    #: The row number of each of ``people``.
    rows: pd.Index
    #: Whether its models use the labels of the open model, and so can share its desired outcome.
    shares_outcome: bool = True


def panel_form(case: api.Case) -> ChosenPanel:
    """Ask which models make up the panel. Until there is one, the page ends here."""
    form = Form(f"panel.{case.owner}")
    if case.search is not None:
        look: dict[str, Any] = {"required": True, "label_visibility": "collapsed"}
        if form.choice("Panel", "of", _SOURCES, control=st.segmented_control, **look) == "study":
            return _of_candidates(case, state.opened_study(case.search.id), form)
    return _trained(case, form)


def _trained(case: api.Case, form: Form) -> ChosenPanel:
    data, settings = case.data, case.settings
    key = repr([case.owner, data.target, data.favorable, settings.one_hot, settings.identifier])
    learned = f'the column "{data.codebook.label(data.target)}" of {data.name}'
    if case.model is not None:
        learned += ", and not the open model's decisions"
    if not form.get("trained"):
        st.markdown(
            "When the real decision maker cannot be asked, models of its past decisions stand in "
            "for it: a linear model, a support vector machine, a random forest and a neural "
            f"network. Here they learn {escape(learned)}."
        )
        st.button(
            "Train the four models", type="primary", on_click=form.set, args=("trained", True)
        )
        st.stop()
    panel = once(lambda: api.train_panel(case), key, doing="Training four models")
    st.caption(escape(f"These models only approximate {learned}. A proof holds only for them."))
    panel = api.with_words_of(panel, data)
    if case.model is None:
        held_out = panel.people.index.to_numpy()
        return ChosenPanel(panel, key, case.people.iloc[held_out], case.people_rows[held_out])
    # With a model, its own people are offered, so that the person carries over from other pages.
    shares_outcome = api.name_of_decisions([case.model], data) == data.target
    return ChosenPanel(panel, key, case.people, case.people_rows, shares_outcome)


def _of_candidates(case: api.Case, study: fx.Study, form: Form) -> ChosenPanel:
    table = study.candidates
    names = {number: f"{MODEL_LABELS[model]} {number}" for number, model in table["model"].items()}
    knees = table.index[table["model_knee"]].tolist()
    usual = list(dict.fromkeys([state.examined_candidate(study), *knees]))
    about = "To begin with, the open candidate and the recommended one of each kind of model."
    numbers = form.choices("Candidates", "candidates", names, usual, help=about, select_all=False)
    if len(numbers) < 2:
        st.info("A panel needs two or more models. Add a candidate.", icon=":material/info:")
        st.stop()

    def assemble() -> tuple[api.Panel, list[str]]:
        members = {names[number]: api.open_candidate(study, number) for number in numbers}
        models = {name: member.model for name, member in members.items()}
        # Scores on the test rows would be a look at them that the study does not record.
        panel = fx.make_panel(case.data, models, people=study.rows("validation"))
        return panel, [f"{name}: {c}" for name, member in members.items() for c in member.cautions]

    key = f"{study.id}-{numbers}"
    panel, cautions = once(assemble, (key, case.key()), doing="Preparing the candidates")
    warnings(cautions)
    return ChosenPanel(panel, key, case.people, case.people_rows)
