"""Editing a codebook, of a table under review or of a saved model."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.widgets import edited_table

#: Keeps some of the codebook's settings, or raises.
Write = Callable[..., Any]
_MOST_LEVELS = 12


def labels_form(key: str, data: fx.Dataset, write: Write) -> None:
    codebook, frame = data.codebook, data.frame
    left, right = st.columns(2)
    with left:
        st.caption("Reports and letters call each column by its label.")
        edited_table(
            f"{key}/labels",
            pd.DataFrame(
                {"Column": frame.columns, "Label": [codebook.labels.get(n, "") for n in frame]}
            ),
            ["Label"],
            lambda rows: write(labels={name: label for name, label in rows if label}),
        )
    few = {n: api.levels_in(frame[n]) for n in frame if frame[n].nunique() <= _MOST_LEVELS}
    names = sorted(few, key=lambda name: name != data.target)
    levels = [(name, api.spelling(level)) for name in names for level in few[name]]

    def write_levels(rows: list[tuple[str, ...]]) -> None:
        labels = {name: each for name, each in codebook.level_labels.items() if name not in few}
        for name, level, label in (row for row in rows if row[-1]):
            labels.setdefault(name, {})[level] = label
        write(level_labels=labels)

    with right:
        st.caption("Give codes a meaning, such as 0 for repays and 1 for defaults.")
        rows = [(n, level, codebook.level_labels.get(n, {}).get(level, "")) for n, level in levels]
        edited_table(
            f"{key}/levels",
            pd.DataFrame(rows, columns=["Column", "Value", "Label"]),
            ["Label"],
            write_levels,
        )
