"""Changes in words, with the data's own labels and units."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import pandas as pd

from fairexplain.datasets.arrays import arrays_of
from fairexplain.datasets.codebook import PLACEHOLDER, Codebook
from fairexplain.datasets.schema import plain
from fairexplain.recourse.actions import is_number
from fairexplain.recourse.exact import as_written

_PLURALS = ("years", "months", "weeks", "days", "hours", "points", "times", "levels")
#: A currency's sign, which stands before the number, and the rest of a unit such as "$ an hour".
_CURRENCY = re.compile(r"([A-Z]{0,3}[$£¥€₹₩₪₦₱฿₺])([kKmM]?(?:[ /].*)?)")
_BOUND = r"-?(?:inf|[$£€]?\d+(?:[.,]\d+)*[kK%]?)"
#: Ways to write a band of numbers as a level: (25, 35], and 25 <= ... < 35 DM or one half of it.
_BRACKETS = re.compile(rf"(?P<opens>[(\[])(?P<low>{_BOUND}), ?(?P<high>{_BOUND})(?P<closes>[)\]])")
_INEQUALITY = re.compile(
    rf"(?:(?P<low>{_BOUND}) *(?P<opens><=?) *(?=[.…xX]))?(?:\.\.\.|…|[xX])? *"
    rf"(?P<closes>[<>]=?) *(?P<high>{_BOUND})(?P<unit> [^\W\d_]+)?"
)
#: A person's own value is written with this many digits, or more if it has more before its cents.
_DIGITS = 4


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
        return self.to(self.shown(self.after))

    def to(self, target: str) -> str:
        """Write the change with ``target`` as the words for the new value, such as a range."""
        name, target = self.codebook.label(self.name), _append_unit(target, self.unit)
        if pd.isna(self.before) or self.codebook.is_special(self.name, self.before):
            return f"set {name} to {target}"
        verb = "change" if not self.numeric else "raise" if self.after > self.before else "lower"
        return f"{verb} {name} from {self.shown(self.before)} to {target}"

    def shown(self, value: Any) -> str:
        """A value of this variable: a level in quotes, or a number with any currency's sign."""
        if self.numeric and is_number(value):
            return _prefix_currency(format_number(value), self.unit)
        return f'"{level_in_words(self.name, plain(value), self.codebook)}"'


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


def amount_in_words(number: Any, unit: str) -> str:
    """Write a number with its unit in its place, as in: NT$23,800, 35% or 1 month."""
    return _append_unit(_prefix_currency(format_number(number), unit), unit)


def range_in_words(low: Any, high: Any, unit: str) -> str:
    """Write a range with its unit, as in: between $9 and $11 an hour."""
    return f"between {_prefix_currency(format_number(low), unit)} and {amount_in_words(high, unit)}"


def _prefix_currency(number: str, unit: str) -> str:
    currency = _CURRENCY.fullmatch(unit)
    if currency is None:
        return number
    sign, digits = ("-", number[1:]) if number.startswith("-") else ("", number)
    cents = "0" if re.search(r"\.\d$", digits) and not currency[2][:1].isalpha() else ""
    return f"{sign}{currency[1]}{digits}{cents}"


def _append_unit(words: str, unit: str) -> str:
    """Add whatever part of a unit follows the number that ends these words."""
    currency = _CURRENCY.fullmatch(unit)
    if currency is not None:
        return words + currency[2]
    if unit.startswith("%"):
        return words + unit
    is_one = words.split()[-1] == "1" and unit in _PLURALS
    return f"{words} {unit[:-1] if is_one else unit}".rstrip()


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def value_in_words(name: Any, value: Any, codebook: Codebook) -> str:
    """Write a person's value with its label or its unit, as in: 24 months."""
    label = value if pd.isna(value) else codebook.level(name, value)
    if pd.isna(value) or (label is value and codebook.is_special(name, value)):
        return "not recorded"
    if label is value and is_number(value):
        return amount_in_words(shorten_number(value), codebook.units.get(name, ""))
    if isinstance(plain(label), bool):
        return "yes" if label else "no"
    return level_in_words(name, value, codebook)


def shorten_number(number: Any) -> Fraction:
    """Round off the digits that nobody would write, as 0.376412 to 0.3764. Cents stay."""
    exact = as_written(number)
    if exact.denominator == 1:
        return exact
    return round(exact, max(2, _DIGITS - 1 - math.floor(math.log10(abs(exact)))))


def level_in_words(name: Any, level: Any, codebook: Codebook) -> str:
    """A level's label. A band that has none, such as "25 <= ... < 35", is put into words."""
    text, unit = codebook.level_name(name, level), codebook.units.get(name, "")
    band = _BRACKETS.fullmatch(text) or _INEQUALITY.fullmatch(text)
    if band is None or text != str(level):
        return text
    unit = (band.groupdict().get("unit") or unit).strip()
    low, opens, high, closes = band.group("low", "opens", "high", "closes")
    if closes.startswith(">"):
        if low is not None:
            return text
        low, opens, high = high, closes, None
    low, high = (
        None if end is None or "inf" in end else _write_bound(end, unit) for end in (low, high)
    )
    has_low, has_high = opens in ("[", "<=", ">="), closes in ("]", "<=")
    if low and high and has_low:
        words = f"{low} to {high}" if has_high else f"{low} to under {high}"
    elif low and high:
        words = f"over {low} and {'up to' if has_high else 'under'} {high}"
    elif low:
        words = f"{'at least' if has_low else 'over'} {low}"
    elif high:
        words = f"{'at most' if has_high else 'under'} {high}"
    else:
        return text
    return _append_unit(words, unit)


def _write_bound(bound: str, unit: str) -> str:
    if re.fullmatch(r"-?\d+(\.\d+)?", bound) is None:
        return bound
    is_money = _CURRENCY.fullmatch(unit) is not None
    return (
        _prefix_currency(format_number(Fraction(bound)), unit)
        if is_money
        else bound.removesuffix(".0")
    )


def fill_in_values(text: str, values: Mapping[str, Any], codebook: Codebook) -> str:
    """Put a person's values in place of columns' names in braces. Other braces stay."""

    def fill(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        return value_in_words(name, values[name], codebook) if name in values else placeholder[0]

    return PLACEHOLDER.sub(fill, text)


def name_knockouts(reasons: Sequence[str]) -> str:
    """Name knock-outs by their reasons, as in: the knock-out "A bankruptcy on record"."""
    noun = "knock-outs" if len(reasons) > 1 else "knock-out"
    return f"the {noun} " + joined([f'"{reason}"' for reason in reasons])


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
