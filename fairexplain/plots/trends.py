"""Figures over time, as panels that share one axis of periods."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from fairexplain.plots.labels import literal
from fairexplain.plots.series import RULE, Axis, tick_format
from fairexplain.plots.style import HIGHLIGHT, NEUTRAL, PALETTE, SHAPES, styled

_PANEL_HEIGHT = 150


@dataclass(frozen=True)
class Panel:
    y: Axis
    #: One value a period, by the line's name. A line with no name is of everyone.
    lines: Mapping[str, Sequence[float]]
    #: The places of the periods in which a change is flagged.
    flagged: Sequence[int] = field(default_factory=tuple)


@dataclass(frozen=True)
class Trends:
    periods: Sequence[str]
    panels: Sequence[Panel]

    @property
    def names(self) -> list[str]:
        """The named lines. Each keeps its look in every panel."""
        return list(dict.fromkeys(name for each in self.panels for name in each.lines if name))


def trends_chart(shown: Trends) -> go.Figure:
    count, titles = len(shown.panels), [literal(each.y.label) for each in shown.panels]
    figure = make_subplots(
        count, 1, shared_xaxes=True, subplot_titles=titles, vertical_spacing=0.25 / count
    )
    figure.update_annotations(x=0, xanchor="left", font_size=13)
    unlisted = set(shown.names)
    for row, panel in enumerate(shown.panels, 1):
        for name, values in panel.lines.items():
            place = shown.names.index(name) if name else 0
            figure.add_scatter(
                x=shown.periods,
                y=values,
                name=literal(name) or "Everyone",
                legendgroup=literal(name),
                showlegend=name in unlisted,
                mode="lines+markers",
                line={"color": PALETTE[place % len(PALETTE)] if name else NEUTRAL, "width": 1.5},
                marker={"symbol": SHAPES[place % len(SHAPES)], "size": 7},
                hovertemplate=f"%{{y:{panel.y.format}}}",
                row=row,
                col=1,
            )
            unlisted.discard(name)
        for value in panel.y.marks.values():
            figure.add_hline(value, line=RULE, row=row, col=1)
        for place in panel.flagged:
            shade = {"fillcolor": HIGHLIGHT, "opacity": 0.13, "line_width": 0}
            figure.add_vrect(place - 0.5, place + 0.5, **shade, row=row, col=1)
        figure.update_yaxes(tickformat=tick_format(panel.y), nticks=5, row=row, col=1)
    figure.update_xaxes(type="category", range=[-0.5, len(shown.periods) - 0.5])
    figure = styled(figure, height=90 + _PANEL_HEIGHT * count, hovermode="x unified")
    return figure.update_layout(legend={"y": 1 + 0.2 / count})
