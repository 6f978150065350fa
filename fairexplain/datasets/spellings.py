"""How a file wrote the values that were read from it.

Reading makes " 36 months" into "36 months", "1.0" into a number and "?" into a missing value. A
model may have been fitted on either, so a table keeps a record of each cell that differs from its
value. The record is made of plain values, and is stored with the table.
"""

from __future__ import annotations

import base64
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import array_in, listed
from fairexplain.datasets.dataset import Dataset, ReadingLog, SpellingRecord
from fairexplain.datasets.schema import Level, kind_of

#: A column with more distinct cells holds names or amounts. Only its missing marks are recorded.
MOST_LEVELS, MOST_CODES = 2000, 200


class Spelling(NamedTuple):
    """A value, which is ``None`` if missing, and its cell, which is ``None`` if not known."""

    value: Level | None
    cell: str | None


def plain_cell(value: Level | None) -> str:
    """The cell that needs no record: a text itself, and a whole number without decimals."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def record_spellings(values: pd.Series, codes: np.ndarray, cells: Any) -> SpellingRecord | None:
    """The record of a column whose rows were written as ``cells[codes]``, if it needs one."""
    counts = np.bincount(codes, minlength=len(cells))
    row_of = np.zeros(len(cells), dtype=int)
    row_of[codes] = np.arange(len(codes))
    places = np.flatnonzero(counts)
    if len(places) > _most_cells(values):
        places = places[values.isna().to_numpy()[row_of[places]]][:MOST_CODES]
    places = places[np.argsort(-counts[places], kind="stable")]
    found = map(Spelling, _as_plain(values.iloc[row_of[places]]), cells.take(places).tolist())
    spellings = dict(zip(places.tolist(), found, strict=True))
    ways = Counter(each.value for each in spellings.values())
    kept = {
        place: each
        for place, each in spellings.items()
        if ways[each.value] > 1 or each.cell != plain_cell(each.value)
    }
    if not kept:
        return None
    record = SpellingRecord(cells=[list(each) for each in kept.values()], rows="")
    if max(ways.values()) > 1:
        numbers = np.zeros(len(cells), dtype="<u2")
        for number, (place, each) in enumerate(kept.items(), 1):
            numbers[place] = number * (ways[each.value] > 1)
        record["rows"] = base64.b64encode(zlib.compress(numbers[codes].tobytes(), 1)).decode()
    return record


def recorded_spellings(data: Dataset, name: Any) -> list[Spelling]:
    """The cells of a column that reading changed or merged, the most common first."""
    record = data._reading.get("spellings", {}).get(name)
    return [Spelling(*pair) for pair in record["cells"]] if record else []


def column_spellings(data: Dataset, name: Any) -> list[Spelling]:
    """Each value of a column, with each way in which it was written."""
    column, recorded = data.frame[name], recorded_spellings(data, name)
    levels = getattr(column.dtype, "categories", None)
    values = listed(pd.Index(column.dropna().unique()) if levels is None else levels)
    is_known = data._reading.get("is_text", False) and len(values) <= _most_cells(column)
    values += [None] * column.hasnans
    present, changed = set(values), {each.value for each in recorded}
    return [each for each in recorded if each.value in present] + [
        Spelling(value, plain_cell(value) if is_known else None)
        for value in values
        if value not in changed
    ]


def row_spellings(data: Dataset, name: Any) -> tuple[np.ndarray, list[Spelling]]:
    """The spellings of a column, and each row's place among them."""
    spellings = column_spellings(data, name)
    usual = {each.value: place for place, each in reversed(list(enumerate(spellings)))}
    codes, values = pd.factorize(array_in(data.frame[name]))
    places = np.array([usual.get(value, 0) for value in (*values.tolist(), None)])[codes]
    recorded, numbers = recorded_spellings(data, name), _unpacked(data, name)
    if len(numbers) != len(places) or numbers.max(initial=0) > len(recorded):
        return places, spellings
    rows = np.flatnonzero(numbers)
    expected = np.array([usual.get(each.value, -1) for each in recorded])[numbers[rows] - 1]
    if (places[rows] == expected).all():  # else they are other rows than those recorded
        place_of = {each: place for place, each in enumerate(spellings)}
        places[rows] = np.array([place_of.get(each, 0) for each in recorded])[numbers[rows] - 1]
    return places, spellings


def with_frame(
    data: Dataset, frame: pd.DataFrame, *, rows: Any = slice(None), changed: Sequence[Any] = ()
) -> Dataset:
    """The data with a frame that was made of these of its ``rows``, and a record that fits it.

    The frame may lack columns, and hold other values in the ``changed`` ones.
    """
    records = {n: each for n, each in data._reading.get("spellings", {}).items() if n in frame}
    is_shorter = len(frame) < len(data.frame)
    for name in [*(n for n, each in records.items() if is_shorter and each["rows"]), *changed]:
        places, cells = _row_cells(data, name)
        records.pop(name, None)
        if record := record_spellings(frame[name], places[rows], pd.Index(cells, dtype=object)):
            records[name] = record
    if records == data._reading.get("spellings", {}):
        return replace(data, frame=frame)
    return replace(data, frame=frame, _reading={**data._reading, "spellings": records})


def stack_spellings(tables: Sequence[Dataset], frame: pd.DataFrame, rows: np.ndarray) -> ReadingLog:
    """The record for a frame that was made of these ``rows`` of the tables, one below another."""
    records = {}
    for name in dict.fromkeys(n for table in tables for n in table._reading.get("spellings", {})):
        written = []
        for table in tables:
            nothing = np.zeros(len(table.frame), dtype=int), [""]
            places, cells = _row_cells(table, name) if name in table.frame else nothing
            written.append(np.array(cells, dtype=object)[places])
        codes, distinct = pd.factorize(np.concatenate(written)[rows])
        if name in frame and (record := record_spellings(frame[name], codes, distinct)):
            records[name] = record
    is_text = all(table._reading.get("is_text", False) for table in tables)
    return ReadingLog(spellings=records, is_text=is_text)


def _row_cells(data: Dataset, name: Any) -> tuple[np.ndarray, list[str]]:
    places, spellings = row_spellings(data, name)
    return places, [plain_cell(value) if cell is None else cell for value, cell in spellings]


def _unpacked(data: Dataset, name: Any) -> np.ndarray:
    """For each row, its pair in the record, from 1. It is 0 for a value with one spelling."""
    packed = data._reading.get("spellings", {}).get(name, {"rows": ""})["rows"]
    try:
        content = zlib.decompressobj().decompress(base64.b64decode(packed), 2 * len(data.frame) + 2)
        return np.frombuffer(content, dtype="<u2")
    except (ValueError, zlib.error):  # an imported study may hold anything
        return np.empty(0, dtype="<u2")


def _most_cells(values: pd.Series) -> int:
    return MOST_CODES if kind_of(values) == "numeric" else MOST_LEVELS


def _as_plain(values: pd.Series) -> list[Level | None]:
    return [None if pd.isna(value) else value for value in values.tolist()]
