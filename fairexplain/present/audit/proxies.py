"""An audit's section on the columns that give a sensitive attribute away."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pandas as pd

from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.proxies import MOST_ROWS, proxies
from fairexplain.plots.ranking import ranking_chart
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Chart, Row, Table
from fairexplain.present.tables import labeled
from fairexplain.present.terms import TERMS

_MOST_BARS = 9
_MOST_ON_PAPER = 4


def _blocks(evidence: Evidence) -> Iterator[Block]:
    yield from evidence.leaves_out("proxies")
    if (table := proxies(evidence)) is None:
        return
    named = labeled(table.fillna({"column": "All other inputs together"}), evidence.label)
    each = named.groupby("attribute", sort=False)
    yield Row([[_chart(name, rows.head(_MOST_BARS))] for name, rows in each])
    note = (
        "A model can treat groups differently without reading an attribute, if its other inputs "
        f"give that away. {TERMS['strength']}"
    )
    if len(evidence.frame) > MOST_ROWS:
        note += f" These are from a sample of {MOST_ROWS:,} people."
    yield Table("Proxies", pd.concat(rows.head(_MOST_ON_PAPER) for _, rows in each), table, note)


def _chart(attribute: str, rows: pd.DataFrame) -> Chart:
    strengths = rows.set_index("column")["strength"]
    draw = partial(ranking_chart, strengths, title="Strength", number_format=".2f")
    return Chart(f"What gives away {attribute}", draw, "How well other columns predict it")


SECTION = AuditSection("Proxies", 40, _blocks, [proxies])
