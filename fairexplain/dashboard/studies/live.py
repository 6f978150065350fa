"""A study's results on a page, kept current while its search runs."""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import next_steps, warnings
from fairexplain.present.study import few_trials

_LEAST_SECONDS, _MOST_SECONDS = 3.0, 20.0


def live_results(study: fx.Study, show: Callable[[pd.DataFrame], None]) -> None:
    """Call ``show`` with the study's candidates once there are any, and again as they grow."""
    is_active, snapshot = study.progress.is_active, Snapshot(study)

    @st.fragment(run_every=1.5 if is_active else None)
    @errors_as_messages()
    def results() -> None:
        candidates = snapshot.candidates()
        if candidates.empty:
            _nothing_yet(study)
            return
        with st.container():  # always there, so that the chart keeps its place
            if not is_active:
                warnings(few_trials(candidates, study.spec))
        show(candidates)

    results()


def follow_switch(study: fx.Study) -> None:
    if study.progress.is_active:
        about = "Switch it off to hold the chart still while you zoom."
        st.toggle("Follow the search", True, help=about, key="follow")


class Snapshot:
    """A running study's candidates, held still for long enough to be read.

    Streamlit rebuilds a chart whose data changes, which takes time and loses its zoom. So the
    candidates are read again only now and then, and more rarely as the search goes on. A page
    makes a new snapshot whenever it runs as a whole, and its fragment keeps it in between.
    """

    _spec: api.Spec

    def __init__(self, study: fx.Study) -> None:
        self._study = study
        self._read()

    def candidates(self) -> pd.DataFrame:
        is_due = (
            self._is_running and monotonic() > self._due and st.session_state.get("follow", True)
        )
        if is_due or self._table.empty or self._spec != self._study.spec:
            self._read()
        return self._table

    def _read(self) -> None:
        progress, self._table = self._study.progress, self._study.candidates
        self._is_running, self._spec = progress.is_active, self._study.spec
        self._due = monotonic() + min(max(progress.seconds / 3, _LEAST_SECONDS), _MOST_SECONDS)


def _nothing_yet(study: fx.Study) -> None:
    progress = study.progress
    if study.status == "queued":
        st.caption("It starts as soon as the cores are free of other searches and runs.")
    elif progress.is_active:
        st.caption("The first models appear in a few seconds. The search goes on if you leave.")
    elif progress.trials_done:
        with errors_as_messages():
            study.recommend()  # says why there is nothing
        steps = {"pages/studies.py": "See the failed trials"} if progress.trials_failed else {}
        if not isinstance(study, api.AlternativesStudy):
            steps["pages/search.py"] = "Search again"
        next_steps(steps)
    else:
        st.caption("No trial has finished. Resume the study, or add to its budget.")
        next_steps({"pages/studies.py": "Add budget"})
