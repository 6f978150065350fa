"""An audit's section on the columns that carry each group's gap."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pandas as pd

from fairexplain.fairness.drivers import count_shuffled, drivers, group_means
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.groups import impact, references
from fairexplain.plots.series import Axis, Bars
from fairexplain.present import charts
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Choice, Table
from fairexplain.present.tables import labeled
from fairexplain.present.terms import HEADINGS, Heading

_MOST_BARS, _MOST_ON_PAPER = 10, 3
_HEADINGS = HEADINGS | {
    "contribution": Heading("Part of the gap", "+.3f"),
    "gap": Heading("Whole gap", "+.3f"),
    "auc_lost": Heading("AUC lost without it", ".3f"),
}


def _blocks(evidence: Evidence) -> Iterator[Block]:
    yield from evidence.leaves_out("drivers")
    if not evidence.sensitive:
        return
    table, means = drivers(evidence), group_means(evidence)
    if table is None or means is None or table.empty:
        yield "Drivers need two groups, and a model that can be asked again and answers the same."
        return
    if evidence.knocked_out is not None:
        yield "The drivers and curves below are of the score alone, before any knock-out."
    order = impact(evidence).sort_values(["small", "impact_ratio"], kind="stable")
    each = dict(iter(table.groupby(["attribute", "group"], sort=False)))
    keys = [key for key in zip(order["attribute"], order["group"], strict=True) if key in each]
    options = {f"{evidence.label(name)}: {group}": each[name, group] for name, group in keys}
    drawn = f", from a sample of {means.drawn:,} draws in each group" if means.drawn else ""
    yield Choice({"The gap of": options}, partial(_one_group, evidence, f"{means.scale}{drawn}"))
    main = [
        _largest(rows, _MOST_ON_PAPER).assign(gap=rows["contribution"].sum())
        for rows in options.values()
    ]
    shown = pd.concat(main)[["attribute", "group", "gap", "column", "contribution", "auc_lost"]]
    shuffled = "people"
    if evidence.decided.known.sum() > count_shuffled(evidence):
        shuffled = f"a sample of {count_shuffled(evidence):,} people"
    note = (
        "A column's mean Shapley value in the group, less that in the reference group. They add up "
        f"to the gap in mean score, in {means.scale}{drawn}. Below 0 is against the group. The AUC "
        f"is lost when the column is shuffled among {shuffled}, with no new fit."
    )
    yield Table(
        "The main drivers of each group",
        labeled(shown, evidence.label).dropna(axis=1, how="all"),
        table,
        note,
        wide=labeled(table, evidence.label),
        name="drivers",
        headings=_HEADINGS,
    )


def _largest(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    return rows.sort_values("contribution", key=abs, ascending=False, kind="stable").head(most)


def _one_group(evidence: Evidence, scale: str, rows: pd.DataFrame) -> Iterator[Block]:
    attribute, group = rows[["attribute", "group"]].iloc[0]
    gap, shown = rows["contribution"].sum(), _largest(labeled(rows, evidence.label), _MOST_BARS)
    first = shown.iloc[0]
    yield (
        f'By {first["attribute"]}, the mean score of "{group}" is {abs(gap):.3f} '
        f'{"lower" if gap < 0 else "higher"} than that of "{references(evidence)[attribute]}", in '
        f"{scale}. The largest part is that of {first['column']}, at {first['contribution']:+.3f}."
    )
    axis = Axis(f"Part of the gap, in {scale}", "+.3f")
    bars = Bars(shown["column"].tolist(), shown["contribution"].tolist(), axis)
    yield charts.bars(f'What carries the gap of "{group}"', bars)


SECTION = AuditSection("Drivers", 18, _blocks, [drivers])
