"""One person's options: every smallest change that turns the model's decision."""

import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.codebook_form import meanings_form
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.options.actions_form import actions_form, has_actions, limits_box
from fairexplain.dashboard.options.answer_view import options_view, reasons_view
from fairexplain.dashboard.options.method_form import hold_switch, method_form
from fairexplain.dashboard.options.person_view import decisions_of, person_view
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import empty_page, model_warnings, next_steps

heading("Options", "See every smallest change that would turn one person's decision.")
record = state.record()
if record.model is None:
    empty_page(
        f"There is no model of {record.data.name} to ask. A panel of models can stand in for one.",
        {"pages/panel.py": "Train a model panel", "pages/models.py": "Bring your own model"},
    )
model_warnings(record)

top = st.container()  # who is refused depends on the desired outcome, which is asked below
desired = actions_form(record)
with top:
    person = person_view(record, decisions_of(record, desired))

finding, settings, details = st.container(), st.container(), st.container()
with finding, errors_as_messages():  # the settings must stay, to mend an error
    if has_actions(record):
        options_view(record, person, details)
with settings:
    hold_switch(record)
    limits_box(record)
    method_form(record)
    meanings_form(record)
with errors_as_messages():
    reasons_view(record, person)

next_steps(
    {
        "pages/population.py": "See who has no way out",
        "pages/panel.py": "See whether other models agree",
    }
)
