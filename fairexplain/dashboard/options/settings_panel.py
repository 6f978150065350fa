"""The one folded panel with every setting of a search for options."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.codebook_form import TITLE, codebook_form
from fairexplain.dashboard.options.actions_form import limits_and_rules_form
from fairexplain.dashboard.options.method_form import (
    costs_form,
    method_form,
    robustness_form,
    work_input,
)

_Parts = Mapping[str, Callable[[api.Case], None]]


def _meanings_form(case: api.Case) -> None:
    codebook_form(case.owner, case.data, partial(state.update, case))


FOR_ONE_MODEL: _Parts = {
    "Limits and rules": limits_and_rules_form,
    "Safer advice": robustness_form,
    "Costs": costs_form,
    "Method": method_form,
    TITLE: _meanings_form,
}
FOR_A_PANEL: _Parts = {
    "Limits and rules": limits_and_rules_form,
    "Costs": costs_form,
    "Method": work_input,
    TITLE: _meanings_form,
}


def settings_panel(case: api.Case, parts: _Parts = FOR_ONE_MODEL) -> None:
    """Only the part that is open is built, so a closed panel costs a click nothing."""
    box = st.expander(
        "Limits and settings", icon=":material/tune:", key="limits", on_change="rerun"
    )
    if box.open:
        with box:
            part = st.segmented_control(
                "Settings",
                list(parts),
                default=next(iter(parts)),
                required=True,
                key="part of the settings",
                label_visibility="collapsed",
            )
            parts[part](case)
