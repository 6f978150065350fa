"""The trade-off chart: each model's front and the combined one, with the floors and the knee."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fairexplain.models.families import FAMILIES
from fairexplain.plots.labels import literal
from fairexplain.plots.style import (
    HIGHLIGHT,
    NEUTRAL,
    SHAPES,
    model_color,
    styled,
)

_STRETCHED_TICKS = (0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 1)
_HOVER = (
    "%{customdata[1]}, candidate %{customdata[0]}<br>Balanced accuracy %{x:.2%}<br>"
    "Second objective %{customdata[2]:.2%}<br>Threshold %{customdata[3]}, blend %{customdata[4]}"
    "<extra></extra>"
)


def front_chart(
    ranked: pd.DataFrame,
    *,
    floors: tuple[float, float],
    objective: str,
    selected: int | None = None,
    zoom: bool = False,
    others: Sequence[tuple[str, float, float]] = (),
) -> go.Figure:
    """Each candidate's point carries its number first in ``customdata``.

    ``objective`` is the second objective in words, and ``others`` are models from elsewhere, each
    a name and both objectives. The vertical scale is stretched toward 100%, where fronts crowd.
    """
    table = ranked.sort_values("balanced_accuracy")
    figure = go.Figure()

    def draw(rows: pd.DataFrame, name: str, **trace: Any) -> None:
        labels = rows["model"].map(lambda model: FAMILIES[model].label)
        details = rows.assign(model=labels)[
            ["candidate", "model", "fairness", "threshold", "blend"]
        ]
        if len(rows):
            figure.add_scatter(
                x=rows["balanced_accuracy"].tolist(),
                y=_height(rows["fairness"]).tolist(),
                name=name,
                customdata=details.to_numpy().tolist(),
                hovertemplate=_HOVER.replace("Second objective", objective),
                unselected={"marker": {"opacity": trace.get("marker", {}).get("opacity", 1)}},
                **{"mode": "markers", "cliponaxis": zoom, **trace},
            )

    usable = table[~table["excluded"]]
    for model, own in usable.groupby("model"):
        dot = {"color": model_color(model), "size": 6, "opacity": 0.3}
        draw(
            own[~own["on_model_front"]],
            "Dominated",
            marker=dot,
            showlegend=False,
            legendgroup=model,
        )
    cross = {"color": NEUTRAL, "symbol": "x", "size": 7, "opacity": 0.7}
    draw(table[table["excluded"]], "Excluded", marker=cross)
    ring = {"color": NEUTRAL, "symbol": "circle-open", "size": 17, "line": {"width": 1.5}}
    draw(
        usable[usable["on_front"]],
        "Combined front",
        mode="lines+markers",
        marker=ring,
        line={"color": NEUTRAL, "width": 3},
    )
    for place, (model, family) in enumerate(FAMILIES.items()):
        own = usable[(usable["model"] == model) & usable["on_model_front"]]
        shape = SHAPES[place % len(SHAPES)]
        sizes = np.where(own["model_knee"], 13, 8).tolist()
        marker = {"color": model_color(model), "symbol": shape, "size": sizes, "opacity": 1}
        draw(
            own,
            family.label,
            mode="lines+markers",
            marker=marker,
            legendgroup=model,
            line={"color": model_color(model), "width": 1.5, "dash": "dot"},
        )
    star = {"color": "#f0e442", "symbol": "star", "size": 20, "line": {"color": "#333", "width": 1}}
    draw(table[table["knee"]], "Knee", marker=star)
    box = {"color": HIGHLIGHT, "symbol": "square-open", "size": 26, "line": {"width": 2}}
    draw(table[table["candidate"] == selected], "Selected", marker=box)
    for name, accuracy, fairness in others:
        figure.add_scatter(
            x=[accuracy],
            y=[_height(fairness)],
            name=literal(name),
            mode="markers",
            marker={"color": HIGHLIGHT, "symbol": "hexagram", "size": 18},
            hovertemplate=f"Balanced accuracy {accuracy:.2%}<br>{objective} {fairness:.2%}",
        )
    _add_floors(figure, floors)

    styled(figure, height=440, clickmode="event+select", dragmode="zoom", hovermode="closest")
    figure.update_xaxes(title="Balanced accuracy", tickformat=".1%")
    figure.update_yaxes(
        title=f"{objective}, stretched near 100%",
        tickvals=_height(np.array(_STRETCHED_TICKS)).tolist(),
        ticktext=[f"{100 * tick:g}%" for tick in _STRETCHED_TICKS],
        zeroline=False,
    )
    near = usable[usable["on_model_front"]]
    if zoom and len(near):
        figure.update_xaxes(range=_padded(near["balanced_accuracy"], 0.002))
        figure.update_yaxes(range=_padded(_height(near["fairness"]), 0.1))
    return figure


def _height(fairness: Any) -> Any:
    return -np.log10(1.002 - fairness)  # logarithmic in the shortfall, and finite at 100%


def _padded(values: pd.Series, least: float) -> list[float]:
    margin = max(0.08 * (values.max() - values.min()), least)
    return [values.min() - margin, values.max() + margin]


def _add_floors(figure: go.Figure, floors: tuple[float, float]) -> None:
    line = {"color": NEUTRAL, "width": 1, "dash": "dash"}
    figure.add_vline(floors[0], line=line, annotation_text="Floor", annotation_position="top right")
    figure.add_hline(_height(floors[1]), line=line, annotation_text="Floor")
