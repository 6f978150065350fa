"""One person's options: every smallest change that turns the model's decision."""

import streamlit as st

from fairexplain.api.options.advice import adviser_for
from fairexplain.api.options.decisions import DecisionTable
from fairexplain.api.options.explain import explain
from fairexplain.dashboard import state
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.once import once
from fairexplain.dashboard.options.actions_form import actions_form, has_actions
from fairexplain.dashboard.options.answer_view import answer_view
from fairexplain.dashboard.options.holding_view import handout_button, hold_switch, holding_view
from fairexplain.dashboard.options.method_form import method_form
from fairexplain.dashboard.options.person_view import person_view
from fairexplain.dashboard.options.reasons_view import reasons_view
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import empty_page, heading, next_steps, subject_line

heading("Options", "See every smallest change that would turn one person's decision.")
subject = state.subject()
if subject.model is None:
    empty_page(
        f"There is no model of {subject.data.name} to ask. A panel of models can stand in for one.",
        {"pages/panel.py": "Train a model panel", "pages/models.py": "Bring your own model"},
    )
model, data, memory = subject.model, subject.data, Memory.of(subject.data)
subject_line(subject)

top = st.container()  # who is refused depends on the desired outcome, which is asked below
actions = actions_form(subject)
options = actions | method_form([action.name for action in actions["actionable"]], memory)
with top:
    decided = once(
        lambda: DecisionTable.of({"Decision": model}, subject.people, data, actions["desired"]),
        (subject.key, actions["desired"]),
        doing="Asking the model about everyone",
    )
    person = person_view(decided, data)

st.subheader("What would turn the decision", anchor=False)
with errors_as_messages():
    if has_actions(actions):
        must_hold = hold_switch(memory)
        question = {"model": subject.key, "person": person, "hold": must_hold, **options}
        answer = once(
            lambda: (
                adviser_for(subject, options, must_hold).explain(person)
                if must_hold
                else explain(model, person, data=data, **options)
            ),
            question,
            doing="Looking for options",
        )
        answer_view(answer, question, memory)
        holding_view(subject, answer, options, question)
        handout_button(subject, answer, options)
with errors_as_messages():
    reasons_view(subject, person, actions)

next_steps(
    {
        "pages/population.py": "See who has no way out",
        "pages/panel.py": "See whether other models agree",
    }
)
