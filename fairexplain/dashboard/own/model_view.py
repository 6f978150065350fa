"""A model that the user brought: how it decides, where to go with it, and deleting it."""

from __future__ import annotations

from typing import Any

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.own.decision_rule import cut_off_in, cut_off_input, favorable_input
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import ask_to_delete, main_step, model_warnings, next_steps


def model_list() -> None:
    labels = api.model_labels()
    if others := [key for key in labels if key != state.selected("model")]:
        st.subheader("Other models in the workspace", anchor=False)
    for key in others:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Open", key=f"open-{key}", on_click=state.select_model, args=[key])
            st.markdown(escape(labels[key]), width="stretch")
            _delete_button(key, labels[key])


def model_card(case: api.Case) -> None:
    model, holdout, label = case.require_model(), case.holdout, api.model_labels()[case.id]
    sentences = [f"It is examined on the {case.whom} of {(holdout or record.dataset).name!r}."]
    if model.favorable is not None:
        rule = f" where that has a probability of at least {model.threshold}"
        sentences.append(
            f"Its favorable decision is {model.favorable}{'' if model.threshold is None else rule}."
        )
    with st.container(border=True):
        said = " ".join([*sentences, *(holdout.notes if holdout else ())])
        st.markdown(f"**{escape(label)}**  \n{escape(said)}")
        model_warnings(case)
        with st.container(horizontal=True, vertical_alignment="center"):
            main_step("Audit it", "pages/audit.py")
            next_steps(
                {
                    "pages/alternatives.py": "Look for a better model",
                    "pages/options.py": "See a person's options",
                }
            )
            _delete_button(case.id, label)
        if model.classes_ is not None:
            with st.expander("Change how it decides"), st.container(horizontal=True):
                _rule_form(case)


def _rule_form(case: api.Case) -> None:
    model: Any = case.model
    tie = state.setting(case, "favorable_decision", model.favorable)
    favorable_input(model.classes_.tolist(), index=None, **tie)
    if model.has_proba:
        shown = "" if model.threshold is None else str(model.threshold)
        tie = state.setting(case, "threshold", shown, cut_off_in)
        cut_off_input(placeholder="The model's own", **tie)


def _delete_button(key: str, label: str) -> None:
    def delete() -> None:
        api.delete_model(key)
        state.forget()

    consequence = (
        "It and its population runs go for good, and so does its data unless something else needs "
        "that."
    )
    if st.button("Delete", key=f"delete-{key}", icon=":material/delete:", type="tertiary"):
        ask_to_delete("model", label, consequence, delete)
