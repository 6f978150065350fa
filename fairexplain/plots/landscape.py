"""The map of the tried hyperparameters, over one objective's landscape."""

from __future__ import annotations

import pandas as pd
import plotly.graph_objects as go

from fairexplain.plots.style import HIGHLIGHT, styled

_HOVER = "Trial %{customdata[0]}<br>Loss %{customdata[1]:.2%}<extra></extra>"


def landscape_chart(mapped: pd.DataFrame, grid: pd.DataFrame, loss: str, label: str) -> go.Figure:
    """``grid`` is the landscape of the column ``loss`` of ``mapped``. Lighter is better."""
    low, high = mapped[loss].min(), mapped[loss].max()
    figure = go.Figure(
        go.Heatmap(
            z=grid.to_numpy(),
            x=grid.columns,
            y=grid.index,
            zmin=low,
            zmax=max(high, low + 0.001),  # or rounding noise would be drawn as hills
            zsmooth="best",
            colorscale="Viridis",
            reversescale=True,
            colorbar={"tickformat": ".2%", "thickness": 12},
            hoverinfo="skip",
        )
    )
    for name, rows, marker in (
        ("Other trials", mapped[~mapped["on_front"]], {"color": "white", "size": 7}),
        (
            "On the front",
            mapped[mapped["on_front"]],
            {"color": HIGHLIGHT, "size": 12, "symbol": "square"},
        ),
    ):
        figure.add_scatter(
            x=rows["x"],
            y=rows["y"],
            name=name,
            mode="markers",
            marker={**marker, "line": {"color": "#222", "width": 1}},
            customdata=rows[["trial", loss]],
            hovertemplate=_HOVER.replace("Loss", label),
        )
    figure.update_xaxes(visible=False, range=[grid.columns[0], grid.columns[-1]])
    figure.update_yaxes(visible=False, range=[grid.index[0], grid.index[-1]])
    return styled(figure, height=380, showlegend=True)
