"""The map of a person's options: where they would be accepted, and where they may go."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb
from scipy.spatial import KDTree

from fairexplain.plots.labels import clipped, literal, literal_in_3d
from fairexplain.plots.style import ACCENT, HIGHLIGHT, NEUTRAL, PALETTE, model_color, styled
from fairexplain.recourse.neighborhood import Area, Map
from fairexplain.recourse.ranking import Ranking
from fairexplain.recourse.scales import Scale
from fairexplain.search.kinds import MODEL_LABELS

MOST_OPTIONS = 300
_GREEN = PALETTE[2]
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
#: A click lands on the nearest of about this many values along each axis.
_TARGETS = 41


def map_chart(found: Map, ranking: Ranking, *, clickable: bool = False) -> go.Figure:
    """One or two variables.

    A chart reports clicks only on points, so ``clickable`` covers it with invisible ones.
    """
    traces = [_fill(found.accepted, name=literal(found.name), fillcolor=_tint(_GREEN, 0.28))]
    if not found.outlines:
        traces.append(_edge(found.accepted, {"color": _GREEN, "width": 2}))
    for (name, area), dash, spare in zip(found.outlines.items(), cycle(_DASHES), cycle(PALETTE)):
        color, group = _color_of_model(name, spare), {"legendgroup": name, "name": literal(name)}
        traces.append(_fill(area, fillcolor=_tint(color, 0.06), showlegend=False, **group))
        line = {"color": color, "width": 2, "dash": dash}
        traces.append(_edge(area, line, showlegend=True, **group))
    if not found.allowed.inside.all():
        beyond = Area(found.allowed.edges, ~found.allowed.inside, found.allowed.is_exact)
        hatch = {"shape": "/", "size": 7, "solidity": 0.12, "fgcolor": _tint(NEUTRAL, 0.6)}
        hatch["bgcolor"] = _tint(NEUTRAL, 0.1)
        traces.append(_fill(beyond, name="Outside the limits", fillpattern=hatch))
        traces.append(_edge(beyond, {"color": NEUTRAL, "width": 1.5}))
    points = list(_points(found, ranking, size=9))
    if clickable:
        traces.append(_targets(found, ranking))
    across, *upward = (_axis(scale, literal) | {"showgrid": False} for scale in found.scales)
    return styled(
        go.Figure([*traces, *points]),
        height=370 if upward else 200,
        xaxis=across,
        yaxis=upward[0] if upward else {"visible": False, "range": [-1, 1]},
        showlegend=True,
        legend_traceorder="normal",
        modebar_orientation="v",
        hovermode="closest",
        dragmode="zoom",
        clickmode="event+select" if clickable else None,  # or Streamlit sets it, and draws again
    )


def space_chart(found: Map, ranking: Ranking) -> go.Figure:
    """Three variables: the options in space, and the edge of the region behind them."""
    scene = {
        f"{letter}axis": _axis(scale, literal_in_3d) | {"gridcolor": NEUTRAL}
        for letter, scale in zip("xyz", found.scales, strict=True)
    }
    camera = {"eye": {"x": 1.3, "y": -1.5, "z": 0.7}, "center": {"z": -0.15}}
    return styled(
        go.Figure([_walls(found.accepted, literal(found.name)), *_points(found, ranking, size=4)]),
        height=440,
        scene={**scene, "aspectmode": "cube", "camera": camera, "uirevision": "kept"},
        showlegend=True,
    )


def _axis(scale: Scale, text: Callable[[str], str]) -> dict[str, Any]:
    axis = {"title": {"text": text(scale.title)}, "range": scale.ends, "zeroline": False}
    if scale.ticks:
        axis["tickvals"] = list(scale.ticks)
        axis["ticktext"] = [text(clipped(words, 24)) for words in scale.ticks.values()]
    return axis | {"hoverformat": ",.10~r"}


def _color_of_model(name: str, spare: str) -> str:
    families = (family for family, label in MODEL_LABELS.items() if name.startswith(label))
    return next(map(model_color, families), spare)


def _tint(color: str, opacity: float) -> str:
    return f"rgba{(*hex_to_rgb(color), opacity)}"


def _flat(area: Area) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges across, the edges upward and the cells. One variable makes a strip."""
    if len(area.edges) == 1:
        return area.edges[0], np.array([-1.0, 1.0]), area.inside[:, None]
    return area.edges[0], area.edges[1], area.inside


