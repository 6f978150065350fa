"""Sensitive groups and their intersections, by name."""

from __future__ import annotations

import numpy as np
import pandas as pd


def groupings(labels: pd.DataFrame) -> dict[str, pd.Categorical]:
    """The groups of each attribute and then, if there are several, their intersections."""
    each = {name: pd.Categorical(labels[name]) for name in labels}
    if len(each) == 1:
        return each
    codes = np.column_stack([groups.codes for groups in each.values()])
    _, first, crossed = np.unique(codes, axis=0, return_index=True, return_inverse=True)
    names = pd.Series([" & ".join(row) for row in labels.iloc[first].to_numpy()])
    repeat = names.groupby(names).cumcount()  # levels that hold an "&" can spell the same name
    names = names.where(repeat == 0, names + " (" + (repeat + 1).astype(str) + ")")
    return each | {joined(list(each)): pd.Categorical.from_codes(crossed, names)}


def joined(names: list[str] | tuple[str, ...]) -> str:
    return " & ".join(map(str, names))
