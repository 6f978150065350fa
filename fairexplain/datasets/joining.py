"""A second table, such as demographics, joined to the people by their identifier."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets import limits
from fairexplain.datasets.dataset import Dataset, SpellingRecord
from fairexplain.datasets.identifiers import identified
from fairexplain.datasets.review import InheritedReview, Review
from fairexplain.datasets.spellings import plain_cell, record_spellings, row_spellings
from fairexplain.datasets.table import counted
from fairexplain.errors import FairexplainError, listing

HOW_TO_JOIN = "Columns of a second table must be joined to each new file, with `join` or --join."


def review_second_table(review: Review, identifier: str | None) -> Review:
    """What a review says of a second table too. That file's layout and decimal mark are its own."""
    if identifier is None:
        raise FairexplainError(
            "A second table is joined by the identifier. Name the column that tells people apart "
            "in both tables."
        )
    shared = review.model_dump(include={"gap_marks", "merge_spellings", "kinds", "orders", "drop"})
    return InheritedReview(**shared, identifier=identifier)


def join_tables(data: Dataset, second: Dataset, identifier: str) -> Dataset:
    """The data with the second table's columns. Every row stays, in its place.

    People whom the second table lacks get missing values, and so are a group of their own.
    """
    if identifier not in (*second.frame, second.identifier):
        shared = [name for name in second.frame if name in data.frame]
        other = f", or choose one that both have: {listing(shared)}" if shared else ""
        raise FairexplainError(
            f"The second table has no column {identifier!r} to be joined by. It has "
            f"{listing(second.frame.columns)}. Give the identifier the same name in both "
            f"tables{other}."
        )
    try:
        more = identified(second.frame, identifier)
    except FairexplainError as error:
        raise FairexplainError(f"In the second table, {error}") from None
    places = _find_people(identified(data.frame, identifier).index, more.index)
    added = _take_rows(more, places).set_axis(data.frame.index)
    shared = [name for name in added if name in data.frame]
    _require_agreement(data.frame[shared], added[shared])
    added = added.drop(columns=shared)
    if added.columns.empty:
        raise FairexplainError("The second table has no column that the first one lacks.")
    limits.require_within(columns=data.frame.shape[1] + added.shape[1])

    spellings = {**data._reading.get("spellings", {}), **_carry_spellings(second, added, places)}
    reading: Any = {**data._reading, "joined": [*data._reading.get("joined", ()), *added]}
    notes = (f"In the second table: {note}" for note in second.notes)
    return replace(
        data,
        frame=pd.concat([data.frame, added], axis=1),
        sensitive=(*data.sensitive, *(name for name in second.sensitive if name in added)),
        units={**second.units, **data.units},
        notes=(*data.notes, *notes, _describe_join(added, places, len(more), identifier)),
        _reading=reading | {"spellings": spellings} if spellings else reading,
    )


def _find_people(people: pd.Index, listed: pd.Index) -> np.ndarray:
    """Each person's row in the second table, or -1."""
    keys, known = _as_keys(people, listed), _as_keys(listed, people)
    if known.has_duplicates:
        repeated = listed[known.duplicated()].unique()
        raise FairexplainError(
            f"The second table has more than one row for {counted(len(repeated), 'identifier')}: "
            f"{listing(repeated, 3)}. Keep one row a person in that table."
        )
    if _holds_numbers(listed) and keys.nunique() < people.nunique():
        raise FairexplainError(
            "Some identifiers differ only by zeros in front, which the second table has lost. "
            "Save its identifiers as text."
        )
    places = known.get_indexer(keys)
    lacking, unused = keys[places < 0].astype(str), known.delete(places[places >= 0]).astype(str)
    alike = lacking[lacking.str.casefold().isin(unused.str.casefold())]
    if len(alike):
        raise FairexplainError(
            f"The second table has {listing(alike.unique(), 3)} only in other letter case, so it "
            "is unclear whether they are the same people. Spell the identifiers alike."
        )
    if len(lacking) == len(keys):
        raise FairexplainError(
            f"Nobody is in both tables. The first has identifiers such as {listing(people[:3])}, "
            f"and the second {listing(listed[:3])}. Check that they are of the same kind."
        )
    return places


def _as_keys(identifiers: pd.Index, others: pd.Index) -> pd.Index:
    """Identifiers in a form that can be compared with the ``others``."""
    if _holds_numbers(identifiers) and _holds_numbers(others):
        return identifiers
    texts = identifiers.astype(str).str.strip()
    if _holds_numbers(identifiers) or _holds_numbers(others):  # which have lost any zeros in front
        return texts.str.replace(r"^0*(\d+?)(?:\.0+)?$", r"\1", regex=True)
    return texts


def _holds_numbers(identifiers: pd.Index) -> bool:
    return identifiers.dtype.kind in "iuf"


def _take_rows(frame: pd.DataFrame, places: np.ndarray) -> pd.DataFrame:
    """The rows at these places, with missing values at -1, and only the levels that occur."""
    frame = frame.reset_index(drop=True)
    if (places < 0).any():
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(bool), "category"))
    rows = frame.reindex(places)
    for name in rows.select_dtypes("category"):
        if not rows[name].cat.ordered:
            rows[name] = rows[name].cat.remove_unused_categories()
    return rows


def _require_agreement(first: pd.DataFrame, second: pd.DataFrame) -> None:
    """A column that both tables have is kept once, so the second may say nothing else in it."""
    for name in first:
        is_stated = second[name].notna().to_numpy()
        ours, theirs = (
            each[name][is_stated].to_numpy(object, na_value=None) for each in (first, second)
        )
        if differing := int((ours != theirs).sum()):
            raise FairexplainError(
                f"Both tables have {name!r}, and it differs in {counted(differing, 'row')}. "
                "Rename it in one of them, or remove it."
            )


def _carry_spellings(
    second: Dataset, added: pd.DataFrame, places: np.ndarray
) -> dict[str, SpellingRecord]:
    """How the added columns were written, for a model that was fitted on those cells."""
    records = {}
    for name in added.columns.intersection(list(second._reading.get("spellings", {}))):
        codes, spellings = row_spellings(second, name)
        cells = [plain_cell(value) if cell is None else cell for value, cell in spellings]
        if "" not in cells:
            cells.append("")
        codes = np.where(places < 0, cells.index(""), codes[places])
        if record := record_spellings(added[name], codes, pd.Index(cells, dtype=object)):
            records[name] = record
    return records


def _describe_join(added: pd.DataFrame, places: np.ndarray, listed: int, identifier: str) -> str:
    note = f"Joined {listing(added.columns, 5)} from a second table, by {identifier!r}."
    if lacking := int((places < 0).sum()):
        note += f" It lacks the people of {counted(lacking, 'row')}, who stay, with missing values."
    if unused := listed - len(np.unique(places[places >= 0])):
        note += f" Left out {counted(unused, 'row')} of it about other people."
    return note
