"""An audit's section on other cut-offs."""

from __future__ import annotations

from collections.abc import Iterator

from fairexplain.fairness.cutoffs import cutoffs
from fairexplain.fairness.evidence import Evidence
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Table
from fairexplain.present.terms import HEADINGS, TERMS, Heading

_HEADINGS = HEADINGS | {
    "threshold": Heading("Cut-off", ".3f", TERMS["threshold"]),
    "approval_rate": HEADINGS["selection_rate"],
    "impact_ratio": HEADINGS["lowest_impact_ratio"],
    "in_use": Heading("In use"),
}


def _blocks(evidence: Evidence) -> Iterator[Block]:
    table = cutoffs(evidence)
    if table is None:
        yield "Trying other cut-offs needs a model that decides by a probability."
        return
    note = "A cut-off that is picked from this table scores better here than it will elsewhere."
    yield Table("Other cut-offs", table, note=note, name="cutoffs", headings=_HEADINGS)


SECTION = AuditSection("Cut-offs", 35, _blocks, [cutoffs])
