"""A dataset at a glance: the outcome in each sensitive group, and the columns."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.downloads import csv_download
from fairexplain.dashboard.fields import bound
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.own import upload
from fairexplain.dashboard.render import render
from fairexplain.dashboard.widgets import chart
from fairexplain.plots.rates import rates_chart
from fairexplain.present.blocks import Table

_MOST_BARS = 40


def dataset_picker() -> str:
    """Ask which dataset to search, and return its key. Picking the upload stores it."""

    def pick(key: str) -> None:
        key = upload.store() if key == upload.KEY else key
        state.look_at(key)
        hold_dataset(key)

    stored, opened, choices = api.dataset_choices(), state.selected("dataset"), upload.choices()
    key = opened if opened in stored else next(iter(stored))
    if opened is None or state.has_model():
        key = Form("search").get("dataset", key, [*stored].__contains__)
    if opened is None and not state.has_model():
        state.select(dataset=key)
    st.selectbox(
        "Dataset", list(choices), format_func=choices.__getitem__, **bound("dataset", key, pick)
    )
    return key


def hold_dataset(key: str) -> None:
    """Keep the Search page on this dataset, and so on its entries, whichever study is opened.

    A study has its own copy of the data, under another key than an example's.
    """
    Form("search").set("dataset", key)


def rates_view(key: str, sensitive: Sequence[str]) -> None:
    if not sensitive:
        return
    st.subheader("The outcome in each group", anchor=False)
    rates = _rates(key, tuple(sensitive))
    shown = rates.nlargest(_MOST_BARS, "people").sort_index()
    data = state.dataset(key)
    shown["attribute"] = shown["attribute"].map(data.codebook.label)
    figure = rates_chart(shown, data.favorable)
    chart(figure, alt="The share of each sensitive group that had the favorable outcome")
    if len(shown) < len(rates):
        st.caption(f"The {len(shown)} largest of {len(rates):,} groups. The CSV has them all.")
    csv_download(rates, "outcome-rates")


def columns_view(key: str) -> None:
    columns = _columns(key)
    labels = columns["column"].map(state.dataset(key).codebook.label)
    render([Table("Columns", columns.assign(column=labels), columns)])


@st.cache_data(max_entries=16, show_spinner=False)
def _rates(key: str, sensitive: tuple[str, ...]) -> pd.DataFrame:
    return api.outcome_rates(state.dataset(key), sensitive)


@st.cache_data(max_entries=8, show_spinner=False)
def _columns(key: str) -> pd.DataFrame:
    return api.describe(state.dataset(key).frame)
