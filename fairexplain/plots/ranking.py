"""Named amounts from 0 to 1 as bars: proxy strengths, and the importance of hyperparameters."""

from __future__ import annotations

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fairexplain.plots.labels import literal
from fairexplain.plots.style import ACCENT, styled


def ranking_chart(amounts: pd.Series, *, title: str, number_format: str) -> go.Figure:
    """``amounts`` is indexed by name, in the order to draw. ``number_format`` is as in ".0%"."""
    places = np.arange(len(amounts))
    figure = go.Figure(
        go.Bar(
            x=amounts.to_numpy(),
            y=places,
            orientation="h",
            marker={"color": ACCENT},
            text=[format(amount, number_format) for amount in amounts],
            textposition="outside",
            cliponaxis=False,
            hoverinfo="skip",
        )
    )
    ticks = [0, 0.25, 0.5, 0.75, 1]
    figure.update_xaxes(
        title=literal(title), range=[0, 1.15], tickvals=ticks, tickformat=number_format
    )
    figure.update_yaxes(
        tickvals=places, ticktext=[literal(name) for name in amounts.index], autorange="reversed"
    )
    return styled(figure, height=110 + 28 * len(amounts))
