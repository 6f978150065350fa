"""The library's tables in users' words. Their CSV files keep the library's column names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.widgets import csv_button
from fairexplain.fairness.wording import DECIMALS, LABELS, SHARES

_FORMATS = {
    **dict.fromkeys(SHARES, "percent"),
    **dict.fromkeys(DECIMALS, "%.2f"),
    **dict.fromkeys(("people", "favored", "with_outcome"), "localized"),
}


def table_view(table: pd.DataFrame, name: str) -> None:
    """One of an audit's tables, with its CSV."""
    st.dataframe(table, hide_index=True, column_config=columns_in_words(table), placeholder="")
    csv_button(table, name)


def columns_in_words(
    table: pd.DataFrame,
    labels: Mapping[str, str] = LABELS,
    formats: Mapping[str, str] = _FORMATS,
    meanings: Mapping[str, str] = TERMS,
) -> dict[str, Any]:
    """A ``column_config``, by default in the words for scores and audits."""
    config = {}
    for name in table.columns.intersection(list(labels)):
        label, meaning = labels[name], meanings.get(name)
        if formats.get(name) == "percent":
            config[name] = percent_column(label, meaning)
        elif name in formats:
            config[name] = st.column_config.NumberColumn(label, format=formats[name], help=meaning)
        else:
            config[name] = st.column_config.Column(label, help=meaning, pinned=name == "group")
    return config


def percent_column(label: str | None = None, meaning: str | None = None) -> Any:
    """Shows a share from 0 to 1 as a percentage. The step fixes its two decimals."""
    return st.column_config.NumberColumn(label, format="percent", step=0.0001, help=meaning)
