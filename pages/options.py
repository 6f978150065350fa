"""One person's options: every smallest change that turns the model's decision."""

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.codebook_form import meanings_form
from fairexplain.dashboard.once import once
from fairexplain.dashboard.options.actions_form import actions_form, has_actions
from fairexplain.dashboard.options.answer_view import options_view, reasons_view
from fairexplain.dashboard.options.method_form import hold_switch, method_form
from fairexplain.dashboard.options.person_view import person_view
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import empty_page, heading, next_steps, record_line

heading("Options", "See every smallest change that would turn one person's decision.")
record = state.record()
if record.model is None:
    empty_page(
        f"There is no model of {record.data.name} to ask. A panel of models can stand in for one.",
        {"pages/panel.py": "Train a model panel", "pages/models.py": "Bring your own model"},
    )
record_line(record)

top = st.container()  # who is refused depends on the desired outcome, which is asked below
desired = actions_form(record)
method_form(record)
meanings_form(record)
with top:
    models = {"Decision": record.require_model()}
    decided = once(
        lambda: api.DecisionTable.of(models, record.people, record.data, desired),
        (record.key(), desired),
        doing="Asking the model about everyone",
    )
    person = person_view(record, decided)

st.subheader("What would turn the decision", anchor=False)
with errors_as_messages():
    if has_actions(record):
        hold_switch(record)
        options_view(record, person)
with errors_as_messages():
    reasons_view(record, person)

next_steps(
    {
        "pages/population.py": "See who has no way out",
        "pages/panel.py": "See whether other models agree",
    }
)
