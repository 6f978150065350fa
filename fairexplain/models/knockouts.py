"""Knock-outs: conditions that refuse a person whatever the score."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.condition_text import condition_in_words
from fairexplain.datasets.conditions import Condition, parse_condition, with_infinite_ratios
from fairexplain.errors import FairexplainError, listing, require_type

MOST_KNOCKOUTS = 50
_LONGEST_REASON = 300
_LONGEST_BRIEF, _MOST_NAMED = 140, 4
_EXAMPLE = 'fx.Knockout("bankruptcies > 0", reason="A bankruptcy on record")'


@dataclass(frozen=True)
class Knockout:
    """A rule that refuses everyone who meets its condition, whatever their score.

    ``Knockout("bankruptcies > 0", reason="A bankruptcy on record")``

    Args:
        condition: Comparisons of columns, joined by ``and``, ``or`` and ``not``, such as
            ``debt / income > 0.6``, ``home in ["none", "other"]`` or ``income is missing``. It is
            parsed, and never run as code. A comparison with a missing value is not met.
        reason: What a person whom it refuses is told.
        confirmed: Accept the condition even if it looks like a mistake, for example because it
            refuses nearly everyone.
    """

    condition: str
    reason: str = ""
    confirmed: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        require_type(self.condition, str, f"A knock-out's condition is text, as in {_EXAMPLE}")
        require_type(self.reason, str, f"A knock-out's reason is text, as in {_EXAMPLE}")
        require_type(self.confirmed, bool, "A knock-out's `confirmed` is True or False")
        for name in ("condition", "reason"):
            object.__setattr__(self, name, getattr(self, name).strip())
        parse_condition(self.condition)
        if not 0 < len(self.reason) <= _LONGEST_REASON:
            raise FairexplainError(
                f"The knock-out {self.condition!r} needs a reason for those whom it refuses, of "
                f"up to {_LONGEST_REASON} characters."
            )

    @property
    def parsed(self) -> Condition:
        return parse_condition(self.condition)

    @property
    def applied(self) -> Condition:
        """The condition that refuses people: the one that was stated, and any ratio over zero."""
        return _read_applied(self.condition)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that its condition reads."""
        return self.parsed.columns


@dataclass(frozen=True)
class KnockoutChanges:
    """Changes to whichever knock-outs a model has, as the flags of a command state them."""

    #: One with the condition of an earlier knock-out takes its place.
    added: tuple[Knockout, ...] = ()
    #: Each is a condition, or "all".
    removed: tuple[str, ...] = ()
    confirms_all: bool = False

    def applied_to(self, knockouts: Sequence[Knockout]) -> list[Knockout]:
        kept = [] if "all" in self.removed else list(knockouts)
        for text in self.removed:
            if text != "all" and parse_condition(text) not in [each.parsed for each in knockouts]:
                conditions = listing(each.condition for each in knockouts) or "none"
                raise FairexplainError(f"There is no knock-out {text!r}. It has {conditions}.")
            kept = [each for each in kept if each.parsed != parse_condition(text)]
        changed = list({each.parsed: each for each in (*kept, *self.added)}.values())
        return [replace(each, confirmed=True) for each in changed] if self.confirms_all else changed


def as_knockouts(given: Any) -> tuple[Knockout, ...]:
    """Knock-outs as users give them, or as they are stored."""
    listed = given if isinstance(given, list | tuple) else [given]
    knockouts = tuple(dict.fromkeys(map(_as_knockout, listed)))
    if len(knockouts) > MOST_KNOCKOUTS:
        raise FairexplainError(f"A model may have {MOST_KNOCKOUTS} knock-outs at most.")
    return knockouts


def columns_of(knockouts: Sequence[Knockout]) -> list[str]:
    return list(dict.fromkeys(name for each in knockouts for name in each.columns))


def require_not_identifier(knockouts: Sequence[Knockout], identifier: Any) -> None:
    for knockout in knockouts:
        if identifier is not None and str(identifier) in knockout.columns:
            raise FairexplainError(
                f"The knock-out {knockout.condition!r} reads {identifier!r}, which is the "
                "identifier. Identify people by another column or by none, or change the knock-out."
            )


def knockouts_in_words(knockouts: Sequence[Knockout], codebook: Codebook) -> str:
    """Whom they refuse, as one sentence. It is empty if there are none."""
    conditions = [condition_in_words(each.parsed, codebook) for each in knockouts]
    return f"Always refused where {'; or where '.join(conditions)}." if conditions else ""


def knockouts_in_brief(knockouts: Sequence[Knockout], codebook: Codebook) -> str:
    """As ``knockouts_in_words`` where that is short, and otherwise only what they are about."""
    words = knockouts_in_words(knockouts, codebook)
    if len(words) <= _LONGEST_BRIEF:
        return words
    labels = [codebook.label(name) for name in columns_of(knockouts)]
    named, others = labels[:_MOST_NAMED], len(labels) - _MOST_NAMED
    count = "A knock-out applies" if len(knockouts) == 1 else f"{len(knockouts)} knock-outs apply"
    return f"{count}, on {', '.join(named)}{f' and {others} more' if others > 0 else ''}."


@lru_cache(256)
def _read_applied(condition: str) -> Condition:
    return with_infinite_ratios(parse_condition(condition))


def _as_knockout(given: Any) -> Knockout:
    if isinstance(given, Mapping) and given.keys() - {"confirmed"} == {"condition", "reason"}:
        return Knockout(**given)
    require_type(given, Knockout, f"A knock-out has a condition and a reason, as in {_EXAMPLE}")
    return given
