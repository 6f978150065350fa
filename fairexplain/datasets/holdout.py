"""Aligning a holdout set with its data: the same columns, dtypes, levels and units."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from fairexplain.datasets.cleaning import spelling_key
from fairexplain.datasets.corrections import with_missing_handled
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.inherited import inherited_review, stored_percents
from fairexplain.datasets.schema import kind_of, levels_in
from fairexplain.errors import FairexplainError, listing


def aligned(holdout: Dataset, data: Dataset) -> Dataset:
    """``holdout`` in the terms of ``data``. It may lack the target.

    It must have been read with the ``inherited_review`` of the data.
    """
    frame = holdout.frame
    # The missing-value marks are the data's, so one that the holdout lacks is no mistake.
    notes = [note for note in holdout.notes if not note.startswith("No cell matches")]
    if absent := [name for name in data.sets.columns(data.sensitive) if name not in frame]:
        raise FairexplainError(
            f"The holdout lacks the sensitive columns {listing(absent)}. Add them: it has "
            f"{listing(frame.columns)}."
        )
    if extra := [name for name in frame if name not in data.frame]:
        notes.append(f"Left out {listing(extra, len(extra))}, which the data does not have.")
    if data.target is not None and (data.target not in frame or frame[data.target].isna().all()):
        notes.append(f"There is no {data.target!r}, so the outcomes are unknown.")
        frame = frame.drop(columns=data.target, errors="ignore")
    columns = {n: _like(frame[n], data.frame[n], notes) for n in data.frame if n in frame}
    for name in columns:
        columns[name] = _in_same_unit(columns[name], holdout, data, notes)
    if data.target in columns and not data.is_regression:
        _require_same_outcomes(columns[data.target], data.frame[data.target])
    people = replace(holdout, frame=pd.DataFrame(columns), notes=tuple(notes))
    return with_missing_handled(people, inherited_review(data), like=data)


def _in_same_unit(
    values: pd.Series, holdout: Dataset, data: Dataset, notes: list[str]
) -> pd.Series:
    """Rescale percentages to the data's unit: the text "12%" is 12, and a sheet's 12% is 0.12."""
    name = values.name
    for text, sheet, factor in ((data, holdout, 100), (holdout, data, 0.01)):
        if text.units.get(name) == "%" and name in stored_percents(sheet):
            notes.append(f"Multiplied the percentages in {name!r} by {factor}, to match the data.")
            return (values * factor).round(12)
    return values


def _require_same_outcomes(values: pd.Series, usual: pd.Series) -> None:
    """Refuse other outcome codes: 1 and 2 in place of 0 and 1 would mirror every error rate."""
    ours, theirs = set(levels_in(values)), set(levels_in(usual))
    if ours - theirs and theirs - ours and kind_of(usual) == "numeric":
        raise FairexplainError(
            f"{values.name!r} holds {listing(levels_in(usual))} in the data, and "
            f"{listing(levels_in(values))} in the holdout. Code the outcomes alike."
        )


def _like(values: pd.Series, usual: pd.Series, notes: list[str]) -> pd.Series:
    name = values.name
    if not isinstance(usual.dtype, pd.CategoricalDtype):
        if kind_of(usual) == "numeric" and kind_of(values) != "numeric":
            notes.append(f"Read {name!r} as numbers, as in the data.")
            return _as_numbers(values)
        return values
    known = usual.cat.categories.tolist()
    places = {level: level for level in known}
    # A frame may hold the code "01067" as the number 1067.
    spellings = {str(int(k)): k for k in known if isinstance(k, str) and k.isdecimal()}
    spellings |= {spelling_key(str(level)): level for level in known}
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
