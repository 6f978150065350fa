"""A person's options in the space of their variables, with the person marked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import combinations
from textwrap import wrap
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from fairexplain.plots.labels import clipped, literal, literal_in_3d
from fairexplain.plots.style import HIGHLIGHT, NEUTRAL, styled
from fairexplain.recourse.ranking import Dimension, Ranking

#: From little effort to much. Both ends show on a light and on a dark page.
_EFFORT = [[0, "#1f6fd0"], [0.5, "#2fb3a0"], [1, "#d9c22e"]]
MOST_OPTIONS_AS_SVG = 500


def plane_chart(ranking: Ranking, names: Sequence[str]) -> go.Figure:
    """Two variables. Given one, the other axis is the effort."""
    axes = [ranking.dimension(name) for name in names]
    if len(axes) == 1:
        effort = ranking.effort.to_numpy()
        axes.append(Dimension("Effort", effort, 0.0, (), effort.round(3)))
    figure = go.Figure(_traces(ranking, axes), {"xaxis": _axis(axes[0]), "yaxis": _axis(axes[1])})
    return _finished(figure, 440)


def space_chart(ranking: Ranking, names: Sequence[str]) -> go.Figure:
    """Three variables."""
    axes = [ranking.dimension(name) for name in names]
    scene = {
        f"{letter}axis": _axis(axis, 16, literal_in_3d)
        for letter, axis in zip("xyz", axes, strict=True)
    }
    for axis in scene.values():
        axis["gridcolor"] = NEUTRAL
    if axes[2].levels:  # level names would run into the title, so it moves above the scene
        scene["zaxis"]["title"] = {"text": ""}
    camera = {"eye": {"x": 0.9, "y": 1.8, "z": 0.6}, "center": {"z": -0.15}}
    figure = go.Figure(
        _traces(ranking, axes), {"scene": {**scene, "aspectmode": "cube", "camera": camera}}
    )
    upward = f"Upward: {literal(axes[2].title)}"
    figure.add_annotation(text=upward, x=0.5, y=1, xref="paper", yref="paper", showarrow=False)
    return _finished(figure, 560)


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
    return _finished(figure, 200 + 200 * side)


def empty_chart(reason: str) -> go.Figure:
    """In place of options, why there are none."""
    hidden = {"visible": False}
    words = {"text": "<br>".join(map(literal, wrap(reason, 70))), "showarrow": False}
    return styled(go.Figure(), height=160, xaxis=hidden, yaxis=hidden, annotations=[words])


def _traces(ranking: Ranking, axes: Sequence[Dimension]) -> list[Any]:
    """The options, the featured ones and the person. The least effort is drawn last, on top."""
    is_3d = len(axes) == 3
    flat = go.Scatter if len(ranking.effort) <= MOST_OPTIONS_AS_SVG else go.Scattergl
    trace, size = (go.Scatter3d, 4) if is_3d else (flat, 9)
    hover = "".join(f"<br>{literal(a.title)}: %{{customdata[{k + 1}]}}" for k, a in enumerate(axes))
    details = np.column_stack([ranking.numbers, *([*map(literal, a.words)] for a in axes)])

    def points(rows: np.ndarray, **look: Any) -> Any:
        return trace(
            **{letter: axis.places[rows] for letter, axis in zip("xyz", axes, strict=False)},
            customdata=details[rows],
            hovertemplate=f"Option %{{customdata[0]}}{hover}<extra></extra>",
            **look,
        )

    every = np.arange(len(ranking.effort))[::-1]
    featured = ranking.effort.index.get_indexer(ranking.featured)
    dot = {"size": size, "color": ranking.effort.to_numpy()[every], "coloraxis": "coloraxis"}
    ring = {"size": 2 * size, "symbol": "circle-open", "color": NEUTRAL, "line": {"width": 2}}
    return [
        points(every, name="Option", mode="markers", marker=dot, showlegend=False),
        points(featured, name="Described above", mode="markers", marker=ring),
        trace(
            **{letter: [axis.own] for letter, axis in zip("xyz", axes, strict=False)},
            name="The person now",
            mode="markers+text",
            text=["Now"],
            textposition="top center",
            marker={
                "size": 1.7 * size,
                "symbol": "diamond-open",
                "color": HIGHLIGHT,
                "line_width": 3,
            },
            hoverinfo="name",
        ),
    ]


def _axis(axis: Dimension, width: int = 32, text: Callable[[str], str] = literal) -> dict[str, Any]:
    """Levels are drawn by their places, so that "1", "2" and "10" stay evenly spaced labels."""
    layout: dict[str, Any] = {"title": {"text": text(axis.title)}, "zeroline": False}
    if axis.levels:
        layout["tickvals"] = list(range(len(axis.levels)))
        layout["ticktext"] = [text(clipped(level, width)) for level in axis.levels]
        layout["range"] = [-0.5, len(axis.levels) - 0.5]
    return layout


def _finished(figure: go.Figure, height: int) -> go.Figure:
    bar = {"title": {"text": "Effort"}, "thickness": 12}
    return styled(figure, height=height, coloraxis={"colorscale": _EFFORT, "colorbar": bar})
