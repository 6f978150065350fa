"""The letter to one person. It has only their own details and the lender's words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from fairexplain.present.html import page
from fairexplain.recourse.ranking import Ways
from fairexplain.recourse.sentences import joined


@dataclass(frozen=True)
class Letterhead:
    """What all letters about one model share."""

    lender: str
    contact: str
    closing: str
    refusal: str
    approval: str
    #: The desired outcome, such as: the result "good".
    aim: str
    #: What could change, in words.
    variables: Sequence[str]
    #: Whether only advice that passes the extra checks was looked for.
    is_checked: bool


@dataclass(frozen=True)
class WhatIf:
    """How the details differ from those of a real person: each is a label with its value."""

    changed: Sequence[str] = ()
    assumed: Sequence[str] = ()


def letter_html(
    head: Letterhead, ways: Ways, reasons: Sequence[str], reference: str, what_if: WhatIf | None
) -> str:
    is_met = ways.status == "already_met"
    usual = f"Our assessment of your details {'gave' if is_met else 'did not give'} {head.aim}."
    return page(
        "letter.html",
        head=head,
        date=f"{date.today():%Y-%m-%d}",
        reference=reference,
        what_if=what_if,
        decision=(head.approval if is_met else head.refusal) or usual,
        is_met=is_met,
        reasons=reasons,
        lead=_lead(head, ways),
        ways=ways.sentences,
        after=" ".join(_after(ways)),
    )


def _lead(head: Letterhead, ways: Ways) -> str:
    names = joined(head.variables)
    checks = " that also passes the extra checks" if head.is_checked else ""
    if ways.status == "impossible":
        return (
            f"No change{checks} would give {head.aim}, among the changes to your {names} that are "
            "within our limits."
        )
    if ways.status == "not_found":
        return (
            f"We found no change{checks} to give {head.aim}, among the changes to your {names} "
            "that we tried. That does not prove that there is none."
        )
    lead = "Any one of these" if len(ways.sentences) > 1 else "This"
    return f"{lead} would give {head.aim}, if all your other details stayed the same."


def _after(ways: Ways) -> Iterator[str]:
    if not ways.sentences:
        return
    first = "The first" if len(ways.sentences) > 1 else "It"
    if ways.is_least:
        yield f"{first} begins at the smallest change that works."
    else:
        yield f"{first} begins at the smallest change that we found, and a smaller one may exist."
    if ways.has_more or ways.status == "partial":
        yield "There are other ways too." if ways.has_more else "There may be other ways."
