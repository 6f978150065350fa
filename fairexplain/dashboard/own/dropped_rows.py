"""Going on with reviewed data, and taking back the rows with no outcome that its review dropped."""

from __future__ import annotations

import streamlit as st

from fairexplain.api.catalog import store_dataset
from fairexplain.dashboard import state
from fairexplain.dashboard.widgets import next_steps
from fairexplain.datasets.corrections import dropped_outcome_notes
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.draft import Draft


def select_reviewed(draft: Draft) -> None:
    """Store the table as it is reviewed now, and select it."""
    key = store_dataset(draft.reviewed().data)
    st.session_state["reviewed"] = key, draft, draft.review
    state.select(dataset=key, study=None, model=None)


def keep_rows_button(key: str, data: Dataset) -> None:
    """Dropped rows are never stored, so they can be had only while the upload is in memory."""
    if not dropped_outcome_notes(data.notes):
        return
    stored, draft, review = st.session_state.get("reviewed", (None, None, None))
    if stored != key:
        next_steps({"pages/upload.py": "Upload the table again, and keep those rows"})
    elif st.button("Keep the rows with no known outcome", type="primary"):
        draft.start_over(review.changed(unknown_outcomes="keep"))
        select_reviewed(draft)
        st.rerun()
