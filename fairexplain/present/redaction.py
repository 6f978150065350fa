"""Withholding people's cells from blocks, whoever wrote them.

Messages quote cells with ``repr``, and a cell may be gone from the table by now, or be spelled
otherwise. So what stands in such quotes is withheld unless it is known to be harmless. Anything
else is withheld if it is a value that few people have, and is too unusual to be one of our words.
"""

from __future__ import annotations

import re
from ast import literal_eval
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

from fairexplain.datasets.cleaning import spelling_key
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.disclosure import FEWEST_PEOPLE, ColumnValues
from fairexplain.datasets.review import USUAL_MISSING_MARKS
from fairexplain.present.blocks import Table
from fairexplain.present.terms import Heading

T = TypeVar("T")

WITHHELD = "(withheld)"
_PER_PERSON = "A table of individual people is left out here."
#: The columns of our own tables that hold levels.
_OF_LEVELS = ("group", "level", "value")
_MOST_WORDS = 6

_SINGLE = r"'(?:[^'\\\n]|\\.)*'"
_DOUBLE = r'"(?:[^"\\\n]|\\.)*"'
_OURS = (
    r"\d{4}-\d\d-\d\d \d\d:\d\d UTC",
    # These notes quote the names of columns that are gone.
    rf"^(?:Dropped|Left out) (?:[\d,]+ columns?: )?(?:(?:{_SINGLE}|{_DOUBLE})(?:, )?)+",
)
_PLAIN_NUMBER = r"-?\d+(?:\.\d+)?(?:e[+-]\d+)?"
_BAND = re.compile(rf"({_PLAIN_NUMBER}) to ({_PLAIN_NUMBER})")
#: A number that is no count and no share.
_NUMBER = re.compile(
    r"(?<![\w.])(?<!sample of )-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[+-]\d+)?"
    r"(?![\w%]|[.,]\d| (?:people|rows|refused|missing|earlier|of)\b)"
)
_WORD = re.compile(r"[^\s()\[\]]*[^\s()\[\],.;:]")
_ROW = re.compile(r"(?<=\bin row )[^\s,]*[^\s,.]")


