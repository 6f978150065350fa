"""``fairexplain.load``: from an example, a file or a DataFrame to a typed Dataset."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.examples import EXAMPLES
from fairexplain.datasets.schema import Level, find_level, kind_of, levels_in
from fairexplain.errors import FairexplainError, listing, require_known


def load(
    source: str | Path | pd.DataFrame | Dataset,
    *,
    target: str | None = None,
    favorable: Level | None = None,
    drop: Sequence[str] = (),
) -> Dataset:
    """Read a table about people. A Dataset passes through, with any options applied."""
    data = _open(source)
    require_known(drop, data.frame.columns, "column to drop")
    if drop:
        note = f"Dropped the columns {listing(drop)}."
        data = replace(data, frame=data.frame.drop(columns=drop), notes=(*data.notes, note))
    if target not in (None, data.target):
        require_known([target], data.frame.columns, "target column")
        data = replace(data, target=target, favorable=None)
    if favorable is not None and data.target is not None:
        classes = levels_in(data.frame[data.target])
        data = replace(data, favorable=find_level(favorable, classes, repr(data.target)))
    return data


def _open(source: str | Path | pd.DataFrame | Dataset) -> Dataset:
    if isinstance(source, Dataset):
        return source
    if isinstance(source, pd.DataFrame):
        text = [name for name in source if kind_of(source[name]) == "nominal"]
        return Dataset(source.astype(dict.fromkeys(text, "category")))
    if source in EXAMPLES:
        return EXAMPLES[str(source)]()
    if not Path(source).is_file():
        raise FairexplainError(f"{source!r} is neither a file nor one of {listing(EXAMPLES)}.")
    return replace(_open(pd.read_csv(source)), name=Path(source).stem)
