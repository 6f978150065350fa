"""One measure across the groups of an attribute."""

from __future__ import annotations

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fairexplain.fairness.wording import LABELS, SHARES
from fairexplain.plots.labels import group_label
from fairexplain.plots.style import ACCENT, NEUTRAL, styled

#: A common screening rule for the impact ratio. Clearing it proves nothing.
_FOUR_FIFTHS = 0.8


def groups_chart(groups: pd.DataFrame, measure: str) -> go.Figure:
    """``groups`` is one attribute's rows of ``Audit.groups``. Small groups are hatched and gray."""
    is_share = measure in SHARES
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
            text=[_in_words(value, is_share) for value in groups[measure]],
            textposition="outside",
            cliponaxis=False,
            hoverinfo="skip",
        )
    )
    if measure == "impact_ratio":
        line = {"color": NEUTRAL, "width": 1, "dash": "dash"}
        figure.add_vline(
            _FOUR_FIFTHS, line=line, annotation_text="Four fifths", annotation_position="top"
        )
    names = [group_label(row.group, row.people, row.small) for row in groups.itertuples()]
    widest = groups[measure].fillna(0).max() or 1
    figure.update_xaxes(
        title=LABELS[measure], tickformat=".0%" if is_share else ".1f", range=[0, 1.12 * widest]
    )
    figure.update_yaxes(tickvals=places, ticktext=names, autorange="reversed")
    return styled(figure, height=110 + 36 * len(groups))


def _in_words(value: float, is_share: bool) -> str:
    if np.isnan(value):
        return "cannot be measured"
    return f"{value:.1%}" if is_share else f"{value:.2f}"
