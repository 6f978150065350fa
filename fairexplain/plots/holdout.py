"""A candidate's validation scores beside its test scores."""

from __future__ import annotations

import pandas as pd
import plotly.graph_objects as go

from fairexplain.plots.style import ACCENT, NEUTRAL, styled


def holdout_chart(scores: pd.DataFrame) -> go.Figure:
    """``scores`` has one row a measure, and the columns "Validation" and "Test"."""
    figure = go.Figure()
    for part, color, pattern in (("Validation", NEUTRAL, "/"), ("Test", ACCENT, "")):
        figure.add_bar(
            x=scores[part],
            y=scores.index,
            name=part,
            orientation="h",
            marker={"color": color, "pattern": {"shape": pattern}},
            texttemplate="%{x:.2%}",
            textposition="outside",
            cliponaxis=False,
            hoverinfo="skip",
        )
    figure.update_xaxes(range=[0, 1.3], tickformat=".0%", tickvals=[0, 0.25, 0.5, 0.75, 1])
    figure.update_yaxes(autorange="reversed")
    return styled(figure, height=70 + 48 * len(scores))
