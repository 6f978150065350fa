"""Type inference: text cells become numbers, booleans and categories, with a note for each change.

All the work is done on a column's distinct values, which are few beside its rows.
"""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.dataset import MOST_CLASSES, Dataset, ReadingLog
from fairexplain.datasets.dates import year_first
from fairexplain.datasets.identifiers import identifiers_from_text
from fairexplain.datasets.missing_marks import MissingMarks, missing_note
from fairexplain.datasets.numerals import Numerals
from fairexplain.datasets.review import Review, Unclear
from fairexplain.datasets.spellings import record_spellings
from fairexplain.datasets.table import NOT_CALCULATED, RawTable
from fairexplain.errors import listing

#: Missing values among numbers, and categories like any other among words.
_NO_NUMBER = ["-", "--", ".", "\N{EN DASH}", "\N{EM DASH}", "inf", "-inf", "infinity", "-infinity"]
#: Missing values only among many numbers: "None", "1" and "2" may well be categories.
_NO_QUANTITY = ["none", "missing", "unknown"]
#: A column is text if more than this share is words, and they are more than a few different ones.
_MOST_STRAYS, _FEW_WORDS = 0.1, 10
#: Beyond this, values are names or codes, in which letter case may matter.
_MOST_MERGED = 1000
_DECIMAL_MARKS = {
    "Decimal point, as in 1,234.5": {"decimal": "."},
    "Decimal comma, as in 1.234,5": {"decimal": ","},
}


@dataclass(frozen=True, eq=False)
class _Cells:
    """A column as its distinct texts, without those that mark a missing value."""

    name: str
    texts: pd.Series
    #: For each row, a position in ``texts``, or -1.
    codes: np.ndarray
    lines: pd.Index
    #: The texts that were taken out as marks of a missing value.
    marks: tuple[str, ...] = ()

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def line_of(self, place: int) -> int:
        return int(self.lines[np.argmax(self.codes == place)])

    def without(self, gone: np.ndarray, notes: list[str]) -> _Cells:
        if not gone.any():
            return self
        marks = gone & (self.texts != "").to_numpy()
        if marks.any():
            notes.append(missing_note(self.name, self.texts[marks], self.counts[marks].sum()))
        places = np.append(np.where(gone, -1, np.cumsum(~gone) - 1), -1).astype(np.int32)
        texts = self.texts[~gone].reset_index(drop=True)
        taken_out = (*self.marks, *self.texts[marks])
        return _Cells(self.name, texts, places[self.codes], self.lines, taken_out)


def clean(table: RawTable, review: Review) -> Dataset:
    """Type a table's cells. Columns that the review drops stay text, and raise no question."""
    notes = list(table.notes)
    kept = [name for name in table.frame if name not in (*review.drop, review.identifier)]
    missing = MissingMarks(review.gap_marks, are_inherited=review.is_inherited)
    written = {name: _as_written(table.frame[name]) for name in kept}
    cells = {name: _stripped(written[name], missing, notes) for name in kept}
    for each in cells.values():
        _require_calculated(each, review)
    numeric = {}
    for name in kept:
        if name == review.date and not cells[name].texts.str.fullmatch("[0-9]+").all():
            continue  # 2024.10 is no quantity
        if found := _numeric(cells[name], review, notes):
            numeric[name] = found
    marks = {numerals.decimal for _, numerals in numeric.values()} - {None}
    if review.is_inherited and review.decimal is not None:
        _require_same_decimal_mark(numeric.values(), review.decimal, marks, table)
    usual = review.decimal or (marks.pop() if len(marks) == 1 else None)
    columns = dict(table.frame.reset_index(drop=True).items())
    if review.identifier is not None and review.identifier in columns:
        columns[review.identifier] = identifiers_from_text(columns[review.identifier])
    settings: dict[str, Any] = {}
    for name in kept:
        if name in numeric:
            decimal = _decimal_mark(*numeric[name], usual, table)
            if _shows_decimal_mark(numeric[name][0], decimal):
                settings["decimal"] = decimal
            columns[name] = _numbers(*numeric[name], decimal, missing, notes)
        else:
            columns[name] = _categories(cells[name], review, notes)
    units = {name: numerals.unit for name, (_, numerals) in numeric.items() if numerals.unit}
    frame = pd.DataFrame(columns, copy=False)
    if marks_found := [mark for each, _ in numeric.values() for mark in each.marks]:
        settings["gap_marks"] = list(dict.fromkeys([*review.gap_marks, *marks_found]))
    records = {n: record_spellings(frame[n], written[n].codes, written[n].texts) for n in kept}
    reading = ReadingLog(
        found=settings,
        fractions=list(table.fractions),
        is_text=True,
        spellings={name: record for name, record in records.items() if record},
    )
    notes += missing.unmatched_notes()
    return Dataset(frame, units=units, notes=tuple(notes), _reading=reading)


