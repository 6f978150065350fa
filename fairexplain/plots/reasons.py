"""The main reasons for one decision."""

from __future__ import annotations

import pandas as pd
import plotly.graph_objects as go

from fairexplain.plots.labels import clipped, literal
from fairexplain.plots.style import ACCENT, NEUTRAL, PALETTE, styled

ROLES = ("Can change", "Cannot change", "Sensitive")
_LOOKS = ((ACCENT, ""), (NEUTRAL, "/"), (PALETTE[1], "x"))


def reasons_chart(table: pd.DataFrame, measure: str) -> go.Figure:
    """``table`` has each reason's value in words, and one of ``ROLES``."""
    figure = go.Figure()
    for role, (color, pattern) in zip(ROLES, _LOOKS, strict=True):
        if len(rows := table[table["role"] == role]):
            figure.add_bar(
                x=rows["contribution"],
                y=rows.index,
                name=role,
                orientation="h",
                width=0.7,
                marker={"color": color, "pattern": {"shape": pattern, "fillmode": "overlay"}},
                hovertemplate="%{x}",
            )
    pairs = zip(table["column"], table["value"], strict=True)
    figure.update_yaxes(
        tickvals=table.index,
        ticktext=[literal(clipped(f"{name}: {value}", 52)) for name, value in pairs],
        autorange="reversed",
    )
    figure.update_xaxes(title=f"Effect on {literal(measure)}", tickformat="+,.3~r")
    return styled(figure, height=130 + 30 * len(table), showlegend=True, barmode="overlay")
