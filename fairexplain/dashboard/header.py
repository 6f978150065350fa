"""The top of every page: its title, and the open model with a menu of the others."""

from __future__ import annotations

from contextlib import suppress

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.text import escape
from fairexplain.errors import FairexplainError

_MOST_LETTERS = 90


def heading(title: str, purpose: str, *, names_candidate: bool = True) -> None:
    """``purpose`` is one line. A page on which candidates are picked names only their study."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title, anchor=False)
        model_menu(names_candidate=names_candidate)
    st.caption(escape(purpose))


def model_menu(*, names_candidate: bool = True) -> None:
    models, studies = api.model_labels(), api.study_labels()
    labels = models | {key: f"Search: {label}" for key, label in studies.items()}
    labels |= {key: f"Decisions in {label}" for key, label in api.decisions_labels().items()}
    if (key := state.selected("study")) in studies:
        label = _candidate() * names_candidate + studies[key]
    elif (key := state.selected("model")) in models:
        label = models[key]
    elif (key := state.selected("dataset")) in (tables := api.dataset_choices()):
        label = f"{tables[key]}, with no model"
    else:
        label = "No model is open"
    st.menu_button(
        _shown(label),
        list(labels) or [""],
        format_func=lambda each: _shown(labels.get(each, "There is no other yet")),
        key="open-model",
        on_click=lambda: _open(st.session_state["open-model"]),
        help="Every page follows this model. Pick another to open it.",
        icon=":material/deployed_code:",
        wrap=True,
    )


def _open(key: str | None) -> None:
    if key in api.study_labels():
        state.select_study(fx.open_study(key))
    elif key in fx.list_models():
        state.select_model(key)
    elif key:
        state.select(dataset=key, study=None, model=None)


def _candidate() -> str:
    with suppress(FairexplainError):  # the page says why there is none
        return f"Candidate {state.examined_candidate(state.study())} of "
    return ""


def _shown(label: str) -> str:
    """What tells like names apart comes last, so a long one loses its middle."""
    if len(label) > _MOST_LETTERS:
        half = _MOST_LETTERS // 2
        label = f"{label[:half]}\N{HORIZONTAL ELLIPSIS}{label[-half:]}"
    return escape(label)
