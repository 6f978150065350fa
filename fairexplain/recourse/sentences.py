"""Changes in words, with the data's own labels and units."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import pandas as pd

from fairexplain.datasets.arrays import arrays_of
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.schema import plain
from fairexplain.recourse.actions import is_number
from fairexplain.recourse.exact import as_written

_PLURALS = ("years", "months", "weeks", "days", "hours", "points", "times")


@dataclass(frozen=True)
class Change:
    """One variable, before and after."""

    name: str
    before: Any
    after: Any
    #: Whether the values are quantities, as opposed to labels.
    numeric: bool
    unit: str = ""
    codebook: Codebook = field(default_factory=Codebook, repr=False, compare=False)

    def __str__(self) -> str:
        return self.to(self._shown(self.after))

    def to(self, target: str) -> str:
        """Write the change with ``target`` as the words for the new value, such as a range."""
        name, target = self.codebook.label(self.name), with_unit(target, self.unit)
        if pd.isna(self.before) or self.codebook.is_special(self.name, self.before):
            return f"set {name} to {target}"
        verb = "change" if not self.numeric else "raise" if self.after > self.before else "lower"
        return f"{verb} {name} from {self._shown(self.before)} to {target}"

    def _shown(self, value: Any) -> str:
        if self.numeric and is_number(value):
            return format_number(value)
        return f'"{self.codebook.level(self.name, plain(value))}"'


def format_number(number: Any) -> str:
    """A number in full, but for the last digits of a continuous one."""
    exact = as_written(number)
    if exact.denominator == 1 and abs(exact) < 2**64:
        return f"{int(exact):,}"
    is_recorded = 10**6 % exact.denominator == 0 or exact == Fraction(f"{float(exact):.15g}")
    return f"{float(exact):,}" if is_recorded else f"{float(exact):,.10g}"


def changes_between(
    before: pd.DataFrame,
    after: pd.DataFrame,
    kinds: Mapping[str, str],
    codebook: Codebook,
    row: int = 0,
) -> list[Change]:
    """What differs between a person and a row of a table, among the variables in ``kinds``."""
    olds, news = arrays_of(before, kinds), arrays_of(after, kinds)
    return list_changes({n: (olds[n][0], news[n][row]) for n in kinds}, kinds, codebook)


def list_changes(
    values: Mapping[str, tuple[Any, Any]], kinds: Mapping[str, str], codebook: Codebook
) -> list[Change]:
    """The changes among some variables' old and new values."""
    changes = []
    for name, (old, new) in values.items():
        if not pd.isna(new) and (pd.isna(old) or old != new):
            is_numeric = kinds[name] == "numeric"
            unit = codebook.units.get(name, "") if is_numeric else ""
            changes.append(Change(name, old, new, is_numeric, unit, codebook))
    return changes


def sentence(changes: Sequence[Change | str]) -> str:
    """Write changes as a sentence, as in: Lower duration from 24 to 22 months."""
    return f"{capitalized(joined([str(change) for change in changes]) or 'change nothing')}."


def with_unit(number: str, unit: str) -> str:
    is_one = number.split()[-1] == "1" and unit in _PLURALS
    return f"{number} {unit[:-1] if is_one else unit}".rstrip()


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def value_in_words(name: Any, value: Any, codebook: Codebook) -> str:
    """Write a value with its label or its unit, as in: 24 months."""
    label = value if pd.isna(value) else codebook.level(name, value)
    if pd.isna(value) or (label is value and codebook.is_special(name, value)):
        return "not recorded"
    if label is value and is_number(value):
        return with_unit(format_number(value), codebook.units.get(name, ""))
    return str(label)


def name_knockouts(reasons: Sequence[str]) -> str:
    """Name knock-outs by their reasons, as in: the knock-out "A bankruptcy on record"."""
    noun = "knock-outs" if len(reasons) > 1 else "knock-out"
    return f"the {noun} " + joined([f'"{reason}"' for reason in reasons])


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
