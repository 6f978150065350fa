"""A person's options as parallel coordinates, with the person and a few options in bold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fairexplain.plots.labels import literal, wrapped
from fairexplain.plots.options import MOST_OPTIONS_AS_SVG
from fairexplain.plots.style import CHIP, HIGHLIGHT, NEUTRAL, PALETTE, styled
from fairexplain.recourse.ranking import Dimension, Ranking

_FEATURED = (("circle", PALETTE[0]), ("square", PALETTE[2]), ("triangle-up", PALETTE[3]))


def lines_chart(ranking: Ranking, names: Sequence[str]) -> go.Figure:
    axes = [ranking.dimension(name) for name in names]
    heights = np.column_stack([_height(axis, axis.places) for axis in axes])
    across, count = np.arange(len(axes)), len(heights)
    # One trace for all the lines, with a NaN to lift the pen after each.
    trace = go.Scatter if count <= MOST_OPTIONS_AS_SVG else go.Scattergl
    figure = go.Figure(
        trace(
            x=np.tile(np.arange(len(axes) + 1), count),
            y=np.column_stack([heights, np.full(count, np.nan)]).ravel(),
            name="Every option",
            mode="lines",
            line={"color": NEUTRAL, "width": 1},
            opacity=0.35,
            hoverinfo="skip",
        )
    )
    figure.add_scatter(
        x=across,
        y=[_height(axis, axis.own) for axis in axes],
        name="The person now",
        line={"color": HIGHLIGHT, "width": 4, "dash": "dash"},
        marker={"symbol": "diamond", "size": 14},
        hoverinfo="name",
    )
    for option, (symbol, color) in zip(ranking.featured, _FEATURED, strict=False):
        row = ranking.effort.index.get_loc(option)
        figure.add_scatter(
            x=across,
            y=heights[row],
            name=f"Option {option + 1}",
            line={"color": color, "width": 2.5},
            marker={"symbol": symbol, "size": 9},
            text=[literal(axis.words[row]) for axis in axes],
            hoverinfo="name+text",
        )
    width = max(80 // len(axes), 10)
    figure.update_xaxes(
        tickvals=across,
        ticktext=[wrapped(axis.title, width) for axis in axes],
        range=[-0.5, len(axes) - 0.1],
        showgrid=True,
        gridcolor=NEUTRAL,
        zeroline=False,
    )
    figure.update_yaxes(visible=False, range=[-0.06, 1.14])
    marks = [mark for place, axis in enumerate(axes) for mark in _marks(axis, place, width)]
    return styled(figure, height=460, showlegend=True, annotations=marks)


def _ends(axis: Dimension) -> tuple[float, float]:
    every = np.append(axis.places, axis.own)
    return np.nanmin(every), np.nanmax(every)


def _height(axis: Dimension, places: Any) -> Any:
    low, high = _ends(axis)
    return (places - low) / (high - low or 1.0)


def _marks(axis: Dimension, place: int, width: int) -> list[dict[str, Any]]:
    """An axis's levels or its ends, on chips that stay readable over the lines."""
    ends = [(end, f"{end:,.10g}") for end in set(_ends(axis))]
    look = {"xanchor": "left", "yanchor": "bottom", "xshift": 6, "yshift": 3, "align": "left"}
    return [
        {"x": place, "y": _height(axis, at), "text": wrapped(text, width), **CHIP, **look}
        for at, text in (enumerate(axis.levels) if axis.levels else ends)
    ]
