"""Options that several models agree on, for when the real decision maker cannot be asked."""

import streamlit as st

from fairexplain.api.options.decisions import DecisionTable
from fairexplain.api.options.panel import explain_panel
from fairexplain.dashboard import state
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.once import once
from fairexplain.dashboard.options.actions_form import actions_form, has_actions
from fairexplain.dashboard.options.consensus_view import consensus_view
from fairexplain.dashboard.options.method_form import seconds_input
from fairexplain.dashboard.options.panel_view import comparison_view, panel_form
from fairexplain.dashboard.options.person_view import person_view
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import heading, next_steps

heading("Model panel", "Find the options that hold whichever of several models is right.")
subject = state.subject()
data, memory = subject.data, Memory.of(subject.data)
key, panel = panel_form(subject)
with errors_as_messages():
    comparison_view(panel)

st.subheader("What they say to one person", anchor=False)
top = st.container()  # who is refused depends on the desired outcome, which is asked below
actions = actions_form(subject)
# With a model, its own people, so that the person carries over from the other pages.
people = panel.people if subject.model is None else subject.people
with top:
    decided = once(
        lambda: DecisionTable.of(panel.models, people, panel.data, actions["desired"]),
        (key, actions["desired"]),
        doing="Asking the panel about everyone",
    )
    person = person_view(decided, data)
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    options = {**actions, "seconds": seconds_input(memory)}
    if not st.toggle("Set aside the models that get the recorded outcome wrong", True):
        person = {name: value for name, value in person.items() if name != data.target}

with errors_as_messages():
    if has_actions(actions):
        question = {"panel": key, "person": person, **options}
        consensus = once(
            lambda: explain_panel(panel, person, **options), question, doing="Asking each model"
        )
        consensus_view(consensus, question, memory)

if subject.model is not None:
    next_steps({"pages/options.py": "Back to one model's options"})
elif not data.is_regression:
    next_steps({"pages/audit.py": "Audit the recorded outcomes"})
