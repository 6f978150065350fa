"""The words of a letter. It has only one person's own details, and what the lender has written."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import pandas as pd

from fairexplain.datasets.codebook import PLACEHOLDER, Codebook
from fairexplain.errors import FairexplainError, require_known
from fairexplain.present.html import page
from fairexplain.recourse.actions import Action
from fairexplain.recourse.exact import as_written
from fairexplain.recourse.sentences import (
    amount_in_words,
    capitalized,
    joined,
    range_in_words,
    shorten_number,
    value_in_words,
)
from fairexplain.recourse.ways import Move, Way, Ways

DEFAULT_TEMPLATE = """\
# {title}
{decision}

## The main reasons
{basis}
{reasons}

## What would change it
{ways}

## If a detail is wrong, or you have a question
{contact}

{closing}
"""
#: The placeholders that stand for paragraphs and lists, and so have a line to themselves.
_PASSAGES = ("basis", "reasons", "ways")
_PHRASES = ("title", "decision", "lender", "date", "reference", "contact", "closing")
_HEADING = re.compile(r"(#{1,2}) +(.*)")
_REFERRAL = "We have referred your case for a further review. No decision has been made yet."
#: Rounding an amount adds no more than this share to the change that is asked for.
_MOST_ADDED = Fraction(1, 10)
_DIGITS = 3


@dataclass(frozen=True)
class Letterhead:
    """What all letters about one model share."""

    lender: str
    contact: str
    closing: str
    refusal: str
    approval: str
    #: The lender's own layout of a refusal, or empty.
    template: str
    #: The desired outcome, such as: a favorable decision.
    aim: str
    codebook: Codebook
    #: The variables that ways may change, by their names as text.
    actions: Mapping[str, Action]
    #: Those of them that a rule ties to others, so that their amounts cannot be rounded.
    tied: Collection[str]
    #: Whether ways had to pass further checks, so that finding none proves nothing about the rest.
    is_strict: bool


@dataclass(frozen=True)
class Addressee:
    """The person whom a letter is to."""

    reference: str
    #: Their value in each of the data's columns, by its name as text.
    values: Mapping[str, Any]
    is_what_if: bool = False
    #: In a what-if, the columns that were typed in, and those that were given a typical value.
    edited: Sequence[str] = ()
    assumed: Sequence[str] = ()


class Code(NamedTuple):
    """One of a person's reasons."""

    text: str
    #: The variable, if the reason is no more than its name.
    variable: Any
    is_knockout: bool


@dataclass(frozen=True)
class Refusal:
    """Why a person was refused, and what would change that."""

    codes: Sequence[Code]
    #: False if they were compared with those who came nearest, since nobody is accepted.
    is_against_accepted: bool
    #: ``None`` if no way was looked for. The letter then says nothing of whether there is one.
    ways: Ways | None


@dataclass(frozen=True)
class _Block:
    kind: Literal["title", "heading", "paragraph", "note", "list"]
    text: str = ""
    items: Sequence[str] = field(default=())


def require_template(template: str, columns: Collection[str]) -> None:
    """Refuse a template with a placeholder that means nothing, or with no place for the reasons."""
    if not template.strip():
        return
    if re.search("[{}]", PLACEHOLDER.sub("", template)):
        raise FairexplainError(
            "The template has a brace that belongs to no placeholder. Write each with one pair of "
            "braces, as in {reasons}, and use braces for nothing else."
        )
    names = PLACEHOLDER.findall(template)
    require_known(names, [*_PASSAGES, *_PHRASES, *columns], "placeholder in the template")
    if "reasons" not in names:
        raise FairexplainError(
            "The template has no {reasons}, and a refusal must give them. Put {reasons} on a line "
            "of its own."
        )
    for line in template.splitlines():
        for name in PLACEHOLDER.findall(line):
            if name in _PASSAGES and line.strip() != f"{{{name}}}":
                raise FairexplainError(
                    f"{{{name}}} stands for whole paragraphs. Put it on a line of its own."
                )


def has_room_for_ways(template: str) -> bool:
    return "{ways}" in (template.strip() or DEFAULT_TEMPLATE)


