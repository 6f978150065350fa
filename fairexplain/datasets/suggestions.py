"""Likely entries for a codebook, from a table's names and values. Nothing here applies them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from keyword import iskeyword
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import without_codes
from fairexplain.datasets.codebook_checks import require_fitting
from fairexplain.datasets.corrections import with_codebook
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.formulas import BINARY, Formula
from fairexplain.datasets.schema import kind_of
from fairexplain.datasets.special import count_numbers, find_special_codes
from fairexplain.errors import FairexplainError, listing

_MOST_ROWS = 5000
#: Formulas are looked for among this many columns, first on this many rows.
_MOST_COLUMNS, _ROWS_TO_SCREEN = 60, 24
_FEW_VALUES = 10
_FIXED_NAME = re.compile(r"(?i)(^|[\W_])(age|birth\w*|born|sex|gender|race|ethnic\w*)($|[\W_])")
_SEPARATOR = re.compile(r"[_\s=:.-]")


@dataclass(frozen=True)
class Suggestion:
    """One proposed entry of a codebook, with a sentence that explains it."""

    setting: str
    name: str
    entry: Any
    words: str

    def added_to(self, data: Dataset) -> dict[str, Any]:
        """The codebook's setting as it would be with this entry added."""
        now = data._codebook.get(self.setting)
        if self.setting == "immutable":
            return {self.setting: [*(now or ()), self.name]}
        return {self.setting: {**(now or {}), self.name: self.entry}}


def suggestions(data: Dataset) -> list[Suggestion]:
    """Suggest the entries that the codebook lacks, and that fit every row."""
    data = data.expanded
    codebook, frame = data.codebook, data.frame[data.features]
    taken = data.sets.columns(codebook.one_hot)
    rows = frame.drop(columns=taken).iloc[:: len(frame) // _MOST_ROWS + 1]
    numbers = rows[[n for n in rows if kind_of(rows[n]) == "numeric" and rows[n].nunique() > 2]]
    codes = [*_special(numbers.drop(columns=[*codebook.special], errors="ignore"), codebook.label)]
    marked = with_codebook(data, {"special": codebook.special | {c.name: c.entry for c in codes}})
    formulas = _formulas(without_codes(numbers, marked.codebook), {*codebook.derived})
    fixed = (
        n for n in rows if _FIXED_NAME.search(n) and n not in (*codebook.immutable, *data.sensitive)
    )
    return [
        *(each for each in _one_hot(rows) if _fits(each, data)),
        *codes,
        *_one_for_each_relation(each for each in formulas if _fits(each, marked)),
        *(
            Suggestion("immutable", n, None, f"No person can change their {codebook.label(n)}.")
            for n in fixed
        ),
    ]


def _fits(suggestion: Suggestion, data: Dataset) -> bool:
    with suppress(FairexplainError):
        require_fitting(with_codebook(data, suggestion.added_to(data)), [suggestion.setting])
        return True
    return False


def _one_hot(rows: pd.DataFrame) -> Iterator[Suggestion]:
    """Suggest one-hot sets: columns of 0 and 1 with a shared prefix, of which no row has two."""
    flags = [name for name in rows if set(rows[name].dropna().unique().tolist()) == {0, 1}]
    prefixes = {name[: cut.end()] for name in flags for cut in _SEPARATOR.finditer(name)}
    used: set[str] = set()
    for prefix in sorted(prefixes, key=lambda each: (len(each), each)):
        columns = [name for name in flags if name.startswith(prefix) and name not in used]
        if len(columns) > 1 and rows[columns].astype(float).sum(axis=1).max() == 1:
            used.update(columns)
            name = prefix[:-1] or columns[0]
            if name in rows:
                name += " set"
            words = f"{listing(columns, 6)} are the levels of one variable, {name}."
            yield Suggestion("one_hot", name, columns, words)


def _special(numbers: pd.DataFrame, label: Callable[[Any], str]) -> Iterator[Suggestion]:
    """Suggest special codes: customary or frequent values that lie apart from the rest."""
    for name, values in numbers.items():
        if whole := find_special_codes(*count_numbers(values)):
            kind = "is a code" if len(whole) == 1 else "are codes"
            words = f"In {label(name)}, {listing(whole)} {kind}, and no quantity."
            yield Suggestion("special", str(name), whole, words)


def _formulas(numbers: pd.DataFrame, known: set[str]) -> Iterator[Suggestion]:
    """Suggest columns that are a ratio, difference, sum or product of two others, last first."""
    names = [name for name in numbers if numbers[name].nunique() > _FEW_VALUES][:_MOST_COLUMNS]
    table = numbers[names].iloc[:: len(numbers) // (4 * _ROWS_TO_SCREEN) + 1]
    x = table.to_numpy(float, na_value=np.nan)
    with np.errstate(all="ignore"):
        results = {sign: BINARY[sign](x[:, :, None], x[:, None, :]) for sign in "/-+*"}
        for place in (k for k in reversed(range(len(names))) if names[k] not in known):
            held = x[:, place, None, None]
            for sign, result in results.items():
                is_known = np.isfinite(result) & np.isfinite(held) & (held != 0)
                is_near = np.abs(result - held) <= 0.01 * np.abs(held) + 0.005
                agree = (is_known & is_near).sum(axis=0)
                for pair in np.argwhere((agree == is_known.sum(axis=0)) & (agree >= _FEW_VALUES)):
                    inputs = [names[k] for k in pair]
                    if len({place, *pair}) == 3 and not known.intersection(inputs):
                        text = f" {sign} ".join(map(_quoted, inputs))
                        yield Suggestion(
                            "derived", names[place], text, f"{names[place]} is {text}."
                        )


def _one_for_each_relation(formulas: Iterator[Suggestion]) -> Iterator[Suggestion]:
    """Keep only the first formula of each relation: where c is a / b, a is also b * c."""
    derived: set[str] = set()
    for each in formulas:
        if derived.isdisjoint([each.name, *Formula.parse(each.entry).inputs]):
            derived.add(each.name)
            yield each


def _quoted(name: str) -> str:
    return name if name.isidentifier() and not iskeyword(name) else f"`{name}`"
