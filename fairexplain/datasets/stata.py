"""Stata files, whose categories are numbers with value labels."""

from __future__ import annotations

import io
import re
from dataclasses import replace

import pandas as pd

from fairexplain.concurrency import ignore_warnings
from fairexplain.datasets import limits
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.review import Review
from fairexplain.datasets.table import RawTable, ValueLabels
from fairexplain.errors import FairexplainError

#: Before Stata 13, a file starts with its version, its byte order and its type.
STATA_START = re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01")


def read_stata(content: bytes) -> RawTable:
    """The file's codes, with their labels beside them."""
    from pandas.io.stata import StataReader

    try:
        # pandas would refuse a label that two codes share, and make categories of a quantity
        # with one labelled value. It warns of text that it reads as Latin-1.
        with (
            StataReader(io.BytesIO(content), convert_categoricals=False) as reader,
            ignore_warnings(),
        ):
            columns = len(reader.variable_labels())
            limits.require_within(rows=reader._nobs, columns=columns)
            limits.require_room(cells=reader._nobs * columns)
            frame, sets = reader.read(), reader.value_labels()
            used = zip(frame, reader._lbllist, strict=True)
    except (FairexplainError, MemoryError):
        raise
    except Exception as error:  # pandas has no error type of its own for a damaged file
        raise FairexplainError(
            f"The Stata file cannot be read ({error}). Save it again, or export it as CSV."
        ) from error
    labels = {name: sets[key] for name, key in used if key in sets}
    return RawTable(frame.apply(_as_meant), is_text=False, value_labels=labels)


def with_labels(data: Dataset, review: Review, labels: ValueLabels) -> Dataset:
    """Replace codes with their value labels, in each column where every code has one."""
    frame, notes = data.frame.copy(deep=False), []
    for name, label_of in labels.items():
        codes = sorted(frame[name].dropna().unique())
        named = {code: label_of[code] for code in codes if code in label_of}
        if not named or review.kinds.get(name) == "numeric":
            continue
        if len(named) == len(codes):
            levels = pd.CategoricalDtype(list(dict.fromkeys(named.values())))
            frame[name] = frame[name].map(named).astype(levels)
        else:
            some = ", ".join(f"{code:.0f} is {named[code]!r}" for code in list(named)[:5])
            notes.append(
                f"Kept the numbers in {name!r}, since only some have a label: {some}. Add any "
                "that means a missing value to the review's marks for those."
            )
    return replace(data, frame=frame, notes=(*data.notes, *notes))


def _as_meant(values: pd.Series) -> pd.Series:
    """Undo Stata's storage: "" for missing text, and small integer types that overflow."""
    if values.dtype.kind == "i":
        return values.astype("int64")
    return values.mask(values == "") if values.dtype.kind == "O" else values
