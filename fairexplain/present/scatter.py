"""Candidates on two objectives, laid out for a page that runs no script."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.metrics.metric import Metric

#: The most candidates of a front in a table that must fit a page.
MOST_ON_FRONT = 15
_MOST_DOTS = 1500
_STEPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)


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
    every = pd.concat([points, others])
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
