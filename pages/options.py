"""One person's options: every smallest change that turns the model's decision, on a map."""

from functools import partial

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.letters import letter_button
from fairexplain.dashboard.options.actions_form import (
    actions_form,
    has_actions,
    is_choosing_variables,
)
from fairexplain.dashboard.options.answer_view import (
    all_options_view,
    explain,
    finding_view,
    reasons_view,
)
from fairexplain.dashboard.options.person_view import decisions_of, person_view
from fairexplain.dashboard.options.settings_panel import settings_panel
from fairexplain.dashboard.render import section_tabs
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

top, above, finding, letter, below = (st.container() for _ in range(5))
with above if is_choosing_variables(case) else below:
    desired = actions_form(case)  # first, since who is refused depends on the desired outcome
decided = decisions_of(case, desired)
with top:
    person = person_view(case, decided, case.people_rows)

tabs = {}
with finding, errors_as_messages():  # the settings must stay, to mend an error
    if has_actions(case):
        explained = explain(case, person)
        finding_view(explained, decided)
        if len(explained.answer.rows):
            tabs["All options"] = partial(all_options_view, explained)
with letter, errors_as_messages():
    letter_button(case, person)
settings_panel(case)
with errors_as_messages():
    section_tabs([], {**tabs, "Why this decision": partial(reasons_view, case, person)})

next_steps(
    {
        "pages/population.py": "See who has no way out",
        "pages/panel.py": "See whether other models agree",
    }
)