def write_refusal(head: Letterhead, person: Addressee, refusal: Refusal) -> str:
    reasons = [_state_reason(code, person, head.codebook) for code in refusal.codes]
    passages = {
        "basis": [_Block("paragraph", " ".join(_describe_basis(head, refusal)))],
        "reasons": [_Block("list", items=reasons)],
        "ways": [] if refusal.ways is None else list(_describe_ways(head, person, refusal.ways)),
    }
    decision = (
        head.refusal or f"We have assessed your details, and they did not lead to {head.aim}."
    )
    template = head.template or DEFAULT_TEMPLATE
    return _write(head, person, "our decision, and our reasons", decision, template, passages)


def write_approval(head: Letterhead, person: Addressee) -> str:
    decision = head.approval or f"We have assessed your details, and they led to {head.aim}."
    return _write(head, person, "our decision", decision, DEFAULT_TEMPLATE, {})


def write_referral(head: Letterhead, person: Addressee) -> str:
    return _write(head, person, "your case is being reviewed", _REFERRAL, DEFAULT_TEMPLATE, {})


def _write(
    head: Letterhead,
    person: Addressee,
    subject: str,
    decision: str,
    template: str,
    passages: Mapping[str, list[_Block]],
) -> str:
    today = date.today()
    phrases = {
        "title": f"What-if: {subject}" if person.is_what_if else capitalized(subject),
        "decision": decision,
        "lender": head.lender,
        "date": f"{today.day} {today:%B %Y}",
        "reference": person.reference,
        "contact": head.contact or "Please tell whoever gave you this letter.",
        "closing": head.closing,
    }

    def state(name: str) -> str:
        return value_in_words(name, person.values.get(name), head.codebook)

    def fill(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        return phrases[name] if name in phrases else state(name)

    blocks: list[_Block] = []
    for part in _read_template(template):
        if part.text[1:-1] in _PASSAGES and PLACEHOLDER.fullmatch(part.text):
            blocks += passages.get(part.text[1:-1], [])
        elif text := PLACEHOLDER.sub(fill, part.text).strip():
            blocks.append(_Block(part.kind, text))
    return page(
        "letter.html",
        blocks=_drop_empty_sections(blocks),
        is_what_if=person.is_what_if,
        edited=[f"{head.codebook.spoken(name)} {state(name)}" for name in person.edited],
        assumed=[f"{head.codebook.spoken(name)} {state(name)}" for name in person.assumed],
        **phrases,
    )


def _read_template(template: str) -> Iterator[_Block]:
    """Cut a template into headings and paragraphs, before any user's text is put into it."""
    passage = "|".join(_PASSAGES)
    alone = rf"^[^\S\n]*(#{{1,2}} .*|\{{(?:{passage})\}})[^\S\n]*$"
    spaced = re.sub(alone, r"\n\1\n", "\n".join(template.splitlines()), flags=re.MULTILINE)
    for paragraph in re.split(r"\n\s*\n", spaced):
        heading = _HEADING.fullmatch(paragraph.strip())
        if heading is None:
            yield _Block("paragraph", paragraph.strip())
        else:
            yield _Block("title" if heading[1] == "#" else "heading", heading[2])


def _drop_empty_sections(blocks: list[_Block]) -> list[_Block]:
    following = [*(block.kind for block in blocks[1:]), "heading"]
    pairs = zip(blocks, following, strict=True)
    return [block for block, after in pairs if not block.kind == after == "heading"]


def _state_reason(code: Code, person: Addressee, codebook: Codebook) -> str:
    """A variable that has no reason code is given with the person's value."""
    if code.variable is None:
        return code.text
    name = str(code.variable)
    remark = " (assumed)" if name in person.assumed else ""
    return f"{code.text}: {value_in_words(name, person.values[name], codebook)}{remark}"


def _describe_basis(head: Letterhead, refusal: Refusal) -> Iterator[str]:
    """The sentences that say where the reasons come from."""
    rules = sum(code.is_knockout for code in refusal.codes)
    others = len(refusal.codes) - rules
    if rules == 1:
        subject = "The first reason" if others else "The reason"
        yield f"{subject} is a fixed rule of ours, which applies whatever your other details are."
    elif rules:
        subject = f"Reasons 1 {'and' if rules == 2 else 'to'} {rules}" if others else "The reasons"
        yield f"{subject} are fixed rules of ours, which apply whatever your other details are."
    if not others:
        return
    verb = "receive" if refusal.is_against_accepted else "come nearest to"
    compared = "also compared" if rules else "compared"
    yield f"A computer model {compared} your details with those of people who {verb} {head.aim}."
    if others > 1:
        subject = "The other reasons" if rules else "These"
        yield f"{subject} counted against you the most, the strongest first."
    else:
        yield f"{'The last reason' if rules else 'This'} counted against you the most."
    yield "A reason may be something that you cannot change."


def _describe_ways(head: Letterhead, person: Addressee, ways: Ways) -> Iterator[_Block]:
    if not ways.moves:
        yield _Block("paragraph", _say_there_is_no_way(head, ways))
        return
    worded = (_describe_way(head, person, alike) for alike in _group_by_level(ways.moves))
    sentences = list(dict.fromkeys(worded))
    subject = "Any one of these" if len(sentences) > 1 else "This"
    verb = "would" if ways.is_proved else "should"
    lead = f"{subject} {verb} lead to {head.aim}, if all your other details stayed the same"
    if ways.status == "bounded":
        yield _Block("paragraph", "We found no change that keeps working however far you go.")
        lead += " and you went no further than it says"
    yield _Block("paragraph", f"{lead}.")
    yield _Block("list", items=sentences)
    yield _Block("note", " ".join(_qualify_ways(head, ways)))


def _group_by_level(ways: Sequence[Way]) -> list[list[Way]]:
    """Group the ways that differ only in the level of one variable, to be told in one sentence."""
    groups: list[list[Way]] = []
    for way in ways:
        group = next((each for each in groups if _differ_in_one_level([*each, way])), None)
        if group is None:
            groups.append([way])
        else:
            group.append(way)
    return groups


def _differ_in_one_level(ways: Sequence[Way]) -> bool:
    if len({tuple(move.name for move in way) for way in ways}) > 1:
        return False
    differing = [moves for moves in zip(*ways, strict=True) if len(set(moves)) > 1]
    return len(differing) == 1 and not any(
        move.is_number or move.start != move.end for move in differing[0]
    )


def _describe_way(head: Letterhead, person: Addressee, alike: Sequence[Way]) -> str:
    """One sentence. A comma ends each move, since a move can have its own "and" or "or"."""
    clauses = []
    for moves in zip(*alike, strict=True):
        first, *others = dict.fromkeys(moves)
        levels = [f'"{value_in_words(m.name, m.start, head.codebook)}"' for m in others]
        clause = _describe_move(head, first, person.values[first.name])
        clauses.append(" or ".join([clause, *levels]))
    if len(clauses) > 1:
        clauses[-1] = f"and {clauses[-1]}"
    return f"{capitalized(', '.join(clauses))}."


def _say_there_is_no_way(head: Letterhead, ways: Ways) -> str:
    names = joined([_possessive(head.codebook.spoken(name)) for name in head.actions])
    looked_at = f"We looked at changes to {names}, within the limits that we set."
    if ways.status == "impossible" and not head.is_strict:
        return f"{looked_at} No such change would lead to {head.aim}."
    return (
        f"{looked_at} We found no dependable way to {head.aim} among them. "
        "There may still be one that we did not find."
    )


def _qualify_ways(head: Letterhead, ways: Ways) -> Iterator[str]:
    caps: dict[str, None] = {}
    for move in (move for moves in ways.moves for move in moves):
        is_down_to_zero = move.is_number and move.side == "down" and not Fraction(move.end)
        if move.is_capped and move.start != move.end and not is_down_to_zero:
            name = _possessive(head.codebook.spoken(move.name))
            caps[f"{name} {move.side} to {_describe_limit(move, head.codebook)}"] = None
    if caps:
        yield f"We considered {joined([*caps])}, and no further."
    if not ways.is_proved:
        yield "We tried many of the amounts that this covers, but not every one."
    if ways.may_have_more:
        yield "There may be other ways too."
    yield "This describes how we decide today, and is not a promise or an offer."


def _describe_limit(move: Move, codebook: Codebook) -> str:
    if move.is_number and not _has_label(move.name, move.end, codebook):
        return amount_in_words(Fraction(move.end), codebook.units.get(move.name, ""))
    level = float(Fraction(move.end)) if move.is_number else move.end
    return f'"{value_in_words(move.name, level, codebook)}"'


def _has_label(name: str, amount: str, codebook: Codebook) -> bool:
    number = float(Fraction(amount))
    return codebook.level(name, number) != number


def _describe_move(head: Letterhead, move: Move, own: Any) -> str:
    """Write a move, as in: raise your payment from NT$500 to at least NT$2,000."""
    codebook = head.codebook
    if pd.isna(own) or codebook.is_special(move.name, own):
        own = None
    if not move.is_number:
        return _describe_level(head, move, own, move.start)
    if move.is_open and _has_label(move.name, move.start, codebook):
        return _describe_level(head, move, own, float(Fraction(move.start)))
    return _describe_amount(head, move, None if own is None else as_written(own))


def _describe_level(head: Letterhead, move: Move, own: Any, level: Any) -> str:
    codebook = head.codebook
    words = value_in_words(move.name, level, codebook)
    if move.start == move.end:
        further = ""
    elif re.search(r"\d", words) or head.actions[move.name].direction == "either":
        further = " or higher" if move.side == "up" else " or lower"
    else:
        further = " or better"
    origin = "" if own is None else f' from "{value_in_words(move.name, own, codebook)}"'
    return f'change {_possessive(codebook.spoken(move.name))}{origin} to "{words}"{further}'


def _describe_amount(head: Letterhead, move: Move, own: Fraction | None) -> str:
    name = _possessive(head.codebook.spoken(move.name))
    unit = head.codebook.units.get(move.name, "")
    start, end = _round_inward(head, move, own)
    target = "zero" if start == end == 0 else amount_in_words(start, unit)
    if start != end and move.is_open:
        target = f"{'at least' if move.side == 'up' else 'at most'} {target}"
    elif start != end:
        target = range_in_words(min(start, end), max(start, end), unit)
    if own is None:
        return f"show that {name} is {target}"
    shortened = shorten_number(own)
    is_on_the_same_side = (shortened - start) * (own - start) > 0
    origin = amount_in_words(shortened if is_on_the_same_side else own, unit)
    return f"{'raise' if start > own else 'lower'} {name} from {origin} to {target}"


def _round_inward(head: Letterhead, move: Move, own: Fraction | None) -> tuple[Fraction, Fraction]:
    """Round the ends of a move's range into it, where every amount works."""
    start, end, action = Fraction(move.start), Fraction(move.end), head.actions[move.name]
    if move.name in head.tied or action.allowed is not None or start == end:
        return start, end
    width = abs(end - start)
    change = width if own is None else abs(start - own)
    slack = _MOST_ADDED * (change if move.is_open else min(change, width))
    near = _round_toward(start, end, action, slack)
    far = end if move.is_open else _round_toward(end, start, action, slack)
    is_code = any(head.codebook.is_special(move.name, float(each)) for each in (near, far))
    return (start, end) if is_code or (far - near) * (end - start) < 0 else (near, far)


def _round_toward(amount: Fraction, limit: Fraction, action: Action, slack: Fraction) -> Fraction:
    """The next of an action's multiples, or else the roundest amount within ``slack``."""
    to_whole = math.ceil if limit > amount else math.floor
    if action.multiple is not None:
        unit = as_written(action.multiple)
        return to_whole(amount / unit) * unit
    if amount == 0 or (action.step is not None and shorten_number(amount) == amount):
        return amount
    unit = Fraction(10) ** (math.floor(math.log10(abs(amount))) + 1 - _DIGITS)
    while abs(to_whole(amount / unit) * unit - amount) > min(slack, abs(limit - amount)):
        unit /= 10
    return to_whole(amount / unit) * unit


def _possessive(name: str) -> str:
    if re.match("(?i)(has|is|owns) ", name):  # a statement, to which the value is yes or no
        return f'"{name}"'
    return name if re.match("(?i)(your|the|an?|what|how) ", name) else f"your {name}"
