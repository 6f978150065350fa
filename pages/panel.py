"""Options that several models agree on, for when the real decision maker cannot be asked."""

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.once import once
from fairexplain.dashboard.options.actions_form import (
    actions_form,
    has_actions,
    is_choosing_variables,
)
from fairexplain.dashboard.options.consensus_view import consensus_details, consensus_view, consult
from fairexplain.dashboard.options.panel_view import panel_form
from fairexplain.dashboard.options.person_view import person_view
from fairexplain.dashboard.options.settings_panel import FOR_A_PANEL, settings_panel
from fairexplain.dashboard.render import render, section_tabs
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import next_steps
from fairexplain.present.panel import comparison

heading("Model panel", "Find the options that hold whichever of several models is right.")
case = state.case()
chosen = panel_form(case)
panel = chosen.panel

top, above, finding, below = (st.container() for _ in range(4))
with above if is_choosing_variables(case) else below:
    # First, since who is refused depends on the desired outcome.
    desired = actions_form(case, asks_outcome=chosen.shares_outcome)
with top:
    decided = once(
        lambda: api.DecisionTable.of(panel.models, chosen.people, panel.data, desired),
        (chosen.key, case.key(), desired),
        doing="Asking the panel about everyone",
    )
    person = person_view(case, decided, chosen.rows)

tabs = {}
with finding, errors_as_messages():  # the settings must stay, to mend an error
    if has_actions(case):
        consulted = consult(case, chosen, person, desired)
        consensus_view(consulted, decided)
        tabs = consensus_details(consulted)
settings_panel(case, FOR_A_PANEL)
with errors_as_messages():
    section_tabs([], {**tabs, "How the models compare": lambda: render(comparison(panel))})
if case.model is not None:
    next_steps({"pages/options.py": "Back to one model's options"})
elif not case.data.is_regression:
    next_steps({"pages/audit.py": "Audit the recorded outcomes"})
