"""One measure across the groups of an attribute."""

from __future__ import annotations

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fairexplain.plots.labels import group_label
from fairexplain.plots.style import ACCENT, NEUTRAL, styled


def groups_chart(
    groups: pd.DataFrame, measure: str, label: str, number_format: str, threshold: float | None
) -> go.Figure:
    """``groups`` is one attribute's rows of ``Audit.groups``. Small groups are hatched and gray."""
    is_share = number_format.endswith("%")
    places = np.arange(len(groups))
    figure = go.Figure(
        go.Bar(
            x=groups[measure].fillna(0),
            y=places,
            orientation="h",
            marker={
                "color": np.where(groups["small"], NEUTRAL, ACCENT),
                "pattern": {"shape": np.where(groups["small"], "/", "")},
            },
            text=[
                "cannot be measured" if np.isnan(v) else format(v, number_format)
                for v in groups[measure]
            ],
            textposition="outside",
            cliponaxis=False,
            hoverinfo="skip",
        )
    )
    if threshold is not None:
        line = {"color": NEUTRAL, "width": 1, "dash": "dash"}
        figure.add_vline(
            threshold, line=line, annotation_text="Threshold", annotation_position="top"
        )
    names = [group_label(row.group, row.people, row.small) for row in groups.itertuples()]
    span = [1.25 * min(groups[measure].min(), 0), 1.12 * max(groups[measure].max(), 0.01)]
    figure.update_xaxes(title=label, tickformat=".0%" if is_share else ".1f", range=span)
    figure.update_yaxes(tickvals=places, ticktext=names, autorange="reversed")
    return styled(figure, height=110 + 36 * len(groups))
