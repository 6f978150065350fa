"""An audit's findings."""

from __future__ import annotations

from collections.abc import Iterator

from fairexplain.fairness.checks import findings
from fairexplain.fairness.evidence import Evidence
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block
from fairexplain.present.findings import tally, verdicts


def _blocks(evidence: Evidence) -> Iterator[Block]:
    table = findings(evidence)
    yield tally(table)
    yield verdicts(table, evidence.criteria["significance"])


SECTION = AuditSection("Findings", 15, _blocks, [findings])
