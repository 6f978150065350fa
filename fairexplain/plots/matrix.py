"""The fairness-accuracy confusion matrix."""

from __future__ import annotations

from collections.abc import Mapping

import plotly.graph_objects as go

from fairexplain.plots.style import SHARE_CELLS, styled

CELL_NAMES = {
    "ideal": "Ideal",
    "unfair": "Right but unfair",
    "fair_error": "Fair error",
    "worst": "Worst",
}


def matrix_chart(shares: Mapping[str, float]) -> go.Figure:
    """``shares`` has each cell's share of the people, by name."""
    grid = [["ideal", "unfair"], ["fair_error", "worst"]]
    figure = go.Figure(
        go.Heatmap(
            z=[[shares[cell] for cell in row] for row in grid],
            x=["Never changes with<br>the sensitive values", "Changes with<br>some of them"],
            y=["Correct", "Wrong"],
            text=[[f"<b>{shares[c]:.2%}</b><br>{CELL_NAMES[c]}" for c in row] for row in grid],
            texttemplate="%{text}",
            textfont={"size": 15},
            hoverinfo="skip",
            **SHARE_CELLS,
        )
    )
    figure.update_xaxes(side="top", tickangle=0, fixedrange=True)
    figure.update_yaxes(autorange="reversed", fixedrange=True, showgrid=False)
    return styled(figure, height=260)
