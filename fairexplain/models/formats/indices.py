"""What the checks of all three formats share. A fault is a ``ValueError`` that names it."""

from __future__ import annotations

from typing import Any

import numpy as np

OUTSIDE = "a tree points outside itself"
MISMATCH = "its parts differ in size"


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def are_below(indices: Any, end: int) -> bool:
    """Whether all are whole numbers from 0 to under ``end``."""
    indices = np.asarray(indices)
    return bool(((indices >= 0) & (indices < end) & (indices == np.floor(indices))).all())


def are_offsets(offsets: Any, end: int) -> bool:
    """Whether they rise from 0 to ``end``, and so cut an array of that length into parts."""
    return bool(offsets[0] == 0 and offsets[-1] == end and (np.diff(offsets) >= 0).all())


def trial_rows(width: int) -> np.ndarray:
    """A few rows to predict on: of zeros, of ones, and of missing values."""
    return np.repeat([[0.0], [1.0], [np.nan]], width, axis=1)
