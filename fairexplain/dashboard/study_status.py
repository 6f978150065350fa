"""A study's progress, and the buttons that stop and resume it."""

from __future__ import annotations

from typing import Any

import streamlit as st

from fairexplain.api.progress import Progress
from fairexplain.api.study import Study
from fairexplain.dashboard.job_settings import cluster_switch
from fairexplain.dashboard.text import escape

_BADGES: dict[str, dict[str, Any]] = {
    "queued": {"color": "gray", "icon": ":material/hourglass_empty:"},
    "running": {"color": "blue", "icon": ":material/play_arrow:"},
    "finished": {"color": "green", "icon": ":material/check:"},
    "stopped": {"color": "gray", "icon": ":material/pause:"},
    "interrupted": {"color": "orange", "icon": ":material/power_off:"},
    "failed": {"color": "red", "icon": ":material/error:"},
}


def status_badge(status: str) -> None:
    st.badge(status.capitalize(), **_BADGES[status])


def study_status(study: Study, progress: Progress) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        status_badge(progress.status)
        if progress.status == "finished":
            st.caption(progress.words)
        else:
            st.progress(progress.fraction, progress.words)
        if progress.is_active:
            if st.button("Stop", key=f"stop-{study.id}", icon=":material/stop:"):
                study.stop()
                st.rerun()
        elif progress.status != "finished":
            scheduler = cluster_switch(f"resume-{study.id}")
            if st.button("Resume", key=f"resume-{study.id}", icon=":material/play_arrow:"):
                study.resume(wait=False, scheduler=scheduler)
                st.rerun()
    if progress.error:
        st.error(escape(progress.error.strip().splitlines()[-1]), icon=":material/error:")
