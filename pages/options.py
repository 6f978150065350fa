"""One person's options: every smallest change that turns the model's decision."""

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.codebook_form import meanings_form
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.letters import letter_button
from fairexplain.dashboard.options.actions_form import actions_form, has_actions, limits_box
from fairexplain.dashboard.options.answer_view import options_view, reasons_view
from fairexplain.dashboard.options.method_form import (
    dependable_switch,
    hold_switch,
    method_form,
    survival_field,
)
from fairexplain.dashboard.options.person_view import decisions_of, person_view
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import empty_page, model_warnings, next_steps

heading("Options", "See every smallest change that would turn one person's decision.")
case = state.case()
if case.model is None:
    empty_page(
        f"There is no model of {case.data.name} to ask. A panel of models can stand in for one.",
        {"pages/panel.py": "Train a model panel", "pages/models.py": "Bring your own model"},
    )
model_warnings(case)
api.require_forward(case)

top = st.container()  # who is refused depends on the desired outcome, which is asked below
desired = actions_form(case)
with top:
    person = person_view(case, decisions_of(case, desired), case.people_rows)

finding, settings, details = st.container(), st.container(), st.container()
with finding, errors_as_messages():  # the settings must stay, to mend an error
    if has_actions(case):
        options_view(case, person, details)
    else:
        letter_button(case, person)
with settings:
    dependable_switch(case)
    hold_switch(case)
    survival_field(case)
    limits_box(case)
    method_form(case)
    meanings_form(case)
with errors_as_messages():
    reasons_view(case, person)

next_steps(
    {
        "pages/population.py": "See who has no way out",
        "pages/panel.py": "See whether other models agree",
    }
)
