"""Curves and bars of any figures, which a page and a printed report both draw."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import plotly.graph_objects as go

from fairexplain.plots.labels import literal, wrapped
from fairexplain.plots.style import ACCENT, NEUTRAL, PALETTE, SHAPES, styled

RULE = {"color": NEUTRAL, "width": 1, "dash": "dash"}


@dataclass(frozen=True)
class Axis:
    label: str
    #: As for Python's ``format``.
    format: str = ",.4g"
    #: Lines across it, by name.
    marks: Mapping[str, float] = field(default_factory=dict)
    #: If it has categories, their names, which stand at 0, 1 and so on.
    levels: Sequence[str] = ()


@dataclass(frozen=True)
class Curves:
    #: Each curve's points by its name, as x values and y values.
    curves: Mapping[str, tuple[Sequence[float], Sequence[float]]]
    x: Axis
    y: Axis
    #: Whether to draw where x equals y, from 0 to 1.
    has_diagonal: bool = False


@dataclass(frozen=True)
class Bars:
    """One bar a name, from 0. With intervals, a dot on a whisker."""

    names: Sequence[str]
    values: Sequence[float]
    axis: Axis
    intervals: Sequence[tuple[float, float]] = ()


def curves_chart(shown: Curves) -> go.Figure:
    figure = go.Figure()
    for place, (name, (x, y)) in enumerate(shown.curves.items()):
        figure.add_scatter(
            x=x,
            y=y,
            name=literal(name),
            mode="markers" if shown.x.levels else "lines+markers",
            line={"color": PALETTE[place % len(PALETTE)], "width": 1.5},
            marker={"symbol": SHAPES[place % len(SHAPES)], "size": 7},
            hovertemplate=f"%{{y:{shown.y.format}}}",
        )
    if shown.has_diagonal:
        figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=RULE)
    for name, value in shown.y.marks.items():
        figure.add_hline(value, line=RULE, annotation_text=literal(name))
    figure.update_yaxes(title=literal(shown.y.label), tickformat=tick_format(shown.y))
    return styled(_along(figure, shown.x), height=380, showlegend=True, hovermode="x unified")


def bars_chart(shown: Bars) -> go.Figure:
    values, places = np.array(shown.values), np.arange(len(shown.names))
    common = {
        "x": values,
        "y": places,
        "hovertemplate": f"%{{x:{shown.axis.format}}}<extra></extra>",
    }
    if shown.intervals:
        low, high = np.array(shown.intervals).T
        whiskers = {"array": high - values, "arrayminus": values - low, "color": ACCENT}
        trace = go.Scatter(
            **common, mode="markers", marker={"color": ACCENT, "size": 10}, error_x=whiskers
        )
    else:
        colors = np.where(values < 0, PALETTE[5], ACCENT)
        trace = go.Bar(**common, orientation="h", marker={"color": colors})
    names = [wrapped(name, 40) for name in shown.names]
    figure = go.Figure(trace).update_yaxes(
        tickvals=places, ticktext=names, range=[len(names) - 0.5, -0.5], zeroline=False
    )
    return styled(_along(figure, shown.axis), height=100 + 30 * len(names))


def _along(figure: go.Figure, axis: Axis) -> go.Figure:
    for name, value in axis.marks.items():
        figure.add_vline(value, line=RULE, annotation_text=literal(name), annotation_position="top")
    if axis.levels:
        names = [wrapped(level, 14) for level in axis.levels]
        figure.update_xaxes(tickvals=np.arange(len(names)), ticktext=names)
    return figure.update_xaxes(title=literal(axis.label), tickformat=tick_format(axis))


def tick_format(axis: Axis) -> str:
    return ".1~%" if axis.format.endswith("%") else ",~f"