class Redactor:
    """Copies blocks without the identifiers and rare values of some tables.

    Args:
        columns: The tables' values, by column. The identifier is among them.
        identifier: The name of that column.
        groups: Tables of people's groups. A band is named by the values in it, and is renamed.
        names: What else may be quoted, such as the columns that a model reads.
        own_words: What the owner wrote for the reader, which stays as it is.
    """

    def __init__(
        self,
        columns: Mapping[Any, ColumnValues],
        codebook: Codebook,
        identifier: str | None = None,
        groups: Iterable[pd.DataFrame] = (),
        names: Iterable[Any] = (),
        own_words: Iterable[str] = (),
    ) -> None:
        self._columns, self._codebook, self._identifier = columns, codebook, identifier
        self._bands = {old: new for labels in groups for old, new in self._renamed_bands(labels)}
        self._names = {*map(str, (*columns, *names)), *codebook.labels.values()}
        kept = [*map(re.escape, sorted(filter(None, own_words), key=len, reverse=True)), *_OURS]
        self._spans = re.compile(rf"(?<!\w)(?:{'|'.join(kept)}|({_SINGLE}|{_DOUBLE}))(?!\w)")
        self._redacted: dict[str, str] = {}

    def redact(self, item: T) -> T:
        """Copy a block, or any part of one, with all its text redacted."""
        if item is None or isinstance(item, int | float | Heading):
            return item
        redacted: Any = item
        if isinstance(item, Table) and self._is_per_person(item):
            redacted = _PER_PERSON
        elif isinstance(item, str):
            if item not in self._redacted:
                self._redacted[item] = self._redact_text(item)
            redacted = item if self._redacted[item] == item else self._redacted[item]
        elif isinstance(item, pd.DataFrame):
            redacted = self._redact_table(item)
        elif isinstance(item, Mapping):
            redacted = {self.redact(key): self.redact(value) for key, value in item.items()}
        elif isinstance(item, list | tuple):
            redacted = (list if isinstance(item, list) else tuple)(map(self.redact, item))
        elif is_dataclass(item) and not isinstance(item, type):
            parts = {each.name: self.redact(getattr(item, each.name)) for each in fields(item)}
            redacted = replace(item, **parts)
        return redacted

    def _is_per_person(self, table: Table) -> bool:
        names = [name for each in (table.shown, table.csv) for name in (*each.index.names, *each)]
        return any(name is not None and name in ("person", self._identifier) for name in names)

    def _redact_table(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.copy(deep=False)
        if table.index.dtype.kind == "O":
            table = table.rename(index=self.redact)
        for place, (name, dtype) in enumerate(table.dtypes.items()):
            if dtype.kind != "O":
                continue
            cells = table.iloc[:, place].tolist()
            redacted = list(map(self.redact, cells))
            if name in _OF_LEVELS:
                redacted = [WITHHELD if self._is_rare_level(each) else each for each in redacted]
            if any(new is not old for new, old in zip(redacted, cells, strict=True)):
                table.isetitem(place, pd.Series(redacted, table.index, dtype=object))
        names = self.redact(table.columns.tolist())
        return table if names == table.columns.tolist() else table.set_axis(names, axis=1)

    def _is_rare_level(self, cell: Any) -> bool:
        return isinstance(cell, str) and not _NUMBER.fullmatch(cell) and self._is_rare(cell)

    def _redact_text(self, text: str) -> str:
        text = _BAND.sub(lambda band: self._bands.get(band[0], band[0]), text)
        if text in self._names or text in self._common:
            return text
        named = []  # the columns beside whose name a number may be a cell
        if re.search(r"\d", text):
            named = [each for name, each in self._columns.items() if self._mentions(text, name)]
        parts, end = [], 0
        for span in self._spans.finditer(text):
            parts.append(self._redact_unquoted(text[end : span.start()], named))
            parts.append(span[0] if span[1] is None else self._redact_quoted(span[1], named))
            end = span.end()
        return "".join([*parts, self._redact_unquoted(text[end:], named)])

    def _mentions(self, text: str, column: Any) -> bool:
        found = (name for name in {str(column), self._codebook.label(column)} if name in text)
        return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in found)

    def _redact_quoted(self, quoted: str, named: list[ColumnValues]) -> str:
        try:
            inside = literal_eval(quoted) if "\\" in quoted else quoted[1:-1]
        except (SyntaxError, ValueError):
            inside = quoted[1:-1]
        if inside in self._names or spelling_key(inside) in self._harmless:
            return quoted
        if re.fullmatch(_PLAIN_NUMBER, inside):
            is_common = [each.is_common(inside) for each in named if each.is_numeric]
            if is_common:
                return quoted if any(is_common) else WITHHELD
        is_repr = quoted[0] == "'" or "'" in inside
        if is_repr or self._is_rare(inside):
            return WITHHELD
        return f'"{self._redact_unquoted(quoted[1:-1], named)}"'

    def _redact_unquoted(self, text: str, named: list[ColumnValues]) -> str:
        text = self._without_rare_phrases(_ROW.sub(WITHHELD, text))
        return _NUMBER.sub(lambda number: self._redact_number(number[0], named), text)

    def _without_rare_phrases(self, text: str) -> str:
        words, parts, end = list(_WORD.finditer(text)), [], 0
        for place, first in enumerate(words):
            if first.start() < end:
                continue
            for last in reversed(words[place : place + _MOST_WORDS]):
                phrase = text[first.start() : last.end()]
                if self._is_rare(phrase) and _is_unusual(phrase):
                    parts += [text[end : first.start()], WITHHELD]
                    end = last.end()
                    break
        return "".join([*parts, text[end:]])

    def _redact_number(self, written: str, named: list[ColumnValues]) -> str:
        """Round or withhold a number that is somebody's value.

        A figure of ours may equal a cell by chance. So it must stand beside its column's name, or
        else be longer than our figures are and lack the commas of our counts.
        """
        plain = written.replace(",", "")
        digits, _, exponent = plain.partition("e")
        number, length = float(plain), len(digits.replace(".", "").strip("-0"))
        if length < 4 and abs(number) < 100:
            return written
        last_place = 10.0 ** min(int(exponent or 0) - len(digits.partition(".")[2]), 300)
        suspects = [(values, last_place / 2) for values in named]
        if length > 4 and ("," not in written or "." in written):
            suspects += [(values, abs(number) * 1e-9) for values in self._columns.values()]
        for values, margin in suspects:
            if values.is_numeric and values.has_rare_number(number, margin):
                blurred = values.blur(number)
                if blurred is None or values is self._columns.get(self._identifier):
                    return WITHHELD
                return written if length < 4 or blurred == number else f"about {blurred:,.10g}"
        is_code = length > 3 and any(
            not values.is_numeric and plain in values.people for values in named
        )
        return WITHHELD if is_code and self._is_rare(plain) else written

    def _renamed_bands(self, labels: pd.DataFrame) -> Iterator[tuple[str, str]]:
        for name, groups in labels.items():
            values = self._columns.get(name)
            if values is None or not values.is_numeric:
                continue
            for band in filter(None, map(_BAND.match, map(str, groups.cat.categories))):
                low, high = (values.blur(float(end)) for end in band.groups())
                if low is None and high is None:
                    yield band[0], f"{WITHHELD} band"
                elif low is None:
                    yield band[0], f"up to {high:.10g}"
                elif high is None:
                    yield band[0], f"{low:.10g} and over"
                else:
                    yield band[0], f"{low:.10g} to {high:.10g}"

    def _is_rare(self, text: str) -> bool:
        return text in self._rare and text not in self._common and text not in self._names

    @cached_property
    def _rare(self) -> set[str]:
        return self._levels(are_common=False)

    @cached_property
    def _common(self) -> set[str]:
        return self._levels(are_common=True)

    @cached_property
    def _harmless(self) -> set[str]:
        """The common levels and the marks of a missing value, however they are spelled."""
        marks = (*USUAL_MISSING_MARKS, "", "-", "--", "none", "missing", "unknown")
        return set(map(spelling_key, (*self._common, *marks)))

    def _levels(self, *, are_common: bool) -> set[str]:
        """The levels that enough people have, or those that too few have, with their labels."""
        found: set[str] = set()
        for name, values in self._columns.items():
            if not values.is_numeric:
                people = values.people
                found.update(people.index[(people >= FEWEST_PEOPLE) == are_common].tolist())
            labels = self._codebook.level_labels.get(str(name), {})
            found.update(v for level, v in labels.items() if values.is_common(level) == are_common)
        return found


def _is_unusual(phrase: str) -> bool:
    """Whether it looks like a code, a date, an address or a full name, as none of our words do."""
    if len(phrase) < 5:
        return False
    if _NUMBER.fullmatch(phrase):
        return phrase.isdecimal() and len(phrase.rstrip("0")) > 3
    return bool(re.search(r"[\d@_]", phrase)) or sum(map(str.isupper, phrase)) > 1
