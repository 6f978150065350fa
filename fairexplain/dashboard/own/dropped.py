"""Taking back the rows or columns that a review dropped.

They are never stored, so they can be had only while the upload is in memory.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.own import upload
from fairexplain.dashboard.widgets import next_steps, warnings
from fairexplain.errors import listing


def keep_rows_button(key: str, data: fx.Dataset) -> None:
    if api.dropped_outcome_notes(data.notes):
        _offer(
            key,
            "Keep the rows with no known outcome",
            "those rows",
            lambda _: {"unknown_outcomes": "keep"},
        )


def restore_columns_button(key: str, names: list[str]) -> None:
    """For a model that reads ``names``, such as a constant column, which the review dropped."""
    warnings([f"The model reads {listing(names)}, which the data's review dropped."])
    them = "the column" if len(names) == 1 else "the columns"
    _offer(
        key,
        f"Restore {them}",
        them,
        lambda review: {"drop": [n for n in review.drop if n not in names]},
    )


def _offer(
    key: str, label: str, what: str, changes: Callable[[api.Review], dict[str, Any]]
) -> None:
    if (source := upload.review_of(key)) is None:
        next_steps({"pages/upload.py": f"Upload the table again, and keep {what}"})
    elif st.button(label, type="primary"):
        draft, review = source
        draft.start_over(review.changed(**changes(review)))
        if key != upload.KEY:
            stated, anew = api.open_case(key).stated.stated, upload.store()
            state.select(dataset=anew, study=None, model=None)
            if stated:  # of its past decisions
                api.update_case(api.open_case(anew), **stated)
        st.rerun()