def _runs(marks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, the start and the stop of each run of marks within a row."""
    steps = np.diff(marks.astype(np.int8), prepend=0, append=0)
    rows, starts = np.nonzero(steps > 0)
    return rows, starts, np.nonzero(steps < 0)[1]


def _path(*corners: np.ndarray) -> np.ndarray:
    """One coordinate of many shapes, with a NaN to lift the pen after each."""
    return np.column_stack([*corners, np.full(len(corners[0]), np.nan)]).ravel()


def _fill(area: Area, **look: Any) -> dict[str, Any]:
    x, y, inside = _flat(area)
    columns, starts, stops = _runs(inside)
    left, right, bottom, top = x[columns], x[columns + 1], y[starts], y[stops]
    corners = {"x": _path(left, left, right, right), "y": _path(bottom, top, top, bottom)}
    return {**corners, "mode": "none", "fill": "toself", "hoverinfo": "skip", **look}


def _edge(area: Area, line: dict[str, Any], **look: Any) -> dict[str, Any]:
    x, y, inside = _flat(area)
    columns, bottom, top = _runs(inside[1:] != inside[:-1])
    rows, left, right = _runs((inside[:, 1:] != inside[:, :-1]).T)
    ends = {
        "x": np.append(_path(x[columns + 1], x[columns + 1]), _path(x[left], x[right])),
        "y": np.append(_path(y[bottom], y[top]), _path(y[rows + 1], y[rows + 1])),
    }
    return {**ends, "mode": "lines", "line": line, "hoverinfo": "skip", "showlegend": False, **look}


def _walls(area: Area, name: str) -> go.Mesh3d:
    """The faces between the region's cells and the others, of two triangles each."""
    faces = []
    for axis in range(3):
        first, second = np.delete(np.eye(3, dtype=int), axis, axis=0)
        origins = np.argwhere(np.diff(area.inside, axis=axis)) + np.eye(3, dtype=int)[axis]
        faces.append(origins[:, None] + np.array([0 * first, first, first + second, second]))
    corners = np.concatenate(faces).reshape(-1, 3)
    x, y, z = (edges[at] for edges, at in zip(area.edges, corners.T, strict=True))
    i, j, k = (np.arange(0, len(corners), 4)[:, None, None] + [[0, 1, 2], [0, 2, 3]]).T.reshape(
        3, -1
    )
    look = {"color": _GREEN, "opacity": 0.2, "flatshading": True, "hoverinfo": "skip"}
    return go.Mesh3d(
        x=x, y=y, z=z, i=i, j=j, k=k, name=f"{name}: its edge", showlegend=True, **look
    )


def _drawn_options(ranking: Ranking, among: np.ndarray) -> np.ndarray:
    """The positions of these options or, of very many, the featured ones and an even sample."""
    positions = np.flatnonzero(among)
    sample = positions[:: max(1, -(-len(positions) // MOST_OPTIONS))]
    return np.union1d(sample, np.intersect1d(positions, ranking.featured)).astype(int)


def _coordinates(places: np.ndarray) -> dict[str, Any]:
    """The arguments of a trace with one point for each row of places."""
    columns = [*places.T] if places.shape[1] > 1 else [places[:, 0], np.zeros(len(places))]
    kind = "scatter3d" if len(columns) == 3 else "scatter"
    return {"type": kind, **dict(zip("xyz", columns, strict=False))}


def _hover(title: str, scales: Sequence[Scale]) -> str:
    pairs = zip(scales, "xyz", strict=False)
    values = "".join(f"<br>{literal(scale.title)}: %{{{letter}}}" for scale, letter in pairs)
    return f"{title}{values}<extra></extra>"


def _points(found: Map, ranking: Ranking, size: int) -> Iterator[dict[str, Any]]:
    """The options, the person and the point that is tried. An option's data is its number."""
    is_flat = len(found.scales) < 3
    steady = {"unselected": {"marker": {"opacity": 1}}, "cliponaxis": False} if is_flat else {}
    groups = {
        "Other options": (~found.is_in_slice, "circle-open"),
        "Options": (found.is_in_slice, "circle"),
    }
    numbered = [option for option in ranking.featured if found.is_in_slice[option]]
    for name, (among, symbol) in groups.items():
        drawn = _drawn_options(ranking, among)
        if len(drawn):
            count = f" ({len(drawn)} of {among.sum():,})" if len(drawn) < among.sum() else ""
            yield _coordinates(found.options[drawn]) | {
                "name": name + count,
                "mode": "markers+text",
                "customdata": (drawn + 1).tolist(),
                "text": [str(each + 1) if each in numbered else "" for each in drawn],
                "textposition": "top right",
                "marker": {"size": size if len(drawn) < 60 else 0.7 * size, "symbol": symbol}
                | {"color": ACCENT},
                "hovertemplate": _hover("Option %{customdata}", found.scales),
                **steady,
            }
    marker = {"size": 1.6 * size, "color": HIGHLIGHT}
    yield _coordinates(found.person[None]) | {
        "name": "The person",
        "mode": "markers",
        "marker": marker | {"symbol": "diamond"},
        "hovertemplate": _hover("The person now", found.scales),
        **steady,
    }
    if (found.tried != found.person).any():
        yield _coordinates(np.array([found.person, found.tried])) | {
            "name": "Tried",
            "mode": "lines+markers",
            "line": {"color": HIGHLIGHT, "width": 2, "dash": "dot"},
            "marker": marker | {"symbol": "square-open", "size": [0, 2 * size], "line_width": 3},
            "hoverinfo": "skip",
            **steady,
        }


def _targets(found: Map, ranking: Ranking) -> dict[str, Any]:
    """Invisible points to click on, which keep clear of the options and the person."""
    along = [scale.places(scale.spread(_TARGETS)) for scale in found.scales]
    places = np.stack(np.meshgrid(*along), axis=-1).reshape(-1, len(along))
    drawn = [_drawn_options(ranking, among) for among in (found.is_in_slice, ~found.is_in_slice)]
    taken = np.vstack([found.person, found.options[np.concatenate(drawn)]])
    lengths = np.array([np.ptp(scale.ends) for scale in found.scales])
    apart, _ = KDTree(taken / lengths).query(places / lengths, p=np.inf)
    return _coordinates(places[apart > 1 / _TARGETS]) | {
        "name": "Click to try",
        "mode": "markers",
        "marker": {"opacity": 0, "maxdisplayed": 1},  # the others can be clicked all the same
        "hovertemplate": _hover("Click to try", found.scales),
        "showlegend": False,
    }
