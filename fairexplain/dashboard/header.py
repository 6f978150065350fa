"""The top of every page: its title, and the open model with a menu of the others."""

from __future__ import annotations

from contextlib import suppress

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.text import escape
from fairexplain.errors import FairexplainError
from fairexplain.present.names import abbreviate

_MOST_LETTERS = 90
#: The pages that are about something else than the open model's decisions.
_WITHOUT_A_FINDING = ("Your models", "Your data", "Search", "Studies")


def heading(title: str, purpose: str, *, names_candidate: bool = True) -> None:
    """The title and the menu of models, above the model's rule or else the page's ``purpose``.

    A page that has a finding opens on that, and keeps its purpose in the title's tooltip. One on
    which candidates are picked names only their study, and so states no rule.
    """
    has_finding = title not in _WITHOUT_A_FINDING
    with st.container(gap=None):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.title(title, anchor=False, help=escape(purpose) if has_finding else None)
            model_menu(names_candidate=names_candidate)
        if not has_finding:
            st.markdown(escape(purpose))
        elif names_candidate:
            _state_rule()


def _state_rule() -> None:
    with suppress(FairexplainError):  # the page says why there is no model
        case = state.case_if_any()
        if case is None or not case.has_decisions:
            return
        if case.favorable_decision is not None or case.settings.threshold is not None:
            said = case.rule_in_brief
            if case.search is not None:
                said += f" Examined on the {case.whom}, of {len(case.whole.frame):,} in all."
            st.caption(escape(said), text_alignment="right")


def model_menu(*, names_candidate: bool = True) -> None:
    models, studies = api.model_labels(), api.study_labels()
    listed = abbreviate(studies, _MOST_LETTERS)
    labels = models | {key: f"Search: {label}" for key, label in listed.items()}
    labels |= {key: f"Decisions in {label}" for key, label in api.decisions_labels().items()}
    study, model, dataset = map(state.selected, ("study", "model", "dataset"))
    if study in studies:
        label = _candidate() + studies[study] if names_candidate else studies[study]
    elif model in models:
        label = models[model]
    elif dataset in labels:
        label = labels[dataset]
    else:
        table = api.dataset_choices().get(dataset or "")
        label = "No model is open" if table is None else f"{table}, with no model"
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
