"""What only a model's owner knows: the scores that it gave, and how it was fitted."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import streamlit as st

from fairexplain import api
from fairexplain.dashboard.fields import bound
from fairexplain.dashboard.text import escape

#: Takes changes to a model's settings, and keeps them.
Write = Callable[[dict[str, Any]], object]

_ANSWERS = {"Yes": True, "No": False, "I do not know": None}


def fitting_form(case: api.Case, key: str, write: Write) -> None:
    """The fields, and then what reconciling gives. It raises any question that is still open."""
    with st.container(horizontal=True):
        with st.container():
            _recorded_score_field(case, key, write)
        if case.holdout is None:
            with st.container():
                training_rows_field(case, key, write)
    with st.spinner("Checking the model against its table", show_time=True):
        api.require_own_model(case)
    if case.settings.recorded_score is not None:
        st.caption(f":material/check: {escape(api.reconciliation_in_words(case))}")


def training_rows_field(case: api.Case, key: str, write: Write) -> None:
    (said,) = (words for words, each in _ANSWERS.items() if each is case.settings.training_rows)
    st.radio(
        "Was the model fitted on these rows?",
        list(_ANSWERS),
        horizontal=True,
        help="On the rows that it learned from, a model looks more accurate than it is.",
        **bound(f"{key}/training rows", said, lambda new: write({"training_rows": _ANSWERS[new]})),
    )


def _recorded_score_field(case: api.Case, key: str, write: Write) -> None:
    chosen = case.settings.recorded_score
    columns = dict.fromkeys([*api.score_columns(case), *([] if chosen is None else [chosen])])
    st.selectbox(
        "Its recorded scores",
        list(columns),
        None,
        placeholder="The table has none",
        help="A column of the scores that this model gave in use. It must reproduce them, which "
        "shows that it is read rightly. Clear the field if they are another model's.",
        width=300,
        **bound(f"{key}/recorded score", chosen, lambda name: write({"recorded_score": name})),
    )
