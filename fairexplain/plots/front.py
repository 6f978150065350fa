"""The trade-off chart: each model's front and the combined one, with the floors and the knee."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fairexplain.models.families import FAMILIES
from fairexplain.plots.labels import clipped, literal
from fairexplain.plots.style import HIGHLIGHT, NEUTRAL, model_color, model_shape
from fairexplain.plots.targets import TARGET, Window, targets, window_of
from fairexplain.search.spec import Spec

STRETCHED_TICKS = (0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 1)
#: Each point costs the browser time at every click, and in a crowd most of them are hidden.
_MOST_BEHIND = 300
_DETAILS = ["candidate", "model", "fairness", "threshold", "blend"]

KNEE = {"color": "#f0e442", "symbol": "star", "size": 20, "line": {"color": "#333", "width": 1}}
SELECTED = {"color": HIGHLIGHT, "symbol": "square-open", "size": 26, "line": {"width": 2}}
#: For a chart to click on.
CLICKABLE_LAYOUT = {
    "height": 430,
    "margin": {"l": 70, "r": 30, "t": 30, "b": 50},
    "modebar": {"orientation": "v", "remove": ["zoom", "pan", "zoomin", "zoomout", "autoscale"]},
    "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "tracegroupgap": 0},
    "showlegend": True,
    "dragmode": "zoom",
    "hovermode": "closest",
}


def front_chart(
    ranked: pd.DataFrame,
    spec: Spec,
    *,
    selected: int | None = None,
    zoom: bool = False,
    others: Sequence[tuple[str, float, float]] = (),
) -> go.Figure:
    """Each candidate's point carries its number first in ``customdata``.

    ``others`` are models from elsewhere, each a name and both objectives. The vertical scale is
    stretched toward 100%, where fronts crowd.
    """
    first, second = spec.metrics
    table = ranked.assign(x=ranked[first.name], y=stretch(ranked["fairness"])).sort_values("x")
    hover = (
        f"%{{customdata[1]}}, candidate %{{customdata[0]}}<br>{first.label} %{{x:{first.format}}}"
        f"<br>{second.gain_label} %{{customdata[2]:{second.format}}}"
        "<br>Threshold %{customdata[3]}, blend %{customdata[4]}<extra></extra>"
    )
    usable = table[~table["excluded"]]
    fronts = usable[usable["on_model_front"]]
    published = pd.DataFrame(spec.published.values(), columns=["x", "y"], dtype=float)
    in_view = pd.concat([fronts[["x", "y"]], published.assign(y=stretch(published["y"]))])
    if not (zoom and len(fronts)):
        marks = [spec.floors, *(point[1:] for point in others)]
        in_view = pd.concat(
            [in_view, table, pd.DataFrame({"x": x, "y": stretch(y)} for x, y in marks)]
        )
    window = window_of(in_view, least=(0.002, 0.1))
    rest = thinned(table.drop(index=fronts.index), window)
    figure = go.Figure()

    def draw(rows: pd.DataFrame, name: str, **trace: Any) -> None:
        if len(rows):
            labels = rows["model"].map(lambda model: FAMILIES[model].label)
            details = rows.assign(model=labels)[_DETAILS]
            figure.add_scatter(
                x=rows["x"].tolist(),
                y=rows["y"].tolist(),
                name=name,
                customdata=details.to_numpy().tolist(),
                hovertemplate=hover,
                **{"mode": "markers", **trace},
            )

    for model, own in rest[~rest["excluded"]].groupby("model"):
        dot = {
            "color": model_color(model),
            "symbol": model_shape(model),
            "size": 6,
            "opacity": 0.35,
        }
        draw(own, "Dominated", marker=dot, showlegend=False, legendgroup=model)
    cross = {"color": NEUTRAL, "symbol": "x", "size": 7, "opacity": 0.7}
    draw(rest[rest["excluded"]], "Excluded", marker=cross)
    ring = {"color": NEUTRAL, "symbol": "circle-open", "size": 17, "line": {"width": 1.5}}
    draw(
        usable[usable["on_front"]],
        "Combined front",
        mode="lines+markers",
        marker=ring,
        line={"color": NEUTRAL, "width": 3},
    )
    for model, family in FAMILIES.items():
        own = fronts[fronts["model"] == model]
        sizes = np.where(own["model_knee"], 13, 8).tolist()
        marker = {
            "color": model_color(model),
            "symbol": model_shape(model),
            "size": sizes,
            "opacity": 1,
        }
        draw(
            own,
            family.label,
            mode="lines+markers",
            marker=marker,
            legendgroup=model,
            line={"color": model_color(model), "width": 1.5, "dash": "dot"},
        )
    for model, (accuracy, consistency) in spec.published.items():
        figure.add_scatter(
            x=[accuracy],
            y=[stretch(consistency)],
            name=f"{FAMILIES[model].label}, as published",
            mode="markers",
            marker={"color": model_color(model), "symbol": "star-open", "size": 18},
            marker_line_width=2,
            hovertemplate=f"{accuracy:.2%} and {consistency:.2%}",
        )
    draw(table[table["knee"]], "Recommended", marker=KNEE)
    draw(table[table["candidate"] == selected], "Selected", marker=SELECTED)
    draw(targets(fronts, window), "Fronts", marker=TARGET, showlegend=False)
    for name, accuracy, fairness in others:
        figure.add_scatter(
            x=[accuracy],
            y=[stretch(fairness)],
            name=literal(clipped(name, 20)),
            mode="markers",
            marker={"color": HIGHLIGHT, "symbol": "hexagram", "size": 18},
            hovertemplate=f"{first.label} {accuracy:{first.format}}<br>"
            f"{second.gain_label} {fairness:{second.format}}",
        )
    return figure.update_layout(_layout(spec, window))


def _layout(spec: Spec, window: Window) -> dict[str, Any]:
    (first, second), x, y = spec.metrics, spec.floors[0], float(stretch(spec.floors[1]))
    top = "100%" if second.format.endswith("%") else "1"
    return {
        **CLICKABLE_LAYOUT,
        "xaxis": {
            "title": {"text": first.label},
            "tickformat": ".1%",
            "range": window[0],
            "automargin": False,
        },
        "yaxis": {
            "title": {"text": f"{second.gain_label}, stretched near {top}"},
            "tickvals": stretch(np.array(STRETCHED_TICKS)).tolist(),
            "ticktext": [
                f"{tick:g}" if top == "1" else f"{100 * tick:g}%" for tick in STRETCHED_TICKS
            ],
            "zeroline": False,
            "range": window[1],
            "automargin": False,
        },
        **floor_lines(x, y),
    }


def floor_lines(x: float, y: float) -> dict[str, Any]:
    """The part of a layout that marks a floor on each axis."""
    line = {"type": "line", "line": {"color": NEUTRAL, "width": 1, "dash": "dash"}}
    label = {"text": "Floor", "showarrow": False}
    return {
        "shapes": [
            {**line, "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper"},
            {**line, "y0": y, "y1": y, "x0": 0, "x1": 1, "xref": "paper"},
        ],
        "annotations": [
            {**label, "x": x, "y": 1, "yref": "paper", "xanchor": "left", "yanchor": "top"},
            {**label, "y": y, "x": 1, "xref": "paper", "xanchor": "right", "yanchor": "bottom"},
        ],
    }


def thinned(behind: pd.DataFrame, window: Window) -> pd.DataFrame:
    """Of many candidates in view, one for each model and cell of the finest grid that will do."""
    places = behind[["x", "y"]].to_numpy()
    low, high = np.transpose(window)
    in_view = ((places >= low) & (places <= high)).all(axis=1)
    behind, places = behind[in_view], places[in_view]
    if len(behind) <= _MOST_BEHIND:
        return behind
    scaled = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-12)
    for cells in (160, 120, 90, 70, 50, 35, 25):
        x, y = (scaled * [cells, cells / 2]).astype(int).T
        kept = ~behind.assign(x=x, y=y).duplicated(["model", "excluded", "x", "y"], keep="last")
        if kept.sum() <= _MOST_BEHIND:
            break
    return behind[kept]


def stretch(fairness: Any) -> Any:
    """A place on a scale that is logarithmic in the shortfall, and finite at 100%."""
    return -np.log10(1.002 - fairness)
