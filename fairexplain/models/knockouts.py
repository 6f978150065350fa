"""Knock-outs: conditions that refuse a person whatever the score."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fairexplain.datasets.conditions import Condition, parse_condition
from fairexplain.errors import FairexplainError, require_type

MOST_KNOCKOUTS = 50
_LONGEST_REASON = 300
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
    """

    condition: str
    reason: str = ""

    def __post_init__(self) -> None:
        require_type(self.condition, str, f"A knock-out's condition is text, as in {_EXAMPLE}")
        require_type(self.reason, str, f"A knock-out's reason is text, as in {_EXAMPLE}")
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
    def columns(self) -> tuple[str, ...]:
        """The columns that its condition reads."""
        return self.parsed.columns


def as_knockouts(given: Any) -> tuple[Knockout, ...]:
    """Knock-outs as users give them, or as they are stored."""
    listed = given if isinstance(given, list | tuple) else [given]
    knockouts = tuple(dict.fromkeys(map(_as_knockout, listed)))
    if len(knockouts) > MOST_KNOCKOUTS:
        raise FairexplainError(f"A model may have {MOST_KNOCKOUTS} knock-outs at most.")
    return knockouts


def columns_of(knockouts: Sequence[Knockout]) -> list[str]:
    return list(dict.fromkeys(name for each in knockouts for name in each.columns))


def _as_knockout(given: Any) -> Knockout:
    if isinstance(given, Mapping) and given.keys() == {"condition", "reason"}:
        return Knockout(**given)
    require_type(given, Knockout, f"A knock-out has a condition and a reason, as in {_EXAMPLE}")
    return given
