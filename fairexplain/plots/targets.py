"""Unseen points on top of a chart, which decide the candidate that the pointer is on.

Where points overlap, Plotly takes the smallest and then the last drawn. So a dominated dot under
the knee's star would win every time, were the star not tiled with dots as small.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import pandas as pd

#: The range of each axis.
Window = tuple[list[float], list[float]]

TARGET = {"size": 6, "opacity": 0}
#: About the plot's size on a laptop, and the tiles' places on the star, in pixels.
_PLOT = 520, 300
_TILES = [(x, y) for x, y in product(range(-8, 9, 4), repeat=2) if x * x + y * y <= 80]


def targets(fronts: pd.DataFrame, window: Window) -> pd.DataFrame:
    """Rows to draw last: the candidates on a front, and the knee once for each tile."""
    across, down = ((high - low) / size for (low, high), size in zip(window, _PLOT, strict=True))
    knee = fronts[fronts["knee"]]
    tiles = [knee.assign(x=knee["x"] + x * across, y=knee["y"] + y * down) for x, y in _TILES]
    return pd.concat([fronts.sort_values("on_front", kind="stable"), *tiles])


def window_of(points: pd.DataFrame, least: Sequence[float]) -> Window:
    """With a margin of at least ``least`` on each axis."""
    ends = ((points[axis].min(), points[axis].max()) for axis in "xy")
    x, y = (
        [low - (margin := max(0.08 * (high - low), floor)), high + margin]
        for (low, high), floor in zip(ends, least, strict=True)
    )
    return x, y
