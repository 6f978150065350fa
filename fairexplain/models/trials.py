"""Finding by trial which cells a model knows, where it records none, as a function does not.

A few rows are scored as they were read, and as they were written. If the answers differ, they are
scored again with nonsense in those cells: the form that fares like nonsense is the unknown one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Level, kind_of
from fairexplain.datasets.spellings import (
    MOST_CODES,
    MOST_LEVELS,
    Spelling,
    column_spellings,
    plain_cell,
    recorded_spellings,
    row_spellings,
)
from fairexplain.errors import FairexplainError
from fairexplain.models.dtypes import NO_LEVEL, meant
from fairexplain.models.inputs import Cells
from fairexplain.models.wrapped import WrappedModel

#: What a model is given for each spelling. ``None`` is a missing value.
Known = dict[Spelling, Level | None]

#: A level when it is read here, and a missing value to ``pandas.read_csv``.
MISSING_TO_PANDAS = "None"
_ROWS, _ROWS_A_SPELLING, _MOST_SPELLINGS = 200, 16, 24
#: Where written cells change nothing in the first rows, this many are searched for a rare effect.
_MORE_ROWS = 5000


@dataclass(frozen=True, eq=False)
class _Form:
    """Another form in which the model may know some of a column's cells."""

    name: Any
    given: Known
    #: Whether the file wrote them so. Else it is how pandas reads them, or how files often do.
    is_written: bool
    #: Whether the column was read as numbers or truth values, and is text in this form.
    makes_text: bool = False

    @property
    def is_unlikely(self) -> bool:
        """Whether it is tried only if the column has no effect as it was read."""
        return self.makes_text or all(each.cell is None and each.value for each in self.given)


def try_spellings(
    model: WrappedModel, cells: Cells, table: Dataset, names: Sequence[Any], *, guess: bool
) -> tuple[Cells, dict[Any, Known]]:
    """How the model takes the columns ``names`` of this table, and the cells that it knows."""
    tried = [name for name in names if model.given_as.get(str(name)) in (None, "written")]
    forms = [form for name in tried for form in _other_forms(table, name)]
    if not table._reading.get("is_text"):  # a frame's categories may well have been read here
        unknown = [name for name in tried if guess or table.frame[name].dtype == "category"]
        forms += [form for name in unknown for form in _usual_forms(table, name)]
    containers = list(_containers(model, cells, table.frame, names))
    if not len(table.frame) or (not forms and len(containers) == 1):
        return cells, {}
    stated = [f for f in forms if f.is_written and str(f.name) in model.given_as]
    forms = [form for form in forms if str(form.name) not in model.given_as]
    trial = _Trial(model, table, [*forms, *stated])
    container = trial.begin((each, [*stated, *s]) for s in _starts(forms) for each in containers)
    if container is None:
        return cells, _known(stated)
    unsettled = {**cells.unsettled, **trial.settle(forms)}
    if trial.add_rare_rows():
        unsettled |= trial.settle([form for form in forms if form not in trial.chosen])
    return replace(container, unsettled=unsettled), _known(trial.chosen)


