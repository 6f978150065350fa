"""Options in words that a person can act on: each with the range in which it holds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from fairexplain.recourse.ranges import ValidRange
from fairexplain.recourse.sentences import Change, format_number, sentence

UNPROVED = "This range is not proved: we tried many of its values, but not all."


def in_ranges(changes: Sequence[Change], ranges: Mapping[str, ValidRange]) -> str:
    """Write changes with their ranges, as in: Raise payment from 500 to at least 2,000."""
    parts = [_in_range(c, ranges[c.name]) if c.name in ranges else c for c in changes]
    is_proved = all(each.proved or each.low == each.high for each in ranges.values())
    return sentence(parts) if is_proved else f"{sentence(parts)} {UNPROVED}"


def _in_range(change: Change, held: ValidRange) -> str:
    # A float32 is written with its own few digits.
    low, high = (format_number(type(change.after)(end)) for end in (held.low, held.high))
    if held.low == held.high:
        return str(change) if held.to_limit else change.to(f"exactly {low}")
    target, rest = {
        "up": (f"at least {low}", f"up to {high}"),
        "down": (f"at most {high}", f"down to {low}"),
        "": (f"between {low} and {high}", ""),
    }[held.to_limit]
    cap = rest if held.is_capped else ""
    asides = ", ".join(filter(None, [cap, held.spacing]))
    return f"{change.to(target)} ({asides})" if asides else change.to(target)
