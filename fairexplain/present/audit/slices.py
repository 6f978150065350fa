"""An audit's section on where the errors gather."""

from __future__ import annotations

from collections.abc import Iterator

from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.slices import MOST_CONDITIONS, MOST_SEARCHED, slices
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Table
from fairexplain.present.terms import HEADINGS, Heading

_HEADINGS = HEADINGS | {
    "rule": Heading("Where"),
    "error_rate": Heading("Wrong", ".1%", "A refusal of a good outcome, or approval of a bad one."),
    "confirmed_rate": Heading("In the confirming half", ".1%"),
    "lift": Heading("Times the overall", ".2f"),
    "refused": Heading("Errors that are refusals", ".0%"),
}
_WITH_A_BAND = _HEADINGS | {
    "error_rate": Heading("Wrong", ".1%", "A good outcome not approved, or a bad one approved."),
    "refused": Heading("Errors that are refusals or referrals", ".0%"),
}


def _blocks(evidence: Evidence) -> Iterator[Block]:
    table, sample = slices(evidence), evidence.decided
    if table is None:
        yield "Finding where errors gather needs true outcomes."
        return
    overall = sample.mean(sample.decisions != sample.outcomes, sample.known)
    half = f"a sample of {MOST_SEARCHED:,}" if sample.known.sum() > 2 * MOST_SEARCHED else "half"
    method = (
        f"Up to {MOST_CONDITIONS} conditions on any columns were searched in {half} of the "
        "people. A slice counts only if others confirm it, and each of its conditions, at the 5% "
        "level."
    )
    referrals = " That counts a referral as a refusal." if sample.has_band else ""
    yield f"Overall, {overall:.1%} of the decisions are wrong.{referrals}"
    if table.empty:
        yield f"No slice is confirmed to be worse. {method}"
    else:
        shown = table.drop(columns=["columns", "p_value"])
        headings = _WITH_A_BAND if sample.has_band else _HEADINGS
        yield Table(
            "Slices with more errors", shown, table, method, name="slices", headings=headings
        )


SECTION = AuditSection("Slices", 25, _blocks, [slices])
