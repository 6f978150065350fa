"""The table that is being reviewed in this tab. Nothing is written to disk until it is used."""

from __future__ import annotations

from typing import Any

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.errors import FairexplainError

#: Stands for it among the datasets, until it is stored.
KEY = "upload"


def draft() -> api.Draft | None:
    """It goes when the copy that was stored of it is deleted."""
    key, stored, _ = _stored()
    if stored is not None and key not in fx.list_datasets():
        del st.session_state["stored upload"]
        if st.session_state.get(KEY) is stored:
            discard()
    return st.session_state.get(KEY)


def discard(key: str = KEY) -> None:
    """Forget an uploaded file, and empty its box."""
    if st.session_state.get(f"{key}/second") is not None:
        discard(f"{key}/second")
    st.session_state[key] = None
    derived(key).clear()
    st.session_state.pop(f"{key}/earlier", None)
    st.session_state[f"{key}/turn"] = st.session_state.get(f"{key}/turn", 0) + 1


def derived(key: str) -> dict[str, Any]:
    """What was worked out from an uploaded file, which goes with it. Change it in place."""
    return st.session_state.setdefault(f"{key}/derived", {})


def choices() -> dict[str, str]:
    """Every dataset, with the upload first unless it is stored as it is reviewed now."""
    now, (_, stored, review) = draft(), _stored()
    if now is None or (now is stored and now.review == review):
        return api.dataset_choices()
    return {KEY: f"{now.name} (your upload)"} | api.dataset_choices()


def data() -> fx.Dataset:
    now = draft()
    if now is None:
        raise FairexplainError("The upload has gone. Upload the table again.")
    return now.reviewed().data


def store() -> str:
    """As it is reviewed now. Returns its id."""
    key = api.store_dataset(data())
    st.session_state["stored upload"] = key, st.session_state[KEY], st.session_state[KEY].review
    return key


def review_of(key: str) -> tuple[api.Draft, api.Review] | None:
    """What a dataset was made from, while that is in memory."""
    stored_key, stored, review = _stored()
    now = draft()
    if key == KEY and now is not None:
        return now, now.review
    is_in_memory = key == stored_key and stored is st.session_state.get(KEY)
    return (stored, review) if is_in_memory else None


def _stored() -> tuple[Any, Any, Any]:
    return st.session_state.get("stored upload", (None, None, None))