def spelling_key(text: str) -> str:
    """A category normalized for matching: without case, extra spacing or a last period."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def _as_written(column: pd.Series) -> _Cells:
    codes, distinct = pd.factorize(column)
    return _Cells(column.name, pd.Series(distinct), codes.astype(np.int32), column.index)


def _stripped(cells: _Cells, missing: MissingMarks, notes: list[str]) -> _Cells:
    texts = cells.texts.str.strip()
    if not texts.equals(cells.texts):
        places, distinct = pd.factorize(texts)
        codes = places.astype(np.int32)[cells.codes]
        cells = _Cells(cells.name, pd.Series(distinct), codes, cells.lines)
    return cells.without(_among(cells, [""]) | missing.among_texts(cells.texts), notes)


def _require_calculated(cells: _Cells, review: Review) -> None:
    found = _among(cells, [NOT_CALCULATED])
    if found.any():
        raise Unclear(
            f"{cells.name!r} holds formulas that were never calculated (first on line "
            f"{cells.line_of(int(found.argmax())):,}), so the file has no values for them. To get "
            "those, open the workbook in Excel or LibreOffice and save it.",
            {"Read those cells as missing": {"gap_marks": [*review.gap_marks, NOT_CALCULATED]}},
        )


def _among(cells: _Cells, marks: list[str]) -> np.ndarray:
    return cells.texts.str.lower().isin([mark.lower() for mark in marks]).to_numpy()


def _numeric(cells: _Cells, review: Review, notes: list[str]) -> tuple[_Cells, Numerals] | None:
    """The column without its strays, if it is one of numbers."""
    kind = "ordinal" if cells.name in review.orders else review.kinds.get(cells.name)
    numerals = Numerals.of(cells.texts)
    fits = numerals.fits[numerals.decimal or "."]
    if kind in ("nominal", "ordinal"):  # codes such as 007 keep their spelling
        is_plain = cells.texts.str.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?").all()
        return (cells, numerals) if is_plain else None
    if kind is None and cells.texts.str.fullmatch("[0-9]{19,}").any():
        return None  # an account number, whose last digits a float would lose
    counts = cells.counts
    if kind is None:
        padded = cells.texts[cells.texts.str.fullmatch("0[0-9]+")]
        if len(padded):
            if 2 * counts[fits].sum() > counts.sum():
                notes.append(
                    f"Kept {cells.name!r} as text, since codes such as {padded.iloc[0]!r} "
                    "begin with a zero. If it is a quantity, make its kind numeric in the review."
                )
            return None
    if fits.all():
        return cells, numerals
    has_fractions = cells.texts[fits].str.contains("[.,]").any()
    is_quantity = fits.sum() > (2 if has_fractions else min(MOST_CLASSES, max(2, counts.sum() / 2)))
    missing_marks = _NO_NUMBER + _NO_QUANTITY if is_quantity else _NO_NUMBER
    strays = ~fits & ~_among(cells, missing_marks)
    if kind is None and (strays.any() or not fits.any()):
        are_rare = counts[strays].sum() <= max(1, _MOST_STRAYS * counts.sum())
        if (is_quantity and are_rare) or strays.sum() <= _FEW_WORDS < fits.sum():
            raise _strays_unclear(cells, strays, review)
        return None
    cells = cells.without(~fits, notes)
    return cells, Numerals.of(cells.texts)


def _strays_unclear(cells: _Cells, strays: np.ndarray, review: Review) -> Unclear:
    name = cells.name
    return Unclear(
        f"{name!r} holds numbers, but also {listing(cells.texts[strays], 3)} "
        f"(first on line {cells.line_of(int(strays.argmax())):,}).",
        {
            "Read those cells as missing": {"kinds": review.kinds | {name: "numeric"}},
            "Read the column as categories": {"kinds": review.kinds | {name: "nominal"}},
        },
    )


def _decimal_mark(cells: _Cells, numerals: Numerals, usual: str | None, table: RawTable) -> str:
    if numerals.decimal is not None:
        return numerals.decimal
    ambiguous = numerals.two_way
    if ambiguous.empty:
        return "."
    if usual:
        return usual
    example = ambiguous.iloc[0]
    # These are how every program writes a plain CSV or TSV file, and how pandas reads one.
    if table.separator == "," or (table.separator in ("\t", " ") and "." in example):
        return "."
    raise Unclear(
        f"{example!r} in {cells.name!r} (line {cells.line_of(ambiguous.index[0]):,}) can be "
        "read with a decimal mark or with a thousands separator.",
        _DECIMAL_MARKS,
    )


def _require_same_decimal_mark(
    columns: Iterable[tuple[_Cells, Numerals]], usual: str, shown: set[Any], table: RawTable
) -> None:
    """Ask about a number such as 12.187 in later rows that do not write numbers as the data did.

    ``shown`` are the decimal marks that their other numbers show.
    """
    is_customary = table.separator == {",": ";", ".": ","}[usual]
    if shown == {usual} or (is_customary and not shown):
        return
    for cells, numerals in columns:
        two_way = numerals.two_way if numerals.decimal is None else numerals.texts[:0]
        doubtful = two_way if shown else two_way[~two_way.str.contains(usual, regex=False)]
        if len(doubtful):
            raise Unclear(
                f"The data has a decimal {'comma' if usual == ',' else 'point'}, and this file "
                f"seems not to. {doubtful.iloc[0]!r} in {cells.name!r} (line "
                f"{cells.line_of(doubtful.index[0]):,}) can be read either way. Which is this "
                "file's decimal mark?",
                _DECIMAL_MARKS,
                "Save it with the data's mark, or load it first with one of these as its `review`.",
            )


def _shows_decimal_mark(cells: _Cells, decimal: str) -> bool:
    """Whether a column's numbers show their decimal mark, as 1,5 and 1,234.5 do."""
    return bool(cells.texts.str.contains("[.,]" if decimal == "," else ",").any())


