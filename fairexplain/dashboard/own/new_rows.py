"""Other rows than a model's data: a holdout to examine it on, or a batch that needs letters."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.directions_form import directions_form
from fairexplain.dashboard.downloads import csv_download
from fairexplain.dashboard.letters import batch_letters, drop_letters, labels_line
from fairexplain.dashboard.own import upload
from fairexplain.dashboard.own.file_view import read_or_ask, reading_settings, table_uploader
from fairexplain.dashboard.own.second_table import second_table_form
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import ask_to_delete
from fairexplain.errors import FairexplainError


def read_later_rows(
    key: str,
    draft: api.Draft,
    data: fx.Dataset,
    identifier: Any = None,
    *,
    is_examined: bool = True,
) -> fx.Dataset | None:
    """The upload ``key``, read with the review of ``data``, which the user may adjust for it.

    Rows that are examined may be joined to a second table. A batch for letters needs none.
    """
    review = api.inherited_review(data)
    if identifier is not None:
        review = review.model_copy(update={"identifier": identifier})
    memory = upload.derived(key)
    if memory.get("read like") != (review, data.favorable):
        memory["read like"] = review, data.favorable
        draft.start_over(review)

    def as_reviewed(whole: fx.Dataset) -> fx.Dataset:
        whole = replace(whole, favorable=draft.review.favorable, date=data.date)
        return api.with_dates_read(whole, draft.review)

    def read() -> fx.Dataset:
        whole = as_reviewed(draft.whole())
        notes = api.read_like(data, whole, keep=[identifier], identifier=identifier).notes
        st.caption(escape(" ".join(notes)))
        return whole

    rows = read_or_ask(draft, read, key)
    if rows is not None and is_examined and draft.review.identifier in rows.frame:
        rows = as_reviewed(second_table_form(draft, key))
    reading_settings(draft, key, expanded=False)
    return rows


def holdout_form(case: api.Case) -> None:
    key = f"{case.id}/holdout"
    draft = table_uploader("Other rows to examine it on", key, "The outcomes may be left out.")
    with st.container(horizontal=True):
        has_moved = case.holdout is not case.added_holdout
        if has_moved and st.button("Go back to the first rows"):
            examine_on(case, None)
        has_two = case.holdout is not None and case.added_holdout is not None
        if has_two and st.button("Examine it on its own data"):
            examine_on(case, False)
    if draft is None:
        return
    rows = read_later_rows(key, draft, case.described, case.settings.identifier)
    if rows is not None and st.button(
        f"Examine it on these {len(rows.frame):,} rows",
        type="primary",
        help="A copy of them is kept. Edits to the earlier people are dropped.",
    ):
        examine_on(case, rows)


def examine_on(case: api.Case, holdout: Any) -> None:
    """Replace its people. Where rows were added to them, ask first, since those would go."""
    if not case.added_rows:
        _replace_people(case, holdout)
        return
    gone = f"The {case.added_rows:,} rows that were added go for good. Its data and settings stay."
    ask_to_delete("model's added rows", case.label, gone, partial(_replace_people, case, holdout))


@errors_as_messages()
def _replace_people(case: api.Case, holdout: Any) -> None:
    try:
        with st.spinner("Trying the model on those rows", show_time=True):
            api.update_case(case, holdout=holdout)
    except api.ReversedDirection as error:
        raise _reversed_on_rows(error) from None
    upload.discard(f"{case.id}/holdout")
    st.rerun()


def batch_form(case: api.Case) -> None:
    key = f"{case.id}/batch"
    about = "They need no outcomes, and no sensitive column that the model does not read."
    draft = table_uploader("New applicants", key, about)
    if draft is None:
        st.caption(f"{about} Nothing of them is stored.")
        return
    rows = read_later_rows(key, draft, case.described, case.settings.identifier, is_examined=False)
    if rows is None:
        return
    made, inputs = upload.derived(key), (draft.review, case.stated.to_json())
    if made.get("inputs") != inputs:
        with st.spinner("Finding the reasons", show_time=True):
            try:
                batch = api.resolve(case, {}, people=rows)
            except api.ReversedDirection as error:
                raise _reversed_on_rows(error) from None
            drop_letters(made)
            made.update(batch=batch, codes=fx.reason_codes(batch), inputs=inputs)
    refused, people = len(made["codes"]), len(made["batch"].people)
    st.markdown(f"The model refuses {refused:,} of these {people:,} people.")
    if refused:
        with st.container(horizontal=True, vertical_alignment="center"):
            csv_download(made["codes"], "reason-codes", "Download their reason codes")
            batch_letters(made)
        labels_line(case)
        directions_form(case)


def _reversed_on_rows(error: api.ReversedDirection) -> FairexplainError:
    return FairexplainError(
        f"{error.finding} Check how this file codes its outcomes, or leave them out. If the rule "
        'is what is wrong, correct it under "Change how it decides".'
    )
