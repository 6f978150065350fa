"""A part of the section on drivers: how each group's score follows a column."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pandas as pd

from fairexplain.datasets.schema import kind_of
from fairexplain.fairness.dependence import DRAWN, dependence
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.groups import impact
from fairexplain.plots.series import Axis, Curves
from fairexplain.present import charts
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.audit.soundness import MOST_CURVES
from fairexplain.present.blocks import Block, Choice, Table
from fairexplain.present.tables import labeled
from fairexplain.present.terms import HEADINGS, Heading

_SAMPLE = f"from a sample of {DRAWN} draws in each group"
_HEADINGS = HEADINGS | {
    "min": Heading("Lowest score", ".1%"),
    "max": Heading("Highest score", ".1%"),
}


def _blocks(evidence: Evidence) -> Iterator[Block]:
    yield from evidence.leaves_out("dependence")
    if not evidence.sensitive:
        return
    table = dependence(evidence)
    if table is None or table.empty:
        return
    attributes = impact(evidence).sort_values(["small", "impact_ratio"])["attribute"].unique()
    controls = {
        "Column": {evidence.label(name): name for name in table["column"].unique()},
        "By": {evidence.label(name): name for name in evidence.codebook.known(attributes)},
    }
    yield Choice(controls, partial(_curves, evidence, table))
    spans = table.groupby("column", sort=False)["score"].agg(["min", "max"]).reset_index()
    note = (
        f"Over all values and groups, {_SAMPLE}. These columns carry the largest gaps. The CSV has "
        "every curve."
    )
    yield Table(
        "Partial dependence", labeled(spans, evidence.label), table, note, headings=_HEADINGS
    )


def _curves(
    evidence: Evidence, table: pd.DataFrame, column: str, attribute: str
) -> Iterator[Block]:
    own = table[(table["column"] == column) & (table["attribute"] == attribute)]
    people = impact(evidence)
    largest = people[people["attribute"] == attribute].nlargest(MOST_CURVES, "people")["group"]
    each = own[own["group"].isin(largest)].groupby("group", sort=False)
    values, levels = own["value"].unique().tolist(), []
    if kind_of(evidence.frame[column]) != "numeric":
        levels = [evidence.codebook.level_name(column, value) for value in values]
        values = list(range(len(values)))
    score = "Mean probability" if evidence.scored.has("scores") else "Selection rate"
    curves = {str(group): (values, rows["score"].tolist()) for group, rows in each}
    yield charts.curves(
        f"Partial dependence on {evidence.label(column)}, by {evidence.label(attribute)}",
        Curves(curves, Axis(evidence.label(column), levels=levels), Axis(score, ".1%")),
        "Each group's score for the favorable decision, if everyone in it had that value, "
        f"{_SAMPLE}.",
    )


SECTION = AuditSection("Drivers", 19, _blocks, [dependence])
