"""Rows from a second file, given the types and spellings of the data that they belong with."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from fairexplain.datasets.cleaning import spelling_key
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import kind_of, levels_in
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
    if data.target is not None and (data.target not in frame or frame[data.target].isna().all()):
        notes.append(f"There is no {data.target!r}, so the outcomes are unknown.")
        frame = frame.drop(columns=data.target, errors="ignore")
    columns = {n: _like(frame[n], data.frame[n], notes) for n in data.frame if n in frame}
    return replace(holdout, frame=pd.DataFrame(columns), notes=tuple(notes))


def _like(values: pd.Series, usual: pd.Series, notes: list[str]) -> pd.Series:
    name = values.name
    if not isinstance(usual.dtype, pd.CategoricalDtype):
        if kind_of(usual) == "numeric" and kind_of(values) != "numeric":
            raise FairexplainError(
                f"{name!r} holds numbers in the data, and {listing(levels_in(values), 3)} in the "
                "holdout. Correct one of them."
            )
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
