"""Knock-outs as rows to fill in: "Refuse where [late payments] [is above] [2]", with a reason."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from fairexplain import api
from fairexplain.dashboard.fields import bound, bound_choice
from fairexplain.dashboard.own.decision_rule import Entries, model_rule_form, sentence_row
from fairexplain.dashboard.text import errors_as_messages, escape

_HIDDEN: dict[str, Any] = {"label_visibility": "collapsed"}
_GRAMMAR = (
    'Such as: debt / income > 0.6 and home in ["none", "other"]. Join comparisons with and, or and '
    "not. Put a name with spaces or signs in backticks."
)


def stored_rows(case: api.Case) -> dict[int, api.KnockoutRow]:
    """The field ``knockouts``. Each row has a number, so that removing one moves no widget."""
    return dict(enumerate(map(api.KnockoutChoices(case).as_row, case.settings.knockouts)))


def policy_form(case: api.Case, entries: Entries) -> dict[str, Any] | None:
    """A model's rule and knock-outs, and the changes that they state once both are whole."""
    rule = None
    with errors_as_messages():  # a wrong cut-off must not take the knock-outs off the page
        rule = model_rule_form(case, entries)
    if case.data.is_regression and not entries["cut_off"].strip() and not entries["knockouts"]:
        return rule  # it predicts a quantity, and so refuses nobody
    knockouts = knockouts_form(case, entries)
    return None if rule is None or knockouts is None else rule | knockouts


def knockouts_form(case: api.Case, entries: Entries) -> dict[str, Any] | None:
    """The change that the rows state, or ``None`` while one is unfinished, wrong or in doubt."""

    def add() -> None:
        rows = entries["knockouts"]
        entries.set("knockouts", rows | {max(rows, default=-1) + 1: api.KnockoutRow()})

    choices, rows = api.KnockoutChoices(case), entries["knockouts"]
    are_ready = [_row_form(choices, entries, number) for number in rows]
    st.button(
        "Add a knock-out",
        key=f"{entries.key}/add knock-out",
        on_click=add,
        type="tertiary",
        icon=":material/add:",
        help="A condition that refuses a person whatever their score.",
    )
    if not all(are_ready):
        return None
    knockouts = choices.as_knockouts(list(rows.values()))
    return {} if tuple(knockouts) == case.settings.knockouts else {"knockouts": knockouts}


def _row_form(choices: api.KnockoutChoices, entries: Entries, number: int) -> bool:
    """Draw one row, and return whether it may be stored."""
    key, row = f"{entries.key}/knock-out {number}", entries["knockouts"][number]

    def edit(change: Callable[[api.KnockoutRow], api.KnockoutRow]) -> None:
        rows = entries["knockouts"]
        if number in rows:  # a field may report its last edit after its row was removed
            entries.set("knockouts", rows | {number: change(rows[number])})

    def tie(name: str) -> dict[str, Any]:
        return bound(f"{key}/{name}", getattr(row, name), partial(_set_field, edit, name))

    def remove() -> None:
        entries.set("knockouts", {n: r for n, r in entries["knockouts"].items() if n != number})

    with st.container(border=True, gap="xsmall"):
        with sentence_row():
            st.markdown("Refuse where", width="content")
            if row.typed is None:
                _choice_fields(choices, row, key, edit)
            else:
                example = "Such as debt / income > 0.6"
                st.text_input("Condition", placeholder=example, **_HIDDEN, **tie("typed"))
        with sentence_row():
            st.markdown("and give the reason", width="content")
            example = "Such as: A bankruptcy on record"
            st.text_input("Reason", placeholder=example, max_chars=300, **_HIDDEN, **tie("reason"))
            if row.typed is None:
                st.button(
                    "Type the condition",
                    key=f"{key}/type",
                    on_click=edit,
                    args=[api.KnockoutRow.as_typed],
                    type="tertiary",
                    icon=":material/edit:",
                    help="For a ratio, or for several comparisons.",
                )
            st.button(
                "Remove",
                key=f"{key}/remove",
                on_click=remove,
                type="tertiary",
                icon=":material/close:",
            )
        with errors_as_messages():
            if not row.condition:
                unfinished = "Finish this knock-out, or remove it."
                st.caption(escape(unfinished if row.typed is None else _GRAMMAR))
                return False
            refused, doubt = choices.try_condition(row.condition)
            has_reason = bool(row.reason.strip())
            st.caption(escape(refused if has_reason else f"{refused} Give them a reason."))
            if doubt and not row.confirmed:
                st.warning(escape(doubt), icon=":material/help:")
            if doubt:
                st.checkbox("It is as I mean it", **tie("confirmed"))
            return has_reason and (row.confirmed or not doubt)
    return False


def _choice_fields(
    choices: api.KnockoutChoices, row: api.KnockoutRow, key: str, edit: Callable[..., None]
) -> None:
    def choose(column: str | None) -> None:
        edit(partial(choices.with_column, column=column))

    columns = bound_choice(f"{key}/column", choices.columns, row.column, choose)
    st.selectbox("Column", index=None, placeholder="which column?", width=290, **_HIDDEN, **columns)
    if row.column is None:
        return
    write = partial(_set_field, edit, "relation")
    tie = bound_choice(f"{key}/relation", choices.relations(row.column), row.relation, write)
    st.selectbox("Relation", width=160, **_HIDDEN, **tie)
    if row.takes_number:
        tie = bound(f"{key}/number", row.number, partial(_set_field, edit, "number"))
        st.text_input("Limit", placeholder="which number?", width=160, **_HIDDEN, **tie)
    elif row.takes_levels:
        write = partial(_set_field, edit, "levels")
        levels = choices.levels(row.column)
        tie = bound_choice(f"{key}/levels", levels, list(row.levels), lambda v: write(tuple(v)))
        st.multiselect("Levels", placeholder="which levels?", wrap=True, **_HIDDEN, **tie)


def _set_field(edit: Callable[..., None], name: str, value: Any) -> None:
    edit(lambda row: row.changed(**{name: value}))
