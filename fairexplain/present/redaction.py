"""Withholding people's cells from the text of a report.

Figures, the names of groups and the owner's settings are safe as they come, and stay as they are.
A cell can reach the text in three ways:

- A sentence or a setting names a level, in double quotes. That is withheld if few people have it.
- A note or an error quotes a cell with ``repr``. The cell may be gone from the table by now, or be
  spelled otherwise, so it is withheld unless it is known to be harmless.
- A band is named by the lowest and the highest value in it. Those are rounded, or left out.
"""

from __future__ import annotations

import re
from ast import literal_eval
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from itertools import chain
from typing import Any, TypeVar

import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.cleaning import spelling_key
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.disclosure import FEWEST_PEOPLE, ColumnValues
from fairexplain.datasets.review import USUAL_MISSING_MARKS
from fairexplain.present.blocks import Notes
from fairexplain.present.terms import Heading
from fairexplain.recourse.sentences import level_in_words
from fairexplain.text import shorten_value

T = TypeVar("T")

WITHHELD = "(withheld)"
#: A column with more levels holds names or the like, and no bands.
_MOST_BANDS = 1000
_SINGLE = r"'(?:[^'\\\n]|\\.)*'"
_DOUBLE = r'"(?:[^"\\\n]|\\.)*"'
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[+-]\d+)?"
_BAND = re.compile(rf"(?<![\w.])({_NUMBER}) to ({_NUMBER})")
#: What a note may quote: text, or a number that counts nothing.
_CELL = re.compile(
    rf"(?<![\w.])(?:{_SINGLE}|{_DOUBLE}|(?<!line )-?\d(?:[\d,]*\d)?(?:\.\d+)?(?:e[+-]\d+)?"
    r"(?!%|[.,]\d| (?:people|rows|of|more)\b))(?!\w)"
)
#: These notes quote the names of columns that are gone.
_OF_COLUMNS = re.compile(r"Dropped [\d,]+ columns?: |(?:Dropped|Left out) ['\"]")


