"""One person's options: every smallest change that turns the model's decision."""

import streamlit as st

from fairexplain.api.advice import adviser_for
from fairexplain.api.explain import explain
from fairexplain.api.roster import Roster
from fairexplain.dashboard import state
from fairexplain.dashboard.actions_form import actions_form, has_actions
from fairexplain.dashboard.holding_view import handout_button, hold_switch, holding_view
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.method_form import method_form
from fairexplain.dashboard.once import once
from fairexplain.dashboard.options_view import answer_view
from fairexplain.dashboard.person_view import person_view
from fairexplain.dashboard.reasons_view import reasons_view
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import empty_page, heading, next_steps

heading("Options", "See every smallest change that would turn one person's decision.")
subject = state.subject()
if subject.model is None:
    empty_page(
        f"There is no model of {subject.data.name} to ask. A panel of models can stand in for one.",
        {"pages/panel.py": "Train a model panel", "pages/models.py": "Bring your own model"},
    )
model, data, memory = subject.model, subject.data, Memory.of(subject.data)
st.markdown(f"**{escape(subject.label)}**")
for caution in subject.cautions:
    st.warning(escape(caution), icon=":material/warning:")

top = st.container()  # who is refused depends on the desired outcome, which is asked below
actions = actions_form(subject)
options = actions | method_form([action.name for action in actions["actionable"]], memory)
with top:
    roster = once(
        lambda: Roster.of({"Decision": model}, subject.people, data, actions["desired"]),
        (subject.key, actions["desired"]),
        doing="Asking the model about everyone",
    )
    person = person_view(roster, data)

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
