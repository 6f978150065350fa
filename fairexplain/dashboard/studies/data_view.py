"""A dataset at a glance: the outcome in each sensitive group, and the columns."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart, csv_button
from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.groups import band_notes, group_labels, outcome_rates
from fairexplain.datasets.schema import describe
from fairexplain.plots.rates import rates_chart

_MOST_BARS = 40


def rates_view(key: str, sensitive: Sequence[str]) -> None:
    if not sensitive:
        return
    st.subheader("The outcome in each group", anchor=False)
    rates = _rates(key, tuple(sensitive))
    shown = rates.nlargest(_MOST_BARS, "people").sort_index()
    figure = rates_chart(shown, state.dataset(key).favorable)
    chart(figure, alt="The share of each sensitive group that had the favorable outcome")
    if len(shown) < len(rates):
        st.caption(f"The {len(shown)} largest of {len(rates):,} groups. The CSV has them all.")
    for note in _band_notes(key, tuple(sensitive)):
        st.caption(escape(note))
    csv_button(rates, "outcome-rates")


def columns_view(key: str) -> None:
    st.subheader("Columns", anchor=False)
    columns = _columns(key)
    st.dataframe(columns.rename(columns=str.capitalize), hide_index=True)
    csv_button(columns, "columns")


@st.cache_data(max_entries=16, show_spinner=False)
def _rates(key: str, sensitive: tuple[str, ...]) -> pd.DataFrame:
    data = state.dataset(key)
    return outcome_rates(data.frame, sensitive, Outcome.of(data).truth(data.frame))


@st.cache_data(max_entries=16, show_spinner=False)
def _band_notes(key: str, sensitive: tuple[str, ...]) -> list[str]:
    return band_notes(group_labels(state.dataset(key).frame, sensitive))


@st.cache_data(max_entries=8, show_spinner=False)
def _columns(key: str) -> pd.DataFrame:
    return describe(state.dataset(key).frame)
