"""A running study's candidates, held still for long enough to be clicked."""

from __future__ import annotations

from time import monotonic

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api

_LEAST_SECONDS, _MOST_SECONDS = 3.0, 20.0


class Snapshot:
    """Streamlit rebuilds a chart whose data changes, which loses its zoom and any click meanwhile.

    So the candidates are read again only now and then, and more rarely as the search goes on. A
    page makes a new snapshot whenever it runs as a whole, and its fragment keeps it in between.
    """

    _spec: api.Spec

    def __init__(self, study: fx.Study) -> None:
        self._study = study
        self._read()

    def candidates(self) -> pd.DataFrame:
        if self._table.empty or self._spec != self._study.spec:
            self._read()
        if self._table.empty or not self._is_running:
            return self._table
        follows = st.toggle(
            "Follow the search",
            True,
            help="Switch it off to hold the chart still while you zoom and click.",
        )
        if follows and monotonic() > self._due:
            self._read()
        return self._table

    def _read(self) -> None:
        progress, self._table = self._study.progress, self._study.candidates
        self._is_running, self._spec = progress.is_active, self._study.spec
        self._due = monotonic() + min(max(progress.seconds / 3, _LEAST_SECONDS), _MOST_SECONDS)
