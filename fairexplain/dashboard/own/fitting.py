"""What only a model's owner knows: the scores that it gave, and how it was fitted."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import streamlit as st

from fairexplain import api
from fairexplain.dashboard.fields import bound, bound_choice, number_field
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import side_by_side
from fairexplain.errors import listing

#: Takes changes to a model's settings, and keeps them.
Write = Callable[[dict[str, Any]], None]

_ABOUT_COLUMNS = ("given_as", "filled", "confirmed_columns")
_ANSWERS = {"Yes": True, "No": False, "I do not know": None}


def fitting_form(case: api.Case, key: str, write: Write) -> None:
    """The fields, and then what reconciling gives. It raises any question that is still open."""
    left, right = side_by_side(least=300)
    with left:
        _recorded_score_field(case, key, write)
    if case.holdout is None:
        with right:
            training_rows_field(case, key, write)
    result = st.container()
    _answers_about_columns(case, key, write)
    is_settled = False
    try:
        with st.spinner("Checking the model against its table", show_time=True):
            api.require_own_model(case)
        is_settled = True
    finally:  # a question is answered in these fields
        if fields := api.booster_fields(case):
            with st.expander("Details that its file does not record", expanded=not is_settled):
                _booster_fields(case, fields, key, write)
    with result:
        show_reconciliation(case)


def show_reconciliation(case: api.Case) -> None:
    """For a model that has passed ``require_own_model``."""
    words = escape(api.reconciliation_in_words(case))
    if case.settings.recorded_score is None:
        st.caption(words)
    else:
        st.markdown(f":green[:material/check_circle:] {words}")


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
    columns = [*api.score_columns(case), *([] if chosen is None else [chosen])]
    labels = {name: case.described.codebook.label(name) for name in columns}
    st.selectbox(
        "Its recorded scores",
        index=None,
        placeholder="No column",
        help="A column of the scores that this model gave in use. It must reproduce them, which "
        "shows that it is read rightly. Clear the field if they are another model's.",
        width=300,
        **bound_choice(
            f"{key}/recorded score", labels, chosen, lambda name: write({"recorded_score": name})
        ),
    )


def _answers_about_columns(case: api.Case, key: str, write: Write) -> None:
    """Those answers have no field of their own, so a wrong click is taken back here."""
    stated = {name: getattr(case.stated, name) for name in _ABOUT_COLUMNS}
    columns = dict.fromkeys(column for each in stated.values() for column in each)
    if not columns:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            escape(f"You have said how the model takes {listing(columns)}."), width="content"
        )
        st.button(
            "Ask me again",
            key=f"{key}/ask again",
            on_click=write,
            args=[dict.fromkeys(stated)],
            type="tertiary",
        )


def _booster_fields(case: api.Case, fields: dict[str, Any], key: str, write: Write) -> None:
    settings = case.settings
    for column in fields.get("levels", ()):
        _levels_field(case, column, f"{key}/levels/{column}", write)
    with st.container(horizontal=True):
        if "iterations" in fields:
            number_field(
                "Rounds to use",
                f"{key}/iterations",
                settings.iterations,
                lambda rounds: write({"iterations": rounds}),
                least=1,
                most=fields["iterations"],
                whole=True,
                placeholder="As the file says",
                help=f"The file holds {fields['iterations']:,} rounds of boosting.",
                width=220,
            )
        if "missing" in fields:
            number_field(
                "Number that means missing",
                f"{key}/missing",
                None if settings.missing == "nan" else settings.missing,
                lambda mark: write({"missing": mark}),
                placeholder="None",
                help="Such as -999, if XGBoost was told so. Its file does not record that.",
                width=220,
            )


def _levels_field(case: api.Case, column: str, key: str, write: Write) -> None:
    stated = {api.spelling(level): level for level in case.settings.levels.get(column, ())}
    present = api.levels_in(case.people[column]) if column in case.people else ()
    known = {api.spelling(level): level for level in present} | stated

    def write_levels(chosen: list[str]) -> None:
        levels = [known.get(name, name) for name in chosen]
        write({"levels": case.settings.levels | {column: levels or None}})

    st.multiselect(
        escape(f"Levels of {column}, in order"),
        list(known),
        accept_new_options=True,
        placeholder="Choose each in turn, and type any that the table lacks",
        help="The model's file has only their codes: 0 for the first, 1 for the next, and so on.",
        **bound(key, list(stated), write_levels),
    )
