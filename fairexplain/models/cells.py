"""Giving a model the cells that it was fitted on, where reading a table has changed them.

A table's record says how each value was written. The model is asked once which of those cells it
knows: by its levels if it lists them, or else by a trial. The answer is a ``Cells``, which the
model keeps, and which ``Inputs`` applies to every row that it is given, read or made up.

Where the model tells apart cells that reading merged, such as "Rent" and "rent", no change to a
value can give each row its own. Then the table's column is restored.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.review import USUAL_MISSING_MARKS
from fairexplain.datasets.schema import Level, kind_of
from fairexplain.datasets.spellings import (
    MOST_LEVELS,
    Spelling,
    column_spellings,
    recorded_spellings,
    row_spellings,
)
from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model
from fairexplain.models.dtypes import Categories, Fitted, Hashed, Levels, Numbers, meant
from fairexplain.models.inputs import Cells
from fairexplain.models.ranges import Range
from fairexplain.models.trials import MISSING_TO_PANDAS, Known, try_spellings
from fairexplain.models.wrapped import WrappedModel, as_model

#: What a missing value becomes in a column that is read as text, or turned into text.
_MISSING_AS_TEXT = ("nan", "")


@dataclass(frozen=True, eq=False)
class Match:
    """What one model needs of some tables."""

    #: ``None`` if the model needs no change.
    cells: Cells | None
    #: For each column to restore, what the rows hold whose merged cells the model tells apart.
    apart: Mapping[Any, Known]

    def applied_to(self, model: Model) -> Model:
        if self.cells is None or not isinstance(model, WrappedModel):
            return model
        return model.changed(cells=self.cells.as_plain())


def match_cells(model: Model, tables: Sequence[Dataset], results: Collection[Any] = ()) -> Match:
    """Find the cells that the model knows. The columns of ``results`` are none of its inputs."""
    if not isinstance(model, WrappedModel) or isinstance(model.estimator, Model):
        return Match(None, {})
    known: dict[Any, Known] = defaultdict(dict)
    cells = replace(model.cells, unsettled={})
    for table in tables:
        try:
            asked = as_model(model, [name for name in table.frame if name not in results])
            assert isinstance(asked, WrappedModel)
            types = asked.types_in(table.frame)
        except FairexplainError:  # such as a column that it lacks, which is named where it is asked
            continue
        for name, fitted in types.items():
            if model.given_as.get(str(name)) != "read":
                known[name] |= _known_to(asked, fitted, table, name)
        untyped = [name for name in asked.columns_read(table.frame) if name not in types]
        cells, found = try_spellings(asked, cells, table, untyped)
        for name, each in found.items():
            known[name] |= each
    values = {n: each for n, each in cells.values.items() if model.given_as.get(n) != "read"}
    apart = {}
    for name in (name for name in known if known[name] or str(name) in values):
        spellings = [
            s for each in tables if name in each.frame for s in column_spellings(each, name)
        ]
        changes, apart[name] = _changes(spellings, known[name])
        values[str(name)] = {**values.get(str(name), {}), **changes}
    kept = {name: {v: c for v, c in each.items() if v != c} for name, each in values.items()}
    cells = replace(cells, values={name: each for name, each in kept.items() if each})
    return Match(None if cells == model.cells else cells, {n: a for n, a in apart.items() if a})


def restore_cells(table: Dataset, apart: Mapping[Any, Known]) -> pd.DataFrame:
    """The table's rows, with merged cells told apart again."""
    names = [name for name in apart if name in table.frame]
    frame = table.frame.copy(deep=False) if names else table.frame
    for name in names:
        places, spellings = row_spellings(table, name)
        given = [apart[name].get(each, each.value) for each in spellings]
        if kind_of(frame[name]) == "numeric" and not any(isinstance(v, str) for v in given):
            frame[name] = np.array(given, dtype=float)[places]
            continue
        levels, is_ordered = list(dict.fromkeys(given)), kind_of(frame[name]) == "ordinal"
        if is_ordered:  # each spelling takes the place of its value
            ranks = {level: rank for rank, level in enumerate(frame[name].cat.categories)}
            rank_of = {g: ranks.get(s.value, -1) for g, s in zip(given, spellings, strict=True)}
            levels.sort(key=rank_of.__getitem__)
        else:
            levels.sort(key=str)
        levels = [level for level in levels if level is not None]
        frame[name] = pd.Categorical(given, levels, ordered=is_ordered).take(places)
    return frame


