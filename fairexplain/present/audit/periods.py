"""An audit's figures over time. They stand with stability, in the section on soundness."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.fairness.changes import change_in_words, flagged_changes
from fairexplain.fairness.estimated import ASSUMES
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.periods import periods, trend
from fairexplain.fairness.stability import flagged_shifts, shifts_by_period
from fairexplain.plots.series import Axis
from fairexplain.plots.trends import Panel, Trends
from fairexplain.present import charts
from fairexplain.present.blocks import Block, Chart, Choice, Points, Table
from fairexplain.present.tables import labeled
from fairexplain.present.terms import HEADINGS, Heading

_MOST_GROUPS, _MOST_CHANGES = 6, 5
#: A report prints only the last periods, since its chart has them all.
_MOST_PRINTED = 4
_HEADINGS = HEADINGS | {
    "period": Heading("Period"),
    "selection_rate": replace(HEADINGS["selection_rate"], format=".1%"),
    "score_psi": Heading("The score's index", ".3f", HEADINGS["psi"].meaning),
    "column": Heading("Most moved input"),
    "psi": Heading("Its index", ".3f"),
}


def period_blocks(evidence: Evidence) -> Iterator[Block]:
    table = trend(evidence)
    if evidence.periods is None or table is None or table.empty:
        return
    flagged = flagged_changes(evidence)
    if len(flagged):
        yield "These changes are beyond chance:"
        shown = flagged.head(_MOST_CHANGES).itertuples()
        yield Points([change_in_words(evidence, row) for row in shown])
    if len(table) > 1:
        # The report has one chart, of the attribute that has changed if any has.
        names = [*filter(None, flagged["attribute"]), evidence.headline_attribute]
        attributes = {evidence.label(name): name for name in (*names, *evidence.attributes)}
        yield Choice({"Over time, by": attributes}, partial(_chart_blocks, evidence))
    note = "The CSV has each group's figures in each period."
    shifts = shifts_by_period(evidence)
    if len(shifts):
        note = f"The stability indexes are against {shifts['against'].iloc[0]}. {note}"
    unit, is_cut = evidence.periods.unit, evidence.screen is not None and len(table) > _MOST_PRINTED
    if evidence.screen is not None:
        note += " Counts are rounded to tens, and the smallest periods and groups are left out."
        table = table.tail(_MOST_PRINTED)
    if "column" in table:
        table = table.assign(column=table["column"].map(evidence.label, na_action="ignore"))
    by_group = periods(evidence)
    assert by_group is not None
    yield Table(
        f"The last {unit}s" if is_cut else f"Each {unit}",
        table,
        labeled(by_group, evidence.label),
        note,
        name="periods",
        headings=_HEADINGS,
        blank="-",
    )


def period_chart(evidence: Evidence, attribute: str) -> Chart:
    """The rates and ratios of an attribute's groups, above the AUC and the stability indexes."""
    overall, by_group = trend(evidence), periods(evidence)
    assert evidence.periods is not None
    assert overall is not None
    assert by_group is not None
    names = overall["period"].tolist()
    overall = overall.where(overall["people"] >= SMALL_GROUP)
    own = by_group[(by_group["attribute"] == attribute) & ~by_group["small"]]
    changed = flagged_changes(evidence)
    changed = changed[changed["attribute"].isin([attribute, ""])]
    order = dict.fromkeys([*changed["group"], *own["group"].value_counts().index])
    drawn = [group for group in order if group][:_MOST_GROUPS]

    def panel(measure: str, lines: dict[str, list[float]], **marks: float) -> Panel:
        spans = changed.loc[changed["measure"] == measure, ["first", "last"]].to_numpy()
        flagged = [k for k, name in enumerate(names) if any(a <= name <= b for a, b in spans)]
        return Panel(Axis(HEADINGS[measure].label, HEADINGS[measure].format, marks), lines, flagged)

    def of_groups(measure: str, rows: pd.DataFrame) -> dict[str, list[float]]:
        each = rows[rows["group"].isin(drawn)].set_index("period").groupby("group", sort=False)
        return {str(group): own[measure].reindex(names).tolist() for group, own in each}

    others, criteria = own[~own["is_reference"]], evidence.criteria
    rates = of_groups("selection_rate", own) | {"": overall["selection_rate"].tolist()}
    panels = [panel("selection_rate", rates)]
    for measure in ("impact_ratio", "adverse_ratio"):
        if measure == "impact_ratio" or measure in changed["measure"].tolist():
            panels.append(panel(measure, of_groups(measure, others), Threshold=criteria[measure]))
    if "auc" in overall:
        panels.append(panel("auc", {"": overall["auc"].tolist()}))
    panels += _stability_panel(evidence, overall, names)
    note = (
        "The gray line is of everyone. A dashed level is a threshold, and shading marks the "
        f"periods that show a flagged change best. Under {SMALL_GROUP} people make no point."
    )
    if own["group"].nunique() > _MOST_GROUPS:
        note += f" Only {_MOST_GROUPS} groups are drawn."
    if attribute in evidence.estimated:
        note += f" The groups' figures are estimated. {ASSUMES}"
    panels = [each for each in panels if np.isfinite([*each.lines.values()]).any()]
    title = f"By {evidence.periods.unit} and {evidence.label(attribute)}"
    return charts.trends(title, Trends(names, panels), note)


def _chart_blocks(evidence: Evidence, attribute: str) -> Iterator[Block]:
    table = trend(evidence)
    if table is not None and (table["people"] >= SMALL_GROUP).any():
        yield period_chart(evidence, attribute)


def _stability_panel(evidence: Evidence, overall: pd.DataFrame, names: list[str]) -> list[Panel]:
    columns = {"score_psi": "The score", "psi": "The most moved input"}
    lines = {label: overall[name].tolist() for name, label in columns.items() if name in overall}
    shifted = {*flagged_shifts(evidence)["period"]}
    axis = Axis(HEADINGS["psi"].label, ".3f", {"Threshold": evidence.criteria["psi"]})
    return [Panel(axis, lines, [k for k, name in enumerate(names) if name in shifted])]
