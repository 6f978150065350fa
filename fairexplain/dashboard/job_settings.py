"""Where a job runs."""

from __future__ import annotations

import os
from typing import Any

import streamlit as st


def where_to_run(key: str) -> dict[str, Any]:
    workers = st.number_input(
        "Workers",
        min_value=1,
        value=None,
        placeholder="Every core",
        key=f"workers-{key}",
        help="How many run at once. With one worker, the same seed gives the same study.",
    )
    return {"workers": workers, "scheduler": cluster_switch(key)}


def cluster_switch(key: str) -> str | None:
    """The scheduler's address is the operator's setting: a visitor can only switch it on."""
    address = os.environ.get("FAIREXPLAIN_SCHEDULER")
    return address if address and st.toggle("Run on the cluster", key=f"cluster-{key}") else None
