"""Giving a model the cells that it was fitted on, where reading a table has changed them.

A table's record says how each value was written. The model is asked once which of those cells it
knows: by its levels if it lists them, or else by a trial. The answer is a ``Cells``, which the
model keeps, and which ``Inputs`` applies to every row that it is given, read or made up.

Where the model tells apart cells that reading merged, such as "Rent" and "rent", no change to a
value can give each row its own. Then the table's column is restored. Where it knows some cells as
they were written and others only as they were read, its owner is asked.
"""

from __future__ import annotations

import math
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import dtypes_of, listed
from fairexplain.datasets.cleaning import spelling_key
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
from fairexplain.models.dtypes import (
    Categories,
    Fitted,
    Hashed,
    Levels,
    Numbers,
    find_fillers,
    meant,
)
from fairexplain.models.inputs import Cells
from fairexplain.models.ranges import Range
from fairexplain.models.recent import RecentResults
from fairexplain.models.trials import MISSING_TO_PANDAS, Known, agree, try_spellings
from fairexplain.models.wrapped import WrappedModel, as_model

#: What a missing value becomes in a column that is read as text, or turned into text.
_MISSING_AS_TEXT = ("nan", "")
#: The marks that ``pandas.read_csv`` takes as missing too. It keeps others, such as "?".
_PANDAS_MARKS = {"", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null"}
_ROWS_COMPARED, _ROWS_TRIED = 30, 2000
_matches: RecentResults[Match] = RecentResults(4)


@dataclass(frozen=True, eq=False)
class Match:
    """What one model needs of some tables."""

    #: ``None`` if the model needs no change.
    cells: Cells | None
    #: For each column to restore, what the rows hold whose merged cells the model tells apart.
    apart: Mapping[Any, Known]
    #: The columns that it takes as levels, even if they hold numbers.
    looked_up: Collection[Any] = ()

    def applied_to(self, model: Model) -> Model:
        if self.cells is None or not isinstance(model, WrappedModel):
            return model
        return model.changed(cells=self.cells.as_plain())


def match_cells(
    model: Model, tables: Sequence[Dataset], results: Collection[Any] = (), *, guess: bool = False
) -> Match:
    """Find the cells that the model knows. The columns of ``results`` are none of its inputs.

    Where a table has no record, a function is tried on the usual spellings of its categories and,
    with ``guess``, on those of its numbers too.
    """
    if not isinstance(model, WrappedModel) or isinstance(model.estimator, Model):
        return Match(None, {})
    if not _needs_trials(model, tables, results, guess):
        return _match(model, tables, results, guess)
    # Trials are dear, and a loop over people brings one model and one table again and again.
    shapes = [
        (t._reading, len(t.frame), listed(t.frame.columns), dtypes_of(t.frame)) for t in tables
    ]
    key = model.arguments, shapes, results, guess, _some_answers(model, tables[0].frame, results)
    return _matches.get([model.estimator], key, lambda: _match(model, tables, results, guess))


def _needs_trials(
    model: WrappedModel, tables: Sequence[Dataset], results: Collection[Any], guess: bool
) -> bool:
    """Whether a column may have been changed by reading, and the model lists no levels for it."""
    frame = tables[0].frame
    dtypes = dict(zip(listed(frame.columns), dtypes_of(frame), strict=True))
    asked: Any = as_model(model, [name for name in dtypes if name not in results])
    try:
        types = asked.types_in(frame)
    except FairexplainError:
        return False
    was_read = guess or any(table._reading for table in tables)
    unlisted = (n for n in asked.columns_read(frame) if isinstance(types.get(n), Hashed | None))
    return any(was_read or isinstance(dtypes[name], pd.CategoricalDtype) for name in unlisted)


def _some_answers(model: WrappedModel, frame: pd.DataFrame, results: Collection[Any]) -> Any:
    """What shows that a model has been fitted anew, or a table edited."""
    asked: Any = as_model(model, [name for name in frame if name not in results])
    with suppress(FairexplainError):
        return repr(asked.finest_answers(frame.iloc[:: len(frame) // _ROWS_COMPARED + 1]).tolist())
    return None


def _match(
    model: WrappedModel, tables: Sequence[Dataset], results: Collection[Any], guess: bool
) -> Match:
    known: dict[Any, Known] = defaultdict(dict)
    looked_up, pairs = set(), []
    cells = replace(model.cells, unsettled={}, merged={})
    for table in tables:
        try:
            asked = as_model(model, [name for name in table.frame if name not in results])
            assert isinstance(asked, WrappedModel)
            types = asked.types_in(table.frame)
        except FairexplainError:  # such as a column that it lacks, which is named where it is asked
            continue
        pairs.append((asked, table))
        looked_up |= {name for name, each in types.items() if not isinstance(each, Numbers)}
        for name, fitted in types.items():
            known[name] |= _known_to(asked, fitted, table, name)
            is_open = table is tables[0] and model.given_as.get(str(name)) != "read"
            if is_open and (merged := _merged_levels(fitted, table, name)):
                cells = replace(cells, merged={**cells.merged, str(name): merged})
        untyped = [name for name in asked.columns_read(table.frame) if name not in types]
        cells, found = try_spellings(asked, cells, table, untyped, guess=guess)
        # What one table has shown the model to know is no question in the next.
        known_cells = {(str(name), *each) for name in known for each in known[name]}
        unsettled = {
            n: pair for n, pair in cells.unsettled.items() if (n, *pair) not in known_cells
        }
        cells = replace(cells, unsettled=unsettled)
        for name, each in found.items():
            known[name] |= each
            looked_up.add(name)
    values = {n: each for n, each in cells.values.items() if model.given_as.get(n) != "read"}
    cells = replace(cells, values=values)

    # What is left are cells that the model does not know, which its owner may still give it.
    for asked, table in pairs:
        for name in asked.columns_read(table.frame):
            form = model.given_as.get(str(name))
            if form == "read" or not recorded_spellings(table, name):
                continue
            if form == "written":
                known[name] |= _cleaned(table, name, known[name]) | _infinities(table, name)
                continue
            infinite = _infinities(table, name)
            if infinite and _changes_answers(asked, cells, tables, table, known, name, infinite):
                if _was_finite(asked, table, name):
                    unsettled = {str(name): list(next(iter(infinite))), **cells.unsettled}
                    cells = replace(cells, unsettled=unsettled)
                else:
                    known[name] |= infinite
    cells, apart = _settled(cells, tables, known)
    return Match(None if cells == model.cells else cells, apart, looked_up)


def _settled(
    cells: Cells, tables: Sequence[Dataset], known: Mapping[Any, Known]
) -> tuple[Cells, dict[Any, Known]]:
    """The cells with what each value is given as, and the spellings to restore in each column."""
    values, apart = dict(cells.values), {}
    for name in (name for name in known if known[name] or str(name) in values):
        changes, apart[name] = _changes(_spellings_in(tables, name), known[name])
        values[str(name)] = {**values.get(str(name), {}), **changes}
    kept = {name: {v: c for v, c in each.items() if v != c} for name, each in values.items()}
    cells = replace(cells, values={name: each for name, each in kept.items() if each})
    return cells, {name: each for name, each in apart.items() if each}


def _spellings_in(tables: Sequence[Dataset], name: Any) -> list[Spelling]:
    return [s for each in tables if name in each.frame for s in column_spellings(each, name)]


def _cleaned(table: Dataset, name: Any, known: Known) -> Known:
    """The cells of a column of text that pandas would keep, and the model is not given."""
    given = _given(column_spellings(table, name), known)
    if not all(isinstance(cell, str | None) for cell in given.values()):
        return {}
    marks = {None, MISSING_TO_PANDAS, *_PANDAS_MARKS}
    return {s: s.cell for s, cell in given.items() if s.cell != cell and s.cell not in marks}


def _changes_answers(
    model: WrappedModel,
    cells: Cells,
    tables: Sequence[Dataset],
    table: Dataset,
    known: Mapping[Any, Known],
    name: Any,
    written: Known,
) -> bool:
    """Whether the model takes these cells of one table, and answers otherwise than without them."""
    places, spellings = row_spellings(table, name)
    chosen = np.flatnonzero(np.array([each in written for each in spellings])[places])[:_ROWS_TRIED]
    if not len(chosen):
        return False

    def ask(given: Mapping[Any, Known], given_as: Mapping[str, str]) -> np.ndarray | None:
        settled, apart = _settled(cells, tables, given)
        asked = model.changed(cells=settled.as_plain(), given_as=given_as)
        try:
            return asked.finest_answers(restore_cells(table, apart).take(chosen))
        except FairexplainError:
            return None

    answers = ask({**known, name: known[name] | written}, model.given_as | {str(name): "written"})
    if answers is None or pd.isna(answers).any():
        return False
    return not agree(answers, ask(known, model.given_as)).all()


def _infinities(table: Dataset, name: Any) -> Known:
    """The cells of a column of numbers that are missing here, and infinite to pandas."""
    marks = {s: meant(s.cell) for s in recorded_spellings(table, name) if s.value is None}
    infinite = {each: number for each, number in marks.items() if number in (math.inf, -math.inf)}
    return infinite if infinite and kind_of(table.frame[name]) == "numeric" else {}


def _was_finite(model: WrappedModel, table: Dataset, name: Any) -> bool:
    """Whether the model is known to have been fitted on no infinity in this column."""
    seen, fitted = model.ranges_in(table.frame).get(name), model.types_in(table.frame).get(name)
    if seen is not None and seen.ends is not None:
        return bool(np.isfinite(seen.ends).all())
    return isinstance(fitted, Numbers) and fitted.are_finite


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
        # A holdout takes the data's spellings too, so that a person can be given any of them.
        spellings, given = [*spellings, *apart[name]], [*given, *apart[name].values()]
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


def _given(spellings: Sequence[Spelling], known: Known) -> Known:
    """What each spelling is given as. One that is unknown goes with its value's usual known one."""
    found = (each for each in reversed(spellings) if each in known and each.value is not None)
    usual: dict[Any, Any] = {each.value: known[each] for each in found}
    return {each: known.get(each, usual.get(each.value, each.value)) for each in spellings}


def _changes(spellings: Iterable[Spelling], known: Known) -> tuple[dict[Any, Any], Known]:
    """What each value is given as, and the spellings of those that are given in several ways."""
    by_value: dict[Any, list[Spelling]] = defaultdict(list)
    for each in spellings:
        by_value[each.value].append(each)
    changes, given, apart = {}, dict[Spelling, Any](), dict[Spelling, Any]()
    for value, ways in by_value.items():
        # A frame does not say how it was written, so a file that has the same value speaks for it.
        ways = [each for each in ways if each.cell is not None] or ways
        found, own = [known[each] for each in ways if each in known], _given(ways, known)
        usual = found[0] if found and value is not None else value
        given |= own | {Spelling(value, None): own[ways[0]]}
        # Infinity stays with its own rows, and is not given for a gap in a later one.
        if len(set(own.values())) > 1 or {math.inf, -math.inf} & {*own.values()}:
            apart |= own
            changes[value] = value if value in own.values() else usual
        elif found or (value is None and ways[0].cell is not None):
            changes[value] = own[ways[0]]
    held = [apart.get(each, each.value) for each in given]
    is_mixed = len({isinstance(each, str) for each in held if each is not None}) > 1
    return changes, given if apart and is_mixed else apart


def _known_to(model: WrappedModel, fitted: Fitted, table: Dataset, name: Any) -> Known:
    """What a model that records its inputs is given for each spelling that it knows."""
    column, is_read = table.frame[name], model.given_as.get(str(name)) == "read"
    if isinstance(fitted, Numbers):
        marks = [each for each in recorded_spellings(table, name) if each.value is None]
        numbers = {each: meant(each.cell) for each in marks}
        coded = {s: n for s, n in numbers.items() if not isinstance(n, str) and math.isfinite(n)}
        if not coded or is_read or kind_of(column) != "numeric":
            return {}
        seen = model.ranges_in(table.frame).get(name)
        return {each: n for each, n in coded.items() if seen and _has_seen(seen, n, column)}
    if column.dtype == object or isinstance(column.dtype, pd.StringDtype):
        return {}  # reading leaves no such column, so these are its owner's own cells
    has_gaps = column.hasnans or MISSING_TO_PANDAS in getattr(column.dtype, "categories", ())
    was_read = table._reading.get("is_text") or recorded_spellings(table, name)
    if not (isinstance(fitted, Hashed) or has_gaps or was_read):
        return {}
    spellings = column_spellings(table, name)[-MOST_LEVELS:]
    values = {each.value for each in spellings}
    tried = {each: [each.value] if is_read else [each.cell, each.value] for each in spellings}
    found = _first_known(fitted, tried)
    if is_read:  # merged cells are read as the most common, which need not be the model's
        cells = _first_known(fitted, {s: [s.cell] for s in spellings if s.value is not None})
        usual_cells = {each.value: cell for each, cell in reversed(cells.items())}
        found = {s: usual_cells[s.value] for s in spellings if s.value in usual_cells} | found
    knows_nan = isinstance(fitted, Levels) and bool(fitted.missing)
    has_marks = any(each.cell for each in spellings if each.value in (None, MISSING_TO_PANDAS))
    present = {*values, *(each.cell for each in spellings)}
    is_filled = has_marks and (str(name) in model.filled or bool(find_fillers(fitted, present)))
    further: dict[Spelling, Sequence[Any]] = {}
    for each in (each for each in spellings if each not in found):
        if each.value is None and not knows_nan:
            usual = USUAL_MISSING_MARKS if each.cell is None else (each.cell,)
            further[each] = [cell for cell in (*usual, *_MISSING_AS_TEXT) if cell not in values]
        elif each.cell == MISSING_TO_PANDAS and (
            knows_nan or is_filled or isinstance(fitted, Categories)
        ):
            found[each] = None
        elif each.value is not None and (each.cell is not None or isinstance(fitted, Hashed)):
            further[each] = [cell for cell in _usual_cells(each.value) if cell not in values]
    found |= _first_known(fitted, further)
    # CatBoost takes no NaN, and may have no split on the mark.
    if isinstance(fitted, Hashed) and not is_filled:
        found = {each: each.cell for each in spellings if each.value is None and each.cell} | found
    return found


def _merged_levels(fitted: Fitted, table: Dataset, name: Any) -> list[str]:
    """Levels of the model that reading makes one, if the table may have lost some that way."""
    own = getattr(table.frame[name].dtype, "categories", None)
    if table._reading.get("is_text") or own is None or not isinstance(fitted, Levels | Categories):
        return []
    texts = [level for level in fitted.levels.tolist() if isinstance(level, str)]
    present = set(listed(own))
    if present.issuperset(texts):
        return []
    alike = defaultdict(list)
    for text in texts:
        alike["" if text in USUAL_MISSING_MARKS else spelling_key(text)].append(text)
    keys = {spelling_key(str(level)) for level in present}
    if table.frame[name].hasnans:
        keys.add("")
    groups = (each for key, each in alike.items() if key in keys and len(each) > 1)
    return next((each for each in groups if len(present.intersection(each)) < 2), [])


def _first_known(fitted: Levels | Categories | Hashed, cells: Mapping[Spelling, Any]) -> Known:
    """For each spelling, the first of its ``cells`` that is one of the model's levels."""
    tried = dict.fromkeys(cell for each in cells.values() for cell in each if cell is not None)
    levels = fitted.known_among(list(tried)) if tried else set()
    found = {spelling: [c for c in each if c in levels] for spelling, each in cells.items()}
    return {spelling: each[0] for spelling, each in found.items() if each}


def _usual_cells(value: Level) -> list[str]:
    """How else such a value is often written, or turned into text before a fit."""
    if value == MISSING_TO_PANDAS:
        return ["nan"]
    number = meant(value)
    if isinstance(number, bool):
        return [str(number), str(number).lower(), str(number).upper(), str(int(number))]
    cells = [f" {value}", f"{value} ", f" {value} ", unicodedata.normalize("NFD", str(value))]
    if not isinstance(number, str) and float(number).is_integer():
        cells = [str(int(number)), str(float(number)), f" {int(number)}", *cells]
    return cells


def _has_seen(seen: Range, mark: float, column: pd.Series) -> bool:
    """Whether the model was fitted on a mark such as -999, which lies beyond the real numbers."""
    least, most = seen.ends or (seen.low, seen.high)
    if mark < (low := column.min()):
        return bool(least < (mark + low) / 2 + (low - mark) / 4)
    if mark > (high := column.max()):
        return bool(most > (mark + high) / 2 - (mark - high) / 4)
    return False
