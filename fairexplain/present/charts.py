"""Charts as blocks: curves, bars and fronts, drawn by Plotly on a page and laid out for paper."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.metrics.metric import Metric
from fairexplain.plots.labels import clipped
from fairexplain.plots.series import Axis, Bars, Curves, bars_chart, curves_chart
from fairexplain.plots.style import NEUTRAL, PALETTE
from fairexplain.plots.trends import Trends, trends_chart
from fairexplain.present.blocks import Chart

_DASHES = ("", "7 3", "2 3", "9 3 2 3", "4 4", "12 4", "1 5")
#: The most candidates of a front in a table that must fit a page.
MOST_ON_FRONT = 15
_MOST_DOTS, _MOST_PERIOD_TICKS = 1500, 9
_STEPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)


def curves(title: str, shown: Curves, note: str = "") -> Chart:
    corners = [0, 1] if shown.has_diagonal else []
    xs, ys = (
        np.concatenate([corners, *(each[k] for each in shown.curves.values())]) for k in (0, 1)
    )
    (across, x), (up, y) = _laid_out(xs, shown.x), _laid_out(ys, shown.y)
    lines = [
        {
            "name": clipped(name, 34),
            "color": PALETTE[place % len(PALETTE)],
            "dashes": _DASHES[place % len(_DASHES)],
            "points": [(across(a), up(b)) for a, b in zip(*points, strict=True) if b == b],
        }
        for place, (name, points) in enumerate(shown.curves.items())
    ]
    static = {"lines": lines, "x": x, "y": y, "diagonal": [(across(c), up(c)) for c in corners]}
    alt = f"{shown.y.label} against {shown.x.label}"
    return Chart(title, partial(curves_chart, shown), alt, note, static=("curves", static))


def bars(title: str, shown: Bars, note: str = "") -> Chart:
    spans = shown.intervals or [(min(value, 0), max(value, 0)) for value in shown.values]
    across, x = _laid_out([*shown.values, *np.ravel(spans)], shown.axis)
    rows = [
        (clipped(name, 44), across(value), *(across(end if end == end else value) for end in span))
        for name, value, span in zip(shown.names, shown.values, spans, strict=True)
    ]
    static = {"rows": rows, "x": x, "has_intervals": bool(shown.intervals)}
    return Chart(title, partial(bars_chart, shown), shown.axis.label, note, static=("bars", static))


def trends(title: str, shown: Trends, note: str = "") -> Chart:
    count = len(shown.periods)
    places = (np.arange(count) + 0.5) / count
    looks = {
        name: {"color": PALETTE[k % len(PALETTE)], "dashes": _DASHES[k % len(_DASHES)]}
        for k, name in enumerate(shown.names)
    }
    panels = []
    for panel in shown.panels:
        up, y = _laid_out(np.ravel([*panel.lines.values()]), panel.y)
        lines = [
            looks.get(name, {"color": NEUTRAL, "dashes": ""})
            | {"points": [(a, up(b)) for a, b in zip(places, values, strict=True) if b == b]}
            for name, values in panel.lines.items()
        ]
        y["ticks"] = y["ticks"][:: 1 + len(y["ticks"]) // 5]
        panels.append({"y": y, "lines": lines, "flagged": [k / count for k in panel.flagged]})
    static = {
        "legend": [{"name": clipped(name, 34), **look} for name, look in looks.items()],
        "ticks": [*zip(places, shown.periods, strict=True)][:: -(-count // _MOST_PERIOD_TICKS)],
        "width": 1 / count,
        "panels": panels,
    }
    alt = f"{', '.join(each.y.label for each in shown.panels)}, over time"
    return Chart(title, partial(trends_chart, shown), alt, note, static=("trends", static))


def _laid_out(
    values: Iterable[float], axis: Axis
) -> tuple[Callable[[float], float], dict[str, Any]]:
    """Lay out an axis: a function that places a value from 0 to 1, and ticks at round numbers."""
    known = [each for each in (*values, *axis.marks.values()) if np.isfinite(each)] or [0]
    span = (max(known) - min(known)) or abs(known[0]) or 1
    low, high = min(known) - span / 20, max(known) + span / 20

    def place(value: float) -> float:
        return round(float((value - low) / (high - low)), 4)

    steps = 10 ** np.floor(np.log10(span / 6)) * np.array([1, 2, 5, 10])
    step = steps[span <= 7 * steps][0]
    rounds = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0
    words = (f"{100 * t:.4g}%" if axis.format.endswith("%") else f"{t:,.10g}" for t in rounds)
    ticks = (
        enumerate(clipped(n, 14) for n in axis.levels)
        if axis.levels
        else zip(rounds, words, strict=True)
    )
    return place, {
        "label": axis.label,
        "ticks": [(place(value), text) for value, text in ticks],
        "marks": [(place(value), name) for name, value in axis.marks.items()],
        "has_levels": bool(axis.levels),
    }


def static_front(
    points: pd.DataFrame,
    front: pd.Index,
    chosen: int | None,
    metrics: Sequence[Metric],
    marked: Mapping[str, Sequence[float]],
) -> tuple[str, dict[str, Any]]:
    """Lay out candidates and their front, as a value for ``Chart.static``.

    ``points`` has both objectives, and ``marked`` has other points by name.
    """
    others = pd.DataFrame(marked.values(), list(marked), points.columns, dtype=float)
    every = pd.concat([points, others]) if marked else points
    (x, x_ticks), (y, y_ticks) = map(_scaled, (every[name] for name in every), metrics)
    places = pd.concat([x, y], axis=1).round(3)
    return "front", {
        "others": places.loc[points.index].drop_duplicates().head(_MOST_DOTS).to_numpy().tolist(),
        "front": places.loc[front].to_numpy().tolist(),
        "chosen": None if chosen is None else places.loc[chosen].tolist(),
        "marked": {name: places.loc[name].tolist() for name in marked},
        "x_ticks": x_ticks,
        "y_ticks": y_ticks,
        "x_label": metrics[0].gain_label,
        "y_label": metrics[1].gain_label,
    }


def sample_evenly(rows: pd.Index, most: int) -> pd.Index:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(int)]


def _scaled(shares: pd.Series, metric: Metric) -> tuple[pd.Series, list[tuple[float, str]]]:
    """Places from 0 to 1 on an axis whose ticks are round numbers."""
    step = next(each for each in _STEPS if np.ptp(shares) <= 6 * each)
    low, high = shares.min() - step / 3, shares.max() + step / 3
    ticks = np.arange(np.ceil(low / step), np.floor(min(high, 1.0001) / step) + 1) * step
    words = [f"{100 * t:.4g}%" if metric.format.endswith("%") else f"{t:.4g}" for t in ticks]
    places = ((ticks - low) / (high - low)).tolist()
    return (shares - low) / (high - low), list(zip(places, words, strict=True))
