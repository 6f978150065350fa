"""Changes in words, with the data's own labels and units."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import pandas as pd

from fairexplain.datasets.arrays import arrays_of
from fairexplain.datasets.schema import plain
from fairexplain.recourse.actions import is_number
from fairexplain.recourse.exact import as_written


@dataclass(frozen=True)
class Change:
    """One variable, before and after."""

    name: str
    before: Any
    after: Any
    #: Whether the values are quantities, as opposed to labels.
    numeric: bool
    unit: str = ""

    def __str__(self) -> str:
        after = f"{self._shown(self.after)} {self.unit}".rstrip()
        if pd.isna(self.before):
            return f"set {self.name} to {after}"
        verb = "change" if not self.numeric else "raise" if self.after > self.before else "lower"
        return f"{verb} {self.name} from {self._shown(self.before)} to {after}"

    def _shown(self, value: Any) -> str:
        if self.numeric and is_number(value):
            return shown(value)
        return f'"{plain(value)}"'


def shown(number: Any) -> str:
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
    units: Mapping[str, str],
    row: int = 0,
) -> list[Change]:
    """What differs between a person and a row of a table, among the variables in ``kinds``."""
    changes, olds, news = [], arrays_of(before), arrays_of(after)
    for name, kind in kinds.items():
        old, new = olds[name][0], news[name][row]
        if not pd.isna(new) and (pd.isna(old) or old != new):
            numeric = kind == "numeric"
            changes.append(Change(name, old, new, numeric, units.get(name, "") if numeric else ""))
    return changes


def sentence(changes: Sequence[Change]) -> str:
    """Such as: Lower duration from 24 to 22 months and raise amount from 900 to 950 DM."""
    text = joined([str(change) for change in changes]) or "change nothing"
    return f"{text[0].upper()}{text[1:]}."


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
