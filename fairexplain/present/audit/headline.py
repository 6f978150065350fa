"""An audit's headline figures, with its warnings."""

from __future__ import annotations

from collections.abc import Iterator

from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.summary import lesser_notes, summary, warnings
from fairexplain.metrics import METRICS
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Figures, KeyFigure, Notes
from fairexplain.present.terms import HEADINGS, Heading


def _figures(evidence: Evidence) -> dict[str, KeyFigure]:
    """By metric. A page shows the first five as key figures, and the rest in a line."""
    table, found = summary(evidence), {}
    third = (
        "affected_consistency" if "affected_consistency" in table.index else "strict_consistency"
    )
    first = ["balanced_accuracy", "consistency", third, *table.filter(like="_gap", axis=0).index]
    for name in dict.fromkeys([*first, "selection_rate", *table.index]):
        if name in table.index:
            heading = HEADINGS[name]
            value, low, high = map(heading.text, table.loc[name])
            is_certain = evidence.by_construction and name.endswith("consistency")
            detail = "By construction" if is_certain else f"{low} to {high}"
            found[name] = KeyFigure(heading.label, value, detail, heading.meaning)
    return found


def in_a_sentence(evidence: Evidence) -> str:
    """The leading figures, with shares to one decimal."""
    said = []
    for name in [name for name in _figures(evidence) if "_consistency" not in name][:5]:
        metric = METRICS[name]
        figure = Heading("", metric.format.replace("2%", "1%")).with_interval(
            *summary(evidence).loc[name]
        )
        is_certain = evidence.by_construction and name == "consistency"
        said.append(f"{metric.noun} {'100% by construction' if is_certain else figure}")
    return ", ".join(said)


def _blocks(evidence: Evidence) -> Iterator[Block]:
    items = list(_figures(evidence).values())
    yield Figures("Headline figures", items, summary(evidence), "Ranges are 95% intervals.")
    yield Notes(warnings(evidence), warnings=True)
    by = " and ".join(map(str, evidence.sensitive))
    whom = f"{len(evidence.frame):,} people, by {by}. {evidence.direction}"
    yield Notes([whom, *lesser_notes(evidence)])


SECTION = AuditSection("Headline", 0, _blocks, [summary])
