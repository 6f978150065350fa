"""An audit's section on groups: their rates, and the gaps between them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pandas as pd

from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.groups import gaps, groups
from fairexplain.plots.groups import groups_chart
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Chart, Choice, Table
from fairexplain.present.terms import HEADINGS

_MOST_BARS = 40
_ON_PAPER = [
    *("attribute", "group", "people", "small", "selection_rate", "impact_ratio"),
    *("false_positive_rate", "false_negative_rate", "auc"),
]


def measures_in(table: pd.DataFrame) -> list[str]:
    return [name for name in table if name in HEADINGS and HEADINGS[name].format]


def chart_of(table: pd.DataFrame, attribute: str, measure: str) -> list[Chart]:
    own, heading = table[table["attribute"] == attribute], HEADINGS[measure]
    shown = own.nlargest(_MOST_BARS, "people").sort_index()
    cut = f" These are the {len(shown)} largest groups." if len(shown) < len(own) else ""
    draw = partial(groups_chart, shown, measure, heading.label, heading.format)
    note = f"{heading.meaning} Beside each group is its number of people.{cut}"
    return [Chart("", draw, f"{heading.label} in each group", note)]


def _blocks(evidence: Evidence) -> Iterator[Block]:
    table = groups(evidence)
    controls = {
        "Groups of": {str(name): name for name in evidence.groupings},
        "Measure": {HEADINGS[name].label: name for name in measures_in(table)},
    }
    yield Choice(controls, partial(chart_of, table))
    note = "A gap is the widest difference between two groups."
    yield Table("Gaps between groups", gaps(evidence), note=note, name="gaps")
    alone = table[table["attribute"].isin(evidence.sensitive)]
    note = "The impact ratio is a group's selection rate over the highest of a large group."
    note += " The CSV has the intersections too." if len(alone) < len(table) else ""
    yield Table("Groups", alone.filter(_ON_PAPER), table, note, wide=table, name="groups")


SECTION = AuditSection("Groups", 10, _blocks, [groups, gaps])
