"""The outcome's rate in each sensitive group."""

from __future__ import annotations

import pandas as pd
import plotly.graph_objects as go

from fairexplain.datasets.schema import as_tuple
from fairexplain.plots.labels import literal
from fairexplain.plots.style import PALETTE, styled


def rates_chart(rates: pd.DataFrame, favorable: object) -> go.Figure:
    """``rates`` is from ``datasets.groups.outcome_rates``."""
    table = rates.reset_index(drop=True)
    figure = go.Figure()
    for place, (attribute, rows) in enumerate(table.groupby("attribute", sort=False)):
        figure.add_bar(
            x=rows["rate"],
            y=rows.index,  # positions, since two attributes may have a group of the same name
            name=literal(attribute),
            orientation="h",
            marker={"color": PALETTE[place % len(PALETTE)]},
            text=[f"{row.rate:.1%} of {row.people:,}" for row in rows.itertuples()],
            textposition="outside",
            cliponaxis=False,
            hoverinfo="skip",
        )
    outcome = " or ".join(map(literal, as_tuple(favorable)))
    figure.update_xaxes(title=f"Share with the outcome {outcome}", tickformat=".0%")
    figure.update_xaxes(range=[0, 1.35 * table["rate"].max()])
    figure.update_yaxes(
        tickvals=table.index, ticktext=table["group"].astype(str).map(literal), autorange="reversed"
    )
    return styled(figure, height=130 + 30 * len(table), showlegend=True)
