"""One look for every chart. Colors are Okabe and Ito's, which color-blind readers tell apart."""

from __future__ import annotations

from typing import Any

import plotly.graph_objects as go

from fairexplain.search.kinds import MODEL_LABELS

PALETTE = ("#1f83c4", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a800")
ACCENT = PALETTE[0]
#: Readable on a light and on a dark page.
NEUTRAL = "#848b96"
SHAPES = ("circle", "square", "diamond", "triangle-up", "triangle-down", "pentagon")
#: Marks what the reader should find first, such as the person or the selected candidate.
HIGHLIGHT = PALETTE[5]
#: An annotation that stays readable over lines, on a light or a dark page.
CHIP = {
    "showarrow": False,
    "bgcolor": "rgba(245,246,248,0.88)",
    "font": {"color": "#222", "size": 11},
}
#: For a heatmap whose cells are shaded by a share from 0 to 1, and carry their own text.
SHARE_CELLS = {
    "colorscale": [[0, "#e3eef7"], [1, "#0b5a96"]],
    "zmin": 0,
    "zmax": 1,
    "xgap": 3,
    "ygap": 3,
    "showscale": False,
}


def model_color(model: str) -> str:
    return PALETTE[list(MODEL_LABELS).index(model) % len(PALETTE)]


def model_shape(model: str) -> str:
    return SHAPES[list(MODEL_LABELS).index(model) % len(SHAPES)]


def styled(figure: go.Figure, *, height: int = 360, **layout: Any) -> go.Figure:
    figure.update_layout(
        height=height,
        margin={"l": 10, "r": 10, "t": 30, "b": 10},
        legend={"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0, "title": None},
        # Dragging zooms anyway, and more buttons would cover the legend.
        modebar={"remove": ["zoom", "pan", "zoomin", "zoomout", "autoscale"]},
        colorway=PALETTE,
    )
    return (
        figure.update_layout(**layout).update_xaxes(automargin=True).update_yaxes(automargin=True)
    )
