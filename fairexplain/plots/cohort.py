"""A cohort's charts: who has a way out, at what effort, and how many options they have."""

from __future__ import annotations

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fairexplain.plots.labels import group_label, literal
from fairexplain.plots.style import ACCENT, HIGHLIGHT, NEUTRAL, PALETTE, styled
from fairexplain.recourse.cohorts.wording import LABELS

_STYLES = {"way_out": (ACCENT, ""), "no_way": (HIGHLIGHT, "/"), "unknown": (NEUTRAL, ".")}
_STATUSES = {
    "complete": ("All options, by proof", ACCENT, "circle"),
    "partial": ("More may exist", PALETTE[2], "triangle-up"),
    "impossible": (LABELS["no_way"], HIGHLIGHT, "x"),
    "not_found": (LABELS["unknown"], NEUTRAL, "square-open"),
}
_HATCH = {"fillmode": "overlay", "fgcolor": "black", "fgopacity": 0.25, "solidity": 0.15}
_MOST_POINTS = 3000


def feasibility_chart(groups: pd.DataFrame) -> go.Figure:
    """``groups`` are rows of ``Cohort.groups``. Patterns tell the shares apart without color."""
    figure = go.Figure()
    for kind, (color, pattern) in _STYLES.items():
        figure.add_bar(
            x=groups[kind],
            y=np.arange(len(groups)),
            name=LABELS[kind],
            orientation="h",
            marker={"color": color, "pattern": {"shape": pattern, **_HATCH}},
            text=[f"{share:.0%}" if share >= 0.1 else "" for share in groups[kind]],
            textposition="inside",
            insidetextanchor="middle",
            textfont={"color": "white"},
            textangle=0,
            customdata=groups[[f"{kind}_low", f"{kind}_high"]],
            hovertemplate="%{x:.1%} (%{customdata[0]:.1%} to %{customdata[1]:.1%})",
        )
    figure.update_xaxes(title="Share of the refused", tickformat=".0%", range=[0, 1])
    return _by_group(figure, groups).update_layout(barmode="stack", legend_traceorder="normal")


def effort_chart(groups: pd.DataFrame) -> go.Figure:
    """Boxes span the middle half of a group, and whiskers its 5th to its 95th percentile."""
    parts = {"lowerfence": "p5", "q1": "q1", "median": "median", "q3": "q3", "upperfence": "p95"}
    has_effort = groups["effort_median"].notna().to_numpy()
    box = go.Box(
        y=np.flatnonzero(has_effort).tolist(),
        width=0.5,
        orientation="h",
        marker={"color": ACCENT},
        hoverinfo="x",
        xhoverformat=".3f",
        **{part: groups[f"effort_{name}"][has_effort].tolist() for part, name in parts.items()},
    )
    figure = go.Figure(box).update_xaxes(title=LABELS["least_effort"], rangemode="tozero")
    return _by_group(figure, groups)


def score_chart(people: pd.DataFrame, *, is_share: bool) -> go.Figure:
    """Each refused person's score against their number of options, on a scale that keeps 0."""
    scored = people.dropna(subset="score")
    scored = scored.iloc[:: len(scored) // _MOST_POINTS + 1]
    figure = go.Figure()
    for status, (name, color, symbol) in _STATUSES.items():
        if len(rows := scored[scored["status"] == status]):
            figure.add_scatter(
                x=rows["score"],
                y=np.log1p(rows["options"]),
                name=name,
                mode="markers",
                marker={"color": color, "symbol": symbol, "size": 8, "opacity": 0.7},
                text=[f"Person {literal(k)}: {n:,} options" for k, n in rows["options"].items()],
                hoverinfo="text+x",
            )
    ticks = [0, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000]
    figure.update_yaxes(
        title="Options", tickvals=np.log1p(ticks), ticktext=[f"{t:,}" for t in ticks]
    )
    figure.update_xaxes(
        title="Probability of the desired outcome" if is_share else "Prediction",
        tickformat=".0%" if is_share else None,
    )
    return styled(figure, showlegend=True)


def _by_group(figure: go.Figure, groups: pd.DataFrame) -> go.Figure:
    names = [group_label(row.group, row.refused, row.small) for row in groups.itertuples()]
    places = np.arange(len(groups))
    figure.update_yaxes(tickvals=places, ticktext=names, range=[len(groups) - 0.5, -0.5])
    lines = max((name.count("<br>") + 1 for name in names), default=1)
    return styled(figure, height=120 + max(36, 18 * lines) * len(groups))
