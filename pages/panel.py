"""Options that several models agree on, for when the real decision maker cannot be asked."""

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.codebook_form import meanings_form
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.once import once
from fairexplain.dashboard.options.actions_form import actions_form, has_actions, limits_box
from fairexplain.dashboard.options.consensus_view import consensus_view
from fairexplain.dashboard.options.deadline import Deadline
from fairexplain.dashboard.options.method_form import work_input
from fairexplain.dashboard.options.panel_view import panel_form
from fairexplain.dashboard.options.person_view import person_view
from fairexplain.dashboard.render import render
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import next_steps
from fairexplain.present.panel import comparison

heading("Model panel", "Find the options that hold whichever of several models is right.")
case = state.case()
chosen = panel_form(case)
panel = chosen.panel

top = st.container()  # who is refused depends on the desired outcome, which is asked below
desired = actions_form(case, asks_outcome=chosen.shares_outcome)
with top:
    decided = once(
        lambda: api.DecisionTable.of(panel.models, chosen.people, panel.data, desired),
        (chosen.key, case.key(), desired),
        doing="Asking the panel about everyone",
    )
    person = person_view(case, decided, chosen.rows)
values = person.values(case.data)

finding = st.container()
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    work_input(case)
    label = "Set aside the models that get the recorded outcome wrong"
    sets_aside = Form("panel").switch(label, "aside", True)
limits_box(case)
meanings_form(case)
details = st.container()
with finding, errors_as_messages():
    if has_actions(case):
        names = ("actionable", "rules", "max_changes", "work", "seed", "max_options")
        options = {"desired": desired, **{name: getattr(case.settings, name) for name in names}}
        options["set_aside"] = sets_aside and case.data.target in values
        question = chosen.key, case.key(api.Affects.OPTIONS), values, options
        deadline = Deadline(case, person)
        consensus = deadline.search(
            lambda: fx.explain_panel(panel, values, **options, seconds=deadline.seconds),
            question,
            doing="Asking each model",
        )
        consensus_view(case, person, consensus, question, deadline, details)

with errors_as_messages():
    st.subheader("How the models compare", anchor=False)
    render(comparison(panel))
if case.model is not None:
    next_steps({"pages/options.py": "Back to one model's options"})
elif not case.data.is_regression:
    next_steps({"pages/audit.py": "Audit the recorded outcomes"})
