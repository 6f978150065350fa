"""One person's options: every smallest change that turns the model's decision."""

import streamlit as st

from fairexplain.api.explain import explain
from fairexplain.api.roster import Roster
from fairexplain.dashboard import state
from fairexplain.dashboard.actions_form import actions_form, require_actions
from fairexplain.dashboard.diagnosis_view import diagnosis_view
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.method_form import method_form
from fairexplain.dashboard.once import once
from fairexplain.dashboard.options_view import options_view, status_view
from fairexplain.dashboard.person_view import person_view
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

top = st.container()
actions = actions_form(subject)
options = actions | method_form([action.name for action in actions["actionable"]], memory)
desired = options["desired"]
with top:
    roster = once(
        lambda: Roster.of({"Decision": model}, subject.people, data, desired),
        (subject.key, desired),
        doing="Asking the model about everyone",
    )
    person = person_view(roster, data)
require_actions(actions)

st.subheader("What would turn the decision", anchor=False)
with errors_as_messages():
    question = (subject.key, person, options)
    answer = once(
        lambda: explain(model, person, data=data, **options), question, doing="Looking for options"
    )
    status_view(answer)
    if len(answer.rows):
        options_view(answer, memory)
    elif answer.status != "already_met":
        diagnosis = once(answer.diagnose, question, doing="Looking for what would open a way")
        diagnosis_view(diagnosis, is_regression=isinstance(desired, tuple))

next_steps({"pages/panel.py": "See whether other models agree"})
