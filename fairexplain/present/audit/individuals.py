"""An audit's section on individuals: consistency, and the fairness-accuracy matrix."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pandas as pd

from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.individuals import attributes, matrix, people
from fairexplain.plots.matrix import matrix_chart
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Chart, Table
from fairexplain.present.terms import TERMS


def _blocks(evidence: Evidence) -> Iterator[Block]:
    table, shares = attributes(evidence), matrix(evidence)
    if table is None:
        yield (
            "Consistency needs a model that can be asked again and answers the same. Past "
            "decisions and random models have only the group audit."
        )
        return
    shown = table.drop(columns="by_construction")
    yield Table("Consistency by attribute", shown, table, TERMS["consistency"], name="consistency")
    if shares is not None:
        alt = "Shares of people by correctness and consistency"
        yield Table("Fairness-accuracy matrix", pd.DataFrame([shares]), note=TERMS["matrix"])
        yield Chart("", partial(matrix_chart, shares), alt)


SECTION = AuditSection("Individuals", 20, _blocks, [attributes, people])
