"""Parallel coordinates of one family's hyperparameters and objectives.

Drawn from plain lines, because Plotly's own parallel coordinates give every line one width.
"""

from __future__ import annotations

import textwrap
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fairexplain.models.families.family import Choice, Range
from fairexplain.plots.style import CHIP, NEUTRAL, model_color, styled
from fairexplain.search.insights.settings import Tried, place, ticks

_MOST_ABREAST = 9


def parallel_chart(tried: Tried, model: str) -> go.Figure:
    """One line a trial, and in bold those on the front."""
    places, figure = tried.places, go.Figure()
    faint = {"line": {"color": NEUTRAL, "width": 1}, "opacity": 0.4}
    bold = {"line": {"color": model_color(model), "width": 3.5}}
    for name, rows, look in (
        ("Other trials", places[~tried.on_front], faint),
        ("On the front", places[tried.on_front], bold),
    ):
        if len(rows):
            figure.add_scatter(name=name, mode="lines", **_lines(rows), **look)

    marks = [
        {"x": position, "y": height, "text": _in_words(tick, axis, tried), **CHIP}
        for position, axis in enumerate(tried.axes)
        for tick, height in zip(ticks(axis), place(axis, ticks(axis)), strict=True)
    ]
    figure.update_xaxes(
        tickvals=np.arange(places.shape[1]),
        ticktext=_axis_names(list(places)),
        tickangle=0,
        range=[-0.4, places.shape[1] - 0.6],
        showgrid=True,
        gridcolor=NEUTRAL,
        zeroline=False,
        fixedrange=True,
    )
    figure.update_yaxes(visible=False, range=[-0.05, 1.05], fixedrange=True)
    return styled(figure, height=420, showlegend=True, annotations=marks)


def _axis_names(names: list[str]) -> list[str]:
    """With many axes, every other name drops below its neighbors, so that none overlap."""
    drop = " <br> <br> <br>" if len(names) > _MOST_ABREAST else ""
    wrapped = ["<br>".join(textwrap.wrap(name, 10, break_long_words=False)) for name in names]
    return [drop * (position % 2) + name for position, name in enumerate(wrapped)]


def _lines(rows: pd.DataFrame) -> dict[str, object]:
    """Many lines as one trace, which draws far quicker: a gap lifts the pen after each."""
    heights = np.column_stack([rows, np.full(len(rows), np.nan)])
    return {
        "x": np.tile(np.arange(heights.shape[1]), len(rows)),
        "y": heights.ravel(),
        "customdata": np.repeat(rows.index, heights.shape[1]),
        "hovertemplate": "Trial %{customdata}<extra></extra>",
    }


def _in_words(tick: Any, axis: Range | Choice, tried: Tried) -> str:
    if isinstance(axis, Choice):
        return axis.words[tick]
    if axis.label in tried.scores:
        return f"{tick:.2%}"
    return np.format_float_positional(float(f"{tick:.2g}"), trim="-") if tick % 1 else f"{tick:g}"
