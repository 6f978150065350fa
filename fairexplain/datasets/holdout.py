"""Rows from a second file, read as the data that they belong with was read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from fairexplain.datasets.cleaning import spelling_key
from fairexplain.datasets.corrections import with_gaps_handled
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.inherited import inherited_review
from fairexplain.datasets.schema import kind_of, levels_in
from fairexplain.datasets.table import counted
from fairexplain.errors import FairexplainError, listing


def aligned(holdout: Dataset, data: Dataset) -> Dataset:
    """``holdout`` in the terms of ``data``. It may lack the target."""
    frame, notes = holdout.frame, list(holdout.notes)
    if absent := [name for name in data.sensitive if name not in frame]:
        raise FairexplainError(
            f"The holdout lacks the sensitive columns {listing(absent)}. Add them: it has "
            f"{listing(frame.columns)}."
        )
    if extra := [name for name in frame if name not in data.frame]:
        notes.append(f"Left out {listing(extra, len(extra))}, which the data does not have.")
    review = inherited_review(data)
    shared = [name for name in data.frame if name in frame]
    frame = pd.DataFrame({n: _without_marks(frame[n], review.gap_marks, notes) for n in shared})
    if data.target is not None and (data.target not in frame or frame[data.target].isna().all()):
        notes.append(f"There is no {data.target!r}, so the outcomes are unknown.")
        frame = frame.drop(columns=data.target, errors="ignore")
    columns = {name: _like(frame[name], data.frame[name], notes) for name in frame}
    people = replace(holdout, frame=pd.DataFrame(columns), notes=tuple(notes))
    return with_gaps_handled(people, review, like=data)


def _without_marks(values: pd.Series, marks: Sequence[str], notes: list[str]) -> pd.Series:
    """For a holdout that came with types, and so was not read with the data's gap marks."""
    if kind_of(values) == "numeric":
        numbers = pd.to_numeric(pd.Series(marks, dtype=object), errors="coerce").dropna()
        marked = values.isin(numbers)
    else:
        texts = {mark.lower() for mark in marks}
        marked = values.isin([v for v in levels_in(values) if str(v).strip().lower() in texts])
    if not marked.any():
        return values
    found, rows = listing(levels_in(values[marked]), 5), counted(marked.sum(), "row")
    notes.append(f"Read {found} in {values.name!r} as gaps ({rows}).")
    return values.mask(marked)


def _like(values: pd.Series, usual: pd.Series, notes: list[str]) -> pd.Series:
    name = values.name
    if not isinstance(usual.dtype, pd.CategoricalDtype):
        if kind_of(usual) == "numeric" and kind_of(values) != "numeric":
            return _as_numbers(values)
        return values
    known = usual.cat.categories.tolist()
    places = {level: level for level in known}
    spellings = {spelling_key(str(level)): level for level in known}
    spelled = {}
    for level in levels_in(values):
        whole = int(level) if isinstance(level, float) and level.is_integer() else level
        spelled[level] = (
            places[whole] if whole in places else spellings.get(spelling_key(str(whole)), whole)
        )
    if respelled := [
        v for v, usual_way in spelled.items() if isinstance(v, str) and v != usual_way
    ]:
        notes.append(f"Spelled {listing(respelled, 5)} in {name!r} as the data does.")
    new = [level for level in dict.fromkeys(spelled.values()) if level not in places]
    if new and (usual.cat.ordered or len({isinstance(v, str) for v in [*known, *new]}) > 1):
        raise FairexplainError(
            f"The holdout has {listing(new, 5)} in {name!r}, which has no place among the data's "
            f"levels ({listing(known, 5)}). Correct those rows, or add the levels to the data."
        )
    if new:
        notes.append(f"{name!r} has levels that the data lacks: {listing(new, 5)}.")
    dtype = pd.CategoricalDtype([*known, *new], usual.cat.ordered)
    return values.astype(object).map(spelled).astype(dtype)


def _as_numbers(values: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(values.astype(object), errors="coerce")
    if words := levels_in(values[numbers.isna()]):
        raise FairexplainError(
            f"{values.name!r} holds numbers in the data, and {listing(words, 3)} in the holdout. "
            "Correct one of them."
        )
    return numbers * 1  # booleans become 0 and 1