def _numbers(
    cells: _Cells, numerals: Numerals, decimal: str, missing: MissingMarks, notes: list[str]
) -> np.ndarray:
    values = numerals.values(decimal)
    marked = missing.among_numbers(values, decimal)
    cells, values = cells.without(marked, notes), values[~marked]
    formatting = "[^0-9eE.+-]|[0-9]-$"
    if decimal == ",":
        formatting += "|[.]"
    rewritten = cells.texts.str.contains(formatting)
    if rewritten.any():
        place = int(rewritten.argmax())
        notes.append(
            f"Read {cells.name!r} as numbers, so that {cells.texts[place]!r} is "
            f"{values[place]:.15g}."
        )
    return (np.append(values, np.nan) if (cells.codes < 0).any() else values)[cells.codes]


def _categories(cells: _Cells, review: Review, notes: list[str]) -> pd.Categorical | np.ndarray:
    levels = cells.texts
    if _among(cells, ["true", "false"]).all():
        levels = levels.str.lower() == "true"
        if (cells.codes >= 0).all():
            return levels.to_numpy()[cells.codes]
    else:
        dates = None if cells.name in (*review.kinds, review.date) else year_first(levels)
        if dates is not None:
            notes.append(f"Read {cells.name!r} as dates, so that {levels[0]!r} is {dates[0]}.")
            levels = dates
        elif review.merge_spellings and len(levels) <= _MOST_MERGED:
            levels = _merged(cells, notes)
    distinct = pd.Categorical(levels)
    return pd.Categorical.from_codes(
        np.append(distinct.codes, -1)[cells.codes], dtype=distinct.dtype
    )


def _merged(cells: _Cells, notes: list[str]) -> pd.Series:
    """Replace each text with the most common spelling of its category."""
    spellings = defaultdict(list)
    for text in cells.texts.iloc[np.argsort(-cells.counts, kind="stable")]:
        spellings[spelling_key(text)].append(text)
    winners = {text: group[0] for group in spellings.values() for text in group}
    if merged := [f"{text!r} as {best!r}" for text, best in winners.items() if text != best]:
        rest = f", and {len(merged) - 5} more" if len(merged) > 5 else ""
        notes.append(f"Merged spellings in {cells.name!r}: {', '.join(merged[:5])}{rest}.")
    return cells.texts.map(winners).str.normalize("NFC")