def _changes(spellings: Iterable[Spelling], known: Known) -> tuple[dict[Any, Any], Known]:
    """What each value is given as, and the spellings of those that are given in several ways."""
    by_value: dict[Any, list[Spelling]] = defaultdict(list)
    for each in spellings:
        by_value[each.value].append(each)
    changes, given, apart = {}, dict[Spelling, Any](), dict[Spelling, Any]()
    for value, ways in by_value.items():
        # A frame does not say how it was written, so a file that has the same value speaks for it.
        ways = [each for each in ways if each.cell is not None] or ways
        found = [known[each] for each in ways if each in known]
        usual = found[0] if found and value is not None else value
        own = {each: known.get(each, usual) for each in ways}
        given |= own | {Spelling(value, None): own[ways[0]]}
        if len(set(own.values())) > 1:
            apart |= own
            changes[value] = value if value in own.values() else usual
        elif found or (value is None and ways[0].cell is not None):
            changes[value] = own[ways[0]]
    held = [apart.get(each, each.value) for each in given]
    is_mixed = len({isinstance(each, str) for each in held if each is not None}) > 1
    return changes, given if apart and is_mixed else apart


def _known_to(model: WrappedModel, fitted: Fitted, table: Dataset, name: Any) -> Known:
    """What a model that records its inputs is given for each spelling that it knows."""
    column = table.frame[name]
    if isinstance(fitted, Numbers):
        marks = [each for each in recorded_spellings(table, name) if each.value is None]
        numbers = {each: meant(each.cell) for each in marks}
        coded = {each: n for each, n in numbers.items() if isinstance(n, int | float) and n == n}
        if not coded or kind_of(column) != "numeric":
            return {}
        seen = model.ranges_in(table.frame).get(name)
        return {each: n for each, n in coded.items() if seen and _has_seen(seen, n, column)}
    if column.dtype == object or isinstance(column.dtype, pd.StringDtype):
        return {}  # reading leaves no such column, so these are its owner's own cells
    has_gaps = column.hasnans or MISSING_TO_PANDAS in getattr(column.dtype, "categories", ())
    if not (isinstance(fitted, Hashed) or has_gaps or table._reading.get("is_text")):
        return {}
    spellings = column_spellings(table, name)[-MOST_LEVELS:]
    values = {each.value for each in spellings}
    found = _first_known(fitted, {each: [each.cell, each.value] for each in spellings})
    knows_nan = isinstance(fitted, Levels) and bool(fitted.missing)
    further: dict[Spelling, Sequence[Any]] = {}
    for each in (each for each in spellings if each not in found):
        if each.value is None and not knows_nan:
            marks = USUAL_MISSING_MARKS if each.cell is None else ()
            further[each] = [cell for cell in (*marks, *_MISSING_AS_TEXT) if cell not in values]
        elif each.cell == MISSING_TO_PANDAS and (knows_nan or isinstance(fitted, Categories)):
            found[each] = None
        elif each.value is not None and isinstance(fitted, Hashed):
            further[each] = [cell for cell in _usual_cells(each.value) if cell not in values]
    found |= _first_known(fitted, further)
    if isinstance(fitted, Hashed):  # CatBoost takes no NaN, and may have no split on the mark
        found = {each: each.cell for each in spellings if each.value is None and each.cell} | found
    return found


def _first_known(fitted: Levels | Categories | Hashed, cells: Mapping[Spelling, Any]) -> Known:
    """For each spelling, the first of its ``cells`` that is one of the model's levels."""
    tried = dict.fromkeys(cell for each in cells.values() for cell in each if cell is not None)
    levels = fitted.known_among(list(tried)) if tried else set()
    found = {spelling: [c for c in each if c in levels] for spelling, each in cells.items()}
    return {spelling: each[0] for spelling, each in found.items() if each}


def _usual_cells(value: Level) -> list[str]:
    """How else such a value is often written, for a model whose levels cannot be listed."""
    number = meant(value)
    if isinstance(number, bool):
        return [str(number), str(number).lower(), str(number).upper(), str(int(number))]
    cells = [f" {value}", f"{value} ", f" {value} "]
    if not isinstance(number, str) and float(number).is_integer():
        cells = [str(int(number)), str(float(number)), f" {int(number)}", *cells]
    return cells


def _has_seen(seen: Range, mark: float, column: pd.Series) -> bool:
    """Whether the model was fitted on a mark such as -999, which lies beyond the real numbers."""
    if mark < (low := column.min()):
        return bool(seen.low < (mark + low) / 2 + (low - mark) / 4)
    if mark > (high := column.max()):
        return bool(seen.high > (mark + high) / 2 - (mark - high) / 4)
    return False
