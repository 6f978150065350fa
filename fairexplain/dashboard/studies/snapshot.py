"""A running study's candidates, held still for long enough to be read."""

from __future__ import annotations

from time import monotonic

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api

_LEAST_SECONDS, _MOST_SECONDS = 3.0, 20.0


def follow_switch(study: fx.Study) -> None:
    if study.progress.is_active:
        about = "Switch it off to hold the chart still while you zoom."
        st.toggle("Follow the search", True, help=about, key="follow")


class Snapshot:
    """Streamlit rebuilds a chart whose data changes, which takes time and loses its zoom.

    So the candidates are read again only now and then, and more rarely as the search goes on. A
    page makes a new snapshot whenever it runs as a whole, and its fragment keeps it in between.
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
