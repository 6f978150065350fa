"""A study's results on a page, kept current while its search runs."""

from __future__ import annotations

from collections.abc import Callable

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain.dashboard.studies.snapshot import Snapshot
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import next_steps, warnings
from fairexplain.present.study import few_trials


def live_results(study: fx.Study, show: Callable[[pd.DataFrame], None]) -> None:
    """``show`` is given the candidates, once there are any."""
    is_active, snapshot = study.progress.is_active, Snapshot(study)

    @st.fragment(run_every=1.5 if is_active else None)
    @errors_as_messages()
    def results() -> None:
        if (candidates := snapshot.candidates()).empty:
            _nothing_yet(study)
            return
        with st.container():  # always there, so that the chart keeps its place
            if not is_active:
                warnings(few_trials(candidates, study.spec))
        show(candidates)

    results()


def _nothing_yet(study: fx.Study) -> None:
    progress = study.progress
    if study.status == "queued":
        st.caption("It starts as soon as the cores are free of other searches and runs.")
    elif progress.is_active:
        st.caption("The first models appear in a few seconds. The search goes on if you leave.")
    elif progress.trials_failed:
        with errors_as_messages():
            study.recommend()  # says why there is nothing
        next_steps({"pages/studies.py": "See the failed trials", "pages/search.py": "Search again"})
    else:
        st.caption("No trial has finished. Resume the study, or add to its budget.")
        next_steps({"pages/studies.py": "Add budget"})
