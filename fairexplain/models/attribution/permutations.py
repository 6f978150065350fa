"""Scores along permutations: from a background row to a person, one column at a time."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd

_CELLS_AT_ONCE = 4_000_000


def walked(
    score: Callable[[pd.DataFrame], np.ndarray],
    people: pd.DataFrame,
    others: pd.DataFrame,
    ranks: np.ndarray,
) -> np.ndarray:
    """One row of scores a walk. All three have one row a walk, and ``ranks`` orders its columns."""
    count = ranks.shape[1]
    size = max(1, _CELLS_AT_ONCE // (count * (count + 1)))
    others = others[people.columns].astype(people.dtypes.to_dict())
    parts = []
    for start in range(0, len(ranks), size):
        some = slice(start, start + size)
        both = pd.concat([people.iloc[some], others.iloc[some]], ignore_index=True)
        own, columns = np.arange(len(both) // 2)[:, None], {}
        for name, rank in zip(both, ranks[some].T, strict=True):
            taken = np.where(rank[:, None] < np.arange(count + 1), own, own + len(own))
            columns[name] = both[name].take(taken.ravel()).reset_index(drop=True)
        parts.append(score(pd.DataFrame(columns)).astype(float).reshape(-1, count + 1))
    return np.vstack(parts)


def steps_of(scores: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """What each column added in each walk."""
    return np.take_along_axis(np.diff(scores, axis=1), ranks, axis=1)
