"""Hypervolume over a study's running time."""

from __future__ import annotations

import pandas as pd
import plotly.graph_objects as go

from fairexplain.plots.style import NEUTRAL, model_color, styled
from fairexplain.search.insights.growth import ALL_MODELS
from fairexplain.search.kinds import MODEL_LABELS

_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")


def growth_chart(grown: pd.DataFrame) -> go.Figure:
    """``grown`` is from ``insights.growth``."""
    figure = go.Figure()
    # The zeros before a first useful trial would flatten every later step.
    useful = grown[grown["hypervolume"] > 0]
    for place, (model, rows) in enumerate(useful.groupby("model", sort=False)):
        if model == ALL_MODELS:
            look = {"name": "All models", "opacity": 0.45, "line": {"color": NEUTRAL, "width": 8}}
        else:
            line = {"color": model_color(model), "dash": _DASHES[(place - 1) % len(_DASHES)]}
            look = {"name": MODEL_LABELS[model], "line": line}
        figure.add_scatter(
            x=rows["elapsed"],
            y=rows["hypervolume"],
            mode="lines+markers",
            marker={"size": 4},
            line_shape="hv",
            customdata=rows["trial"],
            hovertemplate="Trial %{customdata}, after %{x:.1f} s: %{y:.4f}",
            **look,
        )
    figure.update_xaxes(title="Running time (seconds)")
    figure.update_yaxes(title="Hypervolume")
    return styled(figure, height=340, showlegend=True)
