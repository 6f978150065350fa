"""The chart of a search for alternatives: candidates, their front, the champion, the tolerance."""

from __future__ import annotations

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from fairexplain.plots.front import CLICKABLE_LAYOUT, KNEE, SELECTED, thinned
from fairexplain.plots.style import HIGHLIGHT, NEUTRAL, model_color, model_shape
from fairexplain.plots.targets import TARGET, targets, window_of
from fairexplain.search.alternatives.levers import LANES
from fairexplain.search.alternatives.spec import AlternativesSpec

_SCORES = "AUC %{x:.3f}<br>Lowest impact ratio %{y:.3f}<extra></extra>"


def alternatives_chart(
    candidates: pd.DataFrame, champion: pd.Series, spec: AlternativesSpec, selected: int | None
) -> go.Figure:
    """Each candidate's point carries its number first in ``customdata``."""
    table = candidates.assign(x=candidates["auc"], y=candidates["impact_ratio"]).sort_values("x")
    marks = {
        "x": [champion["auc"], champion["auc"] - spec.tolerance],
        "y": champion["impact_ratio"],
    }
    window = window_of(pd.concat([table, pd.DataFrame(marks)]), least=(0.002, 0.01))
    behind = thinned(table[~table["on_model_front"]], window)
    figure = go.Figure()

    def draw(rows: pd.DataFrame, name: str, marker: dict[str, Any], **trace: Any) -> None:
        if len(rows):
            details = zip(rows["candidate"], rows["model"].map(LANES), strict=True)
            figure.add_scatter(
                x=rows["x"].tolist(),
                y=rows["y"].tolist(),
                name=name,
                marker=marker,
                customdata=[*map(list, details)],
                hovertemplate="%{customdata[1]}, candidate %{customdata[0]}<br>" + _SCORES,
                **{"mode": "markers", **trace},
            )

    for model, label in LANES.items():
        look = {"color": model_color(model), "symbol": model_shape(model)}
        faint = {**look, "size": 6, "opacity": 0.3}
        draw(behind[behind["model"] == model], label, faint, showlegend=False, legendgroup=model)
        front = table[table["on_model_front"] & (table["model"] == model)]
        line = {"mode": "lines+markers", "line": {"color": look["color"], "width": 1.5}}
        draw(front, label, {**look, "size": 8}, legendgroup=model, **line)
    shown = table.loc[behind.index.union(table.index[table["on_model_front"]])]
    cross = {"color": NEUTRAL, "symbol": "x-thin-open", "size": 11}
    draw(shown[shown["excluded"]], "Locks out too many", cross)
    draw(table[table["knee"]], "Recommended", KNEE)
    draw(table[table["candidate"] == selected], "Selected", SELECTED)
    fronts = table[table["on_model_front"] | table["knee"]]
    draw(targets(fronts, window), "Fronts", TARGET, showlegend=False)
    figure.add_scatter(
        x=[champion["auc"]],
        y=[champion["impact_ratio"]],
        name=spec.champion.label,
        mode="markers",
        marker={"color": HIGHLIGHT, "symbol": "hexagram", "size": 18},
        hovertemplate=f"{spec.champion.label}<br>{_SCORES}",
    )
    least = {"x": champion["auc"] - spec.tolerance, "line": {"color": NEUTRAL, "dash": "dash"}}
    figure.add_vline(
        **least, line_width=1, annotation_text="Tolerance", annotation_position="bottom right"
    )
    return figure.update_layout(
        CLICKABLE_LAYOUT,
        xaxis={"title": {"text": "AUC"}, "range": window[0], "automargin": False},
        yaxis={"title": {"text": "Lowest impact ratio"}, "range": window[1], "automargin": False},
    )