class Redactor:
    """Copies blocks without the identifiers and rare values of some tables.

    Args:
        columns: The tables' values, by column. The identifier is among them.
        groups: Tables of people's groups, whose bands are renamed.
        names: What else may be quoted, such as the groups and the columns that a model reads.
        own_words: What the owner wrote for the reader, which stays as it is.
    """

    def __init__(
        self,
        columns: Mapping[Any, ColumnValues],
        codebook: Codebook,
        groups: Iterable[pd.DataFrame] = (),
        names: Iterable[Any] = (),
        own_words: Collection[str] = (),
    ) -> None:
        self._columns, self._codebook = columns, codebook
        self._bands = {old: new for labels in groups for old, new in self._rename_bands(labels)}
        self._names = {*map(str, (*columns, *names, *own_words)), *codebook.labels.values()}
        self._own_words = [re.compile(re.escape(words)) for words in own_words if '"' in words]
        self._redact_text = cache(self._without_rare_levels)

    def redact(self, item: T) -> T:
        """Copy a block, or any part of one, with all its text redacted."""
        if item is None or isinstance(item, int | float | Heading):
            return item
        redacted: Any = item
        if isinstance(item, str):
            redacted = item if self._redact_text(item) == item else self._redact_text(item)
        elif isinstance(item, Notes):
            notes = [self.redact_note(self.redact(note)) for note in item.items]
            redacted = replace(item, items=notes)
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

    def redact_note(self, note: str) -> str:
        """Withhold the cells that a note, a caution or an error quotes. ``Notes`` always get this.

        A number is taken for a cell only if the note quotes the name of a column that has it.
        """
        if _OF_COLUMNS.match(note):
            return note
        named = [v for name, v in self._columns.items() if v.is_numeric and repr(name) in note]
        return _CELL.sub(lambda cell: cell[0] if self._is_safe(cell[0], named) else WITHHELD, note)

    def _is_safe(self, cell: str, named: list[ColumnValues]) -> bool:
        if cell[0] not in "'\"":
            digits, _, exponent = cell.replace(",", "").partition("e")
            number = float(cell.replace(",", ""))
            last_place = 10.0 ** min(int(exponent or 0) - len(digits.partition(".")[2]), 300)
            return len(digits) < 3 or not any(
                values.has_rare_number(number, last_place / 2) for values in named
            )
        text = _unquote(cell)
        if cell[0] == '"' and "'" not in text:  # a level in a sentence, and no repr
            return True
        if re.fullmatch(_NUMBER, text) and named:
            return text in self._names or any(values.is_common(text) for values in named)
        return text in self._names or spelling_key(text) in self._harmless

    def _without_rare_levels(self, text: str) -> str:
        parts, end = [], 0
        for start, stop in self._find_rare_levels(text):
            if start >= end:
                parts += [text[end:start], WITHHELD]
            end = max(end, stop)
        text = "".join([*parts, text[end:]])
        return _BAND.sub(lambda band: self._bands.get(band[0], band[0]), text)

    def _find_rare_levels(self, text: str) -> Iterator[tuple[int, int]]:
        """The span of each rare level with its double quotes, from left to right.

        A level may hold quotes itself, so they cannot be paired. Whatever lies between any two is
        looked up instead.
        """
        quotes = [found.start() for found in re.finditer('"', text)]
        if not quotes:
            return
        own = [found.span() for words in self._own_words for found in words.finditer(text)]
        for place, start in enumerate(quotes):
            for last in quotes[place + 1 : place + 2 + self._most_quotes]:
                is_own = any(begin <= start and last < end for begin, end in own)
                if not is_own and self._is_rare(text[start : last + 1]):
                    yield start, last + 1

    def _is_rare(self, quoted: str) -> bool:
        spellings = {quoted[1:-1], _unquote(quoted)}  # as in a sentence, and as in JSON
        are_common = [each for text in spellings for each in self._look_up(text)]
        return bool(are_common) and not any(are_common) and self._names.isdisjoint(spellings)

    def _look_up(self, text: str) -> Iterator[bool]:
        """For each level that a sentence may write so, whether it is common."""
        yield from self._reworded.get(text, ())
        for values in self._columns.values():
            if values.is_numeric:
                continue
            if text in values.people:
                yield values.is_common(text)
            elif "..." in text:
                cut = (each for each in values.people.index if shorten_value(each) == text)
                yield from map(values.is_common, cut)

    @cached_property
    def _reworded(self) -> dict[str, list[bool]]:
        """By a label, or by a band in words, whether each level that is so called is common."""
        found, codebook = defaultdict(list), self._codebook
        for name, values in self._columns.items():
            levels = {*codebook.level_labels.get(str(name), ())}
            if not values.is_numeric and len(values.people) <= _MOST_BANDS:
                levels.update(values.people.index)
            for level in levels:
                found[level_in_words(name, level, codebook)].append(values.is_common(level))
        return found

    @cached_property
    def _most_quotes(self) -> int:
        """The most double quotes in any level or label."""
        levels = [
            each.people.index.tolist() for each in self._columns.values() if not each.is_numeric
        ]
        return max((text.count('"') for text in chain(self._reworded, *levels)), default=0)

    def _redact_table(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.copy(deep=False)
        if table.index.dtype.kind == "O":
            table = table.rename(index=self.redact)
        for place, dtype in enumerate(table.dtypes):
            cells = table.iloc[:, place].tolist() if dtype.kind == "O" else []
            redacted = list(map(self.redact, cells))
            if any(new is not old for new, old in zip(redacted, cells, strict=True)):
                table.isetitem(place, pd.Series(redacted, table.index, dtype=object))
        return table

    def _rename_bands(self, labels: pd.DataFrame) -> Iterator[tuple[str, str]]:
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

    @cached_property
    def _harmless(self) -> set[str]:
        """The common levels and the marks of a missing value, however they are spelled."""
        found = [*USUAL_MISSING_MARKS, "", "-", "--", "none", "missing", "unknown"]
        for values in self._columns.values():
            if not values.is_numeric:
                found += values.people.index[values.people >= FEWEST_PEOPLE].tolist()
        return set(map(spelling_key, found))


def _unquote(quoted: str) -> str:
    try:
        return literal_eval(quoted) if "\\" in quoted else quoted[1:-1]
    except (SyntaxError, ValueError):
        return quoted[1:-1]
