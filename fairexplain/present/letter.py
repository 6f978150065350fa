"""The letter to one person. It has only their own details and the lender's words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from fairexplain.present.html import page
from fairexplain.recourse.ranking import Ways
from fairexplain.recourse.sentences import capitalized, joined

_REFERRAL = "Your details have been referred for a further review. No decision has been made yet."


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


@dataclass(frozen=True)
class Refusal:
    """Why a person was refused, and what would change that."""

    #: The reasons of the knock-outs that apply, and those of the score.
    knockouts: Sequence[str]
    reasons: Sequence[str]
    #: False if they were compared with those who came nearest, since nobody is accepted.
    is_against_accepted: bool
    #: ``None`` if no way was looked for. The letter then says nothing of whether there is one.
    ways: Ways | None


def letter_html(
    head: Letterhead, reference: str, refusal: Refusal | None = None, what_if: WhatIf | None = None
) -> str:
    """Write a letter of refusal or, with no ``refusal``, of approval."""
    is_met, ways = refusal is None, None if refusal is None else refusal.ways
    usual = f"Our assessment of your details {'gave' if is_met else 'did not give'} {head.aim}."
    return _page(
        head,
        reference,
        what_if,
        subject="your decision, explained",
        decision=(head.approval if is_met else head.refusal) or usual,
        refusal=refusal,
        lead="" if ways is None else _lead(head, ways),
        after="" if ways is None else " ".join(_after(ways)),
    )


def referral_html(head: Letterhead, reference: str, what_if: WhatIf | None = None) -> str:
    """Write to someone who is referred. With no decision made, there are no reasons to give."""
    subject = "your case is being reviewed"
    return _page(head, reference, what_if, subject=subject, decision=_REFERRAL, refusal=None)


def _page(
    head: Letterhead, reference: str, what_if: WhatIf | None, subject: str, **parts: object
) -> str:
    return page(
        "letter.html",
        title=f"What-if: {subject}" if what_if else capitalized(subject),
        head=head,
        date=f"{date.today():%Y-%m-%d}",
        reference=reference,
        what_if=what_if,
        **parts,
    )


def _lead(head: Letterhead, ways: Ways) -> str:
    names = joined(head.variables)
    checks = " that also passes the extra checks" if head.is_checked else ""
    if ways.status == "impossible":
        return (
            f"We looked only at changes to your {names}, within our limits. No change{checks} "
            f"would give {head.aim}, among those."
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
