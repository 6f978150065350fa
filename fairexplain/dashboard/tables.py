"""The library's tables in users' words. Their CSV files keep the library's column names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.widgets import csv_button
from fairexplain.fairness.wording import DECIMALS, LABELS, SHARES

_PERCENT = "%.2f%%"
_FORMATS = {
    **dict.fromkeys(SHARES, "percent"),
    **dict.fromkeys(DECIMALS, "%.2f"),
    **dict.fromkeys(("people", "favored", "with_outcome"), "localized"),
}


def table_view(table: pd.DataFrame, name: str, *, hidden: Sequence[str] = ()) -> None:
    """One of an audit's tables, with its CSV, which has the ``hidden`` columns too."""
    show_table(table.drop(columns=list(hidden)), columns_in_words(table))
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
    """For ``show_table``, of shares from 0 to 1."""
    return st.column_config.NumberColumn(label, format=_PERCENT, help=meaning)


def show_table(table: pd.DataFrame, columns: Mapping[str, Any], **options: Any) -> None:
    """Shares are scaled here: Streamlit's own percentages are ragged, or else cut, not rounded."""
    formats = {
        name: (column.get("type_config") or {}).get("format")
        for name, column in columns.items()
        if isinstance(column, dict) and name in table
    }
    shown = table.copy(deep=False)
    for name in (name for name in formats if formats[name] == _PERCENT):
        shown[name] = 100 * table[name].astype(float)
    st.dataframe(shown, column_config=columns, **{"hide_index": True, "placeholder": "", **options})