class _Trial:
    """Some of a table's rows, and the forms in which the model has been found to take them."""

    def __init__(self, model: WrappedModel, table: Dataset, forms: Sequence[_Form]) -> None:
        self._model, self._table, self._forms = model, table, forms
        self._spellings: dict[Any, tuple[np.ndarray, list[Spelling]]] = {}
        self.chosen: list[_Form] = []
        #: The forms that have changed no answer so far.
        self._idle: list[_Form] = []
        self._positions = self._first_positions()

    def begin(self, starts: Iterable[tuple[Cells, list[_Form]]]) -> Cells | None:
        """Take the first start at which the model answers for all rows, or else for the most."""
        unanswered = []
        for cells, forms in starts:
            self._take(cells, forms)
            if self._answers is None:
                continue
            count = pd.isna(self._answers).sum()
            if not count:
                return cells
            unanswered.append((count, cells, forms))
        if not unanswered:
            return None
        _, cells, forms = min(unanswered, key=lambda each: each[0])
        self._take(cells, forms)
        return cells

    def add_rare_rows(self) -> bool:
        """Look further for rows on which an idle, written form matters. Say if any were added."""
        idle = [form for form in self._idle if form.is_written and not form.makes_text]
        count = len(self._table.frame)
        if not idle or count <= len(self._positions):
            return False
        first, more = self._positions, np.arange(0, count, count // _MORE_ROWS + 1)
        self._positions = more
        read = self._ask_with([])
        rare = more[:0] if read is None else more[~agree(read, self._ask_with(idle))]
        self._positions = np.union1d(first, rare[:_ROWS])
        if len(rare):
            self._answers = self._ask_with([])
        return bool(len(rare)) and self._answers is not None

    def _take(self, cells: Cells, forms: list[_Form]) -> None:
        varied = {str(form.name) for form in self._forms}
        values = {name: each for name, each in cells.values.items() if name not in varied}
        self._asked = self._model.changed(cells=replace(cells, values=values).as_plain())
        self.chosen, self._answers = forms, self._ask(self._rows_in(forms))

    def settle(self, forms: Sequence[_Form]) -> dict[str, list[Any]]:
        """Choose among the forms. Return a value and its cell for each column that stays open."""
        others = self._without_effective([form for form in forms if form not in self.chosen])
        together = list({form.name: form for form in others}.values())
        if len(together) > 1 and agree(self._answers, self._ask_with(together)).all():
            others = [form for form in others if form not in together]
            self._idle += together
        unsettled = {}
        for form in [*(each for each in self.chosen if each in forms), *others]:
            rest = [each for each in self.chosen if each is not form]
            if form in self.chosen:
                read, written = self._ask(self._rows_in(rest)), self._answers
            else:
                read, written = self._answers, self._ask_with([form])
            knows = self._knows(form, rest, read, written)
            if knows is None and form.is_written and not form.makes_text:
                unsettled[str(form.name)] = list(next(s for s in form.given if s.cell != s.value))
            self.chosen, self._answers = ([*rest, form], written) if knows else (rest, read)
        return unsettled

    def _knows(self, form: _Form, rest: list[_Form], read: Any, written: Any) -> bool | None:
        """Whether the model knows this form and not the one that was read. ``None``: both."""
        if read is None or written is None:
            return read is None
        differ = ~agree(read, written)
        if not differ.any():
            self._idle.append(form)
            return False
        if not agree(read, self._ask(self._rows_in(rest))).all():
            return False  # it answers by chance
        changed: Known = {each: NO_LEVEL for each, cell in form.given.items() if cell != each.value}
        unknown = self._ask(self._rows_in([*rest, replace(form, given=changed)]))
        if agree(read, unknown)[differ].all():
            return True
        if agree(written, unknown)[differ].all():
            return False
        # It knows both. Gaps, and values that the file has too, were fitted side by side.
        cells = {None, *(each.cell for each in form.given)}
        return (unknown is not None and all(each.value in cells for each in changed)) or None

    def _without_effective(self, forms: list[_Form]) -> list[_Form]:
        """Leave out unlikely forms of columns that move the answers as they are. One call tells."""
        names = list(dict.fromkeys(form.name for form in forms if form.is_unlikely))
        if not names:
            return forms
        rows = self._rows_in(self.chosen)
        stacked = rows.take(np.tile(np.arange(len(rows)), len(names) + 1))
        for block, name in enumerate(names, 1):  # its rows are reversed in a block of its own
            order = np.tile(np.arange(len(rows)), (len(names) + 1, 1))
            order[block] = order[block, ::-1].copy()
            stacked[name] = rows[name].array.take(order.ravel())
        answers = self._ask(stacked if rows.index.name else stacked.reset_index(drop=True))
        if answers is None:
            return forms
        first, *others = np.split(answers, len(names) + 1)
        moving = {n for n, each in zip(names, others, strict=True) if not agree(first, each).all()}
        return [form for form in forms if not (form.is_unlikely and form.name in moving)]

    def _first_positions(self) -> np.ndarray:
        """Rows from all over the table, and some of each rare spelling."""
        count = len(self._table.frame)
        found = [np.arange(0, count, count // _ROWS + 1)]
        for form in (form for form in self._forms if not form.is_unlikely):
            places, spellings = self._spellings_of(form.name)
            changed = [k for k, s in enumerate(spellings) if form.given.get(s, s.value) != s.value]
            found += [
                np.flatnonzero(places == k)[:_ROWS_A_SPELLING] for k in changed[:_MOST_SPELLINGS]
            ]
        return np.unique(np.concatenate(found))

    def _spellings_of(self, name: Any) -> tuple[np.ndarray, list[Spelling]]:
        if name not in self._spellings:
            self._spellings[name] = row_spellings(self._table, name)
        return self._spellings[name]

    def _rows_in(self, forms: Sequence[_Form]) -> pd.DataFrame:
        rows = self._table.frame.take(self._positions)
        for name, given in _known(forms).items():
            places, spellings = self._spellings_of(name)
            cells = pd.Categorical([given.get(each, each.value) for each in spellings])
            column = cells.take(places[self._positions])
            rows[name] = column if rows[name].dtype == "category" else np.asarray(column)
        return rows

    def _ask_with(self, forms: Sequence[_Form]) -> np.ndarray | None:
        return self._ask(self._rows_in([*self.chosen, *forms]))

    def _ask(self, rows: pd.DataFrame) -> np.ndarray | None:
        try:
            return self._asked.finest_answers(rows)
        except FairexplainError:
            return None


def _other_forms(table: Dataset, name: Any) -> Iterator[_Form]:
    column, is_text = table.frame[name], table._reading.get("is_text", False)
    if not (is_text or recorded_spellings(table, name)):
        return
    if kind_of(column) == "numeric" and column.head(4 * MOST_CODES).nunique() > MOST_CODES:
        return
    spellings = column_spellings(table, name)
    levels = {each: each.cell for each in spellings if each.value is not None}
    marks = {each: each.cell for each in spellings if each.value is None}
    if None in levels.values() or not levels:
        return
    if not isinstance(next(iter(levels)).value, str):
        yield _Form(
            name,
            {**levels, **{each: cell or None for each, cell in marks.items()}},
            is_written=True,
            makes_text=True,
        )
        return
    if any(each.cell != each.value for each in levels):
        yield _Form(name, dict(levels), is_written=True)
    for each, cell in marks.items():  # pandas reads "NA" as missing, and "?" as a level
        yield _Form(name, {each: cell}, is_written=bool(cell))
    if all(str(each.value).isdecimal() for each in levels):
        yield _Form(name, {each: meant(each.value) for each in levels}, is_written=False)
    if nones := [each for each in levels if each.cell == MISSING_TO_PANDAS]:
        yield _Form(name, dict.fromkeys(nones), is_written=False)


def _usual_forms(table: Dataset, name: Any) -> Iterator[_Form]:
    """How a file most often writes such a column, for a table that has no record of its own."""
    column = table.frame[name]
    if kind_of(column) == "numeric":
        if column.head(4 * MOST_CODES).nunique() > _MOST_SPELLINGS:
            return
    elif column.dtype != "category" or len(column.cat.categories) > MOST_LEVELS:
        return
    spellings = column_spellings(table, name)
    levels = [each for each in spellings if each.value is not None]
    if all(isinstance(each.value, str) for each in levels):
        yield _Form(name, {each: f" {each.value}" for each in levels}, is_written=False)
        if gaps := [each for each in spellings if each.value is None]:
            yield _Form(name, dict.fromkeys(gaps, "?"), is_written=False)
    elif kind_of(column) == "numeric":
        for write in (plain_cell, lambda number: str(float(number))):
            given: Known = {each: write(each.value) for each in levels}
            yield _Form(name, given, is_written=False, makes_text=True)


def _containers(
    model: WrappedModel, cells: Cells, frame: pd.DataFrame, names: Sequence[Any]
) -> Iterator[Cells]:
    """As the table is. Then without the categories and the text names that loading makes."""
    has_categories = any(frame[name].dtype == "category" for name in names)
    has_numbered = not model.names_columns and any(map(_is_number_as_text, names))
    for numbered in sorted({cells.numbered, cells.numbered or has_numbered}):
        for plain in sorted({cells.plain, cells.plain or has_categories}):
            yield replace(cells, plain=plain, numbered=numbered)


def _is_number_as_text(name: Any) -> bool:
    return isinstance(name, str) and name.isdecimal()


def _starts(forms: Sequence[_Form]) -> Iterator[list[_Form]]:
    """The forms to begin with, until the model answers: it may fail on more than one column."""
    texts = [form for form in forms if form.is_written and not form.makes_text]
    by_pandas = [*texts, *(form for form in forms if not (form.is_written or form.is_unlikely))]
    as_text = list({form.name: form for form in reversed(forms) if form.makes_text}.values())
    singles = ([*texts, form] for form in forms if form not in texts)
    tried: list[list[_Form]] = []
    for start in ([], texts, by_pandas, [*texts, *as_text], *singles):
        if start not in tried:
            tried.append(start)
            yield start


def _known(forms: Sequence[_Form]) -> dict[Any, Known]:
    known: dict[Any, Known] = {}
    for form in sorted(forms, key=lambda form: not form.is_written):
        known[form.name] = known.get(form.name, {}) | form.given
    return known


def agree(one: Any, other: Any) -> np.ndarray:
    """For each row, whether two sets of answers agree. A failure is ``None``, and never does."""
    if other is None or one.shape != other.shape:
        return np.zeros(len(one), dtype=bool)
    if one.dtype.kind == other.dtype.kind == "f":
        agree = np.isclose(one, other, rtol=1e-9, atol=1e-12, equal_nan=True)
    else:
        agree = one.astype(str) == other.astype(str)
    return agree.reshape(len(one), -1).all(axis=1)
