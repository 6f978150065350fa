"""Earlier rows, in the terms of the data that is compared with them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pandas as pd

from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.frames import column_named, frame_of, is_frame
from fairexplain.datasets.holdout import aligned
from fairexplain.datasets.inherited import inherited_review
from fairexplain.datasets.loading import open_source
from fairexplain.datasets.schema import kind_of
from fairexplain.errors import FairexplainError, listing


def baseline_rows(source: Any, data: Dataset) -> pd.DataFrame:
    """A file is read as the data was. A frame is taken as it is, like the data's own."""
    if is_frame(source) or isinstance(source, Dataset):
        rows = frame_of(source).rename(columns=lambda name: column_named(name, data.frame))
    else:
        try:
            read = open_source(source, inherited_review(data))
            rows = aligned(read, replace(data.expanded, sensitive=(), target=None)).frame
        except FairexplainError as error:
            raise FairexplainError(f"A baseline is read as a holdout is. {error}") from None
    rows = rows if data._dtypes is None else data.sets.collapsed(rows)
    shared = [name for name in data.frame if name in rows]
    if not (shared and len(rows) and rows.columns.is_unique):
        raise FairexplainError(
            f"The baseline needs rows, under the data's column names: {listing(data.frame, 5)}."
        )
    for name in shared:
        pair = rows[name], data.frame[name]
        if len({kind_of(each) == "numeric" for each in pair}) > 1 and _holds_text(*pair):
            raise FairexplainError(
                f"{name!r} holds numbers in only one of the data and the baseline. Correct one."
            )
    return rows[shared]


def _holds_text(*columns: pd.Series) -> bool:
    """Codes may be categories in one table and numbers in the other."""
    known = [values.dropna().unique() for values in columns]
    return all(map(len, known)) and any(isinstance(v, str) for each in known for v in each[:1])
