"""A front of three objectives: any two on the axes, and the third as color."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fairexplain.errors import FairexplainError, require_known
from fairexplain.metrics.metric import Metric
from fairexplain.models.families import FAMILIES
from fairexplain.plots.front import (
    CLICKABLE_LAYOUT,
    KNEE,
    SELECTED,
    STRETCHED_TICKS,
    floor_lines,
    stretch,
    thinned,
)
from fairexplain.plots.labels import clipped, literal
from fairexplain.plots.style import HIGHLIGHT, NEUTRAL, model_shape
from fairexplain.plots.targets import TARGET, targets, window_of
from fairexplain.search.spec import Spec

#: The objectives on the axes, unless others are asked for.
USUAL_AXES = ("balanced_accuracy", "locked_out")
_PLAIN_KNEE = {"color": NEUTRAL, "symbol": "star-open", "size": 24, "line": {"width": 2}}
_OUTLINE = {"color": NEUTRAL, "width": 0.7}


@dataclass(frozen=True)
class _Scale:
    """How one objective is laid along an axis or a color bar. ``column`` holds its gain."""

    column: str
    metric: Metric

    def place(self, gain: Any) -> Any:
        if self._is_stretched:
            return stretch(gain)
        return self.metric.gain(gain)  # turning it twice gives the metric itself

    @property
    def title(self) -> str:
        if self._is_stretched:
            return f"{self.metric.label}, stretched near 100%"
        return self.metric.label + ("" if self.metric.higher_is_better else " (lower is better)")

    @property
    def ticks(self) -> dict[str, Any]:
        if not self._is_stretched:
            return {"tickformat": ".1%" if self.metric.format.endswith("%") else self.metric.format}
        return {
            "tickvals": stretch(np.array(STRETCHED_TICKS)).tolist(),
            "ticktext": [f"{100 * tick:g}%" for tick in STRETCHED_TICKS],
        }

    @property
    def _is_stretched(self) -> bool:
        return self.metric.name == "consistency"


def objectives_chart(
    ranked: pd.DataFrame,
    spec: Spec,
    axes: Sequence[str] = USUAL_AXES,
    *,
    selected: int | None = None,
    zoom: bool = False,
    others: Mapping[str, pd.Series] | None = None,
) -> go.Figure:
    """Each candidate's point carries its number first in ``customdata``.

    ``axes`` are two of the objectives, by their metrics' names. ``others`` are the scores of models
    from elsewhere, by name.
    """
    across, up, colored = _choose_scales(spec, axes)

    def placed(scores: pd.DataFrame) -> pd.DataFrame:
        scales = {"x": across, "y": up, "color": colored}
        return scores.assign(**{k: s.place(scores[s.column]) for k, s in scales.items()})

    table = placed(ranked)
    front = table[(table["on_front"] | table["knee"]) & ~table["excluded"]]
    floors = placed(pd.DataFrame([spec.floors], columns=list(spec.objectives))).iloc[0]
    guests = placed(pd.DataFrame(others or {}, index=list(spec.objectives), dtype=float).T)
    in_view = front if zoom and len(front) else table
    least = [0.1 if each.metric.name == "consistency" else 0.002 for each in (across, up)]
    window = window_of(pd.concat([in_view[["x", "y"]], guests[["x", "y"]]]), least)
    rest = thinned(table.drop(index=front.index), window)
    figure, metrics = go.Figure(), spec.objectives.values()
    details = ["candidate", "model", "approval_rate", *(metric.name for metric in metrics)]
    lines = [f"{m.label} %{{customdata[{k}]:{m.format}}}" for k, m in enumerate(metrics, 3)]
    hover = (
        f"%{{customdata[1]}}, candidate %{{customdata[0]}}<br>{'<br>'.join(lines)}"
        "<br>Approval rate %{customdata[2]:.1%}<extra></extra>"
    )

    def draw(rows: pd.DataFrame, name: str, marker: Mapping[str, Any], **trace: Any) -> None:
        if len(rows):
            labels = rows["model"].map(lambda model: FAMILIES[model].label)
            figure.add_scatter(
                x=rows["x"].tolist(),
                y=rows["y"].tolist(),
                name=name,
                mode="markers",
                marker=marker,
                customdata=rows.assign(model=labels)[details].to_numpy().tolist(),
                hovertemplate=hover,
                **trace,
            )

    draw(rest[~rest["excluded"]], "Dominated", {"color": NEUTRAL, "size": 6, "opacity": 0.25})
    cross = {"color": NEUTRAL, "symbol": "x", "size": 7, "opacity": 0.5}
    draw(rest[rest["excluded"]], "Excluded", cross)
    for model, own in front.sort_values(colored.column).groupby("model"):  # the best on top
        label, shape = FAMILIES[model].label, {"symbol": model_shape(model), "size": 10}
        shades = {"color": own["color"].tolist(), "coloraxis": "coloraxis", "line": _OUTLINE}
        draw(own, label, shape | shades, legendgroup=model, showlegend=False)
        # The legend tells the shapes apart, and must not suggest that a color is a model.
        key = {"mode": "markers", "marker": shape | {"color": NEUTRAL}, "legendgroup": model}
        figure.add_scatter(x=[None], y=[None], name=label, **key)
    draw(table[table["plain_knee"]], "Best on two objectives", _PLAIN_KNEE)
    draw(table[table["knee"]], "Recommended", KNEE)
    draw(table[table["candidate"] == selected], "Selected", SELECTED)
    draw(targets(front, window), "Front", TARGET, showlegend=False)
    for name, guest in guests.iterrows():
        figure.add_scatter(
            x=[guest["x"]],
            y=[guest["y"]],
            name=literal(clipped(str(name), 20)),
            mode="markers",
            marker={"color": HIGHLIGHT, "symbol": "hexagram", "size": 18},
            hoverinfo="name",
        )
    fixed = {"zeroline": False, "automargin": False}
    bar = {"title": {"text": colored.title, "side": "right"}, "thickness": 12, **colored.ticks}
    return figure.update_layout(
        **CLICKABLE_LAYOUT,
        **floor_lines(floors["x"], floors["y"]),
        xaxis={"title": {"text": across.title}, "range": window[0], **across.ticks, **fixed},
        yaxis={"title": {"text": up.title}, "range": window[1], **up.ticks, **fixed},
        coloraxis={
            "colorscale": "Viridis",
            "reversescale": bool(colored.metric.higher_is_better),  # darker is better
            "colorbar": bar,
        },
    )


def _choose_scales(spec: Spec, axes: Sequence[str]) -> list[_Scale]:
    """The scales across and up, and then that of the objective which is left."""
    scales = {metric.name: _Scale(column, metric) for column, metric in spec.objectives.items()}
    if isinstance(axes, str) or len(axes) != 2 or axes[0] == axes[1]:
        raise FairexplainError(f"Give two different objectives as the axes, such as {USUAL_AXES}.")
    require_known(axes, scales, "objective")
    return [scales[name] for name in dict.fromkeys([*axes, *scales])]
