"""Whether a probability means the same in each group."""

from __future__ import annotations

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fairexplain.metrics import METRICS
from fairexplain.plots.labels import literal
from fairexplain.plots.style import NEUTRAL, PALETTE, SHAPES, styled


def calibration_chart(bins: pd.DataFrame) -> go.Figure:
    """``bins`` is one attribute's rows of ``Audit.calibration``. Size grows with people."""
    figure = go.Figure()
    diagonal = {"color": NEUTRAL, "width": 1, "dash": "dash"}
    figure.add_scatter(x=[0, 1], y=[0, 1], mode="lines", line=diagonal, name="Calibrated")
    for place, (group, rows) in enumerate(bins.groupby("group", sort=False)):
        figure.add_scatter(
            x=rows["mean_score"],
            y=rows["base_rate"],
            name=literal(group),
            mode="lines+markers",
            line={"color": PALETTE[place % len(PALETTE)], "width": 1.5},
            marker={
                "symbol": SHAPES[place % len(SHAPES)],
                "size": 6 + 14 * np.sqrt(rows["people"] / bins["people"].max()),
            },
            customdata=rows["people"],
            hovertemplate="Given %{x:.1%}, observed %{y:.1%}, among %{customdata:,} people",
        )
    figure.update_xaxes(title=METRICS["mean_score"].label, tickformat=".0%", range=[-0.03, 1.03])
    figure.update_yaxes(title=METRICS["base_rate"].label, tickformat=".0%", range=[-0.05, 1.05])
    return styled(figure, height=420)
