"""Small pieces that most pages use."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NoReturn

import streamlit as st

from fairexplain.dashboard.text import escape

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure


def heading(title: str, purpose: str) -> None:
    """The title, and one line on what the page is for."""
    st.title(title, anchor=False)
    st.caption(escape(purpose))


def next_steps(pages: Mapping[str, str]) -> None:
    """Links to pages, each a script with its label."""
    with st.container(horizontal=True):
        for page, label in pages.items():
            st.page_link(page, label=label, icon=":material/arrow_forward:")


def empty_page(missing: str, pages: Mapping[str, str]) -> NoReturn:
    """Say what is missing, offer the next step, and end the page."""
    st.info(escape(missing), icon=":material/info:")
    next_steps(pages)
    st.stop()


def chart(figure: Figure, *, alt: str, **options: Any) -> None:
    """``alt`` says what the chart shows, for a screen reader."""
    st.plotly_chart(figure, alt=alt, config={"displaylogo": False}, **options)


def csv_button(table: pd.DataFrame, name: str, label: str = "Download CSV") -> None:
    """``name`` is the file's stem, and must be unique on the page."""
    from fairexplain.exports.csv import to_csv
    from fairexplain.exports.names import file_name

    st.download_button(
        label,
        lambda: to_csv(table),
        file_name(name, "csv"),
        "text/csv",
        key=f"csv-{name}",
        on_click="ignore",
        icon=":material/download:",
    )


def percent_column(label: str, explanation: str | None = None) -> Any:
    """Shows a share from 0 to 1 as a percentage in ``st.dataframe``."""
    return st.column_config.NumberColumn(label, format="percent", help=explanation)
