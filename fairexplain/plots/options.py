"""A person's options in the space of their variables, with the person marked."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from fairexplain.api.option_tables import Dimension, Ranking
from fairexplain.plots.style import NEUTRAL, PALETTE, literal, styled

_PERSON = PALETTE[5]
#: From little effort to much. Both ends show on a light and on a dark page.
_EFFORT = [[0, "#1f6fd0"], [0.5, "#2fb3a0"], [1, "#d9c22e"]]
_MOST_POINTS_AS_SVG = 500
_PANELS_ACROSS = 3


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
    scene = {f"{letter}axis": _axis(axis) for letter, axis in zip("xyz", axes, strict=True)}
    view = {"aspectmode": "cube", "camera": {"eye": {"x": 1.6, "y": 1.6, "z": 0.7}}}
    return _finished(go.Figure(_traces(ranking, axes), {"scene": scene | view}), 580)


def projections_chart(ranking: Ranking, names: Sequence[str]) -> go.Figure:
    """Every pair of the variables."""
    pairs = list(combinations([ranking.dimension(name) for name in names], 2))
    across = min(len(pairs), _PANELS_ACROSS)
    down = -(-len(pairs) // across)
    figure = make_subplots(down, across, horizontal_spacing=0.16, vertical_spacing=0.4 / down)
    for place, pair in enumerate(pairs):
        cell = {"row": place // across + 1, "col": place % across + 1}
        for trace in _traces(ranking, pair):
            figure.add_trace(trace.update(showlegend=place == 0, legendgroup=trace.name), **cell)
        figure.update_xaxes(_axis(pair[0], 14), **cell).update_yaxes(_axis(pair[1], 14), **cell)
    return _finished(figure, 60 + 320 * down)


def parallel_chart(ranking: Ranking, names: Sequence[str]) -> go.Figure:
    """One line an option, and one with no effort for the person."""
    effort = np.append(ranking.effort.to_numpy(), 0.0)
    dimensions = [{"label": "Effort", "values": effort}]
    for axis in map(ranking.dimension, names):
        places = np.append(axis.places, axis.own)
        places = np.where(np.isnan(places), np.nanmin(places), places)  # a line cannot have a gap
        ticks = np.arange(len(axis.levels)) if axis.levels else _ticks(places, axis.own)
        texts = [_short(level, 20) for level in axis.levels] or [f"{t:,.6g}" for t in ticks]
        marked = [f"{t} (now)" if k == axis.own else t for k, t in zip(ticks, texts, strict=True)]
        dimensions.append(
            {
                "label": _short(axis.title, 24),
                "values": places,
                "tickvals": ticks,
                "ticktext": marked,
            }
        )
    # The lowest value alone takes the person's color, and the options share the rest.
    least = max(ranking.effort.min() / (effort.max() or 1.0), 1e-6) * 0.999
    scale = [[0, _PERSON], *([least + (1 - least) * at, color] for at, color in _EFFORT[:-1])]
    line = {"color": -effort, "colorscale": [*scale, _EFFORT[-1]], "reversescale": True}
    figure = go.Figure(go.Parcoords(dimensions=dimensions, line=line, tickfont={"size": 12}))
    return styled(figure, height=460, margin={"l": 50, "r": 70, "t": 60, "b": 30})


def _traces(ranking: Ranking, axes: Sequence[Dimension]) -> list[Any]:
    """The options, the featured ones and the person. The least effort is drawn last, on top."""
    is_3d = len(axes) == 3
    flat = go.Scatter if len(ranking.effort) <= _MOST_POINTS_AS_SVG else go.Scattergl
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
        points(every, name="Option", mode="markers", marker=dot),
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
                "color": _PERSON,
                "line_width": 3,
            },
            hoverinfo="name",
        ),
    ]


def _axis(axis: Dimension, width: int = 32) -> dict[str, Any]:
    """Levels are drawn by their places, so that "1", "2" and "10" stay evenly spaced labels."""
    layout: dict[str, Any] = {"title": {"text": literal(axis.title)}, "zeroline": False}
    if axis.levels:
        layout["tickvals"] = list(range(len(axis.levels)))
        layout["ticktext"] = [_short(level, width) for level in axis.levels]
        layout["range"] = [-0.5, len(axis.levels) - 0.5]
    return layout


def _ticks(places: np.ndarray, own: float) -> np.ndarray:
    """A few values that occur, with room left around the person's own."""
    values = np.unique(places)
    spread = values[
        np.searchsorted(values, np.linspace(values[0], values[-1], 5)).clip(max=len(values) - 1)
    ]
    if np.isnan(own):
        return np.unique(spread)
    return np.unique([own, *spread[np.abs(spread - own) > 0.06 * np.ptp(values)]])


def _short(text: str, width: int) -> str:
    return literal(text if len(text) <= width else f"{text[: width - 1]}\N{HORIZONTAL ELLIPSIS}")


def _finished(figure: go.Figure, height: int) -> go.Figure:
    bar = {"title": {"text": "Effort"}, "thickness": 12}
    return styled(figure, height=height, coloraxis={"colorscale": _EFFORT, "colorbar": bar})
