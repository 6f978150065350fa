"""Long work on a page: where it runs, its progress, and the buttons that stop and resume it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from fairexplain import api
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.text import errors_as_messages, escape

_BADGES: dict[str, dict[str, Any]] = {
    "queued": {"color": "gray", "icon": ":material/hourglass_empty:"},
    "running": {"color": "blue", "icon": ":material/play_arrow:"},
    "finished": {"color": "green", "icon": ":material/check:"},
    "stopped": {"color": "gray", "icon": ":material/pause:"},
    "interrupted": {"color": "orange", "icon": ":material/power_off:"},
    "failed": {"color": "red", "icon": ":material/error:"},
}


def where_to_run(form: Form, usual: str = "Every core") -> dict[str, Any]:
    about = "How many run at once. With one worker, the same seed gives the same study."
    workers = form.number("Workers", "workers", least=1, whole=True, placeholder=usual, help=about)
    return {"workers": workers, "scheduler": cluster_switch(form.prefix)}


def cluster_switch(key: str) -> str | None:
    """The scheduler's address is the operator's setting: a visitor can only switch it on."""
    address = os.environ.get("FAIREXPLAIN_SCHEDULER")
    return address if address and Form(key).switch("Run on the cluster", "cluster") else None


@contextmanager
def progress_line() -> Iterator[Callable[[float, str], object]]:
    """A bar for work that the page waits for, which shows from its first report to its end."""
    place = st.empty()
    try:
        yield place.progress
    finally:
        place.empty()


def live_status(work: api.Resumable) -> None:
    """Show its progress, kept current. The page runs again when its job starts or ends."""
    progress = work.progress
    st.fragment(_status_line, run_every=1 if progress.is_active else None)(work, progress)


@errors_as_messages()
def _status_line(work: api.Resumable, before: api.Progress) -> None:
    """For a fragment. ``before`` is the progress when the whole page last ran."""
    now = work.progress
    if now.is_active != before.is_active:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.badge(now.status.capitalize(), **_BADGES[now.status])
        if now.status == "finished":
            st.caption(now.words)
        else:
            st.progress(now.fraction, now.words)
        if now.is_active:
            if st.button("Stop", key=f"stop-{work.id}", icon=":material/stop:"):
                work.stop()
                st.rerun()
        elif now.status != "finished":
            scheduler = cluster_switch(f"resume-{work.id}")
            if st.button("Resume", key=f"resume-{work.id}", icon=":material/play_arrow:"):
                work.resume(wait=False, scheduler=scheduler)
                st.rerun()
    if now.error:
        st.error(escape(now.error.strip().splitlines()[-1]), icon=":material/error:")
