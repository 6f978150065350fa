"""How the models of a panel do, and how far they accept each other's options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from fairexplain.plots.labels import literal, wrapped
from fairexplain.plots.style import SHARE_CELLS, styled

_MOST_ACROSS = 4


def confusions_chart(confusions: Mapping[str, pd.DataFrame]) -> go.Figure:
    """Each model's people by true and predicted outcome, shaded by their share of the row."""
    classes = max(map(len, confusions.values()))
    across = min(len(confusions), _MOST_ACROSS if classes <= 3 else 2)
    down = -(-len(confusions) // across)
    titles = [*map(literal, confusions)]
    figure = make_subplots(
        down, across, subplot_titles=titles, horizontal_spacing=0.04, vertical_spacing=0.45 / down
    )
    for place, table in enumerate(confusions.values()):
        cell = {"row": place // across + 1, "col": place % across + 1}
        figure.add_trace(_cells(table, table.sum(axis=1)), **cell)
        figure.update_xaxes(_axis(table.columns, "Predicted"), **cell)
        figure.update_yaxes(_axis(table.index, "Recorded"), visible=cell["col"] == 1, **cell)
    figure.update_annotations(font_size=14).update_yaxes(autorange="reversed")
    return styled(figure, height=down * (120 + 45 * classes))


def sieve_chart(sieve: pd.DataFrame) -> go.Figure:
    """How many of each row's options the column accepts, shaded by their share."""
    figure = go.Figure(_cells(sieve, pd.Series(np.diag(sieve), sieve.index)))
    figure.update_xaxes(_axis(sieve.columns, "Accepted by"), side="top")
    figure.update_yaxes(_axis(sieve.index, "Options of"), autorange="reversed")
    return styled(figure, height=90 + 42 * len(sieve))


def _cells(counts: pd.DataFrame, totals: pd.Series) -> go.Heatmap:
    return go.Heatmap(
        z=counts.div(totals.clip(lower=1), axis=0).to_numpy(),
        text=counts.map("{:,}".format).to_numpy(),
        texttemplate="%{text}",
        textfont={"size": 14},
        hovertemplate="%{z:.0%} of the row<extra></extra>",
        **SHARE_CELLS,
    )


def _axis(labels: pd.Index, title: str) -> dict[str, Any]:
    """By position, since Plotly would make a number axis of labels such as "1" and "10"."""
    return {
        "title": {"text": title},
        "tickvals": np.arange(len(labels)),
        "ticktext": [wrapped(str(label), 10) for label in labels],
        "tickangle": 0,
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    }
