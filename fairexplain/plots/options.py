"""A person's options on every pair of their variables, with the person marked."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from fairexplain.plots.labels import clipped, literal
from fairexplain.plots.style import HIGHLIGHT, NEUTRAL, styled
from fairexplain.recourse.ranking import Dimension, Ranking

#: From little effort to much. Both ends show on a light and on a dark page.
_EFFORT = [[0, "#1f6fd0"], [0.5, "#2fb3a0"], [1, "#d9c22e"]]
MOST_OPTIONS_AS_SVG = 500


def projections_chart(ranking: Ranking, names: Sequence[str]) -> go.Figure:
    """Every pair of the variables, in a triangle whose rows and columns share their axes."""
    axes, side = [ranking.dimension(name) for name in names], len(names) - 1
    spacing = {"horizontal_spacing": 0.03, "vertical_spacing": 0.04}
    figure = make_subplots(side, side, shared_xaxes=True, shared_yaxes=True, **spacing)
    for x, y in combinations(range(len(axes)), 2):
        for trace in _traces(ranking, [axes[x], axes[y]]):
            figure.add_trace(trace.update(showlegend=False) if y > 1 else trace, y, x + 1)
        across, up = _axis(axes[x], 16), _axis(axes[y], 20)
        figure.update_xaxes(across if y == side else across | {"title": None}, row=y, col=x + 1)
        figure.update_yaxes(up if x == 0 else up | {"title": None}, row=y, col=x + 1)
    effort = {"colorscale": _EFFORT, "colorbar": {"title": {"text": "Effort"}, "thickness": 12}}
    return styled(figure, height=200 + 200 * side, coloraxis=effort)


def _traces(ranking: Ranking, axes: Sequence[Dimension]) -> list[Any]:
    """The options, the featured ones and the person. The least effort is drawn last, on top."""
    trace = go.Scatter if len(ranking.effort) <= MOST_OPTIONS_AS_SVG else go.Scattergl
    hover = "".join(f"<br>{literal(a.title)}: %{{customdata[{k + 1}]}}" for k, a in enumerate(axes))
    details = np.column_stack([ranking.numbers, *([*map(literal, a.words)] for a in axes)])

    def points(rows: np.ndarray, **look: Any) -> Any:
        return trace(
            x=axes[0].places[rows],
            y=axes[1].places[rows],
            customdata=details[rows],
            hovertemplate=f"Option %{{customdata[0]}}{hover}<extra></extra>",
            **look,
        )

    every = np.arange(len(ranking.effort))[::-1]
    featured = ranking.effort.index.get_indexer(ranking.featured)
    dot = {"size": 9, "color": ranking.effort.to_numpy()[every], "coloraxis": "coloraxis"}
    ring = {"size": 18, "symbol": "circle-open", "color": NEUTRAL, "line": {"width": 2}}
    return [
        points(every, name="Option", mode="markers", marker=dot, showlegend=False),
        points(featured, name="Described above", mode="markers", marker=ring),
        trace(
            x=[axes[0].own],
            y=[axes[1].own],
            name="The person now",
            mode="markers+text",
            text=["Now"],
            textposition="top center",
            marker={"size": 15, "symbol": "diamond-open", "color": HIGHLIGHT, "line_width": 3},
            hoverinfo="name",
        ),
    ]


def _axis(axis: Dimension, width: int) -> dict[str, Any]:
    """Levels are drawn by their places, so that "1", "2" and "10" stay evenly spaced labels."""
    layout: dict[str, Any] = {"title": {"text": literal(axis.title)}, "zeroline": False}
    if axis.levels:
        layout["tickvals"] = list(range(len(axis.levels)))
        layout["ticktext"] = [literal(clipped(level, width)) for level in axis.levels]
        layout["range"] = [-0.5, len(axis.levels) - 0.5]
    return layout
