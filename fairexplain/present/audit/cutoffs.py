"""An audit's section on other cut-offs."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from fairexplain.fairness.cutoffs import cutoffs
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.summary import estimate_notes
from fairexplain.plots.series import Axis, Curves
from fairexplain.present import charts
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Table
from fairexplain.present.terms import HEADINGS, Heading

_HEADINGS = HEADINGS | {
    "threshold": Heading("Cut-off", ",.4g"),
    "approval_rate": Heading("Approval rate", ".1%"),
    "impact_ratio": HEADINGS["lowest_impact_ratio"],
    "in_use": Heading("In use"),
}


def _blocks(evidence: Evidence) -> Iterator[Block]:
    table = cutoffs(evidence)
    if table is None:
        yield "Trying other cut-offs needs scores, or a model that decides by a probability."
        return
    assert evidence.scores is not None
    note = (
        f"Each row approves where {evidence.score_name} is at or {evidence.scores.side} its "
        "cut-off. One that is picked from this table scores better here than elsewhere."
    )
    if evidence.knocked_out is not None:
        note += " Those whom a knock-out refuses stay refused at every cut-off."
    note = " ".join([note, *estimate_notes(evidence)])
    places = table["threshold"].tolist()
    in_use = dict(zip(["In use"], table.loc[table["in_use"], "threshold"], strict=False))
    curves = {
        _HEADINGS[n].label: (places, table[n].tolist()) for n in ("approval_rate", "impact_ratio")
    }
    limit = {"Threshold of the ratio": evidence.criteria["impact_ratio"]}
    axes = (
        Axis(f"Cut-off on {evidence.score_name}", marks=in_use),
        Axis("Share, or ratio", ".2f", limit),
    )
    yield charts.curves(
        "Approval rate and impact ratio across cut-offs",
        Curves(curves, *axes),
        "A ratio can always be bought by approving more people.",
    )
    is_on_paper = table["in_use"] | (np.arange(len(table)) % 2 == 0)
    yield Table(
        "Other cut-offs",
        table[is_on_paper],
        table,
        note,
        wide=table,
        name="cutoffs",
        headings=_HEADINGS,
    )


SECTION = AuditSection("Cut-offs", 35, _blocks, [cutoffs])
