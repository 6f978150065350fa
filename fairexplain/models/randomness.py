"""Detecting a randomized model: one that predicts differently when it is asked twice."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

#: A model that answers one row in 100 by chance gets past this many less than once in 10,000 times.
ENOUGH_ROWS = 2000


def is_random(
    decide: Callable[[pd.DataFrame], np.ndarray], rows: pd.DataFrame, least: int = ENOUGH_ROWS
) -> bool:
    """Whether some row gets two different decisions."""
    order = second_order(len(rows), least)
    again = decide(rows.take(order).reset_index(drop=True))
    return not pd.Series(decide(rows)[order]).equals(pd.Series(again))


def second_order(rows: int, least: int) -> np.ndarray:
    """The order in which to ask about some rows again. Fewer than ``least`` are repeated.

    It is another order, which also shows up a model that draws from the same seed in every call.
    """
    return np.tile(np.arange(rows)[::-1], math.ceil(least / max(rows, 1)))
